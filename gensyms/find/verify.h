/* Whether a file is a given module, or its debug file. */
#pragma once

#include "gensyms/read/elf_object.h"

/*
 * `wanted` is a build id or a content hash. The object is loaded unless its headers rule it out,
 * and an error means that it is too damaged to tell.
 */
struct error *verify_object(const struct identity *wanted, struct elf_object *object, bool *matches)
    MUST_CHECK;
/* Whether the whole file has the checksum that `wanted` has from its .gnu_debuglink. */
bool verify_debuglink(const struct identity *wanted, const struct elf_object *object);
