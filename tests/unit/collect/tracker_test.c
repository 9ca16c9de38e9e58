/* The tracker and its tables, fed with made-up records. */
#include "tests/support/unit.h"

#include <fcntl.h>

#include "collect/output/trace_output.h"
#include "collect/source/perf_decode.h"
#include "collect/track/mpi_job.h"
#include "collect/track/order.h"
#include "collect/track/tracker.h"
#include "formats/trc/reader.h"
#include "tests/support/random.h"
#include "tests/support/scratch_tree.h"

#define EXEC(id, text)                                                                             \
    {                                                                                              \
        RECORD_COMM, .pid = (id), .tid = (id), .comm = { text, COMM_EXEC }                         \
    }
#define OLD_COMM(id, text)                                                                         \
    {                                                                                              \
        RECORD_COMM, .pid = (id), .tid = (id), .comm = { text, COMM_EITHER }                       \
    }
#define MAP(id, at, file)                                                                          \
    {                                                                                              \
        RECORD_MMAP, .pid = (id), .tid = (id), .mmap = { at, 0x1000, 0, file }                     \
    }
#define FORK(parent, id, thread)                                                                   \
    {                                                                                              \
        RECORD_FORK, .pid = (id), .tid = (thread), .fork = { parent, parent }                      \
    }
#define EXIT(id, thread)                                                                           \
    {                                                                                              \
        RECORD_EXIT, .pid = (id), .tid = (thread)                                                  \
    }
#define SAMPLE(id, thread, at)                                                                     \
    {                                                                                              \
        RECORD_SAMPLE, .pid = (id), .tid = (thread), .sample = { at, .period = 1 }                 \
    }

static int locate_nothing(void *context, const struct record_mmap *mapped, struct module_info *info,
                          struct arena *storage)
{
    (void)context, (void)storage;
    info->identity = identity_unverified("host", mapped->path);
    return -1;
}

static struct error *print_samples(void *context, const struct trc_batch *batch)
{
    const struct trc_tables *tables = batch->tables;
    for (size_t i = 0; i < batch->count; i++) {
        const struct trc_thread *thread = &tables->threads.items[batch->thread[i]];
        const struct trc_process *process = &tables->processes.items[thread->process];
        uint32_t at =
            tables->locations.items[tables->stacks.items[batch->stack[i]].location].mapping;
        buffer_printf(context, "%s#%d:%s:%s ", process->command, (int)process->serial, thread->name,
                      at == TRC_NO_MAPPING
                          ? "-"
                          : tables->modules.items[tables->mappings.items[at].module].path);
        struct trc_labels labels = tables->label_sets.items[batch->labels ? batch->labels[i] : 0];
        for (size_t j = 0; j < labels.count; j++)
            buffer_printf(context, "%s=%s ", labels.items[j].key, labels.items[j].value);
    }
    return NULL;
}

static void print_loss(void *context, const struct trc_loss *loss)
{
    buffer_printf(context, "%s*%d ", loss->kind == TRC_LOSS_THROTTLED ? "throttled" : "lost",
                  (int)loss->count);
}

/* Each sample is expected as "COMMAND#SERIAL:THREAD:MODULE ". */
static void check(struct record *records, size_t count, const char *expected)
{
    AUTO_SCRATCH_TREE struct scratch_tree tree = scratch_tree_new();
    AUTO_FREE char *path = must_format("%s/t.trc", tree.root);
    struct options options = {0};
    struct trc_run run = {.events = &(struct trc_event){"cpu-clock", .period = 1},
                          .event_count = 1};
    AUTO(trace_output) struct trace_output *output = trace_output_new(&options);
    assert_ok(trace_output_open(output, path, &run));
    struct tracker *tracker = tracker_new(&(struct tracker_config){&run, output, {locate_nothing}});
    for (size_t i = 0; i < count; i++) {
        records[i].time = (i + 1) * 1000;
        assert_ok(tracker_add(tracker, &records[i]));
    }
    tracker_free(tracker);
    assert_ok(trace_output_end(output, &(struct trc_end){0}));
    assert_ok(trace_output_publish(output));

    AUTO_BUFFER struct buffer text = {0};
    AUTO(trc_reader) struct trc_reader *reader = trc_reader_new();
    AUTO_CLOSE int fd = open(path, O_RDONLY);
    struct trc_visitor visitor = {&text, .batch = print_samples, .loss = print_loss};
    assert_ok(trc_read(reader, fd, path, &visitor));
    assert_string_equal(buffer_text(&text), expected);
}

TEST(a_reused_pid_is_another_process)
{
    struct record records[] = {
        EXEC(1, "sh"),        MAP(1, 0x1000, "/sh"), FORK(1, 7, 7),        EXEC(7, "a"),
        MAP(7, 0x5000, "/a"), SAMPLE(7, 7, 0x5010),  SAMPLE(7, 7, 0x1010), EXIT(7, 7),
        SAMPLE(7, 7, 0x5010), FORK(1, 7, 7),         SAMPLE(7, 7, 0x5010), SAMPLE(7, 7, 0x1010),
    };
    check(records, COUNT_OF(records), "a#3:a:/a a#3:a:- a#3:a:/a sh#4:sh:- sh#4:sh:/sh ");
}

TEST(labels_reach_the_trace)
{
    struct record records[] = {EXEC(1, "a"), SAMPLE(1, 1, 8), SAMPLE(1, 1, 8), SAMPLE(1, 1, 8)};
    const struct trc_label labels[] = {{"reason", "lock"}, {"object", "queue"}};
    records[2].sample.labels = (struct trc_labels){labels, COUNT_OF(labels)};
    check(records, COUNT_OF(records), "a#1:a:- a#1:a:- object=queue reason=lock a#1:a:- ");
}

TEST(threads_share_mappings_and_children_do_not)
{
    struct record records[] = {
        EXEC(1, "a"),
        MAP(1, 0x1000, "/a"),
        FORK(1, 1, 2),
        FORK(1, 3, 3),
        MAP(1, 0x2000, "/x.so"),
        {RECORD_COMM, .pid = 1, .tid = 2, .comm = {"worker"}},
        EXIT(1, 1),
        SAMPLE(1, 2, 0x2000),
        SAMPLE(3, 3, 0x2000),
        EXIT(1, 2),
        SAMPLE(UINT32_MAX, UINT32_MAX, 0x1000),
    };
    check(records, COUNT_OF(records), "a#1:worker:/x.so a#2:a:- a#1:worker:/a ");
}

TEST(an_old_kernels_exec_is_told_from_a_rename)
{
    struct record records[] = {
        OLD_COMM(1, "a"),        MAP(1, 0x1000, "/a"), OLD_COMM(1, "renamed"),
        MAP(1, 0x2000, "/x.so"), SAMPLE(1, 1, 0x1000), OLD_COMM(1, "b"),
        MAP(1, 0x3000, "/b"),    SAMPLE(1, 1, 0x1000), SAMPLE(1, 1, 0x3000),
    };
    check(records, COUNT_OF(records), "a#1:renamed:/a b#2:b:- b#2:b:/b ");
}

TEST(anonymous_code_replaces_a_library_but_not_the_program)
{
    struct record records[] = {
        EXEC(1, "a"),
        MAP(1, 0x1000, "/a"),
        MAP(1, 0x2000, "/x.so"),
        MAP(1, 0x1000, "//anon"),
        MAP(1, 0x2000, "//anon"),
        SAMPLE(1, 1, 0x1000),
        SAMPLE(1, 1, 0x2000),
    };
    check(records, COUNT_OF(records), "a#1:a:/a a#1:a:[generated] ");
}

TEST(throttling_and_losses_reach_the_trace)
{
    static const uint32_t types[] = {PERF_RECORD_THROTTLE, PERF_RECORD_UNTHROTTLE,
                                     PERF_RECORD_LOST};
    struct record records[COUNT_OF(types)];
    CLEANUP(perf_decoder_free) struct perf_decoder decoder = {0};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        AUTO_BUFFER struct buffer bytes = {0};
        buffer_put_le(&bytes, types[i] | UINT64_C(32) << 48, 8);
        for (uint64_t word = 41; word <= 43; word++)
            buffer_put_le(&bytes, word, 8);
        assert_ok(
            perf_decode(&decoder, &(struct perf_layout){0}, buffer_bytes(&bytes), &records[i]));
    }
    check(records, COUNT_OF(records), "throttled*1 lost*42 ");
}

TEST(an_address_space_agrees_with_a_page_table)
{
    enum {
        PAGES = 64
    };
    uint64_t offsets[PAGES] = {0}, keys = 0;
    struct random random = {1};
    struct module *module = module_new(1, MODULE_SHARED, "/x.so", NULL);
    struct address_space space = {0};
    for (uint64_t step = 1; step <= 2000; step++) {
        uint64_t start = random_below(&random, PAGES - 8), size = random_below(&random, 9);
        bool maps = random_below(&random, 3);
        if (maps)
            address_space_map(&space, &keys, module, start, size, step * 100);
        else
            address_space_unmap(&space, &keys, start, start + size);
        for (uint64_t i = 0; i < size; i++)
            offsets[start + i] = maps ? step * 100 + i : 0;
        for (uint64_t page = 0; page < PAGES; page++) {
            const struct mapping *found = address_space_find(&space, page);
            assert_int_equal(found ? found->traced.offset + page - found->traced.start : 0,
                             offsets[page]);
        }
    }
    address_space_free(&space);
    assert_int_equal(module->references, 1);
    module_release(module);
}

TEST(the_queue_sorts_by_time_then_arrival)
{
    CLEANUP(order_free) struct order_queue queue = {0};
    struct random random = {2};
    for (uint32_t i = 0; i < 1000; i++)
        order_push(&queue, random_below(&random, 50), (struct bytes){(uint8_t *)&i, sizeof i},
                   NULL);
    struct order_item item;
    uint64_t last = 0;
    while (order_pop(&queue, 24, &item)) {
        uint32_t arrival;
        memcpy(&arrival, item.data, sizeof arrival);
        assert_true((item.time << 32 | arrival) >= last);
        last = item.time << 32 | arrival;
    }
    assert_int_equal(last >> 32, 24);
    assert_true(order_pop(&queue, UINT64_MAX, &item));
    assert_int_equal(item.time, 25);
}

TEST(a_launchers_rank_outranks_the_allocations)
{
    const char *both[] = {"SLURM_PROCID=0",
                          "SLURM_NTASKS=2",
                          "PMIX_RANK=5",
                          "PMI_RANK=",
                          "SLURM_TASKS_PER_NODE=30(x2),4",
                          NULL};
    struct mpi_job job = mpi_job_from((char *const *)both);
    assert_int_equal(job.rank, 5);
    assert_int_equal(job.size, 0);
    assert_int_equal(job.local_size, 30);
    assert_int_equal(mpi_job_from((char *const *)(const char *[]){"PMI_RANK=x", NULL}).rank,
                     TRC_NO_RANK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reused_pid_is_another_process),
        cmocka_unit_test(labels_reach_the_trace),
        cmocka_unit_test(threads_share_mappings_and_children_do_not),
        cmocka_unit_test(an_old_kernels_exec_is_told_from_a_rename),
        cmocka_unit_test(anonymous_code_replaces_a_library_but_not_the_program),
        cmocka_unit_test(throttling_and_losses_reach_the_trace),
        cmocka_unit_test(an_address_space_agrees_with_a_page_table),
        cmocka_unit_test(the_queue_sorts_by_time_then_arrival),
        cmocka_unit_test(a_launchers_rank_outranks_the_allocations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
