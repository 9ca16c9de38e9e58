/* Why a module's code has no name or no lines, and the command that would mend it. */
#pragma once

#include "postproc/profile/profile.h"

/* The strings last as long as the profile and `texts`. */
struct explanation {
    enum unnamed_reason reason;
    const char *detail; /* such as where gensyms looked, or both identities */
    const char *fix;
};

/* For those addresses of the module with that index that have no name. */
struct explanation explain_unnamed(const struct profile *profile, uint32_t index,
                                   struct string_pool *texts);
/* Why the module has no lines; NULL when a snapshot gives it some. */
const char *explain_no_lines(const struct profile *profile, uint32_t index,
                             struct string_pool *texts);
/* The file that gave the module its names, or its lines; NULL when none did. */
const char *explain_names_from(const struct profile_module *module);
const char *explain_lines_from(const struct profile_module *module);
/* "stripped", "not-found" and so on; NULL for REASON_NONE. */
const char *unnamed_reason_name(enum unnamed_reason reason);

/* Warns of what the modules' layers say: damage, files taken on trust, files that differ. */
void explain_warn(const struct profile *profile, struct warnings *warnings);
