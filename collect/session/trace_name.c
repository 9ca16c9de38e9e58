#include "collect/session/trace_name.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "collect/track/proc_status.h"
#include "common/base/output_file.h"
#include "common/base/text.h"

static void append_component(struct buffer *path, const char *text)
{
    for (; *text; text++)
        buffer_put_u8(path, *text == '/' ? '_' : (uint8_t)*text);
}

static void append_default_root(struct buffer *path, const struct options *options)
{
    char name[TASK_NAME_SIZE];
    if (options->action == ACTION_IMPORT) {
        const char *input = text_base_name(options->perf_data);
        append_component(path, strcmp(input, "-") ? input : "perf");
        if (text_ends_with(input, ".data") && path->size > strlen(".data"))
            path->size -= strlen(".data");
    } else if (options->pids.count &&
               proc_read_name(options->pids.items[0], options->pids.items[0], name)) {
        append_component(path, name);
    } else if (options->command) {
        append_component(path, text_base_name(options->command[0]));
    }
    if (!path->size)
        buffer_append_text(path, "machine");
}

static void append_host(struct buffer *path, const char *host)
{
    append_component(path, host && *host ? host : "host");
}

bool trace_name_is_rotated(const char *name, const char *host)
{
    AUTO_BUFFER struct buffer start = {0};
    append_host(&start, host);
    return text_starts_with(name, buffer_text(&start)) &&
           !fnmatch("-[0-9]???????T??????.???Z-*", name + start.size, 0) &&
           (text_ends_with(name, ".trc") || text_ends_with(name, ".syms"));
}

/* The run id keeps containers apart, whose host names and pids may well be equal. */
static void append_unique_name(struct buffer *path, const struct trc_run *run, bool is_rotated)
{
    time_t start = (time_t)(run->start_unix_time / 1000000);
    struct tm parts;
    char date[32];
    append_host(path, run->host);
    if (is_rotated && gmtime_r(&start, &parts) &&
        strftime(date, sizeof date, "%Y%m%dT%H%M%S", &parts))
        buffer_printf(path, "-%s.%03uZ", date, (unsigned)(run->start_unix_time / 1000 % 1000));
    if (run->rank != TRC_NO_RANK)
        buffer_printf(path, "-rank%" PRId32, run->rank);
    buffer_printf(path, "-%ld-%02x%02x%02x", (long)getpid(), run->id[0], run->id[1], run->id[2]);
}

/* A link to a directory counts only with a slash, since somebody else may have planted it. */
static bool names_directory(const char *path)
{
    struct stat status;
    return text_ends_with(path, "/") || (!lstat(path, &status) && S_ISDIR(status.st_mode));
}

struct error *trace_name_choose(const struct options *options, const struct trc_run *run,
                                char **path)
{
    const char *given = options->output;
    if (given && (!strcmp(given, "-") || !(names_directory(given) || options->rotate_ns))) {
        *path = must_strdup(given);
        return NULL;
    }
    AUTO_BUFFER struct buffer name = {0};
    if (given) {
        TRY(output_make_folders(given));
        buffer_printf(&name, "%s%s", given, text_ends_with(given, "/") ? "" : "/");
        append_unique_name(&name, run, options->rotate_ns);
    } else {
        append_default_root(&name, options);
        /* Otherwise the ranks would replace each other's traces. */
        if (run->rank_count > 1) {
            buffer_put_u8(&name, '-');
            append_unique_name(&name, run, false);
        }
    }
    *path = must_format("%s.trc", buffer_text(&name));
    return NULL;
}
