/* How both formats store a module and its identity. See docs/container.md. */
#pragma once

#include "common/module/identity.h"

void identity_encode(const struct identity *identity, struct buffer *out);
void identity_decode(struct cursor *in, struct identity *identity);
void module_encode(const struct module_info *module, struct buffer *out);
/* The strings and segments are copied into `arena`. */
void module_decode(struct cursor *in, struct arena *arena, struct module_info *module);

/* The load address and the code digest share a field. */
static inline uint64_t identity_stored_number(const struct identity *identity)
{
    return identity->tag == IDENTITY_BUILD_ID ? identity->code_digest : identity->load_address;
}
