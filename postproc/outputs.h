/*
 * Every view and every format. The parser, the help and the checks of the command line take them
 * from here, and shell completion from the help.
 */
#pragma once

#include "postproc/compare/compare.h"
#include "postproc/export/export.h"
#include "postproc/load/request.h"
#include "postproc/lookup/answer.h"

enum format_trait {
    FORMAT_BY_ENDING = 1, /* -o FILE.NAME chooses it */
    FORMAT_COMPARES = 2,  /* it goes with --base */
    FORMAT_LOOKS_UP = 4,  /* it goes with --lookup, and has `answers` */
    FORMAT_BINARY = 8,    /* it is kept off a terminal */
    FORMAT_TRACE = 16,    /* it may replace a trace, and holds addresses without names */
    FORMAT_HAS_FOOT = 32, /* it needs no note on standard error about samples without a name */
    FORMAT_NARROW = 64,   /* it has short names, unless --names says otherwise */
};

/* A format either prints a view's table or is made from the whole profile. */
struct format {
    const char *name;
    unsigned traits;
    view_printer *render;
    struct row_wishes wishes;
    enum answer_style answers;
    exporter *export;
    comparison_exporter *export_comparison;
    struct profile_request needs; /* of an export */
};

/* In the order of the help. Each ends with NULL or a NULL name. The first format is the default. */
extern const struct view *const all_views[];
extern const struct format all_formats[];

/* In any letter case. An unknown name is a usage error that suggests others. */
struct error *view_find(const char *name, const struct view **view) MUST_CHECK;
struct error *format_find(const char *name, const struct format **format) MUST_CHECK;

/* The names of those with all of `traits`, as "a, b or c". `last` is " or " there. */
const char *view_list(unsigned traits, const char *last, struct arena *arena) NEVER_NULL;
/* Likewise, with `prefix` before each. */
const char *format_list(unsigned traits, const char *prefix, const char *last, struct arena *arena)
    NEVER_NULL;
