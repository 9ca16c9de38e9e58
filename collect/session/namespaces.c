#include "collect/session/namespaces.h"

#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include "common/base/input_file.h"
#include "common/base/text.h"

enum {
    PROC_FILE_MAX = 1 << 20
};

/* What follows `key` in one of our own /proc files, for the caller to free; or NULL. */
static char *read_field(const char *path, const char *key)
{
    AUTO_BUFFER struct buffer text = {0};
    if (error_discard(input_read_file(path, PROC_FILE_MAX, &text)))
        return NULL;
    struct text_lines lines = text_lines_over(buffer_bytes(&text));
    for (struct bytes line; text_next_line(&lines, &line);) {
        struct bytes word = text_take_word(&line);
        if (word.size == strlen(key) && !memcmp(word.data, key, word.size))
            return must_strndup((const char *)line.data, line.size);
    }
    return NULL;
}

/* NSpid has a number for each namespace from that of /proc down to ours. */
static bool proc_is_foreign(void)
{
    AUTO_FREE char *pids = read_field("/proc/self/status", "NSpid:");
    if (!pids)
        pids = read_field("/proc/self/status", "Tgid:");
    if (!pids)
        return !access("/proc/stat", F_OK);
    uint64_t pid;
    return !text_parse_decimal(text_bytes(pids), &pid) || pid != (uint64_t)getpid();
}

struct error *namespaces_own_proc(void)
{
    if (!proc_is_foreign())
        return NULL;
    if (unshare(CLONE_NEWNS) || mount("none", "/", NULL, MS_REC | MS_SLAVE, NULL) ||
        mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL))
        return error_new("/proc belongs to another pid namespace, so it describes the wrong "
                         "processes; mount this one's, as unshare --mount-proc does, or record "
                         "from outside");
    return NULL;
}

uint64_t namespaces_clock_offset(void)
{
    /* The file is about the namespace of our children, which may not be ours. */
    struct stat own, theirs;
    if (stat("/proc/self/ns/time", &own) || stat("/proc/self/ns/time_for_children", &theirs) ||
        own.st_ino != theirs.st_ino)
        return 0;
    AUTO_FREE char *offset = read_field("/proc/self/timens_offsets", "monotonic");
    if (!offset)
        return 0;
    char *nanoseconds;
    uint64_t seconds = (uint64_t)strtoll(offset, &nanoseconds, 10);
    return seconds * 1000000000 + strtoull(nanoseconds, NULL, 10);
}
