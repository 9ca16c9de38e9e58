#include "gensyms/dwarf/companion.h"

#include <elfutils/libdwelf.h>

#include "common/base/text.h"
#include "gensyms/dwarf/path.h"

void debug_part_close(struct debug_part *part)
{
    if (part->file)
        debug_file_close(part->file);
    elf_object_free(part->elf);
    *part = (struct debug_part){0};
}

void debug_finder_list(const struct debug_finder *finder, const struct debug_companion *wanted,
                       struct arena *arena, string_vector *paths)
{
    if (finder->list)
        finder->list(finder->context, wanted, arena, paths);
    else
        vector_push(paths, wanted->path);
}

/* The file's real directory counts: a link in .build-id/ stands for a file elsewhere. */
static void list_beside(const char *file, const char *name, struct arena *arena,
                        string_vector *paths)
{
    AUTO_FREE char *real = realpath(file, NULL);
    const char *places[] = {file, real};
    for (size_t i = 0; i < COUNT_OF(places) && places[i]; i++) {
        int size = (int)(text_base_name(places[i]) - places[i]);
        if (name[0] != '/')
            vector_push(paths, arena_format(arena, "%.*s%s", size, places[i], name));
        vector_push(paths, arena_format(arena, "%.*s%s", size, places[i], text_base_name(name)));
    }
}

/* False when the path holds no ELF file. */
static bool open_elf(const char *path, struct debug_part *part)
{
    debug_part_close(part);
    return !error_discard(elf_object_open(path, 0, &part->elf)) &&
           !error_discard(elf_object_map(part->elf));
}

/* DWARF 5's form of the link. The alt file has the same section, with the same checksum. */
static struct debug_companion read_supplement(const struct elf_object *elf, bool *is_alt)
{
    struct cursor in = elf_object_contents(elf, elf_object_section(elf, ".debug_sup"));
    struct debug_companion link = {.kind = DEBUG_COMPANION_ALT};
    cursor_u16(&in); /* its version */
    *is_alt = cursor_u8(&in);
    link.path = cursor_string(&in);
    link.build_id = cursor_blob(&in);
    return link;
}

static struct debug_companion read_alt_link(const struct elf_object *elf)
{
    struct cursor in = elf_object_contents(elf, elf_object_section(elf, ".gnu_debugaltlink"));
    struct debug_companion link = {.kind = DEBUG_COMPANION_ALT, .path = cursor_string(&in)};
    link.build_id = cursor_bytes(&in, cursor_left(&in));
    bool is_alt;
    return in.failure ? read_supplement(elf, &is_alt) : link;
}

static bool has_id(const struct elf_object *elf, struct bytes wanted)
{
    bool is_alt;
    struct bytes id = read_supplement(elf, &is_alt).build_id;
    if (!is_alt) {
        const void *data = NULL;
        ssize_t size = dwelf_elf_gnu_build_id(elf->handle.elf, &data);
        id = (struct bytes){data, size > 0 ? size : 0};
    }
    return id.size && id.size == wanted.size && !memcmp(id.data, wanted.data, id.size);
}

struct error *debug_open_alt(const struct debug_request *request, unsigned workers,
                             struct debug_part *alt)
{
    struct debug_companion link = read_alt_link(request->elf);
    if (!link.path[0])
        return NULL;
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR string_vector paths = {0};
    AUTO_DEBUG_PART struct debug_part part = {0};
    const char *other_build = NULL;
    list_beside(request->elf->path, link.path, &arena, &paths);
    debug_finder_list(&request->finder, &link, &arena, &paths);
    vector_each (path, &paths) {
        if (!open_elf(*path, &part))
            continue;
        if (!has_id(part.elf, link.build_id)) {
            other_build = *path;
            continue;
        }
        struct debug_loading how = {.workers = workers};
        TRY(error_wrap(debug_file_open(part.elf, &how, NULL, &part.file), "%s", *path));
        *alt = (struct debug_part){TAKE(part.elf), TAKE(part.file)};
        return NULL;
    }
    return other_build ? error_new("%s is from another build", other_build)
                       : error_new("%s was not found", link.path);
}

static struct debug_unit *find_split_unit(struct debug_file *file, uint64_t id)
{
    vector_each (unit, &file->units)
        if (unit->dwo_id == id)
            return unit;
    return NULL;
}

/* Tries each path until one holds the unit. *problem gets what was wrong with the last that did
 * not. */
static struct debug_unit *try_dwo_paths(const string_vector *paths, uint64_t id,
                                        struct debug_part *dwo, struct error **problem)
{
    struct debug_loading how = {.split = true, .workers = 1};
    vector_each (path, paths) {
        if (!open_elf(*path, dwo))
            continue;
        error_discard(*problem);
        *problem = error_wrap(debug_file_open(dwo->elf, &how, NULL, &dwo->file), "%s", *path);
        if (*problem)
            continue;
        struct debug_unit *unit = find_split_unit(dwo->file, id);
        if (unit)
            return unit;
        *problem = dwo->file->damage ? error_wrap(TAKE(dwo->file->damage), "%s", *path)
                                     : error_new("%s is from another build", *path);
    }
    return NULL;
}

static struct debug_unit *try_packages(const struct debug_packages *packages, uint64_t id,
                                       struct debug_part *dwo, struct error **problem)
{
    vector_each (file, &packages->files) {
        if (!debug_package_has(&file->package, id))
            continue;
        debug_part_close(dwo);
        struct error *error = debug_package_extract(&file->package, id, &dwo->file);
        struct debug_unit *unit = error ? NULL : find_split_unit(dwo->file, id);
        if (unit)
            return unit;
        if (!error)
            error = dwo->file->damage ? TAKE(dwo->file->damage)
                                      : error_new(".debug_cu_index leads to another unit");
        error_discard(*problem);
        *problem = error_wrap(error, "%s", file->elf->path);
    }
    return NULL;
}

struct error *debug_open_dwo(const struct debug_request *request,
                             const struct debug_packages *packages, struct debug_unit *skeleton,
                             struct debug_part *dwo, struct debug_unit **split)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR string_vector paths = {0};
    AUTO_BUFFER struct buffer recorded = {0};
    struct error *problem = NULL;
    debug_path_join(&recorded, skeleton->directory);
    debug_path_join(&recorded, skeleton->dwo_name);
    struct debug_companion wanted = {DEBUG_COMPANION_DWO, buffer_text(&recorded)};

    *split = try_packages(packages, skeleton->dwo_id, dwo, &problem);
    if (!*split) {
        list_beside(request->elf->path, skeleton->dwo_name, &arena, &paths);
        pthread_mutex_lock(&skeleton->file->lock);
        debug_finder_list(&request->finder, &wanted, &arena, &paths);
        pthread_mutex_unlock(&skeleton->file->lock);
        *split = try_dwo_paths(&paths, skeleton->dwo_id, dwo, &problem);
    }
    if (!*split)
        return problem ? problem : error_new("%s was not found", wanted.path);
    error_discard(problem);
    (*split)->skeleton = skeleton;
    return NULL;
}

static void package_file_free(struct debug_package_file *file)
{
    debug_package_free(&file->package);
    elf_object_free(file->elf);
}

void debug_packages_free(struct debug_packages *packages)
{
    vector_each (file, &packages->files)
        package_file_free(file);
    vector_free(&packages->files);
    error_discard(TAKE(packages->problem));
}

/* Takes the ids that the package holds out of `lacking`. */
static struct error *open_package(const char *path, unsigned workers, u64_vector *lacking,
                                  struct debug_packages *packages)
{
    AUTO_DEBUG_PART struct debug_part part = {0};
    if (!open_elf(path, &part))
        return NULL;
    CLEANUP(package_file_free) struct debug_package_file file = {TAKE(part.elf)};
    TRY(error_wrap(debug_package_open(file.elf, workers, &file.package), "%s", path));
    size_t kept = 0;
    vector_each (id, lacking)
        if (!debug_package_has(&file.package, *id))
            lacking->items[kept++] = *id;
    if (kept == lacking->count)
        return error_new("%s is from another build", path);
    lacking->count = kept;
    vector_push(&packages->files, file);
    memset(&file, 0, sizeof file);
    return NULL;
}

void debug_open_packages(const struct debug_request *request, const char *module_path,
                         const u64_vector *ids, unsigned workers, struct debug_packages *packages)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR string_vector paths = {0};
    AUTO_VECTOR u64_vector lacking = {0};
    struct string_pool tried = {0};
    const char *own = request->elf->path;
    size_t stem = strlen(own) - (text_ends_with(own, ".debug") ? strlen(".debug") : 0);
    const char *owners[] = {own, arena_copy(&arena, own, stem), module_path};
    for (size_t i = 0; i < COUNT_OF(owners) && owners[i]; i++) {
        struct debug_companion wanted = {DEBUG_COMPANION_DWO,
                                         arena_format(&arena, "%s.dwp", owners[i])};
        list_beside(own, text_base_name(wanted.path), &arena, &paths);
        debug_finder_list(&request->finder, &wanted, &arena, &paths);
    }
    vector_each (id, ids)
        vector_push(&lacking, *id);
    vector_each (path, &paths) {
        AUTO_FREE char *real = realpath(*path, NULL);
        if (!lacking.count || !real || string_pool_find(&tried, real))
            continue;
        string_pool_add(&tried, real);
        struct error *error = open_package(*path, workers, &lacking, packages);
        if (packages->problem)
            error_discard(error);
        else
            packages->problem = error;
    }
    string_pool_free(&tried);
}
