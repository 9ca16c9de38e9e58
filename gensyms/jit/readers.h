/* One reader for each format that jit_read() takes. Their errors do not name the file. */
#pragma once

#include "gensyms/jit/jit.h"
#include "gensyms/jit/timeline.h"

/* The sizes of stdio's buffers are multiples of it. */
#define JIT_BUFFER_UNIT 1024

static inline bool jit_has_steps(const struct jit_request *request)
{
    return request->steps && request->steps->count;
}

/* When the file's writer stops speaking for the process, or UINT64_MAX. */
uint64_t jit_writer_until(const struct jit_request *request);
void jit_note_claim(const struct jit_request *request, uint64_t start, uint64_t end, uint64_t time);
void jit_note_cut(const struct jit_request *request, uint64_t time);
/*
 * Places code of which only the file's steps give a time. Its entry ends at byte `end`, and counts
 * if it was written by `until`.
 */
void jit_place_by_step(const struct jit_request *request, struct jit_timeline *timeline,
                       struct jit_stay stay, uint64_t end, uint64_t until);
/* Ends the stay where the request's knowledge does. False when nothing is left of it. */
bool jit_limit_stay(const struct jit_request *request, struct jit_stay *stay);

struct error *jit_read_perf_map(const struct jit_request *request, struct syms_builder *builder)
    MUST_CHECK;
struct error *jit_read_jitdump(const struct jit_request *request, struct syms_builder *builder)
    MUST_CHECK;
struct error *jit_read_elf(const struct jit_request *request, struct syms_builder *builder)
    MUST_CHECK;
