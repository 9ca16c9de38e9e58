/* Which pieces of code make up a function, and which functions it calls. */
#include <elf.h>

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

enum branch_kind {
    BRANCH_NONE,
    BRANCH_JUMP,
    BRANCH_CALL,
};

/* How the branches that can reach another section are encoded. */
struct branch_shape {
    unsigned size, step;
};

static struct branch_shape shape_of(const struct code_image *image)
{
    if (image_is_x86(image))
        return (struct branch_shape){5, 1};
    return image->machine == EM_S390 ? (struct branch_shape){6, 2} : (struct branch_shape){4, 4};
}

static enum branch_kind x86_branch_at(const struct scan *scan, size_t at, uint64_t *distance)
{
    const uint8_t *code = scan->code.data + at;
    bool conditional = at && code[-1] == 0x0f && (code[0] & 0xf0) == 0x80;
    if (!conditional && code[0] != 0xe8 && code[0] != 0xe9)
        return BRANCH_NONE;
    *distance = 5 + signed_bits(scan_uint(scan, at + 1, 4), 0, 32);
    return code[0] == 0xe8 ? BRANCH_CALL : BRANCH_JUMP;
}

static enum branch_kind branch_at(const struct scan *scan, size_t at, uint64_t *distance)
{
    if (image_is_x86(scan->image))
        return x86_branch_at(scan, at, distance);
    uint32_t word = scan_uint(scan, at, 4);
    switch (scan->image->machine) {
    case EM_AARCH64:
        *distance = signed_bits(word, 0, 26) * 4;
        return word >> 26 == 0x25 ? BRANCH_CALL : word >> 26 == 5 ? BRANCH_JUMP : BRANCH_NONE;
    case EM_PPC:
    case EM_PPC64:
        *distance = signed_bits(word, 2, 24) * 4;
        return word >> 26 != 18 ? BRANCH_NONE : word & 1 ? BRANCH_CALL : BRANCH_JUMP;
    case EM_S390:
        *distance = signed_bits(scan_uint(scan, at + 2, 4), 0, 32) * 2;
        word = word >> 16 & 0xff0f;
        return word == 0xc005 ? BRANCH_CALL : word == 0xc004 ? BRANCH_JUMP : BRANCH_NONE;
    default:
        return BRANCH_NONE;
    }
}

/* Appends the targets that lie outside the part. */
static void far_targets(const struct code_image *image, struct code_part part,
                        enum branch_kind kind, u64_vector *targets)
{
    AUTO_BUFFER struct buffer storage = {0};
    struct scan scan = scan_part(image, part, &storage);
    struct branch_shape shape = shape_of(image);
    for (size_t at = 0; at + shape.size <= scan.code.size; at += shape.step) {
        uint64_t distance;
        if (branch_at(&scan, at, &distance) == kind && at + distance >= part.end - part.start)
            vector_push(targets, part.start + at + distance);
    }
}

void outline_calls(const struct code_image *image, struct code_part part, u64_vector *targets)
{
    far_targets(image, part, BRANCH_CALL, targets);
}

bool outline_ends_in_call(const struct code_image *image, struct code_part part)
{
    /* PowerPC has a nop and a traceback table after the call, and s390x has padding. */
    bool powerpc = image->machine == EM_PPC64;
    uint64_t slack = powerpc ? 20 : image->machine == EM_S390 ? 6 : 0, distance;
    struct branch_shape shape = shape_of(image);
    part.start = part.end - MIN_OF(part.end - part.start, shape.size + slack);
    AUTO_BUFFER struct buffer storage = {0};
    struct scan scan = scan_part(image, part, &storage);
    for (size_t at = 0; at + shape.size <= scan.code.size; at += shape.step)
        if (branch_at(&scan, at, &distance) == BRANCH_CALL)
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
    return image_is_x86(image) && !cold.named && !cold.owner && cold.end <= hot.start;
}

struct code_part outline_owner(const struct code_image *image, struct code_part part)
{
    struct code_part hot;
    if (part.owner)
        return image->find(image->context, part.owner, &hot) ? hot : part;
    if (part.named || !image_is_x86(image))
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
