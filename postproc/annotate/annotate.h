/*
 * Where the samples fell inside functions: source lines, instructions and loops.
 * docs/annotation.md lists the columns of each table, whose keys index profile->functions.
 * listing.h, loop_source.h and source_file.h give the same facts as data.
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
