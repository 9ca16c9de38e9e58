/* Tells functions that a linker or compiler has folded into one from other names of one function.
 */
#pragma once

#include "formats/syms/builder.h"
#include "gensyms/read/symbols.h"

/* `all` has the symbols from before symbols_choose(), which has made `chosen` of them. */
void aliases_add(const symbol_vector *all, const symbol_vector *chosen, uint64_t bias,
                 struct syms_builder *builder);
