#include "collect/wait/glimpse.h"

#include <errno.h>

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

bool glimpse_is_compat(const struct blocked_call *call)
{
    return sizeof(long) == 8 && call->pc && (call->sp | call->pc) <= UINT32_MAX;
}
