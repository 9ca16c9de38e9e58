/* Reading rings, and choosing their sizes. */
#include "tests/support/unit.h"

#include "collect/source/ring_set.h"
#include "tests/support/random.h"

TEST(records_come_out_whole_across_the_end)
{
    struct perf_ring_page page = {0};
    uint8_t data[256], record[64];
    struct ring ring = {&page, data, sizeof data};
    struct random random = {3};
    AUTO_BUFFER struct buffer scratch = {0};
    page.data_head = page.data_tail = ring.tail = UINT32_MAX - 1023;
    for (int i = 0; i < 1000; i++) {
        uint16_t size = (uint16_t)(8 + 8 * random_below(&random, 8));
        for (size_t at = 0; at < size; at++)
            record[at] = (uint8_t)random_next(&random);
        memcpy(record + 6, &size, sizeof size);
        for (size_t at = 0; at < size; at++)
            data[page.data_head++ % sizeof data] = record[at];
        ring_refresh(&ring);
        struct bytes got = ring_peek(&ring, &scratch);
        assert_int_equal(got.size, size);
        assert_memory_equal(got.data, record, size);
        ring_consume(&ring, got);
        assert_int_equal(page.data_tail, page.data_head);
        assert_int_equal(ring_peek(&ring, &scratch).size, 0);
    }
}

TEST(stack_copies_get_room_for_a_burst)
{
    struct ring_demand demand = {.cpu_count = 2, .page_size = 4096, .record_size = 8800};
    assert_true(ring_sizes_wanted(&demand).samples >= 6600000);
    demand.cpu_count = 16;
    assert_true(ring_sizes_wanted(&demand).samples * 16 <= 16 << 20);
}

TEST(a_sixtieth_of_a_users_pool_is_enough_on_any_machine)
{
    for (size_t cpus = 1; cpus <= 256; cpus *= 2) {
        struct ring_demand demand = {cpus, 4096, 0, 5600, 56, 129 * cpus / 60};
        struct ring_sizes sizes = ring_sizes_wanted(&demand);
        assert_int_equal(sizes.samples, 4096);
        assert_int_equal(sizes.tracking, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_come_out_whole_across_the_end),
        cmocka_unit_test(stack_copies_get_room_for_a_burst),
        cmocka_unit_test(a_sixtieth_of_a_users_pool_is_enough_on_any_machine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
