/* The two halves of the classic report. */
#pragma once

#include "postproc/render/grid.h"
#include "postproc/views/view.h"

/* The rows of the processes view, which are also the summary's table. */
view_builder owners_build_processes;

/* The modules and their subroutines: for all processes, then as -p, -P and -t ask. */
void summary_print_sections(const struct rendering *to);

/* Whether the row that is `position` from the top, with this weight, passes --top and -l. */
bool summary_shows(const struct rendering *to, size_t position, uint64_t weight);
/* With several events, a column of percentages for each. */
void summary_add_event_columns(struct grid *grid, const struct profile *profile);
void summary_event_cells(struct grid *grid, const struct selection *selection,
                         const struct tally *tallies);
