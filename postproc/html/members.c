#include "postproc/html/members.h"

#include "common/base/text.h"
#include "postproc/render/json.h"

void members_key(struct buffer *out, const char *key)
{
    if (out->size && !strchr("[{:", out->data[out->size - 1]))
        buffer_put_u8(out, ',');
    if (key) {
        json_append_string(out, key);
        buffer_put_u8(out, ':');
    }
}

void members_open(struct buffer *out, const char *key, char bracket)
{
    members_key(out, key);
    buffer_put_u8(out, bracket);
}

void members_close(struct buffer *out, char bracket)
{
    buffer_put_u8(out, bracket);
}

void members_text(struct buffer *out, const char *key, const char *text)
{
    AUTO_BUFFER struct buffer printable = {0};
    text_append_printable(&printable, text ? text : "");
    members_key(out, key);
    json_append_string(out, buffer_text(&printable));
}

void members_integer(struct buffer *out, const char *key, int64_t value)
{
    members_key(out, key);
    if (value < 0)
        buffer_put_u8(out, '-');
    json_append_integer(out, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

void members_number(struct buffer *out, const char *key, double value)
{
    members_key(out, key);
    json_append_number(out, value);
}

void members_flag(struct buffer *out, const char *key, bool value)
{
    members_key(out, key);
    buffer_append_text(out, value ? "true" : "false");
}
