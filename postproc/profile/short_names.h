/* Names that fit a screen: templates and parameters collapse, and the method stays. */
#pragma once

#include "postproc/profile/profile.h"

/* Appends the briefest form. `name` is demangled, or Fortran's. */
void short_name_append(struct buffer *out, const char *name);
/* Sets each function's `short_name`, so that functions with different names keep different ones. */
void short_names_assign(struct profile *profile);
