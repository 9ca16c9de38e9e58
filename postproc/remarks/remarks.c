#include "postproc/remarks/remarks.h"

#include "common/base/input_file.h"
#include "common/base/text.h"

#define FILE_SIZE_MAX ((size_t)1 << 30)
#define SNIFFED_SIZE 4096

void remarks_free(struct remarks *remarks)
{
    vector_free(&remarks->all);
    map_free(&remarks->firsts);
    map_free(&remarks->seen);
    string_pool_free(&remarks->texts);
}

/* What a relative path shares with the absolute one. */
static const char *without_dots(const char *path)
{
    for (const char *dots; (dots = strstr(path, "./")) && (dots == path || strchr("./", dots[-1]));)
        path = dots + 2;
    return path;
}

void remarks_add(struct remarks *remarks, struct remark remark)
{
    struct string_pool *texts = &remarks->texts;
    uint32_t path = string_pool_add(texts, without_dots(remark.path));
    uint32_t text = string_pool_add(texts, remark.text), next = (uint32_t)remarks->all.count;
    if (!path || !text ||
        map_intern(&remarks->seen, map_pair(path, remark.line), text, next) != next)
        return;
    remark.path = string_pool_get(texts, path);
    remark.text = string_pool_get(texts, text);
    uint32_t *first =
        map_at(&remarks->firsts, string_pool_add(texts, text_base_name(remark.path)), remark.line);
    remark.next = *first;
    *first = next;
    vector_push(&remarks->all, remark);
}

static bool is_tail_of(const char *tail, const char *path)
{
    size_t extra = strlen(path) - strlen(tail);
    return text_ends_with(path, tail) && (!extra || path[extra - 1] == '/');
}

void remarks_find(const struct remarks *remarks, const char *path, uint32_t line,
                  bool is_vectorised, string_vector *texts)
{
    AUTO_VECTOR u32_vector found = {0};
    bool agrees = false;
    path = without_dots(path);
    uint32_t name = string_pool_find(&remarks->texts, text_base_name(path));
    for (uint32_t at = map_get(&remarks->firsts, name, line); at != MAP_NONE;
         at = remarks->all.items[at].next) {
        const struct remark *remark = &remarks->all.items[at];
        if (!is_tail_of(remark->path, path) && !is_tail_of(path, remark->path))
            continue;
        vector_push(&found, at);
        agrees |= remark->is_vectorised == is_vectorised;
    }
    for (size_t i = found.count; i-- > 0;) {
        const struct remark *remark = &remarks->all.items[found.items[i]];
        if (!agrees || remark->is_vectorised == is_vectorised)
            vector_push(texts, remark->text);
    }
}

static bool looks_like_yaml(struct bytes text)
{
    struct text_lines lines = text_lines_over(text);
    struct bytes line;
    return text_next_line(&lines, &line) && line.size >= 3 && !memcmp(line.data, "---", 3);
}

struct error *remarks_read_text(struct remarks *remarks, struct buffer *text)
{
    text_to_utf8(text);
    struct bytes bytes = buffer_bytes(text);
    return looks_like_yaml(bytes) ? remarks_read_yaml(remarks, bytes)
                                  : remarks_read_gcc(remarks, bytes);
}

static struct error *read_file(struct remarks *remarks, const char *path)
{
    AUTO_CLOSE int fd = -1;
    AUTO_BUFFER struct buffer text = {0};
    TRY(input_open_stream(path, &fd));
    TRY(error_wrap(input_read_all(fd, FILE_SIZE_MAX, &text), "%s", path));
    AUTO(error) struct error *error = remarks_read_text(remarks, &text);
    return error ? error_new("%s:%s", path, error->message) : NULL;
}

static bool holds_remarks(const char *path)
{
    AUTO_CLOSE int fd = -1;
    AUTO_BUFFER struct buffer start = {0};
    if (strcasestr(text_base_name(path), ".opt.yaml"))
        return true;
    if (error_discard(input_open_regular(path, 0, &fd, NULL)) ||
        error_discard(
            input_read(fd, buffer_reserve(&start, SNIFFED_SIZE), SNIFFED_SIZE, &start.size)))
        return false;
    text_to_utf8(&start);
    return remarks_look_like_gcc(buffer_bytes(&start)) ||
           (looks_like_yaml(buffer_bytes(&start)) && strstr(buffer_text(&start), "\nPass:"));
}

struct error *remarks_read(struct remarks *remarks, const char *path)
{
    if (!input_is_directory(path))
        return read_file(remarks, path);
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR string_vector entries = {0};
    size_t files = 0;
    TRY(input_list_directory(path, "", &arena, &entries));
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        struct stat status;
        if (lstat(entry, &status) == 0 && S_ISDIR(status.st_mode)) {
            if (strcmp(text_base_name(entry), ".git") != 0)
                error_discard(input_list_directory(entry, "", &arena, &entries));
        } else if (holds_remarks(entry)) {
            TRY(read_file(remarks, entry));
            files++;
        }
    }
    return files ? NULL
                 : error_new("%s holds no remarks; build with gcc -fopt-info-vec-all=FILE or clang "
                             "-fsave-optimization-record",
                             path);
}
