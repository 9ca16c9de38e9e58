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

struct error *tracer_attach(struct sampler *sampler, pid_t pid)
{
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

/* A new thread's first stop may come before its parent's report, so only the former is used. */
static struct error *welcome(struct sampler *sampler, pid_t tid, struct tracee **tracee)
{
    struct task_status status = {.pid = tid};
    task_read_status(tid, &status);
    *tracee = tracee_add(&sampler->tracees, status.pid, tid);
    struct record record = sampler_record(*tracee, RECORD_FORK);
    uint32_t parent = (uint32_t)(status.pid == tid ? status.parent : status.pid);
    record.fork = (struct record_fork){parent, parent};
    return session_add(sampler->session, &record);
}

static void warn_if_privileged(struct sampler *sampler, const struct tracee *tracee)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/exe", tracee->pid);
    if (geteuid() != 0 && stat(path, &status) == 0 && (status.st_mode & (S_ISUID | S_ISGID)))
        session_warn(sampler->session,
                     "%s is set-user-ID or set-group-ID, and runs without that under ptrace",
                     tracee->name);
}

static struct error *handle_exec(struct sampler *sampler, struct tracee *tracee)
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
    return session_add(sampler->session, &record);
}

static struct error *handle_exit(struct sampler *sampler, struct tracee *tracee)
{
    if (tracee->exiting)
        return NULL;
    tracee->exiting = true;
    TRY(sampler_settle(sampler, tracee));
    struct record record = sampler_record(tracee, RECORD_EXIT);
    return session_add(sampler->session, &record);
}

static struct error *handle_end(struct sampler *sampler, pid_t tid, int status)
{
    struct tracee *tracee = tracee_find(&sampler->tracees, tid);
    session_process_ended(sampler->session, tid, status);
    if (!tracee)
        return NULL;
    struct error *error = handle_exit(sampler, tracee);
    sampler_forget_process(sampler, tid);
    tracee_remove(&sampler->tracees, tracee);
    return error;
}

/* A stop on the way back to user mode: one that was asked for, a signal, or job control. */
static struct error *handle_return(struct sampler *sampler, struct tracee *tracee, bool asked_for,
                                   int signal)
{
    struct thread_registers registers;
    if (!registers_read(tracee->tid, &registers))
        return NULL;
    repair_at_stop(&tracee->repair, tracee->tid, &registers, signal);
    return asked_for ? sampler_sample(sampler, tracee, &registers) : NULL;
}

static struct error *handle_system_call(struct sampler *sampler, struct tracee *tracee)
{
    struct thread_registers registers;
    repair_at_system_call(&tracee->repair, tracee->tid);
    if (repair_follows_calls(&tracee->repair) || !registers_read(tracee->tid, &registers))
        return NULL;
    return sampler_sample(sampler, tracee, &registers);
}

static struct error *handle_stop(struct sampler *sampler, struct tracee *tracee, int status)
{
    int event = status >> 16, signal = WSTOPSIG(status), delivered = 0;
    /* Any stop answers the request, or at worst is followed by one that does. */
    bool asked_for = tracee->interrupted, stays_stopped = false;
    struct error *error = NULL;
    tracee->interrupted = false;
    if (event == TRACE_EVENT_EXEC) {
        error = handle_exec(sampler, tracee);
    } else if (event == TRACE_EVENT_EXIT) {
        error = handle_exit(sampler, tracee);
    } else if (event == TRACE_EVENT_STOP) {
        stays_stopped = signal != SIGTRAP;
        error = handle_return(sampler, tracee, asked_for, 0);
    } else if (signal == (SIGTRAP | TRACE_CALL_MARK)) {
        error = handle_system_call(sampler, tracee);
    } else if (event == TRACE_EVENT_NONE) {
        delivered = signal;
        error = handle_return(sampler, tracee, asked_for, signal);
    }
    enum trace_request resume = stays_stopped                           ? TRACE_LISTEN
                                : repair_follows_calls(&tracee->repair) ? TRACE_TO_SYSTEM_CALL
                                                                        : TRACE_CONTINUE;
    trace(resume, tracee->tid, 0, (uintptr_t)delivered);
    return error;
}

static struct error *first_of(struct error *first, struct error *second)
{
    if (first)
        error_free(second);
    return first ? first : second;
}

struct error *tracer_handle_stops(struct sampler *sampler)
{
    int status;
    pid_t tid;
    /* Each stop that is left waiting has sent a SIGCHLD, or is found at the next tick. */
    for (int n = 0; n < STOPS_PER_TURN && (tid = waitpid(-1, &status, __WALL | WNOHANG)) > 0; n++) {
        if (!WIFSTOPPED(status)) {
            TRY(handle_end(sampler, tid, status));
            continue;
        }
        struct tracee *tracee = tracee_find(&sampler->tracees, tid);
        struct error *error = tracee ? NULL : welcome(sampler, tid, &tracee);
        TRY(first_of(error, handle_stop(sampler, tracee, status)));
    }
    return NULL;
}

struct error *tracer_wind_down(struct sampler *sampler)
{
    struct error *error = NULL;
    for (uint64_t deadline = monotonic_ns() + WIND_DOWN_NS;; usleep(200)) {
        bool waiting = false;
        error = first_of(error, tracer_handle_stops(sampler));
        vector_each (item, &sampler->tracees.all) {
            struct tracee *tracee = *item;
            /* A transfer that is still blocked ends short, but with its own registers back. */
            bool late = monotonic_ns() > deadline - WIND_DOWN_NS / 2;
            if (late && repair_follows_calls(&tracee->repair))
                trace(TRACE_INTERRUPT, tracee->tid, 0, 0);
            waiting |= tracee->interrupted || repair_follows_calls(&tracee->repair);
        }
        if (!waiting || monotonic_ns() > deadline)
            return error;
    }
}
