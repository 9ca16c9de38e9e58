/* The ladder of perf attributes, against a system call that refuses what old kernels refuse. */
#include "tests/support/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/source/perf_features.h"
#include "collect/source/perf_source.h"
#include "formats/trc/reader.h"
#include "tests/support/permitted.h"
#include "tests/support/scratch_tree.h"

#define LINUX(major, minor) ((major)*100 + (minor))

struct kernel {
    int version;
    int paranoid;
    bool lacks_stack_copies;
    bool is_real; /* what it accepts goes on to the running kernel */
};

static int open_simulated(void *context, const struct perf_attr *attr, pid_t pid, int cpu)
{
    const struct kernel *kernel = context;
    int version = kernel->version;
    if ((attr->sample_regs_user && version < LINUX(3, 7)) ||
        (attr->clockid && version < LINUX(3, 7)))
        return -E2BIG;
    if ((attr->read_format & PERF_FORMAT_LOST && version < LINUX(6, 0)) ||
        (attr->build_id && version < LINUX(5, 12)) ||
        (attr->use_clockid && version < LINUX(4, 1)) ||
        ((attr->comm_exec || attr->mmap2) && version < LINUX(3, 16)) ||
        ((attr->exclude_callchain_kernel || attr->exclude_callchain_user) &&
         version < LINUX(3, 7)) ||
        (attr->sample_id_all && version < LINUX(2, 38)))
        return -EINVAL;
    if (attr->sample_regs_user && kernel->lacks_stack_copies)
        return -ENOSYS;
    if (kernel->paranoid > 2 || (kernel->paranoid > 1 && !attr->exclude_kernel))
        return -EACCES;
    if (attr->config == PERF_COUNT_SW_DUMMY && version < LINUX(3, 12))
        return -ENOENT;
    return kernel->is_real ? perf_system_real().open(NULL, attr, pid, cpu)
                           : open("/dev/null", O_RDONLY);
}

static int probe(struct kernel kernel, struct perf_plan *plan)
{
    *plan = (struct perf_plan){.stacks = TRC_STACKS_CFI, .stack_size = 8192, .register_mask = 0xff};
    return perf_plan_probe(plan, &(struct perf_system){open_simulated, &kernel, ""});
}

TEST(each_kernel_keeps_all_that_it_has)
{
    static const struct {
        int since;
        unsigned features;
    } steps[] = {
        {LINUX(2, 38), 0},
        {LINUX(3, 7), PERF_HAS_STACK_COPY | PERF_HAS_CHAIN_FILTER},
        {LINUX(3, 12), PERF_HAS_DUMMY},
        {LINUX(3, 16), PERF_HAS_INODE | PERF_HAS_EXEC_FLAG},
        {LINUX(4, 1), PERF_HAS_CLOCK},
        {LINUX(5, 12), PERF_HAS_BUILD_ID},
        {LINUX(6, 0), PERF_HAS_LOST_COUNT},
    };
    unsigned expected = 0;
    struct perf_plan plan;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        expected |= steps[i].features;
        for (int paranoid = 1; paranoid <= 2; paranoid++) {
            assert_int_equal(probe((struct kernel){steps[i].since, paranoid}, &plan), 0);
            assert_int_equal(plan.features, expected | (paranoid < 2 ? PERF_HAS_KERNEL : 0));
            assert_int_equal(plan.stacks, i ? TRC_STACKS_CFI : TRC_STACKS_FP);
        }
    }
}

TEST(a_missing_old_feature_does_not_cost_the_new_ones)
{
    struct perf_plan plan;
    assert_int_equal(probe((struct kernel){LINUX(6, 1), .lacks_stack_copies = true}, &plan), 0);
    assert_int_equal(plan.features, PERF_HAS_ALL & ~PERF_HAS_STACK_COPY);
    assert_int_equal(plan.stacks, TRC_STACKS_FP);
}

TEST(refusals_are_passed_on)
{
    struct perf_plan plan;
    assert_int_equal(probe((struct kernel){LINUX(2, 32)}, &plan), EINVAL);
    assert_int_equal(probe((struct kernel){LINUX(5, 10), 3}, &plan), EACCES);
}

struct tally {
    uint64_t in_shell, lost, start, last, end;
    enum trc_clock clock;
    bool warned_of_stacks;
};

static struct error *count_samples(void *context, const struct trc_batch *batch)
{
    struct tally *tally = context;
    const struct trc_tables *tables = batch->tables;
    tally->clock = batch->run->clock;
    tally->start = batch->run->start_time;
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t mapping =
            tables->locations.items[tables->stacks.items[batch->stack[i]].location].mapping;
        const struct module_info *module =
            mapping == TRC_NO_MAPPING
                ? NULL
                : &tables->modules.items[tables->mappings.items[mapping].module];
        tally->in_shell += module && module->kind == MODULE_USER && module->identity.tag;
        tally->last = batch->time[i];
    }
    return NULL;
}

static void count_losses(void *context, const struct trc_loss *loss)
{
    ((struct tally *)context)->lost += loss->kind == TRC_LOSS_SAMPLES ? loss->count : 0;
}

static void read_note(void *context, const char *text)
{
    ((struct tally *)context)->warned_of_stacks |= strstr(text, "frame pointers") != NULL;
}

static void read_end(void *context, const struct trc_end *end)
{
    ((struct tally *)context)->end = end->time;
}

/* A session takes over signals and standard streams, so it gets a process of its own. */
static struct tally record_on(int version, const char *option, const char *script)
{
    AUTO_SCRATCH_TREE struct scratch_tree tree = scratch_tree_new();
    AUTO_FREE char *path = must_format("%s/t.trc", tree.root);
    const char *argv[] = {"tcollect", "-qF5000", option, "-o", path, "sh", "-c", script, NULL};
    int status = 0;
    if (!fork()) {
        struct kernel kernel = {version, .is_real = true};
        struct perf_system system = {open_simulated, &kernel, ""};
        struct options options;
        struct session *session;
        bool refused;
        if (options_parse(COUNT_OF(argv) - 1, (char **)argv, &options) ||
            session_new(&options, &session))
            _exit(1);
        error_discard(session_close(session, perf_source_run(session, &system, &refused), &status));
        _exit(status);
    }
    wait(&status);
    assert_int_equal(status, 0);
    struct tally tally = {0};
    struct trc_visitor visitor = {&tally, .batch = count_samples, .loss = count_losses,
                                  .note = read_note, .end = read_end};
    AUTO(trc_reader) struct trc_reader *reader = trc_reader_new();
    AUTO_CLOSE int fd = open(path, O_RDONLY);
    assert_ok(trc_read(reader, fd, path, &visitor));
    return tally;
}

#define BUSY_SHELL "i=0; while [ $i -lt 60000 ]; do i=$((i + 1)); done"

TEST(the_oldest_attributes_still_record)
{
    if (!perf_events_are_permitted()) {
        print_message("perf events are not permitted here\n");
        skip();
    }
    struct tally tally = record_on(LINUX(2, 38), "-g", BUSY_SHELL);
    assert_true(tally.in_shell > 20);
    assert_true(tally.warned_of_stacks);
    assert_int_equal(tally.clock, TRC_CLOCK_PERF);
    assert_in_range(tally.last, tally.start, tally.end + 1000);
    assert_in_range(tally.end - tally.start, 1000, 60000000);
}

TEST(a_loss_at_the_very_end_is_counted_without_the_kernels_help)
{
    if (!perf_events_are_permitted()) {
        print_message("perf events are not permitted here\n");
        skip();
    }

    struct tally tally =
        record_on(LINUX(5, 10), "-T1", "kill -STOP $PPID; " BUSY_SHELL "; kill -CONT $PPID");
    assert_true(tally.lost > 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kernel_keeps_all_that_it_has),
        cmocka_unit_test(a_missing_old_feature_does_not_cost_the_new_ones),
        cmocka_unit_test(refusals_are_passed_on),
        cmocka_unit_test(the_oldest_attributes_still_record),
        cmocka_unit_test(a_loss_at_the_very_end_is_counted_without_the_kernels_help),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
