#include "collect/session/targets.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "collect/session/process_usage.h"

static bool is_running(uint32_t pid, struct proc_status *status)
{
    return proc_read_status(pid, status) && !status->is_zombie;
}

/* The link is guarded by the same check as perf events. */
static bool is_forbidden(uint32_t pid)
{
    AUTO_FREE char *path = must_format("/proc/%" PRIu32 "/exe", pid);
    char first;
    return readlink(path, &first, 1) < 0 && errno == EACCES;
}

struct error *targets_find(struct options *options, size_t *forbidden)
{
    u32_vector *pids = &options->pids;
    struct proc_status status;
    vector_each (pid, pids) {
        if (!is_running(*pid, &status))
            return error_new("there is no process %" PRIu32, *pid);
        if (status.pid != *pid)
            return error_new("%" PRIu32 " is a thread; its process is %" PRIu32, *pid, status.pid);
    }
    size_t kept = options->named_pids = pids->count;
    if (options->children && kept)
        process_usage_add_descendants(pids);
    for (size_t i = kept; i < pids->count; i++) {
        if (is_forbidden(pids->items[i]))
            ++*forbidden;
        else if (is_running(pids->items[i], &status))
            pids->items[kept++] = pids->items[i];
    }
    pids->count = kept;
    return NULL;
}

void targets_drop_ended(u32_vector *pids)
{
    struct proc_status status;
    while (pids->count && !is_running(*vector_last(pids), &status))
        pids->count--;
}
