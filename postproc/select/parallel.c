#include "postproc/select/parallel.h"

#include "common/base/text.h"
#include "postproc/profile/outlined.h"
#include "postproc/profile/own_code.h"

/* Each list ends with NULL. Names are for programs that are linked statically. */
static const char *const mpi_libraries[] = {"libmpi.",     "libmpi_", "libmpich", "libmpifort",
                                            "libopen-pal", "libucp.", "libuct.",  NULL};
static const char *const mpi_calls[] = {"MPI_", "PMPI_", "pmpi_", NULL};
static const char *const mpi_names[] = {"MPIR_", "MPID", NULL};
static const char *const openmp_libraries[] = {"libgomp", "libomp.", "libomp-", "libiomp", NULL};
static const char *const openmp_names[] = {"GOMP_", "gomp_", "__kmp", NULL};
static const char *const lock_parts[] = {"critical",      "atomic",       "_lock",
                                         "ordered_start", "kmpc_ordered", NULL};
static const char *const overhead_parts[] = {
    "_next", "_init", "_fini", "GOMP_loop_ull", "omp_get_", "omp_task_alloc", "thread_num", NULL};

enum parallel_role parallel_role_of(const struct profile *profile, uint32_t index)
{
    const struct profile_function *function = &profile->functions.items[index];
    const char *module = profile->modules.items[function->module].name,
               *name = function->name ? function->name : "";
    if (text_starts_with_any(module, mpi_libraries) || text_starts_with_any(name, mpi_calls) ||
        text_starts_with_any(name, mpi_names))
        return PARALLEL_MPI;
    if (!text_starts_with_any(module, openmp_libraries) &&
        !text_starts_with_any(name, openmp_names))
        return PARALLEL_NONE;
    return text_has_any(name, lock_parts) ? PARALLEL_LOCK
           : text_has_any(name, overhead_parts) || text_equal(name, "GOMP_task") ||
                   text_equal(name, "__kmpc_omp_task")
               ? PARALLEL_OVERHEAD
               : PARALLEL_WAITING;
}

struct facts {
    enum parallel_role role;
    bool is_own, is_region, is_call;
};

static void enter(struct parallel_place *place, struct facts facts, uint32_t function)
{
    if (facts.is_region && place->region == PROFILE_NONE)
        place->region = function;
    if (facts.is_own && !facts.role)
        *place = (struct parallel_place){PARALLEL_NONE, PROFILE_NONE, place->region};
    if (facts.role && (!place->role || place->role == PARALLEL_WAITING))
        place->role = facts.role;
    if (facts.is_call && place->call == PROFILE_NONE)
        place->call = function;
}

struct parallel_place *parallel_find_places(const struct profile *profile)
{
    AUTO_FREE struct facts *facts = must_calloc(profile->functions.count, sizeof *facts);
    bool any = false;
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];
        facts[i] =
            (struct facts){parallel_role_of(profile, i), own_code_has_function(profile, i),
                           outlined_is_region(function),
                           function->name && text_starts_with_any(function->name, mpi_calls)};
        any |= facts[i].role || facts[i].is_region;
    }
    if (!any)
        return NULL;
    struct parallel_place *places = must_calloc(profile->stacks.count, sizeof *places);
    places[PROFILE_STACK_ROOT] = places[PROFILE_STACK_CUT] =
        (struct parallel_place){PARALLEL_NONE, PROFILE_NONE, PROFILE_NONE};
    for (size_t i = PROFILE_STACK_FIRST; i < profile->stacks.count; i++) {
        struct profile_stack stack = profile->stacks.items[i];
        const struct profile_location *location = &profile->locations.items[stack.location];
        const struct profile_frame *frames = profile_frames(profile, location);
        places[i] = places[stack.parent];
        for (uint32_t level = location->frame_count; level-- > 0;)
            enter(&places[i], facts[frames[level].function], frames[level].function);
    }
    return places;
}
