#include "postproc/render/json.h"

#include <math.h>

#include "common/base/text.h"
#include "postproc/render/numbers.h"

/* Those that a terminal acts on, that reorder text, or that end a line in JavaScript. */
static bool needs_escape(uint32_t code)
{
    return code < 0xa0 || code == 0x61c || (code >= 0x200e && code <= 0x200f) ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* Templates put < in many names, so it is escaped only where it could start a tag that matters. */
static bool is_plain(const char *at)
{
    if (*at == '<')
        return at[1] != '/' && at[1] != '!';
    return *at >= ' ' && *at <= '~' && *at != '"' && *at != '\\';
}

static void append_string(struct buffer *out, const char *text)
{
    buffer_put_u8(out, '"');
    for (;;) {
        size_t length = 0;
        while (is_plain(text + length))
            length++;
        buffer_append(out, text, length);
        text += length;
        if (!*text)
            break;
        uint32_t code = 0;
        length = text_decode_utf8(text, strnlen(text, 4), &code);
        if (!length)
            buffer_printf(out, "\\\\x%02x", (uint8_t)*text);
        else if (code == '"' || code == '\\')
            buffer_printf(out, "\\%c", *text);
        else if (needs_escape(code))
            buffer_printf(out, "\\u%04x", code);
        else
            buffer_append(out, text, length);
        text += MAX_OF(length, (size_t)1);
    }
    buffer_put_u8(out, '"');
}

struct buffer *json_value(struct json *json, const char *key)
{
    size_t spaced = json->style & JSON_SPACED ? 1 : 0;
    if (json->follows)
        buffer_append(json->out, ", ", json->gap ? 1 : 1 + spaced);
    if (json->gap)
        buffer_append_text(json->out, TAKE(json->gap));
    if (key) {
        buffer_put_u8(json->out, '"');
        buffer_append_text(json->out, key);
        buffer_append(json->out, "\": ", 2 + spaced);
    }
    json->follows = true;
    return json->out;
}

static void open_level(struct json *json, const char *key, bool is_array)
{
    buffer_put_u8(json_value(json, key), is_array ? '[' : '{');
    json->arrays = json->arrays << 1 | is_array;
    json->follows = false;
}

void json_object(struct json *json, const char *key)
{
    open_level(json, key, false);
}

void json_array(struct json *json, const char *key)
{
    open_level(json, key, true);
}

void json_end(struct json *json)
{
    buffer_put_u8(json->out, json->arrays & 1 ? ']' : '}');
    json->arrays >>= 1;
    json->follows = true;
}

void json_literal(struct json *json, const char *key, const char *text)
{
    buffer_append_text(json_value(json, key), text);
}

void json_text(struct json *json, const char *key, const char *text)
{
    if (!text) {
        json_literal(json, key, json->style & JSON_NO_NULL_TEXT ? "\"\"" : "null");
    } else if (json->style & JSON_PRINTABLE) {
        AUTO_BUFFER struct buffer printable = {0};
        text_append_printable(&printable, text);
        append_string(json_value(json, key), buffer_text(&printable));
    } else {
        append_string(json_value(json, key), text);
    }
}

void json_texts(struct json *json, const char *key, const string_vector *texts)
{
    json_array(json, key);
    vector_each (text, texts)
        json_text(json, NULL, *text);
    json_end(json);
}

void json_pairs(struct json *json, const char *key, const string_vector *pairs)
{
    json_object(json, key);
    vector_each (pair, pairs) {
        size_t length = strcspn(*pair, "=");
        AUTO_FREE char *name = must_strndup(*pair, length);
        json_text(json, NULL, name);
        buffer_append_text(json->out, json->style & JSON_SPACED ? ": " : ":");
        json->follows = false;
        json_text(json, NULL, *pair + length + ((*pair)[length] != 0));
    }
    json_end(json);
}

void json_integer(struct json *json, const char *key, int64_t value)
{
    number_append_signed(json_value(json, key), value);
}

void json_unsigned(struct json *json, const char *key, uint64_t value)
{
    number_append_unsigned(json_value(json, key), value);
}

void json_number(struct json *json, const char *key, double value)
{
    if (isfinite(value))
        buffer_printf(json_value(json, key), "%.12g", value);
    else
        json_literal(json, key, "null");
}

void json_flag(struct json *json, const char *key, bool value)
{
    json_literal(json, key, value ? "true" : "false");
}

void json_address(struct json *json, const char *key, uint64_t address)
{
    buffer_put_u8(json_value(json, key), '"');
    number_append_hex(json->out, address);
    buffer_put_u8(json->out, '"');
}
