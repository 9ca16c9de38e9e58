#include "collect/events/vendor.h"

#if defined(PFM_LOAD) || defined(PFM_LINK)

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>

struct pfm_library {
    __typeof__(pfm_initialize) *initialize;
    __typeof__(pfm_get_os_event_encoding) *get_os_event_encoding;
    __typeof__(pfm_get_pmu_info) *get_pmu_info;
    __typeof__(pfm_get_event_info) *get_event_info;
    __typeof__(pfm_get_event_next) *get_event_next;
};

/* Loading and initialising again are both cheap, so nothing is remembered here. */
static bool load(struct pfm_library *pfm)
{
#ifdef PFM_LINK
#define FIND(name) (pfm->name = pfm_##name, true)
#else
#define FIND(name) (pfm->name = (__typeof__(pfm->name))dlsym(handle, "pfm_" #name))
    void *handle = dlopen("libpfm.so.4", RTLD_LAZY);
    if (!handle)
        return false;
#endif
    return FIND(initialize) && FIND(get_os_event_encoding) && FIND(get_pmu_info) &&
           FIND(get_event_info) && FIND(get_event_next) && pfm->initialize() == PFM_SUCCESS;
}

bool vendor_is_available(void)
{
    struct pfm_library pfm;
    return load(&pfm);
}

bool vendor_find_event(const char *name, struct vendor_event *event)
{
    struct pfm_library pfm;
    struct perf_event_attr attr = {.size = sizeof attr};
    pfm_perf_encode_arg_t encoding = {.attr = &attr, .size = sizeof encoding};
    if (!load(&pfm) || pfm.get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
                                                 &encoding) != PFM_SUCCESS)
        return false;
    *event = (struct vendor_event){attr.type,    attr.config,       attr.config1,
                                   attr.config2, attr.exclude_user, attr.exclude_kernel};
    return true;
}

void vendor_list_events(struct arena *arena, string_vector *names)
{
    struct pfm_library pfm;
    if (!load(&pfm))
        return;
    /* The library may know more PMUs than its header did. */
    for (int id = 0; id < 4 * PFM_PMU_MAX; id++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};
        if (pfm.get_pmu_info((pfm_pmu_t)id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
            pmu.type != PFM_PMU_TYPE_CORE)
            continue;
        for (int at = pmu.first_event; at >= 0; at = pfm.get_event_next(at)) {
            pfm_event_info_t info = {.size = sizeof info};
            if (pfm.get_event_info(at, PFM_OS_NONE, &info) == PFM_SUCCESS)
                vector_push(names, arena_string(arena, info.name));
        }
    }
}

#else

bool vendor_is_available(void)
{
    return false;
}

bool vendor_find_event(const char *name, struct vendor_event *event)
{
    (void)name, (void)event;
    return false;
}

void vendor_list_events(struct arena *arena, string_vector *names)
{
    (void)arena, (void)names;
}

#endif
