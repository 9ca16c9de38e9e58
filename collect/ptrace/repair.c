#include "collect/ptrace/repair.h"

#include <errno.h>
#include <signal.h>

#include "collect/proc/task.h"
#include "common/base/report.h"

/* The kernel's own results for a call that is to be restarted. */
#define RESTART_FIRST 512
#define RESTART_LAST 516
#define BIT_OF(signal) (UINT64_C(1) << ((signal)-1))
/* The signals that do not end a program by default. */
#define SURVIVED                                                                                   \
    (BIT_OF(SIGCHLD) | BIT_OF(SIGURG) | BIT_OF(SIGWINCH) | BIT_OF(SIGCONT) | BIT_OF(SIGSTOP) |     \
     BIT_OF(SIGTSTP) | BIT_OF(SIGTTIN) | BIT_OF(SIGTTOU))

void repair_free(struct repair *repair)
{
    free(repair->broken);
    *repair = (struct repair){0};
}

static bool are_equal(const struct thread_registers *a, const struct thread_registers *b)
{
    const struct register_set *set = a->set;
    bool equal = set == b->set && call_result(a) == call_result(b) &&
                 registers_get(a, set->pc) == registers_get(b, set->pc) &&
                 registers_get(a, set->sp) == registers_get(b, set->sp);
    for (size_t i = 1; equal && i < CALL_ARGUMENTS; i++)
        equal = registers_get(a, set->arguments[i]) == registers_get(b, set->arguments[i]);
    return equal;
}

/* Whether the signal runs a handler or ends the program, and so would cut a call anyway. */
static bool is_felt(const struct repair_stop *stop)
{
    struct task_status status;
    return stop->signal && task_read_status(stop->tid, &status) &&
           (BIT_OF(stop->signal) & (status.caught_signals | ~(status.ignored_signals | SURVIVED)));
}

/* On ARM a call's end looks the same after sigreturn or an interrupt, but for its first argument.
 */
static bool is_fresh(struct repair *repair, const struct thread_registers *registers,
                     uint64_t first)
{
    if (registers->set->evidence != CALL_BY_INSTRUCTION)
        return true;
    bool after_handler = repair->handled_sp == registers_get(registers, registers->set->sp) &&
                         repair->handled_argument != first;
    if (after_handler)
        repair->handled_sp = 0;
    return !after_handler && first != UINT32_MAX;
}

static void set_deadline(struct repair *repair, const struct repair_stop *stop,
                         const struct cut_call *cut)
{
    struct call_timeout timeout = remainder_timeout(cut);
    if (!timeout.length)
        return;
    enum call_kind kind = cut->call.kind;
    bool in_transfer =
        kind == CALL_READ || kind == CALL_WRITE || kind == CALL_READV || kind == CALL_WRITEV;
    uint64_t began = sleep_watch_start(stop->sleep, stop->pid, stop->tid, in_transfer);
    uint64_t now = monotonic_ns();
    /* A sleep that began longer ago than that has timed out, so this is another call. */
    repair->deadline = (began + timeout.length > now && began ? began : now) + timeout.length;
    repair->timeout_result = timeout.result;
}

static bool resume_call(struct repair *repair, const struct cut_call *cut,
                        const struct detour_plan *plan)
{
    repair->first_step = plan->step_count > 1 ? plan->steps[0].expected : 0;
    if (plan->step_count)
        return detour_start(cut->tid, cut->memory, repair->broken, &cut->call, plan);
    struct thread_registers restarting = *repair->broken;
    call_arrange_restart(&restarting, repair->first_argument);
    return registers_write(cut->tid, &restarting);
}

static bool repair_call(struct repair *repair, const struct repair_stop *stop,
                        const struct thread_registers *registers, struct cut_call *cut, bool again)
{
    AUTO_CLOSE int memory = cut->memory = task_open_memory(stop->tid);
    uint64_t first = repair->first_argument;
    if (!call_follows_instruction(registers, memory) ||
        (!again && (!call_first_argument(stop->tid, registers, &first) ||
                    !is_fresh(repair, registers, first))) ||
        !call_complete(&cut->call, first, registers, memory))
        return true;
    struct detour_plan plan = {0};
    /* A broken pipe ends a transfer whether or not its signal is ignored. */
    if (cut->call.result > 0 &&
        (stop->signal == SIGPIPE || stop->signal == SIGXFSZ || !remainder_of_transfer(cut, &plan)))
        return true;
    free(repair->broken);
    repair->broken = must_copy(registers, sizeof *registers);
    repair->number = cut->call.number;
    repair->first_argument = first;
    if (!again)
        repair->deadline = 0;
    if (!repair->deadline)
        set_deadline(repair, stop, cut);
    if (!resume_call(repair, cut, &plan))
        return !plan.step_count;
    repair->phase = REPAIR_TO_ENTER;
    return true;
}

bool repair_at_stop(struct repair *repair, const struct repair_stop *stop,
                    struct thread_registers *registers)
{
    const struct register_set *set = registers->set;
    if (repair->phase == REPAIR_TO_ENTER) {
        *registers = *repair->broken;
        if (!is_felt(stop))
            return true;
        registers_write(stop->tid, registers);
    }
    bool again = repair->phase == REPAIR_RETURNED && are_equal(registers, repair->broken);
    repair->phase = REPAIR_IDLE;
    if (again)
        call_restore_number(stop->tid, registers, repair->number);
    struct cut_call cut = {.pid = stop->pid, .tid = stop->tid, .word = set->word};
    bool is_cut = call_read(stop->tid, registers, &cut.call) && cut.call.kind != CALL_CLOSE &&
                  (cut.call.result == -EINTR || remainder_is_possible(&cut.call));
    bool remembers = set->evidence == CALL_BY_INSTRUCTION;
    if ((is_cut || remembers) && is_felt(stop)) {
        if (remembers && call_first_argument(stop->tid, registers, &repair->handled_argument))
            repair->handled_sp = registers_get(registers, set->sp);
        return true;
    }
    return !is_cut || repair_call(repair, stop, registers, &cut, again);
}

static void end_call(struct repair *repair, pid_t tid, struct thread_registers *registers)
{
    int64_t done = MAX_OF(call_result(repair->broken), 0), more = call_result(registers);
    bool is_cut = more == -EINTR || (more <= -RESTART_FIRST && more >= -RESTART_LAST);
    bool timed_out = is_cut && monotonic_ns() >= repair_due_at(repair);
    bool goes_on = repair->first_step && (uint64_t)more == repair->first_step;
    /* An error half way is not reported, as when the kernel meets one. */
    call_set_result(repair->broken, done        ? done + MAX_OF(more, 0)
                                    : timed_out ? repair->timeout_result
                                                : more);
    repair->first_step = 0;
    if (!is_cut)
        repair->deadline = 0;
    repair->phase = goes_on ? REPAIR_TO_ENTER : timed_out ? REPAIR_IDLE : REPAIR_RETURNED;
    if (goes_on || !(done || timed_out))
        return;
    *registers = *repair->broken;
    registers_write(tid, registers);
}

void repair_at_system_call(struct repair *repair, pid_t tid, struct thread_registers *registers)
{
    if (repair->phase == REPAIR_IN_CALL) {
        end_call(repair, tid, registers);
    } else if (repair->phase == REPAIR_TO_ENTER) {
        bool needs_ending = repair->deadline || call_result(repair->broken) > 0;
        repair->phase = needs_ending ? REPAIR_IN_CALL : REPAIR_IDLE;
    }
}
