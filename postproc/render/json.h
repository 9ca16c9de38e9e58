/*
 * A streaming writer of JSON that is valid whatever bytes went in, and safe inside an HTML script
 * element. It only appends to its buffer, which the caller may write out and empty at any time.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/base/vector.h"

/* Of --format json. */
#define JSON_SCHEMA 1

enum json_style {
    JSON_SPACED = 1,       /* a space after each comma and colon */
    JSON_NO_NULL_TEXT = 2, /* NULL text is the empty string */
    JSON_PRINTABLE = 4,    /* text is first made printable, as for a terminal */
};

struct json {
    struct buffer *out; /* borrowed */
    unsigned style;
    bool follows;    /* the next value needs a comma */
    const char *gap; /* if set, goes before the next value, as a line break and an indent do */
    uint64_t arrays; /* a bit for each open level, the innermost lowest; so at most 64 levels */
};

/* In each of these, `key` needs no escaping, and is NULL for a value that is not in an object. */
void json_object(struct json *json, const char *key);
void json_array(struct json *json, const char *key);
/* Closes the innermost object or array. */
void json_end(struct json *json);

/* NULL gives null. A byte that is not UTF-8 becomes the four characters \xNN. */
void json_text(struct json *json, const char *key, const char *text);
void json_texts(struct json *json, const char *key, const string_vector *texts);
/* An object of texts that are each KEY=VALUE. */
void json_pairs(struct json *json, const char *key, const string_vector *pairs);
void json_integer(struct json *json, const char *key, int64_t value);
void json_unsigned(struct json *json, const char *key, uint64_t value);
/* null when it is not finite. */
void json_number(struct json *json, const char *key, double value);
void json_flag(struct json *json, const char *key, bool value);
/* "0x…" */
void json_address(struct json *json, const char *key, uint64_t address);
/* Text that is JSON already: a value, or without a key any number of members. */
void json_literal(struct json *json, const char *key, const char *text);
/* Starts a value, which the caller appends to the returned buffer. */
struct buffer *json_value(struct json *json, const char *key) NEVER_NULL;
