#include "gensyms/output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/base/input_file.h"
#include "common/base/report.h"
#include "common/base/string_pool.h"
#include "common/base/text.h"
#include "common/target/host.h"
#include "formats/container/kind.h"
#include "gensyms/output/merge.h"

#define LOCK_PAUSE_MS 10
#define LOCK_TRIES 1000

static char *path_in_folder(const char *folder, const char *host)
{
    AUTO_FREE char *name = must_strdup(*host && *host != '.' ? host : "host");
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '_';
    return must_format("%s%s%s.syms", folder, text_ends_with(folder, "/") ? "" : "/", name);
}

static char *path_for_trace(const char *trace, const char *host)
{
    struct stat status;
    if (strcmp(trace, "-") == 0 || (stat(trace, &status) == 0 && S_ISFIFO(status.st_mode)) ||
        text_starts_with(trace, "/dev/fd/") || strcmp(trace, "/dev/stdin") == 0)
        return must_strdup("-");
    if (input_is_directory(trace))
        return path_in_folder(trace, host);
    size_t root = strlen(trace) - (text_ends_with(trace, ".trc") ? strlen(".trc") : 0);
    return must_format("%.*s.syms", (int)root, trace);
}

static struct error *choose_path(const struct options *options, const char *host, char **path)
{
    if (options->output && input_is_directory(options->output))
        *path = path_in_folder(options->output, host);
    else if (options->output)
        *path = must_strdup(options->output);
    else if (options->traces.count > 1)
        return error_usage("several traces make one snapshot; name it with -o");
    else
        *path = options->traces.count ? path_for_trace(options->traces.items[0], host)
                                      : must_strdup("-");
    return NULL;
}

static bool holds_trace(const char *path)
{
    AUTO_CLOSE int fd = -1;
    return !error_discard(input_open_regular(path, O_NOFOLLOW, &fd, NULL)) &&
           container_kind_of_file(fd) == CONTAINER_TRC;
}

static char *folder_of(const char *path)
{
    return must_format("%.*s.", (int)(text_base_name(path) - path), path);
}

struct error *destination_choose(const struct options *options, struct destination *destination)
{
    struct host_facts host = host_facts_read("");
    TRY(choose_path(options, host.name, &destination->path));
    const char *path = destination->path;
    if (strcmp(path, "-") == 0) {
        if (isatty(STDOUT_FILENO))
            return error_usage("a snapshot is not text; redirect standard output, or give -o FILE");
        return NULL;
    }
    if (holds_trace(path))
        return error_new("%s is a trace, and is not overwritten with a snapshot", path);
    AUTO_FREE char *folder = folder_of(path);
    if (access(path, F_OK) != 0 && access(folder, W_OK) != 0 &&
        (options->output || errno != ENOENT))
        return error_errno(errno, "cannot write %s (-o - needs no disk)", path);
    return NULL;
}

void destination_close(struct destination *destination)
{
    output_close(&destination->file);
    free(destination->path);
}

/*
 * Keeps other copies of gensyms from merging at the same moment, until the descriptor is closed.
 * Anyone can hold a lock on a shared folder, and some file systems have none, so the wait is
 * bounded; without the lock the file is still whole, and is the work of one copy or another.
 */
static int lock_folder(const char *path)
{
    AUTO_FREE char *folder = folder_of(path);
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int tries = 0; fd >= 0 && tries < LOCK_TRIES; tries++) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            break;
        poll(NULL, 0, LOCK_PAUSE_MS);
    }
    return fd;
}

/* NULL when there is nothing to add to. What is there and cannot be read is to be kept aside. */
static struct syms_set *read_old(const char *path, enum output_replace *how)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return NULL;
    AUTO_CLOSE int fd = -1;
    AUTO(syms_set) struct syms_set *set = syms_set_new();
    AUTO(error) struct error *error = input_open_regular(path, O_NOFOLLOW, &fd, NULL);
    if (!error)
        error = syms_set_add(set, fd, path);
    if (!error)
        return TAKE(set);
    report_warning("%s; it is kept as %s.old", error->message, path);
    *how = OUTPUT_KEEP_OLD;
    return NULL;
}

static struct error *rewind_file(struct output_file *file, bool empty)
{
    if (lseek(file->fd, 0, SEEK_SET) < 0 || (empty && ftruncate(file->fd, 0) != 0))
        return error_errno(errno, "cannot write %s", file->path);
    return NULL;
}

/* A trace's own snapshot outlives the trace, so its other modules are those of an earlier one. */
static bool is_shared(const struct options *options, const char *path)
{
    const char *trace = options->traces.items[0];
    AUTO_FREE char *own = path_for_trace(trace, host_facts_read("").name);
    struct stat named, usual;
    if (!options->output || (input_is_directory(options->output) && input_is_directory(trace)))
        return false;
    return stat(path, &named) != 0 || stat(own, &usual) != 0 || named.st_ino != usual.st_ino ||
           named.st_dev != usual.st_dev;
}

static void warn_of_dropped(const char *path, const string_vector *modules)
{
    AUTO_FREE char *more = must_format(" and %zu more", modules->count - 1);
    report_warning("the names of %s%s are of another trace, and are dropped from %s (kept in "
                   "%s.old); give -t for each trace, or let the runs share a --store DIR",
                   modules->items[0], modules->count > 1 ? more : "", path, path);
}

struct error *destination_write(struct destination *destination, const struct options *options,
                                const struct plan *plan, struct bytes fresh,
                                struct map *named_before, size_t *size)
{
    struct output_file *file = &destination->file;
    *size = fresh.size;
    TRY(output_open(destination->path, file));
    TRY(output_write(file, fresh.data, fresh.size));
    if (!options->traces.count || file->stream)
        return output_publish(file, OUTPUT_KEEP_OLD);

    AUTO_CLOSE __attribute__((unused)) int lock = lock_folder(file->path);
    enum output_replace how = OUTPUT_REPLACE;
    AUTO(syms_set) struct syms_set *set = read_old(file->path, &how);
    if (!set)
        return output_publish(file, how);

    AUTO_STRING_POOL struct string_pool dropped = {0};
    struct merge merge = {set,     syms_set_layer_count(set), plan, options->no_code, named_before,
                          &dropped};
    AUTO_BUFFER struct buffer merged = {0};
    TRY(rewind_file(file, false));
    TRY(syms_set_add(set, file->fd, file->path));
    merge_layers(&merge, &merged);
    vector_each (warning, syms_set_warnings(set))
        report_warning("%s", *warning);
    if (syms_set_warnings(set)->count)
        how = OUTPUT_KEEP_OLD;
    if (dropped.strings.count && is_shared(options, file->path)) {
        warn_of_dropped(file->path, &dropped.strings);
        how = OUTPUT_KEEP_OLD;
    }
    *size = merged.size;
    TRY(rewind_file(file, true));
    TRY(output_write(file, merged.data, merged.size));
    return output_publish(file, how);
}
