/* What compilers said of the loops that they did and did not vectorise. A zeroed set is empty. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/base/map.h"
#include "common/base/string_pool.h"

/* The strings are the set's. */
struct remark {
    const char *path; /* of the loop, as the compiler was given it */
    uint32_t line;
    bool is_vectorised;
    const char *text;
    uint32_t next; /* at the same line of a file with the same base name */
};

struct remarks {
    VECTOR(struct remark) all;
    struct map firsts, seen;
    struct string_pool texts;
};

void remarks_free(struct remarks *remarks);

/* Reads a file, or those under a folder that hold remarks. */
struct error *remarks_read(struct remarks *remarks, const char *path) MUST_CHECK;

/*
 * Appends what was said of the loop at that line. A line that was compiled more than once may have
 * both verdicts, and then those that agree with `is_vectorised` are taken.
 */
void remarks_find(const struct remarks *remarks, const char *path, uint32_t line,
                  bool is_vectorised, string_vector *texts);

/* For the two readers. */
void remarks_add(struct remarks *remarks, struct remark remark);
bool remarks_look_like_gcc(struct bytes text);
/* Their errors start with a line number. */
struct error *remarks_read_gcc(struct remarks *remarks, struct bytes text) MUST_CHECK;
struct error *remarks_read_yaml(struct remarks *remarks, struct bytes text) MUST_CHECK;
/* Either kind, as users save it. */
struct error *remarks_read_text(struct remarks *remarks, struct buffer *text) MUST_CHECK;
