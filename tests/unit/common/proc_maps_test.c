#include "tests/support/expect.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/target/proc_maps.h"

static struct error *describe(void *context, const struct proc_mapping *mapping)
{
    buffer_printf(context, "%" PRIx64 "-%" PRIx64 " %d%d%d%d %" PRIx64 " %u:%u %" PRIu64 " <%s>\n",
                  mapping->start, mapping->end, mapping->readable, mapping->writable,
                  mapping->executable, mapping->shared, mapping->offset, mapping->major,
                  mapping->minor, mapping->inode, mapping->path);
    return NULL;
}

static void paths_keep_every_byte(void **state)
{
    (void)state;
    const char *text = "1000-2000 r-xp 00003000 103:0a 77      /a b/c [d] (deleted)\n"
                       "2000-3000 rw-s 00000000 00:00 0 \n"
                       "3000-4000 r--p 00000000 00:00 0\n"
                       "ffffffffff600000-ffffffffff601000 --xp 00000000 00:01 5   /x\\012y\r\xff ";
    AUTO_BUFFER struct buffer seen = {0};
    assert_ok(proc_maps_parse(text_bytes(text), describe, &seen));
    assert_string_equal(buffer_text(&seen),
                        "1000-2000 1010 3000 259:10 77 </a b/c [d] (deleted)>\n"
                        "2000-3000 1101 0 0:0 0 <>\n"
                        "3000-4000 1000 0 0:0 0 <>\n"
                        "ffffffffff600000-ffffffffff601000 0010 0 0:1 5 </x\ny\r\xff >\n");
    assert_int_equal(proc_maps_live_length("/a (deleted)"), 2);
}

static void a_bad_line_is_named_by_its_number(void **state)
{
    (void)state;
    AUTO_BUFFER struct buffer seen = {0};
    AUTO(error)
    struct error *error =
        proc_maps_parse(text_bytes("1-2 r-xp 0 0:0 0\n2-1 r-xp 0 0:0 0\n"), describe, &seen);
    assert_non_null(error);
    assert_non_null(strstr(error->message, "line 2"));
}

struct tally {
    uintptr_t start, end;
    size_t count;
};

static struct error *count_inside(void *context, const struct proc_mapping *mapping)
{
    struct tally *tally = context;
    tally->count +=
        mapping->start >= tally->start && mapping->end <= tally->end && mapping->executable;
    return NULL;
}

static void a_long_list_of_a_real_process_is_read_whole(void **state)
{
    (void)state;
    size_t page = sysconf(_SC_PAGESIZE), pages = 2001;
    char *area = mmap(NULL, pages * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 1; i < pages; i += 2)
        assert_int_equal(mprotect(area + i * page, page, PROT_READ | PROT_EXEC), 0);
    struct tally tally = {(uintptr_t)area, (uintptr_t)area + pages * page};
    assert_ok(proc_maps_read(getpid(), count_inside, &tally));
    assert_int_equal(tally.count, 1000);
    munmap(area, pages * page);

    AUTO(error) struct error *error = proc_maps_read(INT32_MAX, count_inside, &tally);
    assert_int_equal(error->errnum, ENOENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_keep_every_byte),
        cmocka_unit_test(a_bad_line_is_named_by_its_number),
        cmocka_unit_test(a_long_list_of_a_real_process_is_read_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
