#include "postproc/select/regions.h"

#include <math.h>

#include "postproc/profile/sort.h"

/* Percent. */
#define UNEVEN_FROM 15
#define STANDARD_ERRORS 3.5

/* One region in the process at hand. */
struct share {
    uint32_t region;
    uint64_t thread, most, sum, spinning;
};

struct finder {
    const struct selection *selection;
    const struct parallel_place *places;
    struct regions found;
    struct map regions;

    struct map shared;
    VECTOR(struct share) shares;
    size_t team;
    uint64_t serial, spinning;

    bool thread_is_in_team;
    uint64_t thread_outside;
};

static void add_tally(struct finder *finder, struct parallel_place place, struct tally tally)
{
    struct regions *found = &finder->found;
    bool waits = place.role == PARALLEL_WAITING;
    finder->thread_is_in_team |= place.role > PARALLEL_MPI || place.region != PROFILE_NONE;
    found->spinning += waits ? tally.weight : 0;
    found->locks += place.role == PARALLEL_LOCK ? tally.weight : 0;
    found->overhead += place.role == PARALLEL_OVERHEAD ? tally.weight : 0;
    if (place.region == PROFILE_NONE) {
        *(waits ? &finder->spinning : &finder->thread_outside) += tally.weight;
        return;
    }
    uint32_t region = map_intern(&finder->regions, place.region, 0, (uint32_t)found->all.count);
    if (region == found->all.count)
        vector_push(&found->all, (struct region){place.region});
    uint32_t at = map_intern(&finder->shared, region, 0, (uint32_t)finder->shares.count);
    if (at == finder->shares.count)
        vector_push(&finder->shares, (struct share){region});
    *(waits ? &finder->shares.items[at].spinning : &finder->shares.items[at].thread) +=
        tally.weight;
    if (!waits)
        tally_add(&found->all.items[region].work, tally);
}

static void end_thread(struct finder *finder)
{
    finder->team += finder->thread_is_in_team;
    finder->serial = MAX_OF(finder->serial, finder->thread_is_in_team ? finder->thread_outside : 0);
    finder->thread_is_in_team = false;
    finder->thread_outside = 0;
    vector_each (share, &finder->shares) {
        share->most = MAX_OF(share->most, share->thread);
        share->sum += share->thread;
        share->thread = 0;
    }
}

static void end_process(struct finder *finder)
{
    vector_each (share, &finder->shares) {
        struct region *region = &finder->found.all.items[share->region];
        region->even += share->most * finder->team;
        region->waiting += MAX_OF(share->most * finder->team - share->sum, share->spinning);
        region->threads = MAX_OF(region->threads, finder->team);
    }
    if (finder->team && finder->selection->profile->has_stacks)
        finder->found.for_work += MIN_OF(finder->spinning, finder->serial * (finder->team - 1));
    map_clear(&finder->shared);
    finder->shares.count = finder->team = 0;
    finder->serial = finder->spinning = 0;
}

static int compare_regions(const void *left, const void *right)
{
    const struct region *a = left, *b = right;
    return a->waiting != b->waiting           ? COMPARE(b->waiting, a->waiting)
           : a->work.weight != b->work.weight ? COMPARE(b->work.weight, a->work.weight)
                                              : COMPARE(a->function, b->function);
}

struct regions regions_find(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    AUTO_FREE struct parallel_place *places = parallel_find_places(profile);
    struct finder finder = {selection, places};
    uint32_t event = finder.found.event = selection_cpu_or_sort_event(selection);
    AUTO_VECTOR VECTOR(struct sort_item) order = {0};
    for (uint32_t i = 0; places && i < selection->groups.count; i++) {
        struct sample_owner owner = selection->groups.items[i].owner;
        if (owner.event == event)
            vector_push(
                &order,
                (struct sort_item){
                    map_pair(profile->threads.items[owner.thread].process, owner.thread), i});
    }
    sort_items(order.items, order.count);
    vector_each (item, &order) {
        for (struct tallies each =
                 selection_tallies(selection, &selection->groups.items[item->value]);
             tallies_next(&each);)
            add_tally(&finder, places[each.stack], each.tally);
        uint64_t next = item == vector_last(&order) ? ~item->key : item[1].key;
        if (next != item->key)
            end_thread(&finder);
        if (next >> 32 != item->key >> 32)
            end_process(&finder);
    }
    map_free(&finder.regions);
    map_free(&finder.shared);
    vector_free(&finder.shares);
    vector_sort(&finder.found.all, compare_regions);
    return finder.found;
}

bool region_is_uneven(const struct region *region)
{
    double each = (double)region->work.samples / (double)MAX_OF(region->threads, 1);
    return region->threads > 1 &&
           region_imbalance(region) >= fmax(UNEVEN_FROM, 100 * STANDARD_ERRORS / sqrt(each));
}
