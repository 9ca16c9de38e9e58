#include "postproc/views/source_file.h"

#include "common/base/input_file.h"
#include "common/base/text.h"

/* From libiberty, whose md5.h Debian does not install. */
void *md5_buffer(const char *buffer, size_t size, void *digest);

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* Copying a binary can round its time down to a whole second or two. */
#define CLOCK_SLACK_US 2000000

/* The best text so far for one path. */
struct search {
    const char *path;
    bool has_checksum;
    uint8_t checksum[SYMS_MD5_SIZE];
    uint64_t built;
    enum source_state state;
    char *origin;
    struct buffer text;
};

static struct bytes without_mark(struct bytes text)
{
    size_t size = strlen(BYTE_ORDER_MARK);
    if (text.size >= size && memcmp(text.data, BYTE_ORDER_MARK, size) == 0)
        return (struct bytes){text.data + size, text.size - size};
    return text;
}

/* Takes the first line off the text. Compilers end a line at LF, CRLF or a lone CR. */
static struct bytes take_line(struct bytes *text, bool *ended)
{
    struct bytes line = {text->data, 0};
    while (line.size < text->size && line.data[line.size] != '\n' && line.data[line.size] != '\r')
        line.size++;
    *ended = line.size < text->size;
    size_t used = line.size + *ended;
    if (used < text->size && line.data[line.size] == '\r' && line.data[used] == '\n')
        used++;
    *text = (struct bytes){text->data + used, text->size - used};
    return line;
}

static bool has_checksum(const struct search *search, const struct buffer *text)
{
    uint8_t digest[SYMS_MD5_SIZE];
    md5_buffer(text->size ? (const char *)text->data : "", text->size, digest);
    return memcmp(digest, search->checksum, sizeof digest) == 0;
}

/* A checkout with other line ends, or an editor's byte order mark, changes no line. */
static bool matches_checksum(const struct search *search, const struct buffer *text)
{
    if (has_checksum(search, text))
        return true;
    for (unsigned form = 0; form < 4; form++) {
        AUTO_BUFFER struct buffer saved = {0};
        buffer_append_text(&saved, form & 1 ? BYTE_ORDER_MARK : "");
        for (struct bytes rest = without_mark(buffer_bytes(text)); rest.size;) {
            bool ended;
            struct bytes line = take_line(&rest, &ended);
            buffer_append(&saved, line.data, line.size);
            buffer_append_text(&saved, !ended ? "" : form & 2 ? "\r\n" : "\n");
        }
        if (has_checksum(search, &saved))
            return true;
    }
    return false;
}

/* A copy has the time of the copying, so only the file at the recorded path can be too new. */
static bool is_newer(const struct search *search, const struct stat *status)
{
    struct stat original;
    uint64_t modified = (uint64_t)status->st_mtim.tv_sec * 1000000 + status->st_mtim.tv_nsec / 1000;
    uint64_t slack = search->built % 1000000 ? 0 : CLOCK_SLACK_US;
    return search->built && modified > search->built + slack &&
           stat(search->path, &original) == 0 && original.st_dev == status->st_dev &&
           original.st_ino == status->st_ino;
}

static void try_file(struct search *search, const char *candidate)
{
    AUTO_CLOSE int fd = -1;
    AUTO_BUFFER struct buffer text = {0};
    struct stat status;
    /* The files of /proc claim to be empty, and reading some of them blocks. */
    if (search->state == SOURCE_VERIFIED ||
        error_discard(input_open_regular(candidate, 0, &fd, &status)) || status.st_size == 0 ||
        error_discard(input_read_all(fd, SOURCE_FILE_SIZE_MAX, &text)))
        return;
    text_to_utf8(&text);
    enum source_state state = is_newer(search, &status) ? SOURCE_NEWER : SOURCE_UNVERIFIED;
    if (search->has_checksum)
        state = matches_checksum(search, &text) ? SOURCE_VERIFIED : SOURCE_DIFFERS;
    if (state <= search->state)
        return;
    struct buffer older = search->text;
    search->text = text;
    text = older;
    search->state = state;
    free(search->origin);
    search->origin = must_strdup(candidate);
}

static void try_in(struct search *search, const char *directory, const char *rest)
{
    rest += strspn(rest, "/");
    bool joined = !*directory || !*rest || text_ends_with(directory, "/");
    AUTO_FREE char *candidate = must_format("%s%s%s", directory, joined ? "" : "/", rest);
    try_file(search, candidate);
}

/* Only a checksum can prefer a later file to one that was found. */
static bool is_settled(const struct search *search)
{
    return search->origin && !search->has_checksum;
}

static void try_places(struct search *search, const struct view_settings *settings)
{
    const char *path = search->path;
    vector_each (map, &settings->source_maps) {
        size_t length = strlen(map->from);
        while (length && map->from[length - 1] == '/')
            length--;
        if (!is_settled(search) && strncmp(path, map->from, length) == 0 &&
            (path[length] == '/' || !path[length] || !*map->from))
            try_in(search, map->to, path + length);
    }
    /* Ever shorter ends of the path, so that the most exact match comes first. */
    for (const char *rest = path; *rest; rest = strchrnul(rest + 1, '/'))
        vector_each (directory, &settings->source_directories)
            if (!is_settled(search))
                try_in(search, *directory, rest);
    if (!is_settled(search))
        try_file(search, path);
}

static void start_search(const struct syms_stack *syms, struct search *search)
{
    search->has_checksum = syms_find_checksum(syms, search->path, search->checksum);
    vector_each (entry, &syms->layers)
        search->built = MAX_OF(search->built, syms_layer_header(entry->layer)->built);
    struct bytes text;
    bool changed;
    if (!syms_find_text(syms, search->path, &text, &changed))
        return;
    search->state = changed ? SOURCE_DIFFERS : SOURCE_VERIFIED;
    buffer_append(&search->text, text.data, text.size);
    text_to_utf8(&search->text);
}

static void split_lines(struct bytes text, struct arena *arena, string_vector *lines)
{
    for (text = without_mark(text); text.size;) {
        bool ended;
        struct bytes line = take_line(&text, &ended);
        char *copy = arena_copy(arena, line.data, line.size);
        for (size_t i = 0; i < line.size; i++)
            copy[i] = copy[i] ? copy[i] : ' ';
        vector_push(lines, copy);
    }
}

const struct source_file *source_files_get(struct source_files *files, uint32_t module,
                                           const char *path)
{
    uint32_t index = map_intern(&files->known, module, (uintptr_t)path, files->all.count);
    if (index < files->all.count)
        return files->all.items[index];
    struct search search = {.path = path};
    start_search(&files->profile->modules.items[module].syms, &search);
    try_places(&search, files->settings);
    struct source_file *file = arena_alloc(&files->arena, 1, sizeof *file);
    file->state = search.state;
    file->origin = arena_string(&files->arena, search.origin);
    split_lines(buffer_bytes(&search.text), &files->arena, &file->lines);
    vector_push(&files->all, file);
    free(search.origin);
    buffer_free(&search.text);
    return file;
}

void source_files_free(struct source_files *files)
{
    vector_each (file, &files->all)
        vector_free(&(*file)->lines);
    vector_free(&files->all);
    map_free(&files->known);
    arena_free(&files->arena);
}
