#include "collect/wait/glimpse.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "collect/proc/task.h"

enum glimpse_result glimpse_call(int fd, struct blocked_call *call)
{
    char text[256], *at;
    if (fd < 0 || !task_read_text(fd, text, sizeof text))
        return errno == EACCES || errno == EPERM ? GLIMPSE_FORBIDDEN : GLIMPSE_RUNNING;
    *call = (struct blocked_call){strtoll(text, &at, 10)};
    if (at == text)
        return GLIMPSE_RUNNING;
    for (size_t i = 0; call->number >= 0 && i < GLIMPSE_ARGUMENTS; i++)
        call->arguments[i] = strtoull(at, &at, 16);
    call->sp = strtoull(at, &at, 16);
    call->pc = strtoull(at, &at, 16);
    return GLIMPSE_BLOCKED;
}

size_t glimpse_memory(uint32_t tid, uint64_t address, void *out, size_t size)
{
#ifdef SYS_process_vm_readv
    struct iovec here = {out, size}, there = {(void *)(uintptr_t)address, size};
    long got = syscall(SYS_process_vm_readv, (pid_t)tid, &here, 1UL, &there, 1UL, 0UL);
    if (got >= 0 || (errno != ENOSYS && errno != EPERM))
        return (size_t)MAX_OF(got, 0);
#endif
    /* Slower, but old kernels and containers have it. */
    AUTO_CLOSE int memory = task_open((pid_t)tid, 0, "mem");
    return (size_t)MAX_OF(pread(memory, out, size, (off_t)address), 0);
}

bool glimpse_is_compat(const struct blocked_call *call)
{
    return sizeof(long) == 8 && call->pc && (call->sp | call->pc) <= UINT32_MAX;
}
