#include "collect/track/proc_status.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "common/base/input_file.h"
#include "common/base/text.h"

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

bool proc_read_start_time(uint32_t pid, time_t *started)
{
    AUTO_BUFFER struct buffer text = {0};
    AUTO_FREE char *uptime = input_first_line("/proc/uptime");
    if (!uptime || !read_proc_file(pid, "stat", &text))
        return false;
    const char *name_end = strrchr(buffer_text(&text), ')');
    if (!name_end || !name_end[1])
        return false;
    struct bytes fields = text_bytes(name_end + 2);
    for (int i = 0; i < FIELDS_BEFORE_START_TIME; i++)
        text_take_word(&fields);
    uint64_t ticks;
    if (!text_parse_decimal(text_take_word(&fields), &ticks))
        return false;
    double age = strtod(uptime, NULL) - (double)ticks / (double)sysconf(_SC_CLK_TCK);
    *started = time(NULL) - (time_t)age - 1;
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
