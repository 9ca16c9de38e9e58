#include "collect/wait/cause.h"

#include <inttypes.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/proc/descriptor.h"
#include "collect/proc/task.h"
#include "common/base/text.h"

#define OBJECTS_MAX 4096
#define SOCKETS_MAX 65536
#define MUTEX_CONTENDED 2
#define FUTEX_LOCK_PI_2 13

/* Which argument names the object. */
enum subject {
    NOTHING,
    DESCRIPTOR, /* the first, whose kind may give another reason */
    PATH_FIRST,
    PATH_SECOND,
    FUTEX,
    COUNT_FIRST, /* of descriptors: with none, the call is a sleep */
    COUNT_SECOND,
};

struct call_row {
    long number;
    const char *name;
    enum trc_reason reason;
    enum subject subject;
};

#define ROW(name, reason, subject)                                                                 \
    {                                                                                              \
        SYS_##name, #name, TRC_REASON_##reason, subject                                            \
    }
/* For the calls of one architecture that are another's under a plainer name. */
#define ALIAS(call, name, reason, subject)                                                         \
    {                                                                                              \
        SYS_##call, #name, TRC_REASON_##reason, subject                                            \
    }

// clang-format off
static const struct call_row calls[] = {
    ROW(futex, LOCK, FUTEX), ROW(flock, LOCK, DESCRIPTOR), ROW(fcntl, LOCK, DESCRIPTOR),
    ROW(nanosleep, SLEEP, NOTHING), ROW(clock_nanosleep, SLEEP, NOTHING),
    ROW(rt_sigsuspend, SLEEP, NOTHING), ROW(rt_sigtimedwait, SLEEP, NOTHING),
    ROW(epoll_pwait, POLL, NOTHING), ROW(ppoll, POLL, COUNT_SECOND), ROW(pselect6, POLL, COUNT_FIRST),
    ROW(read, OTHER, DESCRIPTOR), ROW(write, OTHER, DESCRIPTOR), ROW(readv, OTHER, DESCRIPTOR),
    ROW(writev, OTHER, DESCRIPTOR), ROW(pread64, OTHER, DESCRIPTOR), ROW(pwrite64, OTHER, DESCRIPTOR),
    ROW(preadv, OTHER, DESCRIPTOR), ROW(pwritev, OTHER, DESCRIPTOR), ROW(sendfile, OTHER, DESCRIPTOR),
    ROW(splice, PIPE, DESCRIPTOR), ROW(tee, PIPE, DESCRIPTOR), ROW(vmsplice, PIPE, DESCRIPTOR),
    ROW(ioctl, OTHER, DESCRIPTOR), ROW(close, DISK, NOTHING),
    ROW(fsync, DISK, DESCRIPTOR), ROW(fdatasync, DISK, DESCRIPTOR), ROW(fallocate, DISK, DESCRIPTOR),
    ROW(ftruncate, DISK, DESCRIPTOR), ROW(getdents64, DISK, DESCRIPTOR), ROW(sync, DISK, NOTHING),
    ROW(msync, DISK, NOTHING), ROW(io_getevents, DISK, NOTHING), ROW(io_submit, DISK, NOTHING),
    ROW(openat, DISK, PATH_SECOND), ROW(unlinkat, DISK, PATH_SECOND), ROW(mkdirat, DISK, PATH_SECOND),
    ROW(execve, DISK, PATH_FIRST),
    ROW(wait4, CHILD, NOTHING), ROW(waitid, CHILD, NOTHING), ROW(clone, CHILD, NOTHING),
    ROW(mremap, FAULT, NOTHING), ROW(munmap, FAULT, NOTHING), ROW(mprotect, FAULT, NOTHING),
    ROW(madvise, FAULT, NOTHING), ROW(brk, FAULT, NOTHING),
#ifdef SYS_mmap2
    ALIAS(mmap2, mmap, FAULT, NOTHING),
#else
    ROW(mmap, FAULT, NOTHING),
#endif
#ifdef SYS_renameat
    ROW(renameat, DISK, PATH_SECOND),
#endif
#ifdef SYS_connect
    ROW(connect, SOCKET, DESCRIPTOR), ROW(accept4, SOCKET, DESCRIPTOR), ROW(recvfrom, SOCKET, DESCRIPTOR),
    ROW(sendto, SOCKET, DESCRIPTOR), ROW(recvmsg, SOCKET, DESCRIPTOR), ROW(sendmsg, SOCKET, DESCRIPTOR),
#endif
#ifdef SYS_accept
    ROW(accept, SOCKET, DESCRIPTOR),
#endif
#ifdef SYS_recv
    ROW(recv, SOCKET, DESCRIPTOR), ROW(send, SOCKET, DESCRIPTOR),
#endif
#ifdef SYS_recvmmsg
    ROW(recvmmsg, SOCKET, DESCRIPTOR),
#endif
#ifdef SYS_socketcall
    ROW(socketcall, SOCKET, NOTHING),
#endif
#ifdef SYS_semtimedop
    ROW(semtimedop, LOCK, NOTHING),
#endif
#ifdef SYS_semop
    ROW(semop, LOCK, NOTHING),
#endif
#ifdef SYS_poll
    ROW(poll, POLL, COUNT_SECOND), ROW(epoll_wait, POLL, NOTHING), ROW(pause, SLEEP, NOTHING),
    ROW(vfork, CHILD, NOTHING), ROW(open, DISK, PATH_FIRST), ROW(unlink, DISK, PATH_FIRST),
    ROW(rename, DISK, PATH_FIRST), ROW(mkdir, DISK, PATH_FIRST), ROW(stat, DISK, PATH_FIRST),
#endif
#ifdef SYS__newselect
    ALIAS(_newselect, select, POLL, COUNT_FIRST),
#elif defined(SYS_select)
    ROW(select, POLL, COUNT_FIRST),
#endif
#ifdef SYS_newfstatat
    ALIAS(newfstatat, stat, DISK, PATH_SECOND),
#endif
#ifdef SYS_sync_file_range
    ROW(sync_file_range, DISK, DESCRIPTOR),
#endif
#ifdef SYS_fcntl64
    ALIAS(fcntl64, fcntl, LOCK, DESCRIPTOR),
#endif
#ifdef SYS_copy_file_range
    ROW(copy_file_range, DISK, DESCRIPTOR), ROW(preadv2, OTHER, DESCRIPTOR),
    ROW(pwritev2, OTHER, DESCRIPTOR), ROW(syncfs, DISK, DESCRIPTOR),
#endif
#ifdef SYS_statx
    ROW(statx, DISK, PATH_SECOND),
#endif
#ifdef SYS_futex_time64
    ALIAS(futex_time64, futex, LOCK, FUTEX), ALIAS(ppoll_time64, ppoll, POLL, COUNT_SECOND),
    ALIAS(clock_nanosleep_time64, clock_nanosleep, SLEEP, NOTHING),
    ALIAS(pselect6_time64, pselect6, POLL, COUNT_FIRST),
#endif
#ifdef SYS_clone3
    ROW(clone3, CHILD, NOTHING), ROW(io_uring_enter, POLL, NOTHING),
#endif
#ifdef SYS_epoll_pwait2
    ROW(epoll_pwait2, POLL, NOTHING),
#endif
};
// clang-format on

void causes_free(struct causes *causes)
{
    string_pool_free(&causes->objects);
    map_free(&causes->sockets);
}

const char *causes_keep(struct causes *causes, const char *object)
{
    struct string_pool *pool = &causes->objects;
    return string_pool_get(pool, pool->strings.count < OBJECTS_MAX
                                     ? string_pool_add(pool, object)
                                     : string_pool_find(pool, object));
}

static const struct call_row *row_of(long number)
{
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (calls[i].number == number)
            return &calls[i];
    return NULL;
}

/* After a stop, a call goes on under another number. Its place in the kernel still tells. */
static const struct call_row *row_by_place(uint32_t pid, uint32_t tid)
{
    static const struct {
        const char *part;
        long number;
    } places[] = {{"futex", SYS_futex},
                  {"nanosleep", SYS_nanosleep},
                  {"ep_poll", SYS_epoll_pwait},
                  {"poll", SYS_ppoll},
                  {"do_wait", SYS_wait4}};
    char name[128];
    AUTO_CLOSE int fd = task_open((pid_t)pid, (pid_t)tid, "wchan");
    task_read_text(fd, name, sizeof name);
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (strstr(name, places[i].part))
            return row_of(places[i].number);
    return NULL;
}

static const char *address_of_socket(struct causes *causes, uint32_t pid, int fd, const char *link)
{
    if (causes->sockets.count == SOCKETS_MAX)
        map_clear(&causes->sockets);
    uint32_t *known = map_at(&causes->sockets, strtoull(link + strlen("socket:["), NULL, 10), 0);
    if (*known == MAP_NONE) {
        AUTO_FREE char *address = descriptor_socket_address((pid_t)pid, fd);
        *known = string_pool_find(&causes->objects, causes_keep(causes, address ? address : link));
    }
    return string_pool_get(&causes->objects, *known);
}

/* It never touches the file, whose server may be the very thing that hangs. */
static void describe_descriptor(struct causes *causes, uint32_t pid, uint32_t tid, int fd,
                                struct cause *cause)
{
    char path[64], link[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%" PRIu32 "/fd/%d", tid, fd);
    ssize_t size = readlink(path, link, sizeof link - 1);
    if (size <= 0)
        return;
    link[size] = '\0';
    bool is_socket = text_starts_with(link, "socket:[");
    cause->object =
        is_socket ? address_of_socket(causes, pid, fd, link) : causes_keep(causes, link);
    if (cause->reason != TRC_REASON_OTHER && cause->reason != TRC_REASON_PIPE)
        return;
    if (is_socket || text_starts_with(link, "anon_inode:")) {
        cause->reason = is_socket ? TRC_REASON_SOCKET : TRC_REASON_POLL;
        return;
    }
    enum descriptor_kind kind = text_starts_with(link, "pipe:")
                                    ? DESCRIPTOR_PIPE
                                    : descriptor_kind_as_cached((pid_t)tid, fd);
    cause->reason = kind == DESCRIPTOR_PIPE     ? TRC_REASON_PIPE
                    : kind == DESCRIPTOR_DEVICE ? TRC_REASON_OTHER
                                                : TRC_REASON_DISK;
}

static void describe_futex(struct causes *causes, const struct blocked_call *call,
                           struct cause *cause)
{
    char address[24];
    int command = (int)call->arguments[1] & FUTEX_CMD_MASK;
    snprintf(address, sizeof address, "0x%" PRIx64, call->arguments[0]);
    cause->object = causes_keep(causes, address);
    cause->futex = call->arguments[0];
    cause->expected = (uint32_t)call->arguments[2];
    cause->is_mutex = (command == FUTEX_WAIT && cause->expected == MUTEX_CONTENDED) ||
                      command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI_2;
    cause->call = cause->is_mutex ? TRC_CALL_MUTEX : cause->call;
}

struct cause cause_of(struct causes *causes, uint32_t pid, uint32_t tid,
                      const struct blocked_call *call)
{
    bool is_compat = glimpse_is_compat(call);
    if (!call->pc || call->number == GLIMPSE_NO_CALL) {
        struct task_stat stat;
        AUTO_CLOSE int fd = task_open((pid_t)pid, (pid_t)tid, "stat");
        if (!task_read_stat(fd, &stat) || stat.state == 'T' || stat.state == 't')
            return (struct cause){TRC_REASON_OTHER, "stopped", .is_stop = true};
        return (struct cause){call->pc            ? TRC_REASON_FAULT
                              : stat.state == 'D' ? TRC_REASON_DISK
                                                  : TRC_REASON_SLEEP};
    }
    const struct call_row *row = is_compat || call->number == SYS_restart_syscall
                                     ? row_by_place(pid, tid)
                                     : row_of((long)call->number);
    if (!row)
        return (struct cause){TRC_REASON_OTHER,
                              .is_unsure = is_compat || call->number == SYS_restart_syscall};
    struct cause cause = {row->reason, row->name};
    char path[256] = "";
    if (row->subject == DESCRIPTOR) {
        describe_descriptor(causes, pid, tid, (int)call->arguments[0], &cause);
    } else if (row->subject == FUTEX) {
        describe_futex(causes, call, &cause);
    } else if (row->subject == PATH_FIRST || row->subject == PATH_SECOND) {
        task_read_memory(tid, call->arguments[row->subject - PATH_FIRST], path, sizeof path - 1);
        cause.object = causes_keep(causes, path);
    } else if (row->subject != NOTHING && call->number == row->number && !is_compat &&
               !(uint32_t)call->arguments[row->subject - COUNT_FIRST]) {
        cause.reason = TRC_REASON_SLEEP;
    }
    return cause;
}

uint32_t cause_owner(const struct cause *cause, uint32_t tid)
{
    struct {
        uint32_t lock, count, owner;
    } mutex;
    if (!cause->is_mutex ||
        task_read_memory(tid, cause->futex, &mutex, sizeof mutex) != sizeof mutex)
        return 0;
    return mutex.lock == MUTEX_CONTENDED || (mutex.lock & FUTEX_TID_MASK) == mutex.owner
               ? mutex.owner
               : 0;
}
