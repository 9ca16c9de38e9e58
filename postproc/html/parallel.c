#include "postproc/html/parallel.h"

#include "common/base/text.h"
#include "postproc/profile/own_code.h"

/* Each list ends with NULL. */
static const char *const libraries[] = {"libmpi.",     "libmpi_", "libmpich", "libmpifort",
                                        "libopen-pal", "libucp.", "libuct.",  "libgomp",
                                        "libomp",      "libiomp", NULL};
/* For programs that are linked statically. */
static const char *const names[] = {"MPI_",  "PMPI_", "MPIR_", "MPID",
                                    "GOMP_", "gomp_", "__kmp", NULL};

static bool starts_with_any(const char *text, const char *const *starts)
{
    while (text && *starts && !text_starts_with(text, *starts))
        starts++;
    return text && *starts;
}

bool parallel_has_function(const struct profile *profile, uint32_t index)
{
    const struct profile_function *function = &profile->functions.items[index];
    return starts_with_any(profile->modules.items[function->module].name, libraries) ||
           starts_with_any(function->name, names);
}

bool *parallel_mark_stacks(const struct profile *profile)
{
    enum role {
        AS_CALLER,
        OWN,
        PARALLEL
    };
    AUTO_FREE uint8_t *roles = must_calloc(profile->functions.count, sizeof *roles);
    for (uint32_t i = 0; i < profile->functions.count; i++)
        roles[i] = parallel_has_function(profile, i)   ? PARALLEL
                   : own_code_has_function(profile, i) ? OWN
                                                       : AS_CALLER;
    bool *marks = must_calloc(profile->stacks.count, sizeof *marks);
    for (size_t i = PROFILE_STACK_FIRST; i < profile->stacks.count; i++) {
        struct profile_stack stack = profile->stacks.items[i];
        const struct profile_location *location = &profile->locations.items[stack.location];
        enum role role = AS_CALLER;
        for (uint32_t level = 0; level < location->frame_count && role == AS_CALLER; level++)
            role = roles[profile_frames(profile, location)[level].function];
        marks[i] = role == AS_CALLER ? marks[stack.parent] : role == PARALLEL;
    }
    return marks;
}
