/* A kernel and its modules, whole, for a snapshot that has no trace to go by. */
#pragma once

#include "gensyms/plan/plan.h"
#include "gensyms/read/kallsyms_table.h"

void plan_from_running_kernel(struct plan *plan);
void plan_from_kallsyms(struct plan *plan, const struct kallsyms_table *table);
