/* Which events --skid corrects. */
#pragma once

#include "postproc/profile/profile.h"

/* A bit for each event whose samples land after the instruction that caused them. */
uint64_t skid_event_mask(const struct profile *profile);
