#include "gensyms/find/candidates.h"

#include <limits.h>
#include <stdarg.h>

#include "common/base/input_file.h"
#include "common/base/text.h"
#include "common/target/debug_places.h"
#include "gensyms/read/decompress.h"

#define MODULE_LIST_MAX (64u << 20)

static void add(const struct candidates *list, const char *format, ...) PRINTF_LIKE(2, 3);

static void add(const struct candidates *list, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    if (length > 0 && (size_t)length < sizeof path)
        search_add_rooted(list->search, path, list->arena, list->paths);
}

static const char *release_of(const struct candidates *list)
{
    const struct origin *origin = list->module->origin;
    return origin ? origin->release : list->search->host.release;
}

static void add_kernels(const struct candidates *list)
{
    const char *release = release_of(list);
    add(list, "/usr/lib/debug/boot/vmlinux-%s", release);
    add(list, "/usr/lib/debug/lib/modules/%s/vmlinux", release);
    add(list, "/boot/vmlinux-%s", release);
    add(list, "/lib/modules/%s/build/vmlinux", release);
}

bool candidates_is_namesake(const struct wanted_module *module, const char *path)
{
    const char *name = text_base_name(path);
    if (module->info.kind == MODULE_KERNEL)
        return text_starts_with(name, "vmlinux");
    if (module->info.kind != MODULE_KMOD)
        return strcmp(name, text_base_name(module->info.path)) == 0;
    AUTO_FREE char *wanted = plan_kmod_name(module->info.path);
    AUTO_FREE char *given = plan_kmod_name(name);
    return strcmp(wanted, given) == 0;
}

/* Each line of modules.dep starts with a module's path under /lib/modules/RELEASE, and a colon. */
static void add_listed_kmod(const struct candidates *list, const char *listing)
{
    AUTO_BUFFER struct buffer text = {0};
    if (error_discard(input_read_file(listing, MODULE_LIST_MAX, &text)))
        return;
    struct text_lines lines = text_lines_over(buffer_bytes(&text));
    for (struct bytes line; text_next_line(&lines, &line);) {
        struct bytes word = text_take_word(&line);
        AUTO_FREE char *path = must_strndup((const char *)word.data, word.size - 1);
        if (!candidates_is_namesake(list->module, path))
            continue;
        add(list, "/lib/modules/%s/%s", release_of(list), path);
        add(list, "/usr/lib/debug/lib/modules/%s/%.*s", release_of(list),
            (int)decompress_plain_length(path), path);
        return;
    }
}

static void add_kmods(const struct candidates *list)
{
    AUTO_VECTOR string_vector listings = {0};
    struct candidates for_listings = *list;
    for_listings.paths = &listings;
    add(&for_listings, "/lib/modules/%s/modules.dep", release_of(list));
    vector_each (listing, &listings)
        add_listed_kmod(list, *listing);
}

void candidates_recorded(const struct candidates *list)
{
    const struct wanted_module *module = list->module;
    if (module->info.kind == MODULE_KERNEL)
        add_kernels(list);
    else if (module->info.kind == MODULE_KMOD)
        add_kmods(list);
    if (module->info.path[0] == '/')
        add(list, "%s", module->info.path);
    vector_each (path, &module->other_paths)
        if (**path == '/')
            add(list, "%s", *path);
}

void candidates_by_name(const struct candidates *list)
{
    const struct module_info *info = &list->module->info;
    AUTO_FREE char *kmod = plan_kmod_name(info->path);
    const char *name = text_base_name(info->path);
    if (info->kind == MODULE_KERNEL)
        name = "vmlinux";
    else if (info->kind == MODULE_KMOD)
        name = arena_format(list->arena, "%s.ko", kmod);
    file_index_by_name(&list->search->index, name, list->paths);
}

void candidates_for_debug(const struct candidates *list, const struct identity *identity,
                          const char *debuglink)
{
    const struct file_index *index = &list->search->index;
    const char *path = list->module->info.path;
    if (identity->tag == IDENTITY_BUILD_ID)
        search_add_build_id(list->search, (struct bytes){identity->bytes, identity->size},
                            list->arena, list->paths);
    else
        file_index_by_layout(index, &list->module->info, list->paths);
    if (path[0] != '/')
        return;
    const char *link = debug_link_name(path, debuglink, list->arena);
    AUTO_VECTOR string_vector places = {0};
    debug_places_by_path(path, link, list->arena, &places);
    vector_each (place, &places)
        add(list, "%s", *place);
    file_index_by_name(index, link, list->paths);
}
