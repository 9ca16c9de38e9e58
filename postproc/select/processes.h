/* -p, -P, --rank and --thread. */
#pragma once

#include "postproc/select/selection.h"

/* Fills the selection's ranks and threads, and warns of each filter that matches nothing. */
void processes_select(struct selection *selection, const struct filters *filters);
