#include "collect/wait/waiter.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "collect/events/perf_abi.h"
#include "collect/output/trace_output.h"
#include "collect/unwind/arch.h"
#include "common/base/report.h"

#define OPEN_FILES_MAX 256
#define LABELS_MAX 5
#define SECOND_LOOKS_MAX 4

uint64_t waits_now(const struct waits *waits)
{
    return monotonic_ns() + waits->clock_lead;
}

struct waiter *waits_find(const struct waits *waits, uint32_t tid)
{
    uint32_t at = map_get(&waits->by_tid, tid, 0);
    return at == MAP_NONE ? NULL : waits->all.items[at];
}

int waiter_get_file(struct waits *waits, struct waiter *waiter, int *kept, const char *name)
{
    waiter->used_files_at = waits->tick_at;
    if (*kept >= 0)
        return *kept;
    int fd = task_open((pid_t)waiter->pid, (pid_t)waiter->tid, name);
    if (fd >= 0 && waits->open_files < OPEN_FILES_MAX) {
        *kept = fd;
        waits->open_files++;
    }
    return fd;
}

void waiter_put_file(const int *kept, int fd)
{
    if (fd != *kept)
        memory_close_at(&fd);
}

void waiter_close_files(struct waits *waits, struct waiter *waiter)
{
    waits->open_files -= (size_t)(waiter->call_fd >= 0) + (waiter->schedule_fd >= 0);
    memory_close_at(&waiter->call_fd);
    memory_close_at(&waiter->schedule_fd);
}

static void forbid(struct waits *waits, struct waiter *waiter)
{
    waiter->forbidden = true;
    trace_output_warn(waits->config.output,
                      "some waits have no stack or reason, since this user may not look into "
                      "their threads; start the program under tcollect, or have root record it or "
                      "set kernel.yama.ptrace_scope to 0");
}

bool waiter_glimpse(struct waits *waits, struct waiter *waiter, bool even_if_same)
{
    struct glimpse *glimpse = &waiter->glimpse;
    uint64_t from = waits_now(waits);
    int fd = waiter_get_file(waits, waiter, &waiter->call_fd, "syscall");
    enum glimpse_result result = glimpse_call(fd, &glimpse->call);
    waiter_put_file(&waiter->call_fd, fd);
    if (result == GLIMPSE_FORBIDDEN)
        forbid(waits, waiter);
    if (result != GLIMPSE_BLOCKED ||
        (!even_if_same && !memcmp(&glimpse->call, &waiter->sighted, sizeof glimpse->call)))
        return false;
    glimpse->stack.size = glimpse->chain.count = 0;
    glimpse->stack.size =
        task_read_memory(waiter->tid, glimpse->call.sp,
                         buffer_reserve(&glimpse->stack, waiter->stack_size), waiter->stack_size);
    free((void *)glimpse->python.frames);
    glimpse->python = python_read(waits->python, waiter->pid, waiter->tid);
    glimpse->python.frames = glimpse->python.count
                                 ? must_copy(glimpse->python.frames,
                                             glimpse->python.count * sizeof *glimpse->python.frames)
                                 : NULL;
    glimpse->from = from;
    glimpse->copied = waits_now(waits);
    waits->copy_cost += (MIN_OF(glimpse->copied - from, 4 * waits->copy_cost) + 7) / 8;
    waits->copy_cost -= waits->copy_cost / 9;
    return true;
}

void waiter_finish_glimpse(struct waits *waits, struct waiter *waiter)
{
    struct glimpse *glimpse = &waiter->glimpse;
    glimpse->cause = cause_of(&waits->causes, waiter->pid, waiter->tid, &glimpse->call);
    if (glimpse->cause.futex &&
        python_is_gil(waits->python, waiter->pid, waiter->tid, glimpse->cause.futex))
        glimpse->cause = (struct cause){TRC_REASON_LOCK, "gil", "GIL"};
    glimpse->owner = cause_owner(&glimpse->cause, waiter->tid);
    vector_push(&glimpse->chain, PERF_CONTEXT_KERNEL);
    kernel_frames_read(&waits->kernel, waiter->pid, waiter->tid, &glimpse->chain);
    glimpse->until = waits_now(waits);
}

static struct record record_of(const struct waits *waits, const struct waiter *waiter,
                               uint64_t time)
{
    return (struct record){.type = RECORD_SAMPLE,
                           .time = time,
                           .pid = waiter->pid,
                           .tid = waiter->tid,
                           .cpu = TRC_NO_CPU,
                           .event = waits->wait_event};
}

/* Of the user's frames, which come last; 0 when the stack is cut. */
static uint64_t fingerprint(const struct held_stack *stack, const struct blocked_call *call)
{
    uint64_t hash = call->sp;
    for (size_t i = stack->count; i-- > 0;) {
        hash = (hash ^ stack->frames[i].address) * UINT64_C(0x9e3779b97f4a7c15);
        if (stack->frames[i].address == call->pc)
            break;
    }
    return stack->cut == TRC_CUT_NONE ? hash : 0;
}

/* A copy that the thread may have changed meanwhile counts if it shows a wait that is proven. */
static void check_copy(struct waiter *waiter, struct held_stack *stack, bool is_proven)
{
    uint64_t print = fingerprint(stack, &waiter->glimpse.call);
    uint64_t *known = &waiter->proven[(print >> 32) % PROVEN_STACKS];
    if (is_proven)
        *known = print;
    else if (!print || *known != print)
        held_stack_cut(stack, 1, TRC_CUT_BRIEF);
}

static struct held_stack *unwind(struct waits *waits, struct waiter *waiter, uint64_t still)
{
    const struct glimpse *glimpse = &waiter->glimpse;
    const struct unwind_arch *arch = unwind_arch_named(waits->config.run->architecture);
    bool is_compat = glimpse_is_compat(&glimpse->call);
    uint64_t values[2];
    struct record record = record_of(waits, waiter, glimpse->from);
    struct record_sample *sample = &record.sample;
    sample->ip = glimpse->call.pc;
    sample->python = glimpse->python;
    if (arch && glimpse->call.pc)
        sample->user = (struct user_state){
            is_compat || sizeof(long) == 4 ? REGISTERS_32 : REGISTERS_64,
            unwind_perf_pack(arch, is_compat, glimpse->call.sp, glimpse->call.pc, values), values,
            buffer_bytes(&glimpse->stack)};
    if (still >= glimpse->until && glimpse->chain.count > 1) {
        sample->in_kernel = true;
        sample->ip = glimpse->chain.items[1] - 1;
        sample->chain = glimpse->chain.items;
        sample->chain_count = glimpse->chain.count;
    }
    struct held_stack *stack = tracker_hold_stack(waits->config.tracker, &record);
    check_copy(waiter, stack, still >= glimpse->copied);
    return stack;
}

static void describe_futex(struct waits *waits, const struct waiter *waiter,
                           struct sighting *sighting)
{
    struct cause *cause = &sighting->cause;
    const struct waiter *joined = cause->is_mutex ? NULL : waits_find(waits, cause->expected);
    if (joined && joined != waiter && joined->pid == waiter->pid && cause->expected > 2) {
        *cause = (struct cause){TRC_REASON_CHILD, "join"};
        return;
    }
    uint64_t address = cause->futex;
    const struct module_info *module =
        tracker_find_variable(waits->config.tracker, waiter->pid, &address);
    char label[TRC_VARIABLE_LABEL_SIZE];
    if (!module)
        return;
    trc_variable_label(&module->identity, address, label);
    sighting->variable = causes_keep(&waits->causes, label);
}

void waiter_confirm(struct waits *waits, struct waiter *waiter, uint64_t still)
{
    struct glimpse *glimpse = &waiter->glimpse;
    sighting_clear(&waiter->sighting);
    waiter->sighting = (struct sighting){unwind(waits, waiter, still), glimpse->cause};
    if (glimpse->cause.futex)
        describe_futex(waits, waiter, &waiter->sighting);
    waiter->sighted = glimpse->call;
    if (waiter->sighting.stack->cut == TRC_CUT_COPY && glimpse->stack.size == waiter->stack_size &&
        waiter->stack_size < TRC_STACK_COPY_MAX) {
        waiter->stack_size = MIN_OF(2 * waiter->stack_size, TRC_STACK_COPY_MAX);
        waiter->sighted = (struct blocked_call){0};
    }
    if (glimpse->cause.is_unsure && waiter->second_looks++ < SECOND_LOOKS_MAX)
        waiter->sighted = (struct blocked_call){0};
    waiter->owner = still >= glimpse->until ? glimpse->owner : 0;
    waiter->owner_at = glimpse->from;
    glimpse->until = 0;
    buffer_free(&glimpse->stack);
}

bool waiter_wants_glimpse(const struct waiter *waiter)
{
    const struct sighting *sighting = &waiter->sighting;
    return !waiter->forbidden &&
           (!sighting->stack || (!waiter->sighted.pc && (sighting->stack->cut == TRC_CUT_COPY ||
                                                         sighting->cause.is_unsure)));
}

void sighting_clear(struct sighting *sighting)
{
    held_stack_release(sighting->stack);
    *sighting = (struct sighting){0};
}

void waiter_forget_wait(struct waiter *waiter)
{
    sighting_clear(&waiter->sighting);
    waiter->sighted = (struct blocked_call){0};
    waiter->owner = waiter->second_looks = 0;
}

static size_t list_labels(const struct sighting *sighting, struct trc_label labels[LABELS_MAX])
{
    const struct trc_label all[] = {{TRC_LABEL_REASON, trc_reason_names[sighting->cause.reason]},
                                    {TRC_LABEL_CALL, sighting->cause.call},
                                    {TRC_LABEL_OBJECT, sighting->cause.object},
                                    {TRC_LABEL_VARIABLE, sighting->variable}};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i].value)
            labels[count++] = all[i];
    return count;
}

/* To two digits, which keeps the sets of labels few. */
static uint64_t rounded(uint64_t length)
{
    uint64_t unit = 1;
    while (length / unit >= 100)
        unit *= 10;
    return (length + unit / 2) / unit * unit;
}

static struct error *write_pool(struct waits *waits, const struct record *shape,
                                const struct sighting *sighting, struct wait_pool *pool)
{
    struct trc_label labels[LABELS_MAX];
    struct record copy = *shape, *record = &copy;
    struct record_sample *sample = &record->sample;
    struct wait_pool written = *pool;
    *pool = (struct wait_pool){0};
    if (record->event == waits->wait_event)
        sample->labels = (struct trc_labels){labels, list_labels(sighting, labels)};
    sample->period = written.time;
    sample->count = MAX_OF((written.time + waits->period / 2) / waits->period, 1);
    if (written.time)
        TRY(tracker_add_held(waits->config.tracker, record, sighting->stack));
    if (!written.count)
        return NULL;
    char longest[24];
    snprintf(longest, sizeof longest, "%" PRIu64, rounded(written.longest));
    labels[sample->labels.count++] = (struct trc_label){TRC_LABEL_ENDED, longest};
    sample->period = 0;
    sample->count = MIN_OF(written.count, UINT32_MAX);
    return tracker_add_held(waits->config.tracker, record, sighting->stack);
}

struct error *waiter_write(struct waits *waits, const struct waiter *waiter,
                           const struct sighting *sighting, uint64_t time, struct wait_pool *pool)
{
    struct record record = record_of(waits, waiter, time);
    return write_pool(waits, &record, sighting, pool);
}

struct error *waiter_write_unseen(struct waits *waits, const struct waiter *waiter,
                                  enum trc_unseen why, uint64_t time, struct wait_pool *pool)
{
    struct record record = record_of(waits, waiter, time);
    struct sighting nothing = {.cause.reason = why == TRC_UNSEEN_PREEMPTED ? TRC_REASON_PREEMPTED
                                                                           : TRC_REASON_OTHER};
    record.event = why == TRC_UNSEEN_RUNNING ? waits->cpu_event : waits->wait_event;
    record.sample.ip = TRC_UNSEEN_BASE +
                       (waiter->forbidden && why <= TRC_UNSEEN_MISSED ? TRC_UNSEEN_FORBIDDEN : why);
    return write_pool(waits, &record, &nothing, pool);
}

struct error *waiter_write_holding(struct waits *waits, const struct waiter *waiter,
                                   const struct held_stack *stack, const struct waiter *contender,
                                   uint64_t time)
{
    struct trc_label label = {TRC_LABEL_HOLDS, contender->sighting.cause.object};
    struct record record = record_of(waits, waiter, time);
    record.sample.labels = (struct trc_labels){&label, 1};
    return label.value ? tracker_add_held(waits->config.tracker, &record, stack) : NULL;
}
