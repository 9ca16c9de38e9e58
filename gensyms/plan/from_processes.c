#include "gensyms/plan/from_processes.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "common/base/input_file.h"
#include "common/base/report.h"
#include "common/base/string_pool.h"
#include "common/base/text.h"
#include "common/target/elf_image.h"
#include "common/target/proc_maps.h"
#include "common/target/vdso.h"

struct known_image {
    struct wanted_module *module; /* NULL when it cannot be read */
    uint64_t start;               /* in its file */
};

struct scan {
    struct plan *plan;
    uint32_t pid;
    VECTOR(struct known_image) images;
    struct map by_mapping; /* (device and offset, inode) to an image */
    struct string_pool unreadable;
};

static void scan_free(struct scan *scan)
{
    vector_free(&scan->images);
    map_free(&scan->by_mapping);
    string_pool_free(&scan->unreadable);
}

static bool is_inode(const char *path, uint64_t inode)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_ino == inode;
}

/* A way to the mapped file that also works when it is deleted, or inside a container. */
static char *reach(uint32_t pid, const struct proc_mapping *mapping)
{
    AUTO_FREE char *direct =
        must_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->start, mapping->end);
    if (access(direct, R_OK) == 0)
        return TAKE(direct);
    AUTO_FREE char *program = must_format("/proc/%u/exe", pid);
    if (is_inode(program, mapping->inode))
        return TAKE(program);
    return must_format("/proc/%u/root%s", pid, mapping->path);
}

static struct known_image read_file(struct scan *scan, const struct proc_mapping *mapping)
{
    AUTO_FREE char *way = reach(scan->pid, mapping);
    AUTO_ARENA struct arena arena = {0};
    AUTO_CLOSE int fd = -1;
    struct known_image known = {0};
    struct elf_image image;
    const char *path = arena_copy(&arena, mapping->path, proc_maps_live_length(mapping->path));
    if (error_discard(input_open_regular(way, 0, &fd, NULL))) {
        if (!text_starts_with(path, "/memfd:") && !text_starts_with(path, "/dev/"))
            string_pool_add(&scan->unreadable, path);
        return known;
    }
    if (!elf_image_find_start(fd, mapping->offset, &known.start) ||
        error_discard(
            elf_image_read(elf_source_file(fd, known.start), ELF_IDENTIFY, &arena, &image)))
        return known;
    AUTO_FREE char *program = must_format("/proc/%u/exe", scan->pid);
    image.module.kind = is_inode(program, mapping->inode) ? MODULE_USER : MODULE_SHARED;
    image.module.path = path;
    known.module = plan_add(scan->plan, &image.module);
    plan_add_path(scan->plan, known.module, way);
    return known;
}

static struct known_image find_file(struct scan *scan, const struct proc_mapping *mapping)
{
    uint64_t place = map_pair(mapping->major << 20 | mapping->minor, mapping->offset >> 12);
    uint32_t index = map_intern(&scan->by_mapping, place, mapping->inode, scan->images.count);
    if (index == scan->images.count)
        vector_push(&scan->images, read_file(scan, mapping));
    return scan->images.items[index];
}

static struct known_image read_vdso(struct scan *scan)
{
    AUTO_BUFFER struct buffer contents = {0};
    AUTO_ARENA struct arena arena = {0};
    struct elf_image image;
    if ((!vdso_read(scan->pid, &contents) && !vdso_read(getpid(), &contents)) ||
        error_discard(elf_image_read(elf_source_memory(buffer_bytes(&contents)), ELF_IDENTIFY,
                                     &arena, &image)))
        return (struct known_image){0};
    image.module.path = VDSO_PATH;
    struct wanted_module *module = plan_add(scan->plan, &image.module);
    if (!module->attachments.count) {
        vector_push(&module->attachments,
                    (struct attachment){TRC_FILE_MODULE, VDSO_PATH, contents});
        contents = (struct buffer){0};
    }
    return (struct known_image){module};
}

static struct error *on_mapping(void *context, const struct proc_mapping *mapping)
{
    struct scan *scan = context;
    struct known_image known = {0};
    if (mapping->executable && mapping->path[0] == '/')
        known = find_file(scan, mapping);
    else if (strcmp(mapping->path, VDSO_PATH) == 0)
        known = read_vdso(scan);
    if (!known.module)
        return NULL;
    known.module->everything = true;
    vector_push(&known.module->loads,
                (struct syms_load){scan->pid, mapping->start, mapping->end - mapping->start,
                                   mapping->offset - known.start});
    return NULL;
}

static struct error *add_process(struct scan *scan, uint32_t pid)
{
    scan->pid = pid;
    return proc_maps_read(pid, on_mapping, scan);
}

static struct error *add_given_process(struct scan *scan, uint32_t pid)
{
    AUTO(error) struct error *error = add_process(scan, pid);
    if (error && (error->errnum == ENOENT || error->errnum == ESRCH))
        return error_new("there is no process %u", pid);
    if (error && error->errnum == EACCES)
        return error_new("process %u is another user's; run gensyms as that user or as root", pid);
    return TAKE(error);
}

static struct error *add_all_processes(struct scan *scan)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR string_vector entries = {0};
    TRY(input_list_directory("/proc", "", &arena, &entries));
    size_t forbidden = 0;
    vector_each (entry, &entries) {
        uint64_t pid;
        if (!text_parse_decimal(text_bytes(text_base_name(*entry)), &pid) ||
            pid == (uint64_t)getpid())
            continue;
        AUTO(error) struct error *error = add_process(scan, pid);
        forbidden += error && (error->errnum == EACCES || error->errnum == EPERM);
    }
    if (forbidden)
        report_warning(
            "the modules of %zu processes of other users are left out; root can read them",
            forbidden);
    return NULL;
}

struct error *plan_from_processes(struct plan *plan, const u32_vector *pids)
{
    CLEANUP(scan_free) struct scan scan = {plan};
    vector_each (pid, pids)
        TRY(add_given_process(&scan, *pid));
    if (!pids->count)
        TRY(add_all_processes(&scan));
    vector_each (path, &scan.unreadable.strings)
        report_warning("%s is loaded, but it is deleted or this user may not read it", *path);
    return NULL;
}
