/* What the selected samples lack, counted and warned of. */
#pragma once

#include "postproc/select/selection.h"

/* The notes and losses of the runs of those ranks. */
void shortcomings_of_runs(struct selection *selection, const range_vector *ranks);
/* Unnamed and ambiguous samples and cut stacks. `sums` holds all the selection's groups. */
void shortcomings_of_stacks(struct selection *selection, const struct stack_sums *sums);
