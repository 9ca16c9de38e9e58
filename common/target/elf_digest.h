/* The two hashes of a module's identity. Private to this folder. */
#pragma once

#include "common/target/elf_file.h"

/* The hash of IDENTITY_CONTENT. */
struct error *elf_digest_content(const struct elf_file *file, const struct module_info *module,
                                 uint64_t *hash) MUST_CHECK;
/* Sets symbols_digest and symbols_count, unless the table is damaged. */
void elf_digest_symbols(const struct elf_file *file, const struct elf_section *symbols,
                        const struct elf_section *names, struct identity *identity);
/* What tells two programs apart that were given one build id. Never 0. */
uint64_t elf_digest_code(const struct elf_file *file, const struct elf_section *text);
