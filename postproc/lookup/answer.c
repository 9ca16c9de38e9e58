#include "postproc/lookup/answer.h"

#include "common/base/text.h"
#include "postproc/render/delimited.h"
#include "postproc/render/json.h"
#include "postproc/render/numbers.h"

static char separator_of(enum format_id format)
{
    return format == FORMAT_CSV ? ',' : '\t';
}

void answer_append_head(struct buffer *out, enum format_id format)
{
    static const char *const headings[] = {"address", "module", "function", "offset",
                                           "text",    "path",   "line",     "frames"};
    if (format == FORMAT_JSON)
        buffer_printf(out, "{\"schema\": %d, \"view\": \"lookup\", \"events\": [],\n \"rows\": [",
                      JSON_SCHEMA);
    for (size_t i = 0; (format == FORMAT_CSV || format == FORMAT_TSV) && i < COUNT_OF(headings);
         i++)
        buffer_printf(out, "%s%c", headings[i],
                      i + 1 < COUNT_OF(headings) ? separator_of(format) : '\n');
}

void answer_append_tail(struct buffer *out, enum format_id format, const string_vector *warnings)
{
    if (format != FORMAT_JSON)
        return;
    buffer_append_text(out, "],\n \"warnings\": ");
    json_append_strings(out, warnings->items, warnings->count);
    buffer_append_text(out, "}\n");
}

static void append_json_text(struct buffer *out, const char *before, const char *text)
{
    buffer_append_text(out, before);
    json_append_string(out, text);
}

static void append_json_number(struct buffer *out, const char *before, bool known, uint64_t value)
{
    buffer_append_text(out, before);
    if (known)
        number_append_unsigned(out, value);
    else
        buffer_append_text(out, "null");
}

static void append_json(struct buffer *out, const struct answer *answer, size_t index)
{
    buffer_append_text(out, index ? ",\n  {\"address\": " : "\n  {\"address\": ");
    json_append_address(out, answer->address);
    append_json_text(out, ", \"module\": ", answer->module);
    append_json_text(out, ", \"function\": ", answer->function);
    append_json_number(out, ", \"offset\": ", answer->has_offset, answer->offset);
    append_json_text(out, ", \"text\": ", answer->instruction);
    buffer_append_text(out, ", \"frames\": [");
    vector_each (frame, &answer->frames) {
        append_json_text(out,
                         frame == answer->frames.items ? "{\"function\": " : ", {\"function\": ",
                         frame->function);
        append_json_text(out, ", \"path\": ", frame->path);
        append_json_number(out, ", \"line\": ", frame->line, frame->line);
        buffer_put_u8(out, '}');
    }
    buffer_append_text(out, "]}");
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

void answer_append(struct buffer *out, enum format_id format, const struct answer *answer,
                   size_t index)
{
    if (format == FORMAT_JSON)
        append_json(out, answer, index);
    else if (format == FORMAT_TEXT)
        append_text(out, answer);
    else
        append_delimited(out, answer, separator_of(format));
}
