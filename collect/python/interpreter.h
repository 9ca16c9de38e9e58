/* Finds CPython in a running process. Addresses are run-time ones. */
#pragma once

#include "collect/python/image.h"
#include "collect/python/layout.h"
#include "collect/python/names.h"
#include "common/base/map.h"
#include "common/base/vector.h"

struct python_interpreter {
    struct python_layout layout; /* `minor` is 0 when the process has none that can be read */
    struct python_image image;
    uint64_t ask_at, pause; /* when the process may be searched again, and the wait after that */
};

/* Zeroed, with `names` set, is ready. */
struct python_finder {
    struct python_names *names;
    struct map by_pid, by_file;
    VECTOR(struct python_interpreter) interpreters;
    VECTOR(struct python_image) images; /* `runtime` is 0 for other files */
};

void python_finder_free(struct python_finder *finder);
/* Valid until the next call; or NULL. `doubted` says that the last one given could not be read. */
const struct python_interpreter *python_find(struct python_finder *finder, uint32_t pid,
                                             uint32_t tid, bool doubted);
