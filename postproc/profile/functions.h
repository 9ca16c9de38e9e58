/*
 * Decides which function each symbol and each inlined frame counts as. A function is a name, a
 * source file and a module; its clones, its cold parts and its inlined copies are all one.
 */
#pragma once

#include "postproc/profile/names.h"
#include "postproc/profile/profile.h"

/* A function as the debug information calls it. */
struct debug_function {
    const char *name, *mangled, *path;
    uint32_t module;
    uint32_t function; /* PROFILE_NONE until it is known */
    bool overloaded;   /* several symbols go by this name */
    bool inlined;      /* some frame is an inlined copy of it */
};

/* What a symbol's lookup found out beyond the profile's own fields. */
struct symbol_facts {
    const char *path; /* from the symbol table */
    uint32_t debug;   /* the debug function that holds its code, or PROFILE_NONE */
    const string_vector *aliases;
    bool is_shared;
};

/* Set `profile` and `names.pool`, and zero the rest. */
struct function_maker {
    struct profile *profile;
    struct names names;
    VECTOR(struct symbol_facts) symbols; /* one for each of the profile's */
    VECTOR(struct debug_function) debug;
    struct map places, debug_index, named, ranges;
};

void function_maker_free(struct function_maker *maker);

/* The index in `debug` for a frame of the module's code. */
uint32_t functions_intern_debug(struct function_maker *maker, uint32_t module,
                                const struct syms_frame *frame);
/* Sets every symbol's `function`, and that of every debug function that was seen inlined. */
void functions_make(struct function_maker *maker);
