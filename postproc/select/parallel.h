/*
 * Time in MPI and OpenMP. They wait by spinning, so a rank or thread that waits for another uses as
 * much CPU time as that one, and only what is left without them says which has the most to do.
 */
#pragma once

#include "postproc/profile/profile.h"

enum parallel_role {
    PARALLEL_NONE,
    PARALLEL_MPI,
    PARALLEL_WAITING, /* in OpenMP, as are the others: at a barrier, or for work */
    PARALLEL_LOCK,
    PARALLEL_OVERHEAD, /* handing out iterations and tasks */
};

/* What goes on beneath the user's last frame of a stack. */
struct parallel_place {
    enum parallel_role role;
    uint32_t call;   /* the outermost function of MPI's interface there, or PROFILE_NONE */
    uint32_t region; /* the outermost parallel region of the whole stack, likewise */
};

/* Of one of the profile's functions. */
enum parallel_role parallel_role_of(const struct profile *profile, uint32_t index);
/* One for each stack; NULL when no function has to do with MPI or OpenMP. The caller frees. */
struct parallel_place *parallel_find_places(const struct profile *profile);
