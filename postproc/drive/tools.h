/* Where tcollect and gensyms are, for this machine and for others. The drive holds the paths. */
#pragma once

#include "postproc/drive/drive.h"

/* Looks beside tprof, then on PATH. */
struct error *tools_find(struct drive *drive, const char *name, const char **path) MUST_CHECK;

/* The name that scripts/build-target has for what `uname -m` printed. */
const char *tools_architecture(const char *machine);

/*
 * Finds the tool to copy to a machine: ARCH/bin/NAME under $TPROF_TARGETS, in the build tree or in
 * the installed lib/tprof; or, for a machine like this one, this one's own.
 */
struct error *tools_find_for(struct drive *drive, const char *machine, const char *name,
                             const char **path) MUST_CHECK;

/* Appends the words of `more`. */
void tools_add_words(string_vector *words, const string_vector *more);
