#include "collect/python/interpreter.h"

#include <fcntl.h>
#include <inttypes.h>

#include "collect/proc/task.h"
#include "common/base/input_file.h"
#include "common/base/report.h"
#include "common/base/text.h"
#include "common/target/proc_maps.h"

/* A process may exec, or load an interpreter, at any time. */
#define PAUSE_MIN UINT64_C(4000000)
#define PAUSE_MAX UINT64_C(500000000)
#define KNOWN_MAX 4096

struct search {
    struct python_finder *finder;
    uint32_t tid;
    struct python_image found;
    struct proc_mapping first; /* of the file at hand */
    bool past_program;
};

void python_finder_free(struct python_finder *finder)
{
    map_free(&finder->by_pid);
    map_free(&finder->by_file);
    vector_free(&finder->interpreters);
    vector_free(&finder->images);
}

static struct python_image image_of(const struct search *search, const struct proc_mapping *mapping,
                                    bool is_program)
{
    struct python_finder *finder = search->finder;
    uint32_t next = (uint32_t)finder->images.count;
    uint32_t at = map_intern(&finder->by_file, mapping->inode,
                             map_pair(mapping->major, mapping->minor), next);
    if (at != next)
        return finder->images.items[at];
    struct python_image *image = vector_add(&finder->images);
    AUTO_FREE char *path =
        must_format("/proc/%" PRIu32 "/%s%s", search->tid, is_program ? "exe" : "root",
                    is_program ? "" : mapping->path);
    AUTO_CLOSE int fd = -1;
    struct stat status;
    if (error_discard(input_open_regular(path, 0, &fd, &status)) ||
        !python_image_read(elf_source_file(fd, 0),
                           is_program || strstr(text_base_name(mapping->path), "python"), image))
        image->runtime = 0;
    return *image;
}

static struct error *consider(void *context, const struct proc_mapping *mapping)
{
    struct search *search = context;
    if (!mapping->offset)
        search->first = *mapping;
    if (search->found.runtime || !mapping->executable || !mapping->inode ||
        mapping->inode != search->first.inode)
        return NULL;
    struct python_image image = image_of(search, mapping, !search->past_program);
    uint64_t bias = search->first.start - image.base;
    search->past_program = true;
    if (!image.runtime)
        return NULL;
    image.runtime += bias;
    image.code_type += bias;
    image.loop += bias;
    image.version += image.version ? bias : 0;
    search->found = image;
    return NULL;
}

static bool read_table(uint32_t tid, struct python_interpreter *interpreter)
{
    uint8_t table[256];
    struct python_lists *lists = &interpreter->layout.lists;
    *lists = interpreter->layout.lists_in_table;
    uint32_t *fields[] = {&lists->first_interpreter,
                          &lists->next_interpreter,
                          &lists->first_thread,
                          &lists->next_thread,
                          &lists->pthread,
                          &lists->tid,
                          &lists->frame};
    if (task_read_memory(tid, interpreter->image.runtime, table, sizeof table) != sizeof table ||
        memcmp(table, "xdebugpy", 8))
        return false;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        memcpy(fields[i], table + *fields[i], sizeof *fields[i]);
    return true;
}

static void search_process(struct python_finder *finder, uint32_t tid,
                           struct python_interpreter *interpreter)
{
    struct search search = {finder, tid};
    error_discard(proc_maps_read(tid, consider, &search));
    struct python_image *image = &interpreter->image;
    *image = search.found;
    interpreter->layout.minor = 0;
    uint32_t version = image->minor << 16;
    if (!image->runtime ||
        (image->version && !image->is_unusual &&
         task_read_memory(tid, image->version, &version, sizeof version) != sizeof version))
        return;
    unsigned minor = version >> 16 & 0xff;
    const struct python_layout *layout = python_layout_of(minor);
    if (!layout || image->is_unusual) {
        AUTO_FREE char *release = must_format("3.%u%s", minor, minor == 8 ? " or older" : "");
        python_names_warn(finder->names,
                          "a process has only native frames: its CPython is %s, and --python reads "
                          "3.%d to 3.%d, with the GIL, on 64-bit little-endian machines",
                          image->is_unusual ? "another kind of build" : release, PYTHON_MINOR_MIN,
                          PYTHON_MINOR_MAX);
        return;
    }
    interpreter->layout = *layout;
    if (layout->lists_in_table.frame && !read_table(tid, interpreter))
        interpreter->layout.minor = 0;
}

const struct python_interpreter *python_find(struct python_finder *finder, uint32_t pid,
                                             uint32_t tid, bool doubted)
{
    if (finder->interpreters.count == KNOWN_MAX) {
        map_clear(&finder->by_pid);
        map_clear(&finder->by_file);
        finder->interpreters.count = finder->images.count = 0;
    }
    uint32_t at = map_intern(&finder->by_pid, pid, 0, (uint32_t)finder->interpreters.count);
    struct python_interpreter *interpreter = at == finder->interpreters.count
                                                 ? vector_add(&finder->interpreters)
                                                 : &finder->interpreters.items[at];
    uint64_t now = doubted || !interpreter->layout.minor ? monotonic_ns() : 0;
    if (now > interpreter->ask_at) {
        uint64_t was = interpreter->image.runtime;
        search_process(finder, tid, interpreter);
        interpreter->pause = was != interpreter->image.runtime
                                 ? 0
                                 : MIN_OF(interpreter->pause * 3 / 2 + PAUSE_MIN, PAUSE_MAX);
        interpreter->ask_at =
            now + MAX_OF(interpreter->pause,
                         20 * (monotonic_ns() - now) * (interpreter->pause == PAUSE_MAX));
    }
    return interpreter->layout.minor ? interpreter : NULL;
}
