#include "postproc/lookup/answer.h"

#include "common/base/text.h"
#include "postproc/render/delimited.h"
#include "postproc/render/numbers.h"

static char separator_of(enum answer_style style)
{
    return style == ANSWER_CSV ? ',' : '\t';
}

void answer_append_head(struct json *frame, enum answer_style style)
{
    static const char *const headings[] = {"address", "module", "function", "offset",
                                           "text",    "path",   "line",     "frames"};
    if (style == ANSWER_JSON) {
        json_object(frame, NULL);
        json_integer(frame, "schema", JSON_SCHEMA);
        json_text(frame, "view", "lookup");
        json_literal(frame, "events", "[]");
        frame->gap = "\n ";
        json_array(frame, "rows");
    } else if (style != ANSWER_TEXT) {
        for (size_t i = 0; i < COUNT_OF(headings); i++)
            buffer_printf(frame->out, "%s%c", headings[i],
                          i + 1 < COUNT_OF(headings) ? separator_of(style) : '\n');
    }
}

void answer_append_tail(struct json *frame, enum answer_style style, const string_vector *warnings)
{
    if (style != ANSWER_JSON)
        return;
    json_end(frame);
    frame->gap = "\n ";
    json_texts(frame, "warnings", warnings);
    json_end(frame);
    buffer_put_u8(frame->out, '\n');
}

static void put_if_known(struct json *json, const char *key, bool known, uint64_t value)
{
    if (known)
        json_unsigned(json, key, value);
    else
        json_literal(json, key, "null");
}

static void append_json(struct buffer *out, const struct answer *answer, size_t index)
{
    struct json json = {out, JSON_SPACED, .follows = index > 0, .gap = "\n  "};
    json_object(&json, NULL);
    json_address(&json, "address", answer->address);
    json_text(&json, "module", answer->module);
    json_text(&json, "function", answer->function);
    put_if_known(&json, "offset", answer->has_offset, answer->offset);
    json_text(&json, "text", answer->instruction);
    json_array(&json, "frames");
    vector_each (frame, &answer->frames) {
        json_object(&json, NULL);
        json_text(&json, "function", frame->function);
        json_text(&json, "path", frame->path);
        put_if_known(&json, "line", frame->line, frame->line);
        json_end(&json);
    }
    json_end(&json);
    json_end(&json);
}

static void append_frame(struct buffer *out, const struct answer_frame *frame)
{
    text_append_printable(out, frame->function ? frame->function : "??");
    if (!frame->path)
        return;
    buffer_append_text(out, " at ");
    text_append_printable(out, frame->path);
    if (frame->line) {
        buffer_put_u8(out, ':');
        number_append_unsigned(out, frame->line);
    }
}

static void append_text(struct buffer *out, const struct answer *answer)
{
    if (answer->module) {
        text_append_printable(out, answer->module);
        buffer_put_u8(out, ':');
    }
    number_append_hex(out, answer->address);
    buffer_append_text(out, "  ");
    text_append_printable(out, answer->function ? answer->function : "??");
    if (answer->has_offset) {
        buffer_put_u8(out, '+');
        number_append_hex(out, answer->offset);
    }
    if (answer->instruction) {
        buffer_append_text(out, "  ");
        text_append_printable(out, answer->instruction);
    }
    vector_each (frame, &answer->frames) {
        if (answer->frames.count == 1 && !frame->path)
            break;
        buffer_append_text(out, frame == answer->frames.items ? "\n    " : "\n    inlined into ");
        append_frame(out, frame);
    }
    buffer_put_u8(out, '\n');
}

static void append_delimited(struct buffer *out, const struct answer *answer, char separator)
{
    struct answer_frame innermost = {0};
    AUTO_BUFFER struct buffer chain = {0};
    vector_each (frame, &answer->frames) {
        if (frame == answer->frames.items)
            innermost = *frame;
        else
            buffer_append_text(&chain, " inlined into ");
        append_frame(&chain, frame);
    }
    number_append_hex(out, answer->address);
    buffer_put_u8(out, (uint8_t)separator);
    delimited_append_text(out, answer->module, separator);
    buffer_put_u8(out, (uint8_t)separator);
    delimited_append_text(out, answer->function, separator);
    buffer_put_u8(out, (uint8_t)separator);
    if (answer->has_offset)
        number_append_unsigned(out, answer->offset);
    buffer_put_u8(out, (uint8_t)separator);
    delimited_append_text(out, answer->instruction, separator);
    buffer_put_u8(out, (uint8_t)separator);
    delimited_append_text(out, innermost.path, separator);
    buffer_put_u8(out, (uint8_t)separator);
    if (innermost.line)
        number_append_unsigned(out, innermost.line);
    buffer_put_u8(out, (uint8_t)separator);
    delimited_append_text(out, buffer_text(&chain), separator);
    buffer_put_u8(out, '\n');
}

void answer_append(struct buffer *out, enum answer_style style, const struct answer *answer,
                   size_t index)
{
    if (style == ANSWER_JSON)
        append_json(out, answer, index);
    else if (style == ANSWER_TEXT)
        append_text(out, answer);
    else
        append_delimited(out, answer, separator_of(style));
}
