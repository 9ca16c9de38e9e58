/* A module's .eh_frame and .debug_frame, read with libdw into rules. */
#pragma once

#include "collect/unwind/layout.h"
#include "collect/unwind/rule.h"

/* Loads nothing until it is asked. The layout must outlive it. */
struct cfi *cfi_new(const struct layout *layout) NEVER_NULL;
void cfi_free(struct cfi *cfi);

/* The rule for a link-time address, or false. Expressions are appended to `operations`. */
bool cfi_rule(struct cfi *cfi, const struct elf_source *file, uint64_t address,
              operation_vector *operations, struct rule *rule);

/* About how many bytes it holds now. */
size_t cfi_memory(const struct cfi *cfi);
