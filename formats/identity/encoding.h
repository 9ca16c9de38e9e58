/* How both formats store a module and its identity. See docs/container.md. */
#pragma once

#include "common/module/identity.h"

void identity_encode(const struct identity *identity, struct buffer *out);
void identity_decode(struct cursor *in, struct identity *identity);
void module_encode(const struct module_info *module, struct buffer *out);
/* The strings and segments are copied into `arena`. */
void module_decode(struct cursor *in, struct arena *arena, struct module_info *module);
