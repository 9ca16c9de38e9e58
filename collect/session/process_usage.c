#include "collect/session/process_usage.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/base/input_file.h"
#include "common/base/map.h"
#include "common/base/text.h"

#define SECOND UINT64_C(1000000000)

/* As proc(5) numbers them. */
enum {
    FIELD_STATE = 3,
    FIELD_PARENT = 4,
    FIELD_FLAGS = 9,
    FIELD_SYSTEM_TIME = 15,
    FIELD_REAPED_USER_TIME = 16,
    FIELD_REAPED_SYSTEM_TIME = 17,
    FIELD_THREADS = 20,
    FIELD_EXIT_CODE = 52,
};

enum {
    TASK_IS_EXITING = 4, /* PF_EXITING */
    STAT_SIZE_MAX = 4096,
};

/* The first version of the kernel's struct pidfd_info. */
struct watch_info {
    uint64_t mask, cgroup;
    uint32_t ids[11];
    int32_t exit_code;
};

#define WATCH_GET_INFO _IOWR(0xff, 11, struct watch_info)
#define WATCH_INFO_EXIT 8

static bool read_stat(uint32_t pid, struct process_usage *usage)
{
    AUTO_FREE char *path = must_format("/proc/%" PRIu32 "/stat", pid);
    AUTO_BUFFER struct buffer text = {0};
    if (error_discard(input_read_file(path, STAT_SIZE_MAX, &text)))
        return false;
    const char *open = strchr(buffer_text(&text), '('), *close = strrchr(buffer_text(&text), ')');
    if (!open || !close || close < open || close[1] != ' ')
        return false;
    uint64_t fields[FIELD_EXIT_CODE + 1] = {0};
    struct bytes rest = text_bytes(close + 2);
    for (size_t i = FIELD_STATE; i < COUNT_OF(fields); i++)
        if (!text_parse_decimal(text_take_word(&rest), &fields[i]))
            fields[i] = 0;
    uint64_t tick = SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    *usage = (struct process_usage){
        .reaped = (fields[FIELD_REAPED_USER_TIME] + fields[FIELD_REAPED_SYSTEM_TIME]) * tick,
        .system = (fields[FIELD_SYSTEM_TIME] + fields[FIELD_REAPED_SYSTEM_TIME]) * tick,
        .parent = (uint32_t)fields[FIELD_PARENT],
        .threads = (uint32_t)fields[FIELD_THREADS],
        .is_exiting = fields[FIELD_FLAGS] & TASK_IS_EXITING,
        .is_zombie = close[2] == 'Z' && fields[FIELD_THREADS] == 1,
        .wait_status = (int)fields[FIELD_EXIT_CODE],
    };
    memcpy(usage->name, open + 1, MIN_OF((size_t)(close - open - 1), sizeof usage->name - 1));
    /* One that was reaped during the read shows zeros. */
    return usage->threads > 0;
}

bool process_usage_read(uint32_t pid, struct process_usage *usage)
{
    clockid_t clock;
    struct timespec own;
    struct process_usage read;
    if (!pid || clock_getcpuclockid((pid_t)pid, &clock) || !read_stat(pid, &read) ||
        clock_gettime(clock, &own))
        return false;
    *usage = read;
    usage->own = (uint64_t)own.tv_sec * SECOND + (uint64_t)own.tv_nsec;
    return true;
}

bool process_usage_of_thread(uint32_t pid, uint32_t tid, uint64_t *time)
{
    AUTO_FREE char *path = must_format("/proc/%" PRIu32 "/task/%" PRIu32 "/schedstat", pid, tid);
    AUTO_FREE char *line = input_first_line(path);
    struct bytes rest = text_bytes(line ? line : "");
    return !text_equal(line, "0 0 0") && text_parse_decimal(text_take_word(&rest), time);
}

static uint64_t nanoseconds_of(struct timeval time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * 1000;
}

struct process_usage process_usage_of_reaped(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return (struct process_usage){.reaped = nanoseconds_of(usage.ru_utime) +
                                            nanoseconds_of(usage.ru_stime),
                                  .system = nanoseconds_of(usage.ru_stime)};
}

char *process_usage_arguments(uint32_t pid, size_t limit)
{
    AUTO_FREE char *path = must_format("/proc/%" PRIu32 "/cmdline", pid);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *words = must_calloc(limit + 1, 1);
    size_t got = 0;
    if (fd < 0 || error_discard(input_read(fd, words, limit, &got)))
        return NULL;
    /* A server that sets its title leaves the rest empty. */
    size_t size = got;
    while (size && !words[size - 1])
        size--;
    AUTO_BUFFER struct buffer line = {0};
    for (const char *word = words; word < words + size; word += strlen(word) + 1) {
        buffer_append_text(&line, line.size ? " " : "");
        text_append_shell_word(&line, word);
    }
    return size ? must_format("%s%s", buffer_text(&line), size == limit ? " ..." : "") : NULL;
}

void process_usage_add_descendants(u32_vector *pids)
{
    AUTO_VECTOR u32_vector all = {0};
    AUTO_VECTOR u64_vector children = {0};
    AUTO_MAP struct map known = {0};
    proc_list_processes(&all);
    struct process_usage usage;
    vector_each (pid, &all)
        if (*pid != (uint32_t)getpid() && read_stat(*pid, &usage))
            vector_push(&children, map_pair(usage.parent, *pid));
    u64_vector_sort_unique(&children);
    vector_each (pid, pids)
        map_intern(&known, *pid, 0, 0);
    for (size_t i = 0; i < pids->count; i++) {
        uint32_t parent = pids->items[i];
        for (size_t at = u64_count_at_most(children.items, children.count, map_pair(parent, 0));
             at < children.count && children.items[at] >> 32 == parent; at++)
            if (map_intern(&known, (uint32_t)children.items[at], 0, 1) == 1)
                vector_push(pids, (uint32_t)children.items[at]);
    }
}

int process_watch_open(uint32_t pid)
{
#ifdef SYS_pidfd_open
    return (int)syscall(SYS_pidfd_open, (pid_t)pid, 0);
#else
    (void)pid;
    return -1;
#endif
}

bool process_watch_status(int watch, int *wait_status)
{
    struct watch_info info = {.mask = WATCH_INFO_EXIT};
    if (watch < 0 || ioctl(watch, WATCH_GET_INFO, &info) < 0 || !(info.mask & WATCH_INFO_EXIT))
        return false;
    *wait_status = info.exit_code;
    return true;
}
