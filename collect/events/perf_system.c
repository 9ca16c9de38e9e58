#include "collect/events/perf_system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/arena.h"
#include "common/base/input_file.h"
#include "common/base/text.h"

enum {
    LIST_NUMBER_MAX = 1 << 16
};

static int open_real(void *context, const struct perf_attr *attr, pid_t pid, int cpu)
{
    (void)context;
    /* The kernel may write its own size back. Its flag for close-on-exec came only in 3.14. */
    struct perf_attr copy = *attr;
    copy.size = sizeof copy;
    int fd = (int)syscall(__NR_perf_event_open, &copy, pid, cpu, -1, 0UL);
    if (fd < 0)
        return -errno;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

struct perf_system perf_system_real(void)
{
    return (struct perf_system){.open = open_real, .root = ""};
}

long perf_system_setting(const struct perf_system *system, const char *name, long otherwise)
{
    AUTO_FREE char *path = must_format("%s/proc/sys/kernel/%s", system->root, name);
    AUTO_FREE char *line = input_first_line(path);
    char *end = line;
    long value = line ? strtol(line, &end, 10) : 0;
    return end == line ? otherwise : value;
}

bool perf_system_parse_list(const char *list, u32_vector *numbers)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR string_vector ranges = {0};
    text_split(list, ',', &arena, &ranges);
    vector_each (range, &ranges) {
        const char *dash = strchrnul(*range, '-');
        struct bytes low = {(const uint8_t *)*range, (size_t)(dash - *range)};
        uint64_t first, last;
        if (!text_parse_decimal(low, &first) ||
            !text_parse_decimal(*dash ? text_bytes(dash + 1) : low, &last) || first > last ||
            last > LIST_NUMBER_MAX)
            return false;
        for (uint64_t number = first; number <= last; number++)
            vector_push(numbers, (uint32_t)number);
    }
    return true;
}

void perf_system_online_cpus(const struct perf_system *system, u32_vector *cpus)
{
    AUTO_FREE char *path = must_format("%s/sys/devices/system/cpu/online", system->root);
    AUTO_FREE char *list = input_first_line(path);
    if (list && perf_system_parse_list(list, cpus) && cpus->count)
        return;
    cpus->count = 0;
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    for (long cpu = 0; cpu < MAX_OF(count, 1); cpu++)
        vector_push(cpus, (uint32_t)cpu);
}

static struct error *explain_denial(const struct perf_system *system, int errnum,
                                    enum perf_scope scope, bool filtered)
{
    static const char *const needs[] = {"recording the whole machine needs", "kernel samples need",
                                        "perf events need"};
    long paranoid = perf_system_setting(system, "perf_event_paranoid", LONG_MIN);
    /* The levels that Debian and Ubuntu add do not know the newer capability. */
    const char *capability = paranoid > PERF_SCOPE_USER ? "CAP_SYS_ADMIN" : "CAP_PERFMON";
    if (paranoid > (long)scope && !(filtered && (errnum == EPERM || !geteuid())))
        return error_new("kernel.perf_event_paranoid is %ld, and %s at most %d, or %s "
                         "(sysctl kernel.perf_event_paranoid=%d)",
                         paranoid, needs[scope], (int)scope, capability, (int)scope);
    return error_new("perf_event_open is forbidden (%s) by %s, as in most containers",
                     strerror(errnum),
                     filtered ? "a seccomp filter or a missing CAP_PERFMON" : "a security policy");
}

struct error *perf_system_explain(const struct perf_system *system, int errnum,
                                  enum perf_scope scope)
{
    bool filtered = prctl(PR_GET_SECCOMP) > 0;
    struct error *error;
    if (errnum == EACCES || errnum == EPERM)
        error = explain_denial(system, errnum, scope, filtered);
    else if (errnum == EMFILE)
        error = error_new("the limit on open files is too low for perf events; raise ulimit -n");
    else if (filtered)
        error = error_errno(errnum, "a seccomp filter or the kernel refuses perf_event_open");
    else if (errnum == ENOSYS)
        error = error_new("this kernel has no perf events (CONFIG_PERF_EVENTS)");
    else
        error = error_errno(errnum, "perf events do not work here (they need Linux 2.6.38)");
    error->errnum = errnum;
    return error;
}
