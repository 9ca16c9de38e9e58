#include "gensyms/find/locate.h"

#include <errno.h>
#include <unistd.h>

#include "common/base/input_file.h"
#include "common/base/string_pool.h"
#include "common/base/text.h"
#include "common/target/vdso.h"
#include "gensyms/find/candidates.h"
#include "gensyms/find/verify.h"

#define DIFFERING_SHOWN_MAX 3

struct finder {
    const struct search *search;
    const struct wanted_module *module;
    struct located *located;
    struct identity target; /* what files are checked against; IDENTITY_NONE takes the first */
    struct string_pool tried;
    size_t differing_count;
    bool linked;    /* the symbols are those of the file that the debuglink names */
    bool ambiguous; /* files with this code disagree about its names */
};

void located_free(struct located *located)
{
    vector_each (object, &located->objects)
        elf_object_free(*object);
    vector_free(&located->objects);
    vector_free(&located->named);
    vector_free(&located->warnings);
    buffer_free(&located->looked_for_code);
    buffer_free(&located->looked_for_debug);
    buffer_free(&located->differing);
    arena_free(&located->arena);
}

static void add_to_list(struct buffer *list, const char *prefix, const char *item)
{
    buffer_printf(list, "%s%s%s", list->size ? ", " : "", prefix, item);
}

/* Not "build-other/app" for "build", and not "build/../app". */
static bool is_under(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    while (length && folder[length - 1] == '/')
        length--;
    return *folder && !strncmp(path, folder, length) && path[length] == '/' &&
           !strstr(path + length, "/../");
}

static bool is_offered(const struct finder *finder, const char *path)
{
    const struct search *search = finder->search;
    vector_each (folder, search->folders)
        if (is_under(path, *folder))
            return true;
    vector_each (file, &search->named)
        if (strcmp(file->path, path) == 0)
            return true;
    return search->sysroot && is_under(path, search->sysroot);
}

static void note_differing(struct finder *finder, const struct elf_object *object)
{
    struct buffer *text = &finder->located->differing;
    finder->located->offer_differs |= is_offered(finder, object->path);
    if (finder->differing_count++ >= DIFFERING_SHOWN_MAX)
        return;
    if (!text->size) {
        buffer_append_text(text, "the module that ran has ");
        identity_describe(&finder->target, text);
    }
    const struct identity *found = &object->image.module.identity;
    buffer_printf(text, ", but %s has ", object->path);
    if (found->tag == IDENTITY_NONE)
        buffer_append_text(text, "no build id and not the checksum of its debuglink");
    else
        identity_describe(found, text);
}

static void note_error(struct finder *finder, struct error *error)
{
    struct located *located = finder->located;
    if (error->errnum != ENOENT && error->errnum != ENOTDIR)
        vector_push(&located->warnings, arena_string(&located->arena, error->message));
    error_free(error);
}

/* Renaming functions changes no code, so a stripped module's hash does not vouch for any names. */
static bool names_need_proof(const struct finder *finder)
{
    return finder->target.tag == IDENTITY_CONTENT && !finder->target.symbols_count &&
           !finder->linked;
}

static bool is_complete(const struct finder *finder)
{
    const struct located *located = finder->located;
    return located->code && located->symbols && located->debug && !names_need_proof(finder);
}

static void take_names(struct finder *finder, struct elf_object *object)
{
    struct located *located = finder->located;
    const struct identity *found = &object->image.module.identity;
    if (!elf_object_section_of_type(object, SHT_SYMTAB) && !debug_info_present(object))
        return;
    if (names_need_proof(finder) && verify_debuglink(&finder->target, object)) {
        finder->linked = true;
        finder->ambiguous = false;
        located->symbols = located->debug = NULL;
    }
    const struct identity *chosen =
        located->symbols ? &located->symbols->image.module.identity : NULL;
    if (chosen && finder->target.tag == IDENTITY_CONTENT &&
        chosen->symbols_digest != found->symbols_digest) {
        if (names_need_proof(finder) && !finder->ambiguous) {
            buffer_free(&located->differing);
            buffer_printf(&located->differing,
                          "%s and %s both have its code, but name its functions differently",
                          located->symbols->path, object->path);
            located->offer_differs = finder->ambiguous = true;
        }
        return;
    }
    if (elf_object_section_of_type(object, SHT_SYMTAB) &&
        (!chosen || found->symbols_count > chosen->symbols_count))
        located->symbols = object;
    if (!located->debug && debug_info_present(object))
        located->debug = object;
}

static void take(struct finder *finder, struct elf_object *object)
{
    struct located *located = finder->located;
    const struct identity *found = &object->image.module.identity;
    if (!finder->target.has_debuglink && !object->image.debug_only) {
        finder->target.has_debuglink = found->has_debuglink;
        finder->target.debuglink_crc = found->debuglink_crc;
    }
    if (!object->image.debug_only &&
        (!located->code || (!located->code->sections.count && object->sections.count)))
        located->code = object;
    take_names(finder, object);
    located->chosen_by_user |= is_offered(finder, object->path);
    if (object == located->code || object == located->symbols || object == located->debug)
        vector_push(&located->objects, object);
    else
        elf_object_free(object);
}

/* Consumes the object. `expected` means that it is worth a word when it is another file. */
static bool consider(struct finder *finder, struct elf_object *object, bool expected)
{
    bool matches = true, trusted = finder->target.tag == IDENTITY_NONE;
    struct error *error =
        trusted ? elf_object_load(object) : verify_object(&finder->target, object, &matches);
    uint16_t machine = finder->module->info.machine;
    if (!error && trusted && machine && machine != object->image.module.machine)
        error = error_new("it is for another architecture");
    if (error || !matches) {
        if (error && expected)
            note_error(finder, error_wrap(TAKE(error), "%s", object->path));
        else if (expected)
            note_differing(finder, object);
        error_free(error);
        elf_object_free(object);
        return false;
    }
    if (trusted) {
        finder->target = object->image.module.identity;
        finder->located->unverified = true;
    }
    take(finder, object);
    return true;
}

static bool try_archive(struct finder *finder, const char *path)
{
    AUTO_CLOSE int fd = -1;
    struct stat status;
    if (finder->target.tag == IDENTITY_NONE ||
        error_discard(input_open_regular(path, 0, &fd, &status)))
        return false;
    for (off_t at = ELF_ARCHIVE_ALIGNMENT; at < status.st_size; at += ELF_ARCHIVE_ALIGNMENT) {
        struct elf_object *object;
        if (elf_image_is_at(elf_source_file(fd, at)) &&
            !error_discard(elf_object_open(path, at, &object)) && consider(finder, object, false))
            return true;
    }
    return false;
}

enum expectation {
    MAY_BE_ANYTHING,
    EXPECTED,
    EXPECTED_OR_ARCHIVE,
};

static bool try_path(struct finder *finder, const char *path, enum expectation expectation)
{
    if (string_pool_find(&finder->tried, path))
        return false;
    string_pool_add(&finder->tried, path);
    struct elf_object *object;
    AUTO(error) struct error *error = elf_object_open(path, 0, &object);
    if (!error)
        return consider(finder, object, expectation != MAY_BE_ANYTHING);
    if (expectation == EXPECTED_OR_ARCHIVE && try_archive(finder, path))
        return true;
    if (expectation != MAY_BE_ANYTHING)
        note_error(finder, TAKE(error));
    return false;
}

static void try_image(struct finder *finder, const char *name, struct bytes image)
{
    struct elf_object *object;
    struct error *error = elf_object_view(name, image, &object);
    if (error)
        note_error(finder, error_wrap(error, "%s", name));
    else
        consider(finder, object, true);
}

static bool could_be(const struct finder *finder, const struct named_file *file)
{
    const struct identity *found = &file->image.module.identity;
    if (finder->target.tag == IDENTITY_NONE)
        return false;
    return identity_same_code(&finder->target, found) ||
           (found->tag != IDENTITY_BUILD_ID && finder->target.has_debuglink);
}

static void try_named(struct finder *finder)
{
    const struct search *search = finder->search;
    vector_each (file, &search->named) {
        bool namesake = finder->module->info.kind == MODULE_KERNEL
                            ? file->is_kernel
                            : candidates_is_namesake(finder->module, file->path);
        if ((namesake || could_be(finder, file)) &&
            try_path(finder, file->path, namesake ? EXPECTED : MAY_BE_ANYTHING))
            vector_push(&finder->located->named, file - search->named.items);
    }
}

static void try_attachments(struct finder *finder)
{
    const struct wanted_module *module = finder->module;
    vector_each (attachment, &module->attachments) {
        if (attachment->kind != TRC_FILE_MODULE || attachment->broken || finder->located->code)
            continue;
        const char *name = strcmp(module->info.path, VDSO_PATH) == 0
                               ? VDSO_PATH
                               : arena_format(&finder->located->arena, "%s (saved in the trace)",
                                              module->info.path);
        try_image(finder, name, buffer_bytes(&attachment->contents));
    }
}

static bool is_from_here(const struct finder *finder)
{
    const struct origin *origin = finder->module->origin;
    return !origin || strcmp(origin->host, finder->search->host.name) == 0;
}

static void try_own_vdso(struct finder *finder)
{
    const struct origin *origin = finder->module->origin;
    AUTO_BUFFER struct buffer image = {0};
    if (finder->located->code || strcmp(finder->module->info.path, VDSO_PATH) != 0)
        return;
    add_to_list(&finder->located->looked_for_code, "", "the trace, this machine's vDSO");
    if (finder->target.tag == IDENTITY_NONE &&
        !(is_from_here(finder) && text_equal(origin->release, finder->search->host.release)))
        return;
    if (vdso_read(getpid(), &image))
        try_image(finder, VDSO_PATH,
                  (struct bytes){arena_copy(&finder->located->arena, image.data, image.size),
                                 image.size});
}

static struct candidates candidates_into(struct finder *finder, string_vector *paths)
{
    return (struct candidates){finder->search, finder->module, &finder->located->arena, paths};
}

static bool is_kernel_code(const struct finder *finder)
{
    return module_is_addressed(finder->module->info.kind);
}

static void try_recorded(struct finder *finder)
{
    AUTO_VECTOR string_vector paths = {0};
    struct candidates list = candidates_into(finder, &paths);
    candidates_recorded(&list);
    vector_each (path, &paths) {
        bool trusting = finder->target.tag == IDENTITY_NONE;
        if (is_complete(finder) ||
            (trusting &&
             (is_kernel_code(finder) || (!is_from_here(finder) && !is_offered(finder, *path)))))
            continue;
        add_to_list(&finder->located->looked_for_code, "", *path);
        try_path(finder, *path, is_kernel_code(finder) ? EXPECTED : EXPECTED_OR_ARCHIVE);
    }
}

/* With nothing to check them against, two files of the name leave the choice to the user. */
static void trust_only_namesake(struct finder *finder)
{
    AUTO_VECTOR string_vector paths = {0};
    struct candidates list = candidates_into(finder, &paths);
    candidates_by_name(&list);
    if (paths.count == 1 && !is_kernel_code(finder))
        try_path(finder, paths.items[0], EXPECTED);
}

static void try_elsewhere(struct finder *finder)
{
    struct located *located = finder->located;
    AUTO_VECTOR string_vector paths = {0};
    struct candidates list = candidates_into(finder, &paths);
    const char *link = located->code ? located->code->image.debuglink : NULL;
    candidates_for_debug(&list, &finder->target, link);
    candidates_by_name(&list);
    vector_each (path, &paths) {
        if (is_complete(finder))
            break;
        bool expected = candidates_is_namesake(finder->module, *path) ||
                        text_equal(link, text_base_name(*path));
        if (strstr(*path, "/.build-id/") || (link && expected && !is_offered(finder, *path)))
            add_to_list(&located->looked_for_debug, "", *path);
        try_path(finder, *path,
                 expected || strstr(*path, "/.build-id/") ? EXPECTED : MAY_BE_ANYTHING);
    }
}

static struct identity target_of(const struct wanted_module *module)
{
    const struct identity *identity = &module->info.identity;
    if (plan_is_unverifiable(module))
        return (struct identity){0};
    if (identity->tag == IDENTITY_KERNEL)
        return identity_make(IDENTITY_BUILD_ID, identity->bytes, identity->size);
    return *identity;
}

void locate_module(const struct search *search, const struct wanted_module *module,
                   struct located *located)
{
    struct finder finder = {search, module, located, target_of(module)};
    try_named(&finder);
    try_attachments(&finder);
    try_own_vdso(&finder);
    try_recorded(&finder);
    if (finder.target.tag == IDENTITY_NONE)
        trust_only_namesake(&finder);
    if (finder.target.tag != IDENTITY_NONE && !is_complete(&finder))
        try_elsewhere(&finder);
    for (size_t i = 0; i < COUNT_OF(module->fetched); i++)
        if (module->fetched[i] && !try_path(&finder, module->fetched[i], EXPECTED))
            located->offer_differs = located->differing.size;
    vector_each (folder, search->folders)
        add_to_list(&located->looked_for_debug, "under ", *folder);
    if (finder.ambiguous)
        located->symbols = located->debug = NULL;
    string_pool_free(&finder.tried);
}
