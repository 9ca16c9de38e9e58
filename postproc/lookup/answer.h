/* What the snapshots know of one address, and that in each of the formats. */
#pragma once

#include "postproc/profile/profile.h"
#include "postproc/render/json.h"

enum answer_style {
    ANSWER_TEXT,
    ANSWER_TSV,
    ANSWER_CSV,
    ANSWER_JSON,
};

struct answer_frame {
    const char *function, *path; /* either may be NULL */
    uint32_t line;
};

/* What is unknown is NULL. The strings are borrowed. */
struct answer {
    uint64_t address;
    const char *module;
    const char *function; /* the exact symbol */
    bool has_offset;      /* some function or range holds the address */
    uint64_t offset;
    const char *instruction;
    VECTOR(struct answer_frame) frames; /* innermost first */
};

/* The head and the tail share one writer, and append to its buffer. `index` counts the answers from
 * 0. */
void answer_append_head(struct json *frame, enum answer_style style);
void answer_append(struct buffer *out, enum answer_style style, const struct answer *answer,
                   size_t index);
void answer_append_tail(struct json *frame, enum answer_style style, const string_vector *warnings);
