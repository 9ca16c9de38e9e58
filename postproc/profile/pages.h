/* The versions of the pages of generated code that a profile keeps. */
#pragma once

#include "postproc/profile/profile.h"

/* The page's bytes must last as long as the profile. A version that is already there is dropped. */
void pages_add(struct profile *profile, const struct trc_page *page);

/*
 * A digest of the instruction bytes at `address` at `time`, or 0 when no page holds them. *until is
 * lowered to the time of the next version, if that comes sooner.
 */
uint64_t pages_digest(const struct profile *profile, uint32_t module, uint64_t address,
                      uint64_t time, uint64_t *until);
/* Whether the code at `address` was being rewritten, so that either version may have run. */
bool pages_in_doubt(const struct profile *profile, uint32_t module, uint64_t address,
                    uint64_t time);
