#include "gensyms/find/search.h"

#include <unistd.h>

#include "common/base/input_file.h"
#include "common/base/report.h"
#include "common/base/text.h"
#include "common/target/debug_places.h"
#include "common/target/sysroot.h"
#include "gensyms/read/decompress.h"
#include "gensyms/read/vmlinux.h"

void search_free(struct search *search)
{
    vector_each (copy, &search->kallsyms)
        kallsyms_table_free(&copy->table);
    vector_free(&search->kallsyms);
    vector_free(&search->named);
    servers_close(search->servers);
    file_index_free(&search->index);
    arena_free(&search->arena);
}

static struct error *add_elf(struct search *search, const char *path, bool must_be_kernel)
{
    AUTO(elf_object) struct elf_object *object = NULL;
    TRY(elf_object_open(path, 0, &object));
    TRY(error_wrap(elf_object_load(object), "%s", path));
    struct named_file file = {.path = path, .image = object->image};
    file.image.module = module_copy(&object->image.module, &search->arena);
    file.image.debuglink = NULL;
    struct vmlinux_anchors anchors;
    bool may_be_kernel = must_be_kernel || text_starts_with(text_base_name(path), "vmlinux");
    file.is_kernel = may_be_kernel && vmlinux_read_anchors(object, &anchors);
    if (file.is_kernel)
        file.kernel_anchor = vmlinux_likely_anchor(&anchors);
    else if (must_be_kernel && object->image.type != ET_REL)
        return error_new("%s has no kernel symbols; -k needs an unstripped vmlinux", path);
    vector_push(&search->named, file);
    return NULL;
}

static struct error *read_kallsyms(int fd, struct kallsyms_table *table)
{
    TRY(input_read_all(fd, KALLSYMS_FILE_MAX, &table->text));
    if (!table->text.size)
        return error_new("the file is empty");
    if (decompress_recognises(buffer_bytes(&table->text))) {
        AUTO_BUFFER struct buffer packed = table->text;
        table->text = (struct buffer){0};
        TRY(decompress(buffer_bytes(&packed), KALLSYMS_FILE_MAX, &table->text));
    }
    if (error_discard(kallsyms_table_parse(table)))
        return error_new("it is neither an ELF vmlinux nor a copy of /proc/kallsyms; a boot image "
                         "such as vmlinuz has no symbols");
    return NULL;
}

static struct error *add_kallsyms(struct search *search, const char *path)
{
    AUTO_CLOSE int fd = -1;
    TRY(input_open_stream(path, &fd));
    vector_push(&search->kallsyms, (struct kallsyms_copy){path});
    struct kallsyms_table *table = &vector_last(&search->kallsyms)->table;
    TRY(error_wrap(read_kallsyms(fd, table), "%s", path));
    if (table->bad_lines)
        report_warning("%s:%zu: not of the form ADDRESS TYPE NAME; lines passed over: %zu", path,
                       table->first_bad_line, table->bad_lines);
    return NULL;
}

static struct error *add_kernel_file(struct search *search, const char *path)
{
    AUTO(elf_object) struct elf_object *object = NULL;
    if (error_discard(elf_object_open(path, 0, &object)))
        return add_kallsyms(search, path);
    return add_elf(search, path, true);
}

struct error *search_open(const struct options *options, struct search *search)
{
    search->host = host_facts_read("");
    search->sysroot = options->sysroot;
    search->folders = &options->search_directories;
    if (options->sysroot && !input_is_directory(options->sysroot))
        return error_new("--sysroot: %s is not a folder", options->sysroot);
    vector_each (path, &options->binaries)
        TRY(add_elf(search, *path, false));
    vector_each (path, &options->kernel_files)
        TRY(add_kernel_file(search, *path));
    if (options->debuginfod)
        TRY(servers_open(options->deadline, options->quiet, &search->servers));
    file_index_build(&search->index, search->folders);
    return NULL;
}

void search_add_rooted(const struct search *search, const char *path, struct arena *arena,
                       string_vector *paths)
{
    const char *inside = search->sysroot ? sysroot_resolve(search->sysroot, path, arena) : NULL;
    if (inside)
        vector_push(paths, inside);
    vector_push(paths, arena_string(arena, path));
}

void search_add_build_id(const struct search *search, struct bytes id, struct arena *arena,
                         string_vector *paths)
{
    if (!id.size)
        return;
    file_index_by_build_id(&search->index, id, paths);
    search_add_rooted(search, debug_place_by_build_id(id, arena), arena, paths);
}

static void add_fetched(const struct search_scope *scope, const struct debug_companion *wanted,
                        struct arena *arena, string_vector *paths)
{
    vector_each (path, paths)
        if (access(*path, R_OK) == 0)
            return;
    bool is_source = wanted->kind == DEBUG_COMPANION_SOURCE;
    struct server_request request = {is_source ? SERVED_SOURCE : SERVED_DEBUG,
                                     is_source ? scope->build_id : wanted->build_id, wanted->path};
    /* Servers know a relative source path by a slash before it. */
    if (is_source && wanted->path[0] != '/')
        request.path = arena_format(arena, "/%s", wanted->path);
    const char *path = servers_fetch(scope->search->servers, request, arena);
    if (path)
        vector_push(paths, path);
}

static void list_companions(void *context, const struct debug_companion *wanted,
                            struct arena *arena, string_vector *paths)
{
    const struct search_scope *scope = context;
    const struct search *search = scope->search;
    search_add_rooted(search, wanted->path, arena, paths);
    search_add_build_id(search, wanted->build_id, arena, paths);
    /* A source file has no id to tell it from another of its name. */
    if (wanted->kind != DEBUG_COMPANION_SOURCE)
        file_index_by_name(&search->index, text_base_name(wanted->path), paths);
    if (search->servers)
        add_fetched(scope, wanted, arena, paths);
}

struct debug_finder search_finder(const struct search_scope *scope)
{
    return (struct debug_finder){list_companions, (void *)scope};
}
