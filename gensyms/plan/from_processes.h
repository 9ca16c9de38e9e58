/* The modules that running processes have loaded, and where. */
#pragma once

#include "gensyms/plan/plan.h"

/* With no pids, every process that this user may look at; the rest are counted in a warning. */
struct error *plan_from_processes(struct plan *plan, const u32_vector *pids) MUST_CHECK;
