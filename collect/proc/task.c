#include "collect/proc/task.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* As proc(5) numbers them. */
enum {
    FIELD_STATE = 3,
    FIELD_MINOR_FAULTS = 10,
    FIELD_MAJOR_FAULTS = 12,
    FIELD_USER_TIME = 14,
    FIELD_SYSTEM_TIME = 15,
    FIELD_SIZE = 23,
    FIELD_CPU = 39,
};

int task_open(pid_t pid, pid_t tid, const char *name)
{
    char path[96];
    if (tid)
        snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);
    else
        snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

int task_open_memory(pid_t tid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", tid);
    return open(path, O_RDWR | O_CLOEXEC);
}

bool task_read_text(int fd, char *text, size_t size)
{
    ssize_t got = pread(fd, text, size - 1, 0);
    text[MAX_OF(got, 0)] = '\0';
    return got > 0;
}

bool task_parse_stat(const char *text, struct task_stat *stat)
{
    /* The name may hold anything, brackets included. */
    const char *open = strchr(text, '('), *close = strrchr(text, ')');
    if (!open || !close || close < open || close[1] != ' ')
        return false;
    *stat = (struct task_stat){.state = close[2]};
    memcpy(stat->name, open + 1, MIN_OF((size_t)(close - open - 1), sizeof stat->name - 1));
    uint64_t tick = 1000000000 / (uint64_t)sysconf(_SC_CLK_TCK);
    const char *at = close + 1;
    for (int field = FIELD_STATE; at && field <= FIELD_CPU; field++, at = strchr(at + 1, ' ')) {
        if (field == FIELD_MINOR_FAULTS || field == FIELD_MAJOR_FAULTS)
            stat->faults += strtoull(at, NULL, 10);
        else if (field == FIELD_USER_TIME || field == FIELD_SYSTEM_TIME)
            stat->cpu_time += strtoull(at, NULL, 10) * tick;
        else if (field == FIELD_SIZE)
            stat->size = strtoull(at, NULL, 10);
        else if (field == FIELD_CPU)
            stat->cpu = (uint32_t)strtoul(at, NULL, 10);
    }
    return true;
}

bool task_read_stat(int fd, struct task_stat *stat)
{
    char text[1024];
    return task_read_text(fd, text, sizeof text) && task_parse_stat(text, stat);
}

struct task_schedule task_read_schedule(int fd)
{
    char text[96];
    task_read_text(fd, text, sizeof text);
    char *at;
    struct task_schedule schedule = {strtoull(text, &at, 10)};
    schedule.delay = strtoull(at, &at, 10);
    schedule.turns = strtoull(at, NULL, 10);
    return schedule;
}

uint64_t task_field(const char *text, const char *label, int base)
{
    const char *at = strstr(text, label);
    return at ? strtoull(at + strlen(label), NULL, base) : 0;
}

bool task_read_status(pid_t tid, struct task_status *status)
{
    char text[8192];
    AUTO_CLOSE int fd = task_open(tid, 0, "status");
    if (!task_read_text(fd, text, sizeof text))
        return false;
    *status = (struct task_status){
        .pid = (pid_t)task_field(text, "\nTgid:", 10),
        .parent = (pid_t)task_field(text, "\nPPid:", 10),
        .tracer = (pid_t)task_field(text, "\nTracerPid:", 10),
        .caught_signals = task_field(text, "\nSigCgt:", 16),
        .ignored_signals = task_field(text, "\nSigIgn:", 16),
        .sleeps = task_field(text, "\nvoluntary_ctxt_switches:", 10),
    };
    return true;
}

bool task_read_activity(pid_t pid, pid_t tid, struct task_activity *activity)
{
    char text[512];
    struct task_status status;
    if (!task_read_status(tid, &status))
        return false;
    AUTO_CLOSE int io = task_open(pid, tid, "io");
    AUTO_CLOSE int schedule = task_open(pid, tid, "schedstat");
    task_read_text(io, text, sizeof text);
    *activity =
        (struct task_activity){task_read_schedule(schedule).turns, status.sleeps,
                               task_field(text, "syscr:", 10) + task_field(text, "syscw:", 10)};
    return true;
}

static size_t read_pieces(uint32_t tid, const struct iovec *there, size_t count, struct iovec here)
{
#ifdef SYS_process_vm_readv
    long got =
        syscall(SYS_process_vm_readv, (pid_t)tid, &here, 1UL, there, (unsigned long)count, 0UL);
    if (got >= 0 || (errno != ENOSYS && errno != EPERM))
        return (size_t)MAX_OF(got, 0);
#endif
    /* Slower, but old kernels and containers have it. */
    AUTO_CLOSE int memory = task_open((pid_t)tid, 0, "mem");
    size_t done = 0;
    for (size_t i = 0, wanted = 0; i < count && done == wanted; wanted += there[i++].iov_len) {
        ssize_t part = pread(memory, (uint8_t *)here.iov_base + done, there[i].iov_len,
                             (off_t)(uintptr_t)there[i].iov_base);
        done += (size_t)MAX_OF(part, 0);
    }
    return done;
}

size_t task_read_memory(uint32_t tid, uint64_t address, void *out, size_t size)
{
    return read_pieces(tid, &(struct iovec){(void *)(uintptr_t)address, size}, 1,
                       (struct iovec){out, size});
}

void task_gather_memory(uint32_t tid, const struct task_piece *pieces, size_t count,
                        struct buffer *out)
{
    struct iovec there[256];
    out->size = 0;
    for (size_t done = 0, wanted = 0; done < count && out->size == wanted;) {
        size_t batch = 0, size = 0;
        for (; batch < COUNT_OF(there) && done < count; size += pieces[done++].size)
            there[batch++] =
                (struct iovec){(void *)(uintptr_t)pieces[done].address, pieces[done].size};
        wanted += size;
        out->size +=
            read_pieces(tid, there, batch, (struct iovec){buffer_reserve(out, size), size});
    }
}

uint64_t task_resident_pages(uint32_t pid)
{
    char text[128];
    AUTO_CLOSE int fd = task_open((pid_t)pid, 0, "statm");
    return fd >= 0 && task_read_text(fd, text, sizeof text) ? task_field(text, " ", 10) : 0;
}
