#include <errno.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/base/input_file.h"
#include "common/base/map.h"
#include "gensyms/dwarf/companion.h"
#include "gensyms/dwarf/md5.h"

struct copying {
    const struct debug_finder *finder;
    struct syms_builder *builder;
    struct map checksums; /* by path */
    uid_t author;         /* who owns the file that names the sources; -1 when unknown */
    size_t refused;
    struct error *first_refusal;
};

struct source {
    struct buffer text;
    bool changed;
};

/*
 * Whoever built the module chose these paths. Root would otherwise copy, on that user's word, a
 * file that the user cannot read.
 */
static bool may_copy(const struct copying *copying, const struct stat *status)
{
    return geteuid() != 0 || status->st_mode & S_IROTH || status->st_uid == copying->author ||
           copying->author == 0;
}

static struct error *read_source(const struct copying *copying, const char *path,
                                 const uint8_t *md5, struct source *source)
{
    AUTO_CLOSE int fd = -1;
    struct stat status;
    struct statfs system;
    TRY(input_open_regular(path, 0, &fd, &status));
    if (!status.st_size || (!fstatfs(fd, &system) &&
                            (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC)))
        return error_new("%s is empty or belongs to the kernel", path);
    if (!may_copy(copying, &status))
        return error_new("%s is private, and another user's file names it", path);
    TRY(error_wrap(input_read_all(fd, SYMS_TEXT_MAX, &source->text), "%s", path));
    if (source->text.size && memchr(source->text.data, 0, source->text.size))
        return error_new("%s is not text", path);
    if (md5) {
        uint8_t digest[SYMS_MD5_SIZE];
        debug_md5(buffer_bytes(&source->text), digest);
        source->changed = memcmp(digest, md5, sizeof digest) != 0;
    } else {
        uint64_t built = copying->builder->header.built;
        /* Whole seconds: packages and archives keep no more. */
        source->changed =
            built && status.st_mtime > 0 && (uint64_t)status.st_mtime > built / 1000000;
    }
    return NULL;
}

/* The first candidate that is unchanged, or else the first that can be read. */
static void copy_source(struct copying *copying, uint32_t path)
{
    struct syms_builder *builder = copying->builder;
    struct debug_companion wanted = {DEBUG_COMPANION_SOURCE,
                                     string_pool_get(&builder->strings, path)};
    uint32_t checksum = map_get(&copying->checksums, path, 0);
    const uint8_t *md5 = checksum == MAP_NONE ? NULL : builder->checksums.items[checksum].md5;
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR string_vector candidates = {0};
    AUTO(error) struct error *refusal = NULL;
    struct source best = {0};
    debug_finder_list(copying->finder, &wanted, &arena, &candidates);
    for (size_t i = 0; i < candidates.count && (!best.text.size || (md5 && best.changed)); i++) {
        struct source source = {0};
        struct error *error = read_source(copying, candidates.items[i], md5, &source);
        bool better = !error && (!best.text.size || !source.changed);
        buffer_free(better ? &best.text : &source.text);
        if (better)
            best = source;
        if (error && !refusal && error->errnum != ENOENT && error->errnum != ENOTDIR)
            refusal = TAKE(error);
        error_discard(error);
    }
    if (best.text.size)
        syms_builder_add_text(builder, path, buffer_bytes(&best.text), best.changed);
    else if (refusal && !copying->refused++)
        copying->first_refusal = TAKE(refusal);
    buffer_free(&best.text);
}

void debug_info_add_sources(const struct debug_finder *finder, struct syms_builder *builder)
{
    struct copying copying = {.finder = finder, .builder = builder, .author = (uid_t)-1};
    struct stat status;
    if (builder->header.lines_from && !stat(builder->header.lines_from, &status))
        copying.author = status.st_uid;
    for (size_t i = 0; i < builder->checksums.count; i++)
        map_intern(&copying.checksums, builder->checksums.items[i].path, 0, i);

    size_t count = builder->strings.strings.count + 1;
    AUTO_FREE bool *named = must_calloc(count, sizeof *named);
    vector_each (row, &builder->lines)
        named[row->path] = true;
    vector_each (row, &builder->scopes)
        named[row->path] = named[row->call_path] = true;
    for (size_t path = 1; path < count; path++)
        if (named[path])
            copy_source(&copying, path);

    if (copying.refused)
        syms_builder_warn(builder, "--source left out %zu file%s: %s", copying.refused,
                          copying.refused == 1 ? "" : "s", copying.first_refusal->message);
    error_discard(copying.first_refusal);
    map_free(&copying.checksums);
}
