/* The YAML of clang -fsave-optimization-record: a tagged document for each remark. */
#include <yaml.h>

#include "common/base/text.h"
#include "postproc/remarks/remarks.h"

#define DEPTH_MAX 16

struct reader {
    struct remarks *remarks;
    struct arena arena; /* for the document at hand */
    size_t depth;
    struct {
        bool is_mapping;
        const char *key; /* of the value that is to come; NULL when a key is */
    } levels[DEPTH_MAX + 1];

    const char *tag, *pass, *path;
    uint64_t line;
    struct buffer text;
    struct string_pool reasons; /* the analyses that come before their loop's verdict */
};

static void reader_free(struct reader *reader)
{
    arena_free(&reader->arena);
    buffer_free(&reader->text);
    string_pool_free(&reader->reasons);
}

static void take_value(struct reader *reader, const char *value)
{
    const char *outer = reader->levels[1].key, *key = reader->levels[reader->depth].key;
    if (reader->depth == 1 && text_equal(key, "Pass"))
        reader->pass = value;
    else if (reader->depth == 2 && text_equal(outer, "DebugLoc") && text_equal(key, "File"))
        reader->path = value;
    else if (reader->depth == 2 && text_equal(outer, "DebugLoc") && text_equal(key, "Line"))
        text_parse_decimal(text_bytes(value), &reader->line);
    else if (reader->depth == 3 && text_equal(outer, "Args"))
        buffer_append_text(&reader->text, value);
}

static void take_scalar(struct reader *reader, const yaml_event_t *event)
{
    const char *text =
        arena_copy(&reader->arena, event->data.scalar.value, event->data.scalar.length);
    const char **key = &reader->levels[reader->depth].key;
    if (reader->levels[reader->depth].is_mapping && !*key) {
        *key = text;
        return;
    }
    take_value(reader, text);
    *key = NULL;
}

static void take_remark(struct reader *reader)
{
    struct remark remark = {reader->path, (uint32_t)MIN_OF(reader->line, UINT32_MAX),
                            text_equal(reader->tag, "!Passed"), buffer_text(&reader->text)};
    if (text_starts_with(reader->tag, "!Analysis")) {
        string_pool_add(&reader->reasons, remark.text);
        return;
    }
    if (remark.path && (remark.is_vectorised || !reader->reasons.strings.count))
        remarks_add(reader->remarks, remark);
    vector_each (reason, &reader->reasons.strings) {
        remark.text = *reason;
        if (remark.path && !remark.is_vectorised)
            remarks_add(reader->remarks, remark);
    }
    string_pool_free(&reader->reasons);
    reader->reasons = (struct string_pool){0};
}

static struct error *end_document(struct reader *reader, size_t line)
{
    if (reader->tag && !reader->pass)
        return error_new("%zu: the remark that ends here names no Pass", line);
    if (reader->tag && !strcmp(reader->pass, "loop-vectorize"))
        take_remark(reader);
    reader->tag = reader->pass = reader->path = NULL;
    reader->line = reader->text.size = 0;
    arena_free(&reader->arena);
    return NULL;
}

static struct error *take_event(struct reader *reader, const yaml_event_t *event)
{
    size_t line = event->start_mark.line + 1;
    bool is_mapping = event->type == YAML_MAPPING_START_EVENT;
    if (is_mapping || event->type == YAML_SEQUENCE_START_EVENT) {
        const char *tag = is_mapping ? (const char *)event->data.mapping_start.tag : NULL;
        if (reader->depth == DEPTH_MAX || (!reader->depth && !tag))
            return error_new("%zu: this YAML is not a remark of clang's", line);
        if (!reader->depth++)
            reader->tag = arena_string(&reader->arena, tag);
        reader->levels[reader->depth].is_mapping = is_mapping;
        reader->levels[reader->depth].key = NULL;
    } else if (event->type == YAML_MAPPING_END_EVENT || event->type == YAML_SEQUENCE_END_EVENT) {
        reader->levels[--reader->depth].key = NULL;
    } else if (event->type == YAML_SCALAR_EVENT) {
        take_scalar(reader, event);
    } else if (event->type == YAML_DOCUMENT_END_EVENT) {
        return end_document(reader, line);
    }
    return NULL;
}

/* The reader of bytes gives an offset, and the others a line. */
static size_t line_of_problem(const yaml_parser_t *parser, struct bytes text)
{
    size_t line = parser->problem_mark.line + 1;
    for (size_t at = 0;
         parser->error == YAML_READER_ERROR && at < MIN_OF(parser->problem_offset, text.size); at++)
        line += text.data[at] == '\n';
    return line;
}

struct error *remarks_read_yaml(struct remarks *remarks, struct bytes text)
{
    CLEANUP(reader_free) struct reader reader = {remarks};
    CLEANUP(yaml_parser_delete) yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return error_new("1: out of memory");
    yaml_parser_set_input_string(&parser, text.data, text.size);
    for (;;) {
        CLEANUP(yaml_event_delete) yaml_event_t event = {0};
        if (!yaml_parser_parse(&parser, &event))
            return error_new("%zu: %s", line_of_problem(&parser, text),
                             parser.problem ? parser.problem : "bad YAML");
        if (event.type == YAML_STREAM_END_EVENT)
            return NULL;
        TRY(take_event(&reader, &event));
    }
}
