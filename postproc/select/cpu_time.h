/* Sets the kernel's count of CPU time against the samples, and explains the gap. */
#pragma once

#include "postproc/select/selection.h"

/* Fills in `selection->cpu`, and warns of a gap. Of the filters, only --rank and --time apply. */
void cpu_time_account(struct selection *selection);
