/* Tells a thread that has nothing to do from one that waits in the midst of its work. */
#pragma once

#include "postproc/select/selection.h"

struct idleness *idleness_new(const struct selection *selection) NEVER_NULL;
void idleness_free(struct idleness *idleness);
DEFINE_AUTO(idleness, idleness_free)

/* For a stack of a group of waits. It is fastest when one thread's groups come together. */
bool idleness_of(struct idleness *idleness, const struct profile_group *group, uint32_t stack);
