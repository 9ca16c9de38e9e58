/* Text as people save and type it, and text made safe to show. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/base/vector.h"

/*
 * Lines of a text file. LF, CRLF and lone CR all end a line; byte order marks, blank lines and
 * the white space around a line are passed over.
 */
struct text_lines {
    struct bytes rest;
    size_t number;   /* of the line last returned, from 1 */
    bool terminated; /* whether that line had an end; the last one of a cut file has none */
};

static inline struct text_lines text_lines_over(struct bytes text)
{
    return (struct text_lines){.rest = text};
}

bool text_next_line(struct text_lines *lines, struct bytes *line);
/* Without the white space at either end. */
struct bytes text_trim(struct bytes text);
/* Takes the next run of non-blank bytes, and the blanks after it, off the front of `line`. */
struct bytes text_take_word(struct bytes *line);
/* Rewrites UTF-16 that has a byte order mark as UTF-8. Other text is left alone. */
void text_to_utf8(struct buffer *text);

static inline struct bytes text_bytes(const char *text)
{
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

/* Each parser accepts the whole text or nothing. Hex may have a 0x prefix, in either case. */
bool text_parse_hex(struct bytes text, uint64_t *value);
bool text_parse_decimal(struct bytes text, uint64_t *value);
bool text_parse_double(const char *text, double *value);
/* 4096, 64k, 1.5M, 2GiB: powers of 1024. */
bool text_parse_size(const char *text, uint64_t *bytes);

/* Appends the non-empty parts of a list such as "a,b" or "a:b", held by `arena`. */
struct arena;
void text_split(const char *list, char separator, struct arena *arena, string_vector *parts);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* Equality where either side may be NULL. */
bool text_equal(const char *a, const char *b);
/* What follows the last slash. */
const char *text_base_name(const char *path);

/* Each list ends with NULL. */
bool text_starts_with_any(const char *text, const char *const *starts);
bool text_has_any(const char *text, const char *const *parts);

/* As UTF-8. */
void text_append_character(struct buffer *out, uint32_t code);
/* The length of the valid UTF-8 character at `text`, which is stored in *code; 0 if invalid. */
size_t text_decode_utf8(const char *text, size_t size, uint32_t *code);
/* Appends `text` with control characters, bidirectional overrides and invalid UTF-8 as \xNN. */
void text_append_printable(struct buffer *out, const char *text);
/* Appends `word` so that a POSIX shell reads it back as one word. */
void text_append_shell_word(struct buffer *out, const char *word);
/* Appends "512 B", "1.5 KiB", "20.0 MiB". */
void text_append_size(struct buffer *out, uint64_t bytes);

/* The candidate that `typed` is most likely a slip for, or NULL when none is close. */
const char *text_nearest(const char *typed, const char *const *candidates, size_t count);
