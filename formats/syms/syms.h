/*
 * What a snapshot holds, for its writer and its reader alike. docs/syms-format.md has the bytes.
 *
 * A snapshot is a list of layers, each what one search found for one module. Addresses are
 * link-time for files, and run-time for the kernel, its modules and generated code.
 */
#pragma once

#include "common/module/identity.h"

#define SYMS_INLINE_DEPTH_MAX 1024
/* As a time: whatever was there last. */
#define SYMS_LATEST (UINT64_MAX - 1)

/* Where a layer's names came from. A higher source outranks a lower one. */
enum syms_source {
    SYMS_SOURCE_NONE,
    SYMS_SOURCE_FRAMES, /* only bounds */
    SYMS_SOURCE_DYNSYM,
    SYMS_SOURCE_MINIDEBUG,
    SYMS_SOURCE_KALLSYMS,
    SYMS_SOURCE_SYMTAB,
    SYMS_SOURCE_FOUND_MAP,
    SYMS_SOURCE_FOUND_JITDUMP,
    SYMS_SOURCE_GIVEN, /* --jit */
};

/* Why addresses that the layer does not name have no name. */
enum syms_problem {
    SYMS_PROBLEM_NONE,
    SYMS_PROBLEM_STRIPPED,
    SYMS_PROBLEM_NOT_FOUND,
    SYMS_PROBLEM_IDENTITY_DIFFERS,
    SYMS_PROBLEM_KALLSYMS_HIDDEN,
    SYMS_PROBLEM_GENERATED,
};

/* "stripped", "not-found" and so on; "none" for none. */
const char *syms_problem_name(enum syms_problem problem);
const char *syms_source_name(enum syms_source source);

enum syms_layer_flags {
    SYMS_LAYER_UNVERIFIED = 1, /* the file was taken on trust */
    SYMS_LAYER_SLIDES = 2,     /* from a vmlinux: right for any boot, at that boot's load address */
    SYMS_LAYER_FOLDS = 4,      /* some functions share their code */
    SYMS_LAYER_SOURCES = 8,    /* the text of its source files was looked for */
    SYMS_LAYER_STORED = 16,    /* it only points to the store that `names_from` names */
};

/* What a function's name has to do with an address. */
enum syms_mention {
    SYMS_MENTION_ALIAS, /* it was folded into the function that starts there */
    SYMS_MENTION_CALL,  /* the call that ends with that byte is to it */
};

enum syms_detail {
    SYMS_DETAIL_LINES = 1, /* with inlines */
    SYMS_DETAIL_CODE = 2,
};

/* Where a process had the module when the snapshot was taken. */
struct syms_load {
    uint32_t pid;
    uint64_t start, size, offset;
};

/* Strings are borrowed, and NULL when there is nothing to say. */
struct syms_header {
    struct module_info module; /* no segments when only a debug file's were at hand */
    uint32_t flags;
    enum syms_source source;
    enum syms_problem problem;
    uint32_t covers_all;      /* details that were captured for the whole module */
    uint64_t created;         /* microseconds since 1970; of two equal sources the newer wins */
    uint64_t built;           /* the modification time of the file with the lines, likewise; or 0 */
    const char *names_from;   /* a path */
    const char *lines_from;   /* a path */
    const char *problem_text; /* where gensyms looked, or both identities */
    const char *lines_problem;   /* why there are no lines */
    const char *const *warnings; /* for every report that has samples in the module */
    size_t warning_count;
    const struct syms_load *loads;
    size_t load_count;
};

/* Generated code is there from `from` until just before `until`; 0 leaves either end open. */
struct syms_interval {
    uint64_t from, until;
};

enum syms_function_flags {
    SYMS_FUNCTION_THUMB = 1,
    SYMS_FUNCTION_AMBIGUOUS = 2, /* it overrode an earlier entry of a perf map */
    SYMS_FUNCTION_VARIABLE = 4,  /* no function, but a lock that was waited for */
};

enum syms_code_flags {
    SYMS_CODE_DATA = 1, /* a jump table or a literal pool, with relocations applied */
};

#define SYMS_MD5_SIZE 16
