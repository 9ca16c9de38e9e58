#include "postproc/load/inputs.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include "common/base/input_file.h"
#include "common/base/text.h"
#include "formats/container/kind.h"

void inputs_free(struct inputs *inputs)
{
    vector_free(&inputs->traces);
    vector_free(&inputs->snapshots);
    vector_free(&inputs->without_snapshot);
    vector_free(&inputs->listed);
    string_pool_free(&inputs->seen);
    arena_free(&inputs->arena);
}

const char *inputs_shown_name(const char *path)
{
    return strcmp(path, "-") ? path : "standard input";
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static enum container_kind kind_of(const char *path)
{
    AUTO_CLOSE int fd = -1;
    if (!strcmp(path, "-") || error_discard(input_open_regular(path, 0, &fd, NULL)))
        return CONTAINER_OTHER;
    return container_kind_of_file(fd);
}

bool inputs_is_snapshot(const char *path)
{
    return text_ends_with(path, ".syms") ||
           (!text_ends_with(path, ".trc") && kind_of(path) == CONTAINER_SYMS);
}

bool inputs_holds_snapshot(const char *path, int fd)
{
    enum container_kind kind = container_kind_of_file(fd);
    return kind == CONTAINER_OTHER ? text_ends_with(path, ".syms") : kind == CONTAINER_SYMS;
}

const char *inputs_complete(const char *path, struct arena *arena)
{
    if (!strcmp(path, "-") || exists(path))
        return path;
    const char *trace = arena_format(arena, "%s.trc", path);
    return exists(trace) ? trace : path;
}

static void add_snapshot(struct inputs *inputs, const char *path, bool named)
{
    if (string_pool_find(&inputs->seen, path))
        return;
    vector_push(&inputs->snapshots,
                (struct input_snapshot){string_pool_intern(&inputs->seen, path), named});
}

static struct error *add_folder(struct inputs *inputs, const char *folder)
{
    AUTO_VECTOR string_vector traces = {0};
    AUTO_VECTOR string_vector snapshots = {0};
    TRY(input_list_directory(folder, ".trc", &inputs->arena, &traces));
    TRY(input_list_directory(folder, ".syms", &inputs->arena, &snapshots));
    if (!traces.count && !snapshots.count)
        return error_new("%s: the folder holds no .trc or .syms file", folder);
    vector_each (trace, &traces)
        vector_push(&inputs->traces, (struct input_trace){*trace, folder});
    vector_each (snapshot, &snapshots)
        add_snapshot(inputs, *snapshot, false);
    if (!snapshots.count)
        vector_push(&inputs->without_snapshot, folder);
    inputs->has_folder = true;
    return NULL;
}

/*
 * A trace picked out of a job's folder has no ROOT.syms. Its name is HOST-[rankN-]PID-ID.trc,
 * and `gensyms -t DIR` wrote HOST.syms.
 */
static bool add_host_snapshot(struct inputs *inputs, const char *trace)
{
    const char *name = text_base_name(trace);
    AUTO_FREE char *folder = name == trace ? must_strdup(".") : must_strndup(trace, name - trace);
    if (!text_equal(folder, inputs->listed_folder)) {
        inputs->listed_folder = arena_string(&inputs->arena, folder);
        inputs->listed.count = 0;
        error_discard(input_list_directory(folder, ".syms", &inputs->arena, &inputs->listed));
    }
    bool found = false;
    vector_each (snapshot, &inputs->listed) {
        const char *host = text_base_name(*snapshot);
        size_t length = strlen(host) - strlen(".syms");
        if (!strncmp(name, host, length) && name[length] == '-' &&
            (isdigit((unsigned char)name[length + 1]) ||
             text_starts_with(name + length, "-rank")) &&
            strchr(name + length + 1, '-')) {
            add_snapshot(inputs, *snapshot, false);
            found = true;
        }
    }
    return found;
}

static void add_trace(struct inputs *inputs, const char *path)
{
    vector_push(&inputs->traces, (struct input_trace){path, path});
    size_t root = strlen(path);
    if (text_ends_with(path, ".trc.old"))
        root -= strlen(".trc.old");
    else if (text_ends_with(path, ".trc"))
        root -= strlen(".trc");
    AUTO_FREE char *snapshot = must_format("%.*s.syms", (int)root, path);
    AUTO_FREE char *shared =
        must_format("%.*s" INPUTS_FOLDER_SNAPSHOT, (int)(text_base_name(path) - path), path);
    if (exists(shared))
        add_snapshot(inputs, shared, false);
    if (exists(snapshot))
        add_snapshot(inputs, snapshot, false);
    else if (!add_host_snapshot(inputs, path) && !exists(shared))
        vector_push(&inputs->without_snapshot, path);
}

struct error *inputs_add(struct inputs *inputs, const char *path)
{
    path = inputs_complete(arena_string(&inputs->arena, path), &inputs->arena);
    if (strcmp(path, "-") && !exists(path))
        return error_errno(errno, "cannot open %s", path);
    if (strcmp(path, "-") && input_is_directory(path))
        return add_folder(inputs, path);
    if (inputs_is_snapshot(path))
        add_snapshot(inputs, path, true);
    else
        add_trace(inputs, path);
    return NULL;
}
