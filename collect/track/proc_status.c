#include "collect/track/proc_status.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/input_file.h"
#include "common/base/report.h"
#include "common/base/text.h"

#define UPTIME_STEP 0.01

enum {
    PROC_FILE_MAX = 1 << 20,
    /* In /proc/PID/stat, counting from the field after the name. */
    FIELDS_BEFORE_START_TIME = 19,
};

static bool read_proc_file(uint32_t pid, const char *name, struct buffer *text)
{
    AUTO_FREE char *path = must_format("/proc/%" PRIu32 "/%s", pid, name);
    return !error_discard(input_read_file(path, PROC_FILE_MAX, text)) && text->size;
}

static bool is_word(struct bytes word, const char *text)
{
    return word.size == strlen(text) && !memcmp(word.data, text, word.size);
}

static uint32_t take_number(struct bytes *line)
{
    uint64_t value;
    return text_parse_decimal(text_take_word(line), &value) ? (uint32_t)value : 0;
}

bool proc_read_status(uint32_t pid, struct proc_status *status)
{
    AUTO_BUFFER struct buffer text = {0};
    if (!read_proc_file(pid, "status", &text))
        return false;
    *status = (struct proc_status){.pid = pid, .inner_pid = pid};
    struct text_lines lines = text_lines_over(buffer_bytes(&text));
    for (struct bytes line; text_next_line(&lines, &line);) {
        struct bytes key = text_take_word(&line);
        if (is_word(key, "Tgid:")) {
            status->pid = status->inner_pid = take_number(&line);
        } else if (is_word(key, "PPid:")) {
            status->parent_pid = take_number(&line);
        } else if (is_word(key, "Uid:")) {
            status->uid = take_number(&line);
            status->effective_uid = take_number(&line);
        } else if (is_word(key, "NStgid:")) {
            while (line.size)
                status->inner_pid = take_number(&line);
        } else if (is_word(key, "State:")) {
            status->is_zombie = is_word(text_take_word(&line), "Z");
        } else if (is_word(key, "Threads:") && take_number(&line) > 1) {
            status->is_zombie = false;
        }
    }
    return true;
}

bool proc_read_name(uint32_t pid, uint32_t tid, char name[TASK_NAME_SIZE])
{
    AUTO_FREE char *file = must_format("task/%" PRIu32 "/comm", tid);
    AUTO_BUFFER struct buffer text = {0};
    if (!read_proc_file(pid, file, &text))
        return false;
    text.size--;
    snprintf(name, TASK_NAME_SIZE, "%s", buffer_text(&text));
    return true;
}

uint64_t proc_read_start_time(uint32_t pid)
{
    AUTO_BUFFER struct buffer text = {0};
    uint64_t now = monotonic_ns();
    AUTO_FREE char *uptime = input_first_line("/proc/uptime");
    if (!uptime || !read_proc_file(pid, "stat", &text))
        return 0;
    const char *name_end = strrchr(buffer_text(&text), ')');
    if (!name_end || !name_end[1])
        return 0;
    struct bytes fields = text_bytes(name_end + 2);
    for (int i = 0; i < FIELDS_BEFORE_START_TIME; i++)
        text_take_word(&fields);
    uint64_t ticks;
    if (!text_parse_decimal(text_take_word(&fields), &ticks))
        return 0;
    double age = strtod(uptime, NULL) - (double)ticks / (double)sysconf(_SC_CLK_TCK);
    return now - MIN_OF(now, (uint64_t)(MAX_OF(age + UPTIME_STEP, 0.0) * 1e9));
}

/* A kernel without time namespaces has no such file. */
static bool read_clock_offset(uint32_t pid, int64_t *offset)
{
    AUTO_BUFFER struct buffer text = {0};
    if (!read_proc_file(pid, "timens_offsets", &text))
        return false;
    struct bytes line = buffer_bytes(&text);
    text_take_word(&line);
    char *rest;
    long long seconds = strtoll(buffer_text(&text) + text.size - line.size, &rest, 10);
    *offset = seconds * 1000000 + strtoll(rest, NULL, 10) / 1000;
    return true;
}

/* That file describes the namespace of its children, which unshare() makes another. */
static bool is_in_own_time_namespace(uint32_t pid)
{
    AUTO_FREE char *own = must_format("/proc/%" PRIu32 "/ns/time", pid);
    AUTO_FREE char *children = must_format("%s_for_children", own);
    struct stat a, b;
    return stat(own, &a) < 0 || stat(children, &b) < 0 || a.st_ino == b.st_ino;
}

bool proc_read_clock_offset(uint32_t pid, int64_t *offset)
{
    int64_t theirs, ours;
    if (!read_clock_offset(pid, &theirs) || !read_clock_offset((uint32_t)getpid(), &ours) ||
        !is_in_own_time_namespace(pid))
        return false;
    *offset = theirs - ours;
    return true;
}

static bool list_numbers(const char *directory, u32_vector *numbers)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return false;
    uint64_t number;
    for (struct dirent *entry; (entry = readdir(listing));)
        if (text_parse_decimal(text_bytes(entry->d_name), &number))
            vector_push(numbers, (uint32_t)number);
    closedir(listing);
    return true;
}

bool proc_list_threads(uint32_t pid, u32_vector *tids)
{
    AUTO_FREE char *directory = must_format("/proc/%" PRIu32 "/task", pid);
    return list_numbers(directory, tids);
}

void proc_list_processes(u32_vector *pids)
{
    list_numbers("/proc", pids);
}
