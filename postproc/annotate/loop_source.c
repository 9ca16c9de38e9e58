#include "postproc/annotate/loop_source.h"

#include <inttypes.h>

#include "common/base/hash.h"

/* The scheduler moves a few instructions of a caller into a loop that was inlined there. */
#define STRAY_SHARE 0.125

enum {
    LEFTOVER_REACH = 40,  /* instructions */
    HEADER_LINES_MAX = 3, /* from a loop's own line to the first of its body */
    LOOP_LINES_MAX = 100000,
    FEW_STRAYS = 2, /* instructions that may be strays however short the loop */
};

/* Every instruction's frames, outermost first. */
struct chains {
    VECTOR(struct listing_frame) frames;
    u32_vector first; /* for each instruction, and one more */
};

struct chain {
    const struct listing_frame *frames;
    size_t count;
};

static struct chain chain_of(const struct chains *chains, uint32_t instruction)
{
    const uint32_t *first = &chains->first.items[instruction];
    return (struct chain){chains->frames.items + first[0], first[1] - first[0]};
}

static void read_chains(struct listings *listings, const struct listing *listing,
                        struct chains *chains)
{
    AUTO_LISTING_FRAMES struct listing_frames frames = {0};
    vector_reserve(&chains->frames, 1);
    for (uint32_t i = 0; i < listing->routine.instructions.count; i++) {
        vector_push(&chains->first, chains->frames.count);
        if (listing->routine.instructions.items[i].padding)
            continue;
        listing_find_frames(listings, listing, i, &frames);
        for (size_t frame = frames.chain.count; frame-- > 0;)
            vector_push(&chains->frames, frames.chain.items[frame]);
    }
    vector_push(&chains->first, chains->frames.count);
}

/* How many frames the two are in together: the same functions, inlined at the same lines. */
static size_t shared_frames(struct chain a, struct chain b)
{
    size_t count = 0;
    while (count < MIN_OF(a.count, b.count) &&
           a.frames[count].function == b.frames[count].function &&
           (!count || a.frames[count - 1].line == b.frames[count - 1].line))
        count++;
    return count;
}

static bool steers(const struct listing *listing, uint32_t instruction, uint32_t loop)
{
    const struct flow_graph *graph = &listing->graph;
    uint32_t block = graph->block_of.items[instruction];
    return graph->block_starts.items[block + 1] == instruction + 1 &&
           listing_loop_of(listing, instruction) == loop &&
           listing->routine.instructions.items[instruction].flow != FLOW_NEXT &&
           loop_nest_steers(&listing->nest, graph, block);
}

/*
 * The deepest frame that holds nearly all of the loop. An iterator's inlined test is deeper than
 * that, and so stands for the line that calls it.
 */
static struct chain home_of(const struct listing *listing, const struct chains *chains,
                            const u32_vector *members, uint32_t loop)
{
    struct chain home = {0};
    bool steered = false;
    vector_each (member, members) {
        struct chain chain = chain_of(chains, *member);
        bool steering = steers(listing, *member, loop);
        if (chain.count && (!home.count || steering > steered ||
                            (steering == steered && chain.count < home.count))) {
            home = chain;
            steered = steering;
        }
    }
    for (; home.count > 1; home.count--) {
        size_t known = 0, strays = 0;
        vector_each (member, members) {
            struct chain chain = chain_of(chains, *member);
            known += chain.count > 0;
            strays += chain.count && shared_frames(home, chain) < home.count;
        }
        if ((double)strays <= STRAY_SHARE * (double)known)
            break;
    }
    return home;
}

/* The instructions that one line has at some level of their chains. */
struct line_use {
    uint32_t own; /* the loop's, in its home frame */
    uint32_t others;
};

/* One for each line from the loop's first to its last. The caller frees them. */
static struct line_use *count_uses(const struct chains *chains, struct chain home,
                                   const u32_vector *members, const struct loop_source *source)
{
    size_t level = home.count - 1;
    uint32_t first = source->first_line;
    struct line_use *uses = must_calloc(source->last_line - first + 1, sizeof *uses);
    vector_each (frame, &chains->frames)
        if (frame->path == source->path && first <= frame->line && frame->line <= source->last_line)
            uses[frame->line - first].others++;
    vector_each (member, members) {
        struct chain chain = chain_of(chains, *member);
        if (!chain.frames || shared_frames(home, chain) < home.count ||
            chain.frames[level].path != source->path || chain.frames[level].line < first)
            continue;
        struct line_use *use = &uses[chain.frames[level].line - first];
        use->own++;
        use->others--;
    }
    return uses;
}

/* How many lines to take off the end at `end`, walking inwards by `step` for `count` lines. */
static uint32_t count_stray_lines(const struct line_use *end, ptrdiff_t step, uint32_t count,
                                  double allowed)
{
    uint32_t strays = 0;
    bool apart = false;
    for (uint32_t i = 0; i <= count; i++) {
        const struct line_use *use = end + step * (ptrdiff_t)i;
        if (!use->own) {
            apart |= use->others > 0;
            continue;
        }
        strays = apart ? i : strays;
        apart = false;
        allowed -= use->own;
        if (use->own > use->others || allowed < 0)
            break;
    }
    return strays;
}

/*
 * The compiler gives an odd instruction of a loop a line outside it: that of the function's end, of
 * a procedure that was inlined, or of a statement whose value is used again. Such a line has as
 * much code elsewhere as in the loop, and other code's lines come between.
 */
static void drop_stray_lines(const struct chains *chains, struct chain home,
                             const u32_vector *members, struct loop_source *source)
{
    uint32_t span = source->last_line - source->first_line;
    if (span < 2 || span > LOOP_LINES_MAX)
        return;
    AUTO_FREE struct line_use *uses = count_uses(chains, home, members, source);
    double allowed = MAX_OF(STRAY_SHARE * (double)members->count, FEW_STRAYS);
    source->first_line += count_stray_lines(uses, 1, source->line - source->first_line, allowed);
    source->last_line -=
        count_stray_lines(uses + span, -1, source->last_line - source->line, allowed);
}

/* The holder's prologue has this line, and so has code that the compiler made up. */
static uint32_t opening_line(const struct listing *listing, const struct chains *chains)
{
    struct chain entry = chain_of(chains, listing->graph.block_starts.items[listing->graph.entry]);
    return entry.count ? entry.frames[0].line : 0;
}

static void lower(uint32_t *least, uint32_t line)
{
    if (!*least || line < *least)
        *least = line;
}

/* Whether `line` may be the loop's own, when the loop was given its body's. */
static bool heads_body(uint32_t line, const struct loop_source *source, uint32_t outer_line)
{
    return outer_line < line && line < source->line && source->line - line <= HEADER_LINES_MAX;
}

/*
 * gcc gives all of a vectorised loop the line of its body. The loop's own line then shows in the
 * test for leftover elements: a branch after the loop that belongs to a line just above it.
 */
static void recover_line(const struct listing *listing, const struct chains *chains,
                         struct chain home, uint32_t last, uint32_t outer_line,
                         struct loop_source *source)
{
    size_t level = home.count - 1;
    size_t end = MIN_OF(listing->routine.instructions.count, (size_t)last + LEFTOVER_REACH);
    for (uint32_t i = last + 1; i < end; i++) {
        const struct instruction *instruction = &listing->routine.instructions.items[i];
        struct chain chain = chain_of(chains, i);
        if (!instruction_falls_through(instruction))
            return;
        if (!instruction->conditional || shared_frames(home, chain) < home.count ||
            chain.frames[level].path != source->path)
            continue;
        uint32_t line = chain.frames[level].line;
        if (heads_body(line, source, outer_line)) {
            source->first_line = source->line = line;
            return;
        }
    }
}

static bool starts_on_line(const struct listing *listing, const struct chains *chains,
                           struct chain home, uint32_t loop, uint32_t line)
{
    struct chain header = chain_of(chains, listing->nest.loops.items[loop].header);
    return shared_frames(home, header) == home.count && header.frames[home.count - 1].line == line;
}

static void find_lines(const struct listing *listing, const struct chains *chains,
                       const u32_vector *members, uint32_t loop, struct loop_source *sources)
{
    struct loop_source *source = &sources[loop];
    struct chain home = home_of(listing, chains, members, loop);
    if (!home.count)
        return;
    size_t level = home.count - 1;
    source->function = home.frames[level].function;
    source->path = home.frames[level].path;
    source->inlined = level > 0;
    for (size_t i = 0; i < level; i++)
        source->site = hash_bytes(&home.frames[i].line, sizeof(uint32_t), source->site);
    uint32_t parent = listing->nest.loops.items[loop].parent;
    uint32_t outer_line = parent != LOOP_NONE && sources[parent].function == source->function
                              ? sources[parent].line
                              : 0;
    uint32_t opening = level ? 0 : opening_line(listing, chains), least = 0;
    vector_each (member, members) {
        struct chain chain = chain_of(chains, *member);
        if (shared_frames(home, chain) < home.count || chain.frames[level].path != source->path ||
            !chain.frames[level].line)
            continue;
        uint32_t line = chain.frames[level].line;
        bool tests = steers(listing, *member, loop) &&
                     (line != opening || listing->routine.instructions.items[*member].conditional);
        lower(&least, line);
        if (tests || (line != opening && line != outer_line))
            lower(&source->first_line, line);
        source->last_line = MAX_OF(source->last_line, line);
        /* Of a loop's tests, its own comes before any break in its body. */
        if (tests)
            lower(&source->line, line);
    }
    if (!source->first_line)
        source->first_line = least;
    if (!source->line)
        source->line = source->first_line;
    drop_stray_lines(chains, home, members, source);
    /* Earlier lines are the body of a do-while, or else work that was moved in from outside. */
    if (source->line < source->last_line)
        source->first_line = source->line;
    if (!starts_on_line(listing, chains, home, loop, source->line))
        return;
    if (heads_body(source->first_line, source, outer_line))
        source->line = source->first_line;
    else
        recover_line(listing, chains, home, *vector_last(members), outer_line, source);
}

static struct code_range extent_of(const struct listing *listing, const u32_vector *members,
                                   uint32_t loop)
{
    const struct instruction *all = listing->routine.instructions.items;
    uint64_t header = all[listing->nest.loops.items[loop].header].address;
    struct code_range home = {0, UINT64_MAX}, extent = {header, header};
    vector_each (part, &listing->routine.outline.parts)
        if (!listing->routine.guessed && part->start <= header && header < part->end)
            home = (struct code_range){part->start, part->end};
    vector_each (member, members) {
        const struct instruction *at = &all[*member];
        if (home.start <= at->address && at->address < home.end)
            extent = (struct code_range){MIN_OF(extent.start, at->address),
                                         MAX_OF(extent.end, at->address + at->size)};
    }
    return extent;
}

struct loop_source *loop_sources_find(struct listings *listings, const struct listing *listing)
{
    size_t count = listing->nest.loops.count;
    struct loop_source *sources = must_calloc(count, sizeof *sources);
    AUTO_FREE u32_vector *members = must_calloc(count, sizeof *members);
    for (uint32_t i = 0; i < listing->routine.instructions.count; i++)
        for (uint32_t loop = listing_loop_of(listing, i); loop != LOOP_NONE;
             loop = listing->nest.loops.items[loop].parent)
            vector_push(&members[loop], i);
    struct chains chains = {0};
    if (count)
        read_chains(listings, listing, &chains);
    for (uint32_t loop = 0; loop < count; loop++) {
        sources[loop] = (struct loop_source){
            .function = listings->selection->profile->functions.items[listing->function].name,
            .extent = extent_of(listing, &members[loop], loop),
            .instructions = members[loop].count,
        };
        find_lines(listing, &chains, &members[loop], loop, sources);
        vector_free(&members[loop]);
    }
    vector_free(&chains.frames);
    vector_free(&chains.first);
    return sources;
}

char *loop_sources_caveat(const struct listing *listing)
{
    const u32_vector *jumps = &listing->graph.unresolved;
    if (!jumps->count)
        return listing->routine.partial
                   ? must_strdup("the flow graph is incomplete: only part of the code was captured")
                   : NULL;
    uint64_t address = listing->routine.instructions.items[jumps->items[0]].address;
    if (jumps->count == 1)
        return must_format("the flow graph is incomplete: the indirect jump at 0x%" PRIx64
                           " has unknown targets",
                           address);
    return must_format("the flow graph is incomplete: %zu indirect jumps have unknown targets, the "
                       "first at 0x%" PRIx64,
                       jumps->count, address);
}
