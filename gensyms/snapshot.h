/* One run of gensyms: decide on the modules, make their layers, and write them out. */
#pragma once

#include "gensyms/plan/options.h"

/* Warnings and the closing line go to standard error. */
struct error *snapshot_take(const struct options *options) MUST_CHECK;
