#include "collect/source/perf_features.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

/* Every event has these, so any record's id and time can be found before its event is known. */
#define COMMON_FIELDS                                                                              \
    (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU)

static bool has(const struct perf_plan *plan, enum perf_feature feature)
{
    return plan->features & feature;
}

static struct perf_attr base_attr(const struct perf_plan *plan)
{
    return (struct perf_attr){
        .type = PERF_TYPE_SOFTWARE,
        .config = has(plan, PERF_HAS_DUMMY) ? PERF_COUNT_SW_DUMMY : PERF_COUNT_SW_CPU_CLOCK,
        .sample_type = COMMON_FIELDS,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
                       PERF_FORMAT_ID | (has(plan, PERF_HAS_LOST_COUNT) ? PERF_FORMAT_LOST : 0),
        .disabled = 1,
        .exclude_kernel = 1,
        .sample_id_all = 1,
        .use_clockid = has(plan, PERF_HAS_CLOCK),
        .clockid = has(plan, PERF_HAS_CLOCK) ? CLOCK_MONOTONIC : 0,
    };
}

struct perf_attr perf_plan_ring_attr(const struct perf_plan *plan, uint32_t watermark)
{
    struct perf_attr attr = base_attr(plan);
    attr.watermark = 1;
    attr.wakeup_watermark = watermark;
    return attr;
}

struct perf_attr perf_plan_tracking_attr(const struct perf_plan *plan)
{
    struct perf_attr attr = base_attr(plan);
    attr.inherit = plan->inherit;
    attr.mmap = attr.comm = attr.task = 1;
    attr.mmap2 = has(plan, PERF_HAS_INODE);
    attr.build_id = has(plan, PERF_HAS_BUILD_ID);
    attr.comm_exec = has(plan, PERF_HAS_EXEC_FLAG);
    return attr;
}

static void ask_for_stacks(const struct perf_plan *plan, struct perf_attr *attr)
{
    bool copies = plan->stack_size && has(plan, PERF_HAS_STACK_COPY);
    if (copies) {
        attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr->sample_regs_user = plan->register_mask;
        attr->sample_stack_user = plan->stack_size;
    }
    if (plan->stacks == TRC_STACKS_NONE)
        return;
    attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
    attr->exclude_callchain_kernel = attr->exclude_kernel && has(plan, PERF_HAS_CHAIN_FILTER);
}

struct perf_attr perf_plan_sampling_attr(const struct perf_plan *plan, const struct event *event,
                                         const struct event_code *code)
{
    struct perf_attr attr = base_attr(plan);
    attr.type = code->type;
    attr.config = code->config[0];
    attr.config1 = code->config[1];
    attr.config2 = code->config[2];
    attr.config3 = code->config[3];
    attr.inherit = plan->inherit;
    attr.exclude_user = event->exclude_user;
    attr.exclude_kernel = event->exclude_kernel || !has(plan, PERF_HAS_KERNEL);
    attr.exclude_hv = attr.exclude_kernel || attr.exclude_user;
    attr.context_switch = event == plan->switches;
    attr.wakeup_watermark = plan->prompt; /* without `watermark`, this counts samples */
    attr.precise_ip = code->precision;
    attr.freq = !event->period;
    attr.sample_period = event->period ? event->period : event->frequency;
    /* With a fixed period, asking for it makes a software event sample every occurrence. */
    if (attr.freq)
        attr.sample_type |= PERF_SAMPLE_PERIOD;
    ask_for_stacks(plan, &attr);
    return attr;
}

/* One event on the collector itself, with everything that the real ones would ask for. */
static int try_plan(const struct perf_plan *plan, const struct perf_system *system)
{
    struct perf_attr attr = perf_plan_tracking_attr(plan);
    attr.exclude_kernel = !has(plan, PERF_HAS_KERNEL);
    attr.sample_period = 1000000;
    ask_for_stacks(plan, &attr);
    attr.exclude_callchain_user = has(plan, PERF_HAS_CHAIN_FILTER);
    int fd = system->open(system->context, &attr, 0, -1);
    if (fd < 0)
        return -fd;
    close(fd);
    return 0;
}

static bool is_denial(int errnum)
{
    return errnum == EACCES || errnum == EPERM;
}

static bool may_be_age(int errnum)
{
    return errnum == EINVAL || errnum == E2BIG || errnum == ENOENT || errnum == EOPNOTSUPP ||
           errnum == ENOSYS;
}

int perf_plan_probe(struct perf_plan *plan, const struct perf_system *system)
{
    unsigned wanted = PERF_HAS_ALL & ~(plan->register_mask ? 0 : PERF_HAS_STACK_COPY);
    unsigned next = PERF_HAS_LOST_COUNT;
    plan->features = wanted;
    for (int errnum; (errnum = try_plan(plan, system));) {
        if (is_denial(errnum) && has(plan, PERF_HAS_KERNEL)) {
            plan->features &= ~PERF_HAS_KERNEL;
        } else if (may_be_age(errnum) && next < PERF_HAS_KERNEL) {
            plan->features &= ~next;
            next <<= 1;
        } else {
            return errnum;
        }
    }
    /* Vendors port features back, and an architecture may lack an old one. */
    for (unsigned feature = next >> 2; feature; feature >>= 1) {
        plan->features |= feature & wanted;
        if (try_plan(plan, system))
            plan->features &= ~feature;
    }
    if (plan->stacks && !has(plan, PERF_HAS_STACK_COPY)) {
        plan->stacks = TRC_STACKS_FP;
        plan->stack_size = 0;
    }
    return 0;
}

static int open_code(const struct perf_system *system, const struct perf_plan *plan,
                     const struct event *event, const struct event_code *code, pid_t target,
                     int cpu, bool at_exec)
{
    struct perf_attr attr = perf_plan_sampling_attr(plan, event, code);
    attr.enable_on_exec = at_exec;
    int fd = system->open(system->context, &attr, target, cpu);
    /* Some PMUs cannot tell a hypervisor apart, and some insist on leaving guests out. */
    if ((fd == -EINVAL || fd == -EOPNOTSUPP) && event_code_is_hardware(code)) {
        attr.exclude_hv = 0;
        attr.exclude_guest = fd == -EOPNOTSUPP;
        int second = system->open(system->context, &attr, target, cpu);
        fd = second >= 0 ? second : fd;
    }
    return fd;
}

int perf_plan_open_sampling(const struct perf_system *system, const struct perf_plan *plan,
                            const struct event *event, struct event_code *code, pid_t target,
                            int cpu, bool at_exec)
{
    if (code->proven)
        return open_code(system, plan, event, code, target, cpu, at_exec);
    /* PEBS and IBS pair their own address with the stack of the interrupt that follows. */
    if (plan->stack_size)
        code->precision = MIN_OF(code->precision, event->least_precision);
    struct event_code tried = *code;
    int fd;
    for (;;) {
        fd = open_code(system, plan, event, &tried, target, cpu, at_exec);
        if (fd >= 0 || fd == -ESRCH || fd == -EMFILE)
            break;
        if (tried.precision > event->least_precision) {
            tried.precision--;
        } else if (event_code_is_generic(&tried) && tried.config[0] >> PERF_PMU_TYPE_SHIFT &&
                   !event->names_pmu) {
            /* Before Linux 6.6, Arm's PMUs are told apart only by the CPU. */
            tried.config[0] &= UINT32_MAX;
            tried.precision = code->precision;
        } else {
            break;
        }
    }
    if (fd >= 0) {
        *code = tried;
        code->proven = true;
    }
    return fd;
}
