/* -p, -P and --rank. */
#pragma once

#include "postproc/select/selection.h"

/* Fills the selection's ranks, and warns of each filter that matches nothing. */
void processes_select(struct selection *selection, const struct filters *filters);
