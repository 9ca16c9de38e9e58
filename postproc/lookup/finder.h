/* Answers queries from its own copy of the snapshots, so that each thread can have one. */
#pragma once

#include "postproc/code/disassemble.h"
#include "postproc/lookup/lookup.h"
#include "postproc/lookup/queries.h"
#include "postproc/profile/names.h"

struct decoder {
    bool tried;
    struct disassembler *disassembler; /* NULL where there is none for the machine */
};

/* A zeroed one is closed. */
struct finder {
    struct profile *profile;
    struct warnings warnings;
    struct string_pool texts;
    VECTOR(u32_vector) candidates;   /* the modules that each of the queries' names could mean */
    VECTOR(struct decoder) decoders; /* by module */
    struct names names;
    struct syms_lines lines;
    struct buffer instruction;
    struct answer answer;
};

/* A module that the queries name and the files lack is an error. */
struct error *finder_open(struct finder *finder, const struct lookup_request *request,
                          const struct queries *queries) MUST_CHECK;
void finder_free(struct finder *finder);

/* The answer lasts until the next call. */
const struct answer *finder_answer(struct finder *finder, struct address_query query);
