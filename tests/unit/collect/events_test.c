/* Event names, on a made-up hybrid machine with a simulated system call. */
#include "tests/support/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "collect/events/vendor.h"
#include "collect/source/available.h"
#include "collect/source/counters.h"
#include "tests/support/scratch_tree.h"

#define DEVICES "sys/bus/event_source/devices/"
#define AUTO_EVENTS CLEANUP(event_list_free)

enum {
    CORE = 4,
    ATOM = 10
};

struct machine {
    struct scratch_tree tree;
    struct perf_system system;
    unsigned precision; /* the highest that it accepts */
    bool lacks_extended_types, lacks_counters;
};

static int open_simulated(void *context, const struct perf_attr *attr, pid_t pid, int cpu)
{
    const struct machine *machine = context;
    (void)pid, (void)cpu;
    if ((attr->type != PERF_TYPE_SOFTWARE && machine->lacks_counters) ||
        attr->type == PERF_TYPE_HW_CACHE ||
        (attr->type == PERF_TYPE_HARDWARE && attr->config >> 32 && machine->lacks_extended_types))
        return -ENOENT;
    return attr->precise_ip > machine->precision ? -EOPNOTSUPP : open("/dev/null", O_RDONLY);
}

static int make_machine(void **state)
{
    static const char *const files[][2] = {
        {"sys/devices/system/cpu/online", "0-1,3-5\n"},
        {DEVICES "cpu_core/type", "4\n"},
        {DEVICES "cpu_core/cpus", "0-3\n"},
        {DEVICES "cpu_core/format/event", "config:0-7,32-35\n"},
        {DEVICES "cpu_core/format/umask", "config:8-15\n"},
        {DEVICES "cpu_core/format/edge", "config:18\n"},
        {DEVICES "cpu_core/format/ldlat", "config1:0-15\n"},
        {DEVICES "cpu_core/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n"},
        {DEVICES "cpu_core/events/mem-loads.scale", "1\n"},
        {DEVICES "cpu_atom/type", "10\n"},
        {DEVICES "cpu_atom/cpus", "4-5\n"},
        {DEVICES "cpu_atom/format/event", "config:0-7\n"},
        {DEVICES "cpu_atom/events/mem-loads", "event=0xd0\n"},
        {"sys/kernel/tracing/events/sched/sched_switch/id", "316\n"},
    };
    struct machine *machine = *state = must_calloc(1, sizeof *machine);
    machine->tree = scratch_tree_new();
    machine->system = (struct perf_system){open_simulated, machine, machine->tree.root};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        scratch_tree_put(&machine->tree, files[i][0], files[i][1]);
    return 0;
}

static int remove_machine(void **state)
{
    scratch_tree_remove(&((struct machine *)*state)->tree);
    free(*state);
    return 0;
}

static struct error *try_parse(void **state, const char *name, struct event_list *list)
{
    event_list_free(list);
    return event_list_parse(list, &((struct machine *)*state)->system, &(string_vector){&name, 1},
                            1000);
}

static struct event *parse(void **state, const char *name, struct event_list *list)
{
    assert_ok(try_parse(state, name, list));
    return list->items;
}

static int try_open(void **state, struct event *event)
{
    struct perf_plan plan = {.features = PERF_HAS_ALL};
    AUTO_CLOSE int fd = perf_plan_open_sampling(&((struct machine *)*state)->system, &plan, event,
                                                event->codes.items, 0, 0, false);
    return fd < 0 ? -fd : 0;
}

TEST(every_online_cpu_gets_its_own_pmu)
{
    AUTO_EVENTS struct event_list list = {0};
    AUTO_VECTOR u32_vector cpus = {0};
    perf_system_online_cpus(&((struct machine *)*state)->system, &cpus);
    assert_int_equal(cpus.count, 5);
    assert_memory_equal(cpus.items, ((uint32_t[]){0, 1, 3, 4, 5}), 5 * sizeof(uint32_t));
    vector_each (cpu, &cpus) {
        uint64_t pmu = *cpu < 4 ? CORE : ATOM;
        struct event_code *code = event_code_for_cpu(parse(state, "Instructions", &list), *cpu);
        assert_int_equal(code->type, PERF_TYPE_HARDWARE);
        assert_int_equal(code->config[0], pmu << 32 | 1);
        code = event_code_for_cpu(parse(state, "r1a8", &list), *cpu);
        assert_int_equal(code->type, pmu);
        assert_int_equal(code->config[0], 0x1a8);
        code = event_code_for_cpu(parse(state, "mem-loads", &list), *cpu);
        assert_int_equal(code->config[0], *cpu < 4 ? 0x1cd : 0xd0);
    }
    assert_null(event_code_for_cpu(parse(state, "cpu_atom/cycles/", &list), 0));
}

TEST(terms_land_in_their_bits)
{
    AUTO_EVENTS struct event_list list = {0};
    struct event *event = parse(state, "cpu_core/event=0x3d1,umask=32,edge,period=77/u", &list);
    assert_int_equal(event->codes.items[0].config[0], 0x3000420d1);
    assert_int_equal(event->period, 77);
    assert_true(event->exclude_kernel);
    assert_int_equal(parse(state, "cpu_core/mem-loads,ldlat=30/", &list)->codes.items->config[1],
                     30);
    assert_int_equal(parse(state, "sched:sched_switch", &list)->codes.items->config[0], 316);
    assert_int_equal(parse(state, "LLC-store-misses", &list)->codes.items->config[0] & UINT32_MAX,
                     0x10102);
}

TEST(periods_and_modifiers)
{
    AUTO_EVENTS struct event_list list = {0};
    struct event *event = parse(state, "CYCLES:kpp@5000", &list);
    assert_string_equal(event->name, "cycles:kpp");
    assert_true(event->exclude_user && !event->exclude_kernel);
    assert_int_equal(event->least_precision, 2);
    assert_int_equal(event->period, 5000);
    assert_int_equal(parse(state, "cpu-clock", &list)->period, 1000000);
    assert_int_equal(parse(state, "faults", &list)->frequency, 1000);
}

TEST(mistakes_get_near_matches)
{
    AUTO_EVENTS struct event_list list = {0};
    assert_error(try_parse(state, "cylces", &list), "did you mean cycles?");
    assert_error(try_parse(state, "cpu_cor/cycles/", &list), "did you mean 'cpu_core'?");
    assert_error(try_parse(state, "cpu_core/umsk=1/", &list), "did you mean 'umask'?");
    assert_error(try_parse(state, "cpu_core/umask=256/", &list), "does not fit");
    assert_error(try_parse(state, "cpu_core/", &list), "PMU/NAME/");
    assert_error(try_parse(state, "cycles@0", &list), "period");
    assert_error(try_parse(state, "cpu-clock@5", &list), "nanoseconds");
    assert_error(try_parse(state, "@5", &list), "no such event");
}

TEST(the_highest_precision_on_offer_is_used)
{
    struct machine *machine = *state;
    AUTO_EVENTS struct event_list list = {0};
    machine->precision = 2;
    assert_int_equal(try_open(state, parse(state, "cycles", &list)), 0);
    assert_int_equal(list.items->codes.items->precision, 2);
    assert_int_equal(try_open(state, parse(state, "cycles:ppp", &list)), EOPNOTSUPP);
    struct perf_plan plan = {.features = PERF_HAS_ALL};
    assert_error(events_explain_refusal(&machine->system, &plan, list.items, EOPNOTSUPP), ":p");
    machine->lacks_extended_types = true;
    assert_int_equal(try_open(state, parse(state, "cycles", &list)), 0);
    assert_int_equal(list.items->codes.items->config[0], 0);
}

TEST(stack_copies_get_only_the_precision_that_was_asked_for)
{
    struct machine *machine = *state;
    struct perf_plan plan = {
        .features = PERF_HAS_ALL, .stacks = TRC_STACKS_CFI, .stack_size = 8192};
    AUTO_EVENTS struct event_list list = {0};
    machine->precision = 3;
    for (unsigned asked = 0; asked < 2; asked++) {
        struct event *event = parse(state, asked ? "cycles:p" : "cycles", &list);
        AUTO_CLOSE int fd = perf_plan_open_sampling(&machine->system, &plan, event,
                                                    event->codes.items, 0, 0, false);
        assert_true(fd >= 0);
        assert_int_equal(event->codes.items->precision > 0, asked);
    }
}

static char *listing(struct machine *machine)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    events_list(&machine->system, out);
    fclose(out);
    return text;
}

TEST(only_what_opens_is_listed)
{
    struct machine *machine = *state;
    AUTO_FREE char *with = listing(machine);
    assert_contains(with, "\ncycles ");
    assert_contains(with, "\ncpu_atom/mem-loads/ ");
    assert_null(strstr(with, "LLC-loads"));
    assert_null(strstr(with, ".scale"));
    machine->lacks_counters = true;
    AUTO_FREE char *without = listing(machine);
    assert_contains(without, "\npage-faults ");
    assert_null(strstr(without, "cycles"));
}

TEST(vendors_names_come_from_libpfm)
{
    if (!vendor_is_available()) {
        print_message("libpfm4 is not built in, or cannot be loaded\n");
        skip();
    }
    AUTO_EVENTS struct event_list list = {0};
    assert_int_equal(parse(state, "CPU_CLK_UNHALTED", &list)->codes.items->config[0] & 0xffff,
                     0x2a);
    struct event *event = parse(state, "L2_DATA_READ_MISS_CACHE_FILL:u@1000", &list);
    assert_int_equal(event->codes.items->config[0] & 0xffff, 0x10f1);
    assert_true(parse(state, "CPU_CLK_UNHALTED:u:c=1", &list)->exclude_kernel);
    assert_error(try_parse(state, "SNP_HITM_L3", &list), "did you mean SNP_HIT");
}

/* A pipe stands in for a counter: it gives its value, enabled and running times, and id. */
static void add_counter(struct counters *counters, uint32_t event, uint64_t enabled,
                        uint64_t running)
{
    int ends[2];
    uint64_t values[] = {0, enabled, running, 0};
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], values, sizeof values), sizeof values);
    close(ends[1]);
    vector_push(&counters->all, (struct counter){.fd = ends[0], .event = event});
}

TEST(time_on_other_cpus_is_not_multiplexing)
{
    AUTO_EVENTS struct event_list list = {0};
    const char *names[] = {"cycles", "instructions"};
    assert_ok(event_list_parse(&list, &((struct machine *)*state)->system,
                               &(string_vector){names, 2}, 1000));
    CLEANUP(counters_close) struct counters counters = {.events = &list};
    for (uint64_t on_cpu = 200; on_cpu <= 800; on_cpu += 600) {
        add_counter(&counters, COUNTER_TRACKING, 1000, on_cpu);
        add_counter(&counters, 0, 1000, on_cpu);
        add_counter(&counters, 1, 1000, on_cpu / 4);
    }
    struct trc_end end = {0};
    counters_read_times(&counters, &end);
    assert_int_equal(end.enabled[0], end.running[0]);
    assert_int_equal(end.enabled[1], 1000);
    assert_int_equal(end.running[1], 250);
}

#define ON_MACHINE(test) cmocka_unit_test_setup_teardown(test, make_machine, remove_machine)

int main(void)
{
    setenv("LIBPFM_FORCE_PMU", "knc", 1);
    const struct CMUnitTest tests[] = {
        ON_MACHINE(every_online_cpu_gets_its_own_pmu),
        ON_MACHINE(terms_land_in_their_bits),
        ON_MACHINE(periods_and_modifiers),
        ON_MACHINE(mistakes_get_near_matches),
        ON_MACHINE(the_highest_precision_on_offer_is_used),
        ON_MACHINE(stack_copies_get_only_the_precision_that_was_asked_for),
        ON_MACHINE(only_what_opens_is_listed),
        ON_MACHINE(vendors_names_come_from_libpfm),
        ON_MACHINE(time_on_other_cpus_is_not_multiplexing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
