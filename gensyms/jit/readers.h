/* One reader for each format that jit_read() takes. Their errors do not name the file. */
#pragma once

#include "gensyms/jit/jit.h"

struct error *jit_read_perf_map(const struct jit_request *request, struct syms_builder *builder)
    MUST_CHECK;
struct error *jit_read_jitdump(const struct jit_request *request, struct syms_builder *builder)
    MUST_CHECK;
struct error *jit_read_elf(const struct jit_request *request, struct syms_builder *builder)
    MUST_CHECK;
