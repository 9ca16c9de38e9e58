/* Adds a whole build to a plan. */
#pragma once

#include "gensyms/plan/plan.h"

/* The programs and libraries among these files, each once however many copies of it there are. */
void plan_from_files(struct plan *plan, const string_vector *paths);
