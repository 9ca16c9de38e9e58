/* Which pieces of code make up a function, and which functions it calls. */
#include "common/jumps/patterns.h"

void outline_free(struct outline *outline)
{
    vector_free(&outline->parts);
    vector_free(&outline->tables);
    vector_free(&outline->targets);
    vector_free(&outline->links);
    vector_free(&outline->pointers);
}

static int compare_ranges(const void *a, const void *b)
{
    const struct code_range *left = a, *right = b;
    return COMPARE(left->start, right->start);
}

void code_ranges_merge(code_range_vector *ranges, uint64_t gap)
{
    vector_sort(ranges, compare_ranges);
    size_t kept = 0;
    vector_each (range, ranges) {
        struct code_range *last = kept ? &ranges->items[kept - 1] : NULL;
        if (range->start >= range->end)
            continue;
        if (last && (range->start <= last->end || range->start - last->end <= gap))
            last->end = MAX_OF(last->end, range->end);
        else
            ranges->items[kept++] = *range;
    }
    ranges->count = kept;
}

/* Appends the targets that lie outside the part. */
static void far_targets(const struct code_image *image, struct code_part part,
                        enum branch_kind kind, u64_vector *targets)
{
    AUTO_BUFFER struct buffer storage = {0};
    struct scan scan = scan_part(image, part, &storage);
    const struct jump_arch *arch = jump_arch_of(image);
    size_t step = machine_of(image->machine)->alignment;
    for (size_t at = 0; arch->branch_at && at + arch->branch_size <= scan.code.size; at += step) {
        uint64_t distance;
        if (arch->branch_at(&scan, at, &distance) == kind && at + distance >= part.end - part.start)
            vector_push(targets, part.start + at + distance);
    }
}

void outline_calls(const struct code_image *image, struct code_part part, u64_vector *targets)
{
    far_targets(image, part, BRANCH_CALL, targets);
}

bool outline_ends_in_call(const struct code_image *image, struct code_part part)
{
    const struct machine *machine = machine_of(image->machine);
    const struct jump_arch *arch = jump_arch_of(image);
    uint64_t distance;
    part.start =
        part.end - MIN_OF(part.end - part.start, (uint64_t)arch->branch_size + machine->call_slack);
    AUTO_BUFFER struct buffer storage = {0};
    struct scan scan = scan_part(image, part, &storage);
    for (size_t at = 0; arch->branch_at && at + arch->branch_size <= scan.code.size;
         at += machine->alignment)
        if (arch->branch_at(&scan, at, &distance) == BRANCH_CALL)
            return true;
    return false;
}

/* A tail call goes to a function's start, so only a part of it jumps past that. */
static bool jumps_into(const struct code_image *image, struct code_part from, uint64_t start,
                       uint64_t end)
{
    AUTO_VECTOR u64_vector targets = {0};
    far_targets(image, from, BRANCH_JUMP, &targets);
    vector_each (target, &targets)
        if (start <= *target && *target < end)
            return true;
    return false;
}

/* Without symbols, a cold part is a range of its own that the linker has put before the rest. */
static bool may_be_split(const struct code_image *image, struct code_part cold,
                         struct code_part hot)
{
    return jump_arch_of(image)->splits_unnamed && !cold.named && !cold.owner &&
           cold.end <= hot.start;
}

struct code_part outline_owner(const struct code_image *image, struct code_part part)
{
    struct code_part hot;
    if (part.owner)
        return image->find(image->context, part.owner, &hot) ? hot : part;
    if (part.named || !jump_arch_of(image)->splits_unnamed)
        return part;
    AUTO_VECTOR u64_vector targets = {0};
    far_targets(image, part, BRANCH_JUMP, &targets);
    vector_each (target, &targets)
        if (image->find(image->context, *target, &hot) && *target != hot.start &&
            may_be_split(image, part, hot) && jumps_into(image, hot, part.start, part.end))
            return hot;
    return part;
}

bool outline_may_own(const struct code_image *image, const struct outline *outline,
                     uint64_t address, struct code_part *part)
{
    struct code_part hot = outline->parts.items[0];
    return image->find(image->context, address, part) &&
           ((part->owner && part->owner == hot.start) || may_be_split(image, *part, hot));
}

bool outline_add_part(struct outline *outline, struct code_part part)
{
    vector_each (known, &outline->parts)
        if (part.start < known->end && known->start < part.end)
            return false;
    if (outline->parts.count == OUTLINE_PARTS_MAX)
        return false;
    vector_push(&outline->parts, part);
    return true;
}

static bool adopt(const struct code_image *image, struct outline *outline,
                  const u64_vector *targets)
{
    struct code_part hot = outline->parts.items[0], cold;
    uint64_t tried_until = 0;
    bool grown = false;
    for (size_t i = 0; i < targets->count; i++) {
        uint64_t target = targets->items[i];
        if (target < tried_until || !outline_may_own(image, outline, target, &cold))
            continue;
        tried_until = cold.end;
        if (cold.owner || jumps_into(image, cold, hot.start + 1, hot.end))
            grown |= outline_add_part(outline, cold);
    }
    return grown;
}

void outline_complete(const struct code_image *image, struct outline *outline)
{
    AUTO_VECTOR u64_vector targets = {0};
    size_t scanned = 0;
    do {
        for (; scanned < outline->parts.count; scanned++) {
            targets.count = 0;
            far_targets(image, outline->parts.items[scanned], BRANCH_JUMP, &targets);
            u64_vector_sort_unique(&targets);
            adopt(image, outline, &targets);
        }
        outline_find_tables(image, outline);
        targets.count = 0;
        vector_each (target, &outline->targets)
            vector_push(&targets, *target);
        u64_vector_sort_unique(&targets);
    } while (adopt(image, outline, &targets));
}
