#include "postproc/code/discover.h"

#include "common/base/map.h"

enum {
    REACH = 1 << 16, /* how far from the anchors a jump is followed */
    LEAD_IN = 256,   /* how far back the way into the code is sought */
    UNSYNCED = 32,   /* bytes that a decoder started at a random place may get wrong */
    CASE_GAP = 512,  /* unvisited code this small is taken for the cases of a switch */
};

struct walk {
    const struct code_source *source;
    struct code_range reach;
    struct map seen;
    code_range_vector ranges;
    u64_vector pending;
    struct buffer code;
    bool thumb, has_indirect;
};

/* Zeros decode on most machines, but they are what an unused buffer holds. */
static bool is_blank(struct bytes code, const struct instruction *decoded)
{
    for (size_t i = 0; i < decoded->size; i++)
        if (code.data[i])
            return false;
    return true;
}

static bool decode_at(struct walk *walk, uint64_t address, struct instruction *decoded)
{
    struct code_part known;
    walk->code.size = 0;
    if (!code_source_read(walk->source, address, INSTRUCTION_SIZE_MAX, &walk->code) ||
        code_source_find(walk->source, address, &known))
        return false;
    struct bytes code = buffer_bytes(&walk->code);
    disassembler_next(walk->source->disassembler, code, address, decoded, NULL);
    return !is_blank(code, decoded);
}

static void follow(struct walk *walk, uint64_t address)
{
    disassembler_start(walk->source->disassembler, walk->thumb);
    uint64_t start = address;
    struct instruction decoded;
    while (walk->reach.start <= address && address < walk->reach.end &&
           map_get(&walk->seen, address, 0) == MAP_NONE && decode_at(walk, address, &decoded)) {
        *map_at(&walk->seen, address, 0) = 0;
        address += decoded.size;
        walk->has_indirect |= decoded.flow == FLOW_INDIRECT;
        if (decoded.flow == FLOW_JUMP)
            vector_push(&walk->pending, decoded.target);
        if (!instruction_falls_through(&decoded))
            break;
    }
    vector_push(&walk->ranges, (struct code_range){start, address});
}

/*
 * Decodes from `from`, and returns where the last unbroken run before `until` starts; 0 when the
 * instructions straddle `until`.
 */
static uint64_t last_run_before(struct walk *walk, uint64_t from, uint64_t until, unsigned step)
{
    disassembler_start(walk->source->disassembler, walk->thumb);
    uint64_t run = from, at = from;
    while (at < until) {
        struct instruction decoded;
        bool valid = decode_at(walk, at, &decoded) && !decoded.undecoded;
        at += valid ? decoded.size : step;
        /* A loop is often entered by a jump into its middle. */
        bool leads_in =
            valid &&
            (instruction_falls_through(&decoded) ||
             (decoded.flow == FLOW_JUMP && map_get(&walk->seen, decoded.target, 0) != MAP_NONE));
        if (!leads_in || (run == decoded.address && decoded.padding))
            run = at;
    }
    return at == until ? run : 0;
}

/* Where the code that runs into `start` begins. */
static uint64_t lead_in(struct walk *walk, uint64_t start)
{
    unsigned step = walk->thumb ? 2 : machine_of(walk->source->module.machine)->alignment;
    uint64_t from = start;
    struct code_part known;
    for (; from >= step && start - from < LEAD_IN; from -= step) {
        walk->code.size = 0;
        if (!code_source_read(walk->source, from - step, 1, &walk->code) ||
            code_source_find(walk->source, from - step, &known))
            break;
    }
    uint64_t trusted = start - from < LEAD_IN ? from : from + UNSYNCED;
    for (; from < start; from += step) {
        uint64_t run = last_run_before(walk, from, start, step);
        for (struct instruction decoded; run && run < trusted && decode_at(walk, run, &decoded);)
            run += decoded.size;
        if (run)
            return MIN_OF(run, start);
    }
    return start;
}

static void follow_pending(struct walk *walk)
{
    while (walk->pending.count)
        follow(walk, walk->pending.items[--walk->pending.count]);
    code_ranges_merge(&walk->ranges, 0);
}

void discover_parts(struct routine *routine, const struct code_source *source,
                    const u64_vector *anchors)
{
    uint64_t low = anchors->items[0], high = *vector_last(anchors);
    struct walk walk = {
        .source = source,
        .reach = {low - MIN_OF(low, REACH), high + MIN_OF(UINT64_MAX - high, REACH)},
        .thumb = code_source_guess_thumb(source, low),
    };
    for (size_t i = 0; i < anchors->count; i++)
        vector_push(&walk.pending, anchors->items[i]);
    follow_pending(&walk);
    for (size_t i = 0; i < walk.ranges.count; i++)
        vector_push(&walk.pending, lead_in(&walk, walk.ranges.items[i].start));
    follow_pending(&walk);

    uint64_t gap = walk.has_indirect ? CASE_GAP : 0;
    for (code_ranges_merge(&walk.ranges, gap); walk.ranges.count > OUTLINE_PARTS_MAX;
         code_ranges_merge(&walk.ranges, gap))
        gap = 2 * gap + 16;
    routine->guessed = true;
    vector_each (range, &walk.ranges)
        outline_add_part(&routine->outline,
                         (struct code_part){range->start, range->end, .thumb = walk.thumb});
    map_free(&walk.seen);
    vector_free(&walk.ranges);
    vector_free(&walk.pending);
    buffer_free(&walk.code);
}
