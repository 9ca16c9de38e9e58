/* The text of gcc -fopt-info-vec-all: "PATH:LINE:COLUMN: KIND: TEXT", among other lines. */
#include "common/base/text.h"
#include "postproc/remarks/remarks.h"

#define GAVE_UP "couldn't vectorize loop"

enum kind {
    KIND_MISSED,
    KIND_OPTIMIZED,
    KIND_NOTE,
    KINDS,
};

struct message {
    struct bytes path, text;
    uint32_t line;
    enum kind kind;
};

/* Takes ":NUMBER" off the end. */
static bool take_number(struct bytes *place, uint64_t *number)
{
    const uint8_t *colon = place->size ? memrchr(place->data, ':', place->size) : NULL;
    if (!colon ||
        !text_parse_decimal(
            (struct bytes){colon + 1, (size_t)(place->data + place->size - colon - 1)}, number))
        return false;
    place->size = (size_t)(colon - place->data);
    return true;
}

static bool parse(struct bytes line, struct message *message)
{
    static const char *const marks[KINDS] = {": missed:", ": optimized:", ": note:"};
    for (enum kind kind = 0; kind < KINDS; kind++) {
        size_t length = strlen(marks[kind]);
        const uint8_t *mark = memmem(line.data, line.size, marks[kind], length);
        if (!mark)
            continue;
        struct bytes place = {line.data, (size_t)(mark - line.data)};
        struct bytes text = {mark + length, line.size - place.size - length};
        uint64_t number;
        if (!take_number(&place, &number))
            continue;
        take_number(&place, &number);
        *message =
            (struct message){place, text_trim(text), (uint32_t)MIN_OF(number, UINT32_MAX), kind};
        return true;
    }
    return false;
}

static bool mentions(struct bytes text, const char *word)
{
    return memmem(text.data, text.size, word, strlen(word));
}

bool remarks_look_like_gcc(struct bytes text)
{
    struct text_lines lines = text_lines_over(text);
    struct message message;
    if (!text.size || memchr(text.data, 0, text.size))
        return false;
    for (struct bytes line; text_next_line(&lines, &line) && lines.number < 20;)
        if (parse(line, &message) &&
            (message.kind != KIND_NOTE || mentions(message.text, "vector")))
            return true;
    return false;
}

static void add(struct remarks *remarks, const struct message *loop, const struct message *said)
{
    AUTO_FREE char *path = must_strndup((const char *)loop->path.data, loop->path.size);
    AUTO_FREE char *text = must_strndup((const char *)said->text.data, said->text.size);
    remarks_add(remarks, (struct remark){path, loop->line, said->kind == KIND_OPTIMIZED, text});
}

/* The reason follows its loop's line, and has the place of the statement at fault. */
struct error *remarks_read_gcc(struct remarks *remarks, struct bytes text)
{
    struct text_lines lines = text_lines_over(text);
    struct message message, loop = {0};
    size_t first = 0, understood = 0;
    for (struct bytes line; text_next_line(&lines, &line);) {
        first = first ? first : lines.number;
        if (memchr(line.data, 0, line.size))
            return error_new("%zu: this is not text", lines.number);
        if (!parse(line, &message))
            continue;
        understood++;
        bool gives_up = mentions(message.text, GAVE_UP);
        if (loop.line)
            add(remarks, &loop, message.kind == KIND_MISSED && !gives_up ? &message : &loop);
        loop = gives_up ? message : (struct message){0};
        if (message.kind == KIND_OPTIMIZED && mentions(message.text, "loop"))
            add(remarks, &message, &message);
    }
    if (loop.line)
        add(remarks, &loop, &loop);
    return first && !understood
               ? error_new("%zu: this is neither the text of gcc's -fopt-info-vec-all nor the YAML "
                           "of clang's -fsave-optimization-record",
                           first)
               : NULL;
}
