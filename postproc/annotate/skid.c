#include "postproc/annotate/skid.h"
#include "postproc/annotate/listing.h"

uint64_t skid_event_mask(const struct profile *profile)
{
    /* These are raised by the instruction itself. */
    static const char *const exact[] = {"page-faults",  "faults",           "minor-faults",
                                        "major-faults", "alignment-faults", "emulation-faults"};
    uint64_t mask = 0;
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        size_t length = strcspn(event->name, ":@");
        bool precise = event->flags & TRC_EVENT_PRECISE;
        for (size_t j = 0; j < COUNT_OF(exact); j++)
            precise |= strlen(exact[j]) == length && strncmp(exact[j], event->name, length) == 0;
        mask |= (uint64_t)!precise << i;
    }
    return mask;
}

static uint64_t origin_of(const struct listings *listings, uint32_t index)
{
    const struct profile_location *location = &listings->selection->profile->locations.items[index];
    struct listing_place place = listings->places[index];
    if (location->is_return || place.listing == PROFILE_NONE)
        return location->address;
    const struct listing *listing = listings->all.items[place.listing];
    uint32_t origin = flow_graph_origin(&listing->graph, &listing->routine, place.instruction);
    return origin == ROUTINE_NONE ? location->address
                                  : listing->routine.instructions.items[origin].address;
}

uint64_t *skid_origins(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    AUTO_VECTOR u32_vector functions = {0};
    for (uint32_t i = 0; i < profile->functions.count; i++)
        vector_push(&functions, i);
    uint64_t *addresses = must_calloc(profile->locations.count, sizeof *addresses);
    struct listings listings;
    listings_build(selection, selection->warnings, &functions, &listings);
    for (uint32_t i = 0; i < profile->locations.count; i++)
        addresses[i] = origin_of(&listings, i);
    listings_free(&listings);
    return addresses;
}

struct error *skid_select(const struct profile *profile, struct query query, bool skid,
                          struct warnings *warnings, struct selection **selection)
{
    struct sample_moves moves = {skid ? skid_event_mask(profile) : 0};
    if (!moves.event_mask)
        return selection_make(profile, &query, warnings, selection);
    AUTO(selection) struct selection *unmoved = NULL;
    TRY(selection_make(profile, &query, warnings, &unmoved));
    AUTO_FREE uint64_t *origins = skid_origins(unmoved);
    moves.addresses = origins;
    query.skid = &moves;
    return selection_make(profile, &query, warnings, selection);
}
