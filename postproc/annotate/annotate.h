/*
 * Where the samples fell inside functions: source lines, instructions and loops.
 * docs/annotation.md lists the columns of each table.
 */
#pragma once

#include "postproc/views/view.h"

/* These three limit themselves, and want a profile loaded with `pages`. */
view_builder view_source, view_asm, view_loops;
view_printer view_print_source, view_print_asm, view_print_loops;

/*
 * For --skid, with any view or format: call it once, right after loading a profile with `pages`.
 * Moves the samples of imprecise events back one instruction where that is not ambiguous.
 */
void annotate_skid(struct profile *profile, const struct options *options);

/*
 * The same tables for the caller's choice of indexes into profile->functions, whatever --top and -l
 * say. Each fills an empty table from table_for(), and passes over the whole profile, so ask for
 * all functions at once. A row's key is a function's index, and a function's rows are adjacent.
 * They may add warnings to the profile.
 *
 * Source rows belong to the function whose text they show, inlined or not; options->context_lines
 * says how many lines surround each sampled one. Instructions and loops belong to the function that
 * holds the machine code, so asking for an inlined function gives those that it was inlined into.
 *
 *   source  function module path line text inlined calls changed
 *   asm     module address function offset path line text inlines outer_path outer_line target
 *           loop_depth loop_header skid_ambiguous
 *   loops   function module path line depth first_line last_line start end header holder
 *           instructions irreducible incomplete, and the rank columns
 */
void annotate_source(struct profile *profile, const struct options *options,
                     const u32_vector *functions, struct table *table);
void annotate_asm(struct profile *profile, const struct options *options,
                  const u32_vector *functions, struct table *table);
void annotate_loops(struct profile *profile, const struct options *options,
                    const u32_vector *functions, struct table *table);
