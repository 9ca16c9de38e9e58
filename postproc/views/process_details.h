/* The columns that say what a process was started with, by whom, and how it ended. */
#pragma once

#include "postproc/render/table.h"

/* For a table whose keys are processes. */
void process_details_add(const struct selection *selection, struct table *table);
/* The kernel's count, for a table whose keys are threads. */
void process_details_add_to_threads(const struct selection *selection, struct table *table);
