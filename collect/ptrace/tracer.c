#include "collect/ptrace/tracer.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "collect/ptrace/ptrace_abi.h"
#include "common/base/input_file.h"
#include "common/base/report.h"

#define TRACE_OPTIONS                                                                              \
    (TRACE_OPTION_MARK_CALLS | 1 << TRACE_EVENT_FORK | 1 << TRACE_EVENT_VFORK |                    \
     1 << TRACE_EVENT_CLONE | 1 << TRACE_EVENT_EXEC | 1 << TRACE_EVENT_EXIT)
#define STOPS_PER_TURN 256
#define WIND_DOWN_NS 2000000000

static struct error *explain_refusal(pid_t tid, int errnum)
{
    struct task_status status;
    if (errnum == EIO)
        return error_new("the ptrace back end needs Linux 3.4 or later");
    if (errnum == EPERM && task_read_status(tid, &status) && status.tracer)
        return error_new("cannot trace process %d: process %d is already tracing it", tid,
                         status.tracer);
    AUTO_FREE char *scope = input_first_line("/proc/sys/kernel/yama/ptrace_scope");
    if (errnum == EPERM && scope && strcmp(scope, "0") != 0)
        return error_new("cannot trace process %d: kernel.yama.ptrace_scope is %s; start the "
                         "program under tcollect, or have root set that to 0",
                         tid, scope);
    if (errnum == EPERM)
        return error_new("cannot trace process %d: it belongs to another user or is not dumpable, "
                         "or a seccomp filter forbids ptrace; a container may need CAP_SYS_PTRACE",
                         tid);
    return error_errno(errnum, "cannot trace process %d", tid);
}

static struct error *attach_thread(struct sampler *sampler, pid_t pid, pid_t tid)
{
    if (trace(TRACE_SEIZE, tid, 0, TRACE_OPTIONS) != 0) {
        int errnum = errno;
        struct task_status status;
        struct task_stat stat;
        AUTO_CLOSE int fd = task_open(pid, tid, "stat");
        /* It has ended, or a thread that is already ours has just started it. */
        if (!task_read_stat(fd, &stat) || stat.state == 'Z' || stat.state == 'X' ||
            !task_read_status(tid, &status) || status.tracer == syscall(SYS_gettid))
            return NULL;
        return explain_refusal(tid, errnum);
    }
    struct tracee *tracee = tracee_add(&sampler->tracees, pid, tid);
    tracee->accounted = tracee_cpu_time(&sampler->tracees, tracee);
    return NULL;
}

static struct error *attach_listed(struct sampler *sampler, pid_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *threads = opendir(path);
    struct error *error = NULL;
    for (struct dirent *entry; !error && threads && (entry = readdir(threads));) {
        pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (tid > 0 && !tracee_find(&sampler->tracees, tid))
            error = attach_thread(sampler, pid, tid);
    }
    if (threads)
        closedir(threads);
    return error;
}

struct error *tracer_attach(struct tracer *tracer, pid_t pid)
{
    struct sampler *sampler = &tracer->sampler;
    struct task_status status;
    if (!task_read_status(pid, &status))
        return error_new("cannot trace process %d: /proc has no such process", pid);
    /* A thread that was not yet seized may have started another meanwhile. */
    size_t before;
    do {
        before = sampler->tracees.all.count;
        TRY(attach_listed(sampler, status.pid));
    } while (sampler->tracees.all.count > before);
    return NULL;
}

/* At a new thread's first stop or its parent's report, whichever comes first. */
static struct tracee *welcome(struct sampler *sampler, pid_t tid)
{
    struct task_status status = {.pid = tid};
    task_read_status(tid, &status);
    struct tracee *tracee = tracee_add(&sampler->tracees, status.pid, tid);
    struct record record = sampler_record(tracee, RECORD_FORK);
    uint32_t parent = (uint32_t)(status.pid == tid ? status.parent : status.pid);
    record.fork = (struct record_fork){parent, parent};
    handover_record(sampler->handover, &record);
    return tracee;
}

/* The child must not inherit what its parent does next. It may have come and gone already. */
static void handle_birth(struct sampler *sampler, const struct tracee *parent)
{
    unsigned long child = 0;
    struct task_status status;
    trace(TRACE_GET_EVENT_MESSAGE, parent->tid, 0, (uintptr_t)&child);
    if (child && !tracee_find(&sampler->tracees, (pid_t)child) &&
        task_read_status((pid_t)child, &status) && status.tracer == syscall(SYS_gettid))
        welcome(sampler, (pid_t)child);
}

static void warn_if_privileged(struct sampler *sampler, const struct tracee *tracee)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/exe", tracee->pid);
    if (geteuid() != 0 && stat(path, &status) == 0 && (status.st_mode & (S_ISUID | S_ISGID)))
        handover_warning(sampler->handover,
                         "%s is set-user-ID or set-group-ID, and runs without that under ptrace",
                         tracee->name);
}

static void handle_exec(struct sampler *sampler, struct tracee *tracee)
{
    /* Whichever thread called exec has taken over the leader's number. */
    unsigned long former_tid = 0;
    trace(TRACE_GET_EVENT_MESSAGE, tracee->tid, 0, (uintptr_t)&former_tid);
    struct tracee *former = tracee_find(&sampler->tracees, (pid_t)former_tid);
    if (former && former != tracee) {
        tracee->accounted = former->accounted;
        tracee_remove(&sampler->tracees, former);
    }
    tracee->exiting = false;
    tracee->idle_looks = 0;
    tracee->next_look = 0;
    tracee_close_files(&sampler->tracees, tracee);
    repair_free(&tracee->repair);
    sampler_forget_process(sampler, tracee->pid);
    struct task_stat stat;
    if (tracee_read_stat(&sampler->tracees, tracee, &stat))
        memcpy(tracee->name, stat.name, sizeof tracee->name);
    warn_if_privileged(sampler, tracee);
    struct record record = sampler_record(tracee, RECORD_COMM);
    record.comm = (struct record_comm){tracee->name, COMM_EXEC};
    handover_record(sampler->handover, &record);
}

static void handle_exit(struct sampler *sampler, struct tracee *tracee)
{
    if (tracee->exiting)
        return;
    tracee->exiting = true;
    sampler_settle(sampler, tracee);
    struct record record = sampler_record(tracee, RECORD_EXIT);
    handover_record(sampler->handover, &record);
}

static void handle_end(struct tracer *tracer, pid_t tid, int status)
{
    struct sampler *sampler = &tracer->sampler;
    struct tracee *tracee = tracee_find(&sampler->tracees, tid);
    if (tracee) {
        handle_exit(sampler, tracee);
        sampler_forget_process(sampler, tid);
        tracee_remove(&sampler->tracees, tracee);
    }
    handover_process_ended(sampler->handover, tid, status);
}

/* A stop on the way back to user mode: one that was asked for, a signal, or job control. */
static void handle_return(struct tracer *tracer, struct tracee *tracee, bool asked_for, int signal)
{
    struct thread_registers registers;
    struct repair_stop stop = {tracee->pid, tracee->tid, signal, &tracee->sleep};
    if (!registers_read(tracee->tid, &registers))
        return;
    if (!repair_at_stop(&tracee->repair, &stop, &registers) && !tracer->told_of_short_count) {
        tracer->told_of_short_count = true;
        handover_warning(tracer->sampler.handover,
                         "a stop made a system call of process %d return a short count, since "
                         "ptrace cannot write to its memory; perf events stop nothing",
                         tracee->pid);
    }
    if (asked_for)
        sampler_sample(&tracer->sampler, tracee, &registers, false);
}

static void handle_system_call(struct tracer *tracer, struct tracee *tracee, bool asked_for)
{
    struct thread_registers registers;
    bool ends = tracee->repair.phase == REPAIR_IN_CALL;
    if (!registers_read(tracee->tid, &registers))
        return;
    repair_at_system_call(&tracee->repair, tracee->tid, &registers);
    tracer->due_at = MIN_OF(tracer->due_at, repair_due_at(&tracee->repair));
    if (!ends || repair_follows_calls(&tracee->repair))
        return;
    sampler_sample(&tracer->sampler, tracee, &registers, true);
    tracee->idle_looks = 0;
    tracee->next_look = 0;
    /* The interrupt was for a timeout that did not come, and may have cut the call once more. */
    if (asked_for && tracee->repair.phase == REPAIR_RETURNED)
        tracee->interrupted = trace(TRACE_INTERRUPT, tracee->tid, 0, 0) == 0;
}

static void handle_stop(struct tracer *tracer, struct tracee *tracee, int status)
{
    int event = status >> 16, signal = WSTOPSIG(status), delivered = 0;
    /* Any stop answers the request, or at worst is followed by one that does. */
    bool asked_for = tracee->interrupted, stays_stopped = false;
    tracee->interrupted = false;
    if (event == TRACE_EVENT_EXEC) {
        handle_exec(&tracer->sampler, tracee);
    } else if (event == TRACE_EVENT_FORK || event == TRACE_EVENT_VFORK ||
               event == TRACE_EVENT_CLONE) {
        handle_birth(&tracer->sampler, tracee);
    } else if (event == TRACE_EVENT_EXIT) {
        handle_exit(&tracer->sampler, tracee);
        /* Its counts, files and generated code can be read only while it is there. */
        handover_await(tracer->sampler.handover);
    } else if (event == TRACE_EVENT_STOP) {
        stays_stopped = signal != SIGTRAP;
        handle_return(tracer, tracee, asked_for, 0);
    } else if (signal == (SIGTRAP | TRACE_CALL_MARK)) {
        handle_system_call(tracer, tracee, asked_for);
    } else if (event == TRACE_EVENT_NONE) {
        delivered = signal;
        handle_return(tracer, tracee, asked_for, signal);
    }
    tracee->sleep = (struct sleep_watch){0};
    enum trace_request resume = stays_stopped                           ? TRACE_LISTEN
                                : repair_follows_calls(&tracee->repair) ? TRACE_TO_SYSTEM_CALL
                                                                        : TRACE_CONTINUE;
    trace(resume, tracee->tid, 0, (uintptr_t)delivered);
}

/*
 * Waiting for a stop takes its signal away from the thread until the tracer gives it back, so a
 * tracer that was killed in between would lose it. Such a stop is only looked at.
 */
static pid_t next_change(int *status)
{
    for (;;) {
        siginfo_t change = {0};
        if (waitid(P_ALL, 0, &change, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0)
            return errno == EINVAL ? waitpid(-1, status, __WALL | WNOHANG) : 0; /* before 4.7 */
        if (!change.si_pid)
            return 0;
        *status = W_STOPCODE(change.si_status);
        if ((change.si_code == CLD_TRAPPED && change.si_status < NSIG) ||
            waitpid(change.si_pid, status, __WALL | WNOHANG) > 0)
            return change.si_pid;
    }
}

static void interrupt_overdue(struct tracer *tracer)
{
    uint64_t now = monotonic_ns();
    if (now < tracer->due_at)
        return;
    tracer->due_at = UINT64_MAX;
    vector_each (item, &tracer->sampler.tracees.all) {
        struct tracee *tracee = *item;
        uint64_t due_at = repair_due_at(&tracee->repair);
        if (due_at > now)
            tracer->due_at = MIN_OF(tracer->due_at, due_at);
        else if (!tracee->interrupted)
            tracee->interrupted = trace(TRACE_INTERRUPT, tracee->tid, 0, 0) == 0;
    }
}

bool tracer_handle_stops(struct tracer *tracer)
{
    bool more = true;
    for (int n = 0, status; more && n < STOPS_PER_TURN; n++) {
        pid_t tid = next_change(&status);
        more = tid > 0;
        if (more && WIFSTOPPED(status)) {
            struct tracee *tracee = tracee_find(&tracer->sampler.tracees, tid);
            handle_stop(tracer, tracee ? tracee : welcome(&tracer->sampler, tid), status);
        } else if (more) {
            handle_end(tracer, tid, status);
        }
    }
    interrupt_overdue(tracer);
    return more;
}

void tracer_wind_down(struct tracer *tracer)
{
    for (uint64_t deadline = monotonic_ns() + WIND_DOWN_NS;; usleep(200)) {
        bool waiting = tracer_handle_stops(tracer);
        vector_each (tracee, &tracer->sampler.tracees.all)
            waiting |= (*tracee)->interrupted && !(*tracee)->exiting;
        if (!waiting || monotonic_ns() > deadline)
            return;
    }
}
