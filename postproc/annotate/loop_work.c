#include "postproc/annotate/loop_work.h"

#include "common/base/hash.h"

/* Blocks between a vector body and its remainder. */
#define REMAINDER_REACH 64

struct work *listing_works(const struct listing *listing)
{
    const struct routine *routine = &listing->routine;
    struct work *works = must_calloc(routine->instructions.count, sizeof *works);
    for (uint32_t i = 0; i < routine->instructions.count; i++)
        works[i] = routine_work(routine, listing->source.disassembler, i);
    return works;
}

/* What does not outlast the summing. */
struct sums {
    unsigned moved_bits;
    uint64_t written, addressing;
};

static void add_instruction(const struct instruction *instruction, const struct work *work,
                            struct loop_work *loop, struct sums *sums)
{
    bool is_arithmetic = work->traits & WORK_ARITHMETIC;
    loop->is_known &= !(work->traits & WORK_UNKNOWN);
    loop->is_sized &= !(work->traits & (WORK_UNKNOWN | WORK_UNSIZED));
    loop->instructions++;
    loop->arithmetic += is_arithmetic;
    loop->vector_arithmetic += is_arithmetic && work->bits;
    loop->flops += work->flops;
    loop->loaded += work->loaded;
    loop->stored += work->stored;
    loop->divisions += (work->traits & WORK_DIVISION) != 0;
    loop->gathers += (work->traits & WORK_GATHER) != 0;
    loop->calls += instruction->flow == FLOW_CALL;
    loop->pauses |= (work->traits & WORK_PAUSE) != 0;
    loop->polls &= work->traits & WORK_POLLING || instruction->padding;
    unsigned *bits = is_arithmetic ? &loop->vector_bits : &sums->moved_bits;
    *bits = MAX_OF(*bits, work->bits);
    sums->written |= work->written;
    sums->addressing |= work->addressing;
}

static void sum_loops(const struct listing *listing, const struct work *works,
                      struct loop_work *loops)
{
    size_t count = listing->nest.loops.count;
    AUTO_FREE struct sums *sums = must_calloc(count + 1, sizeof *sums);
    for (size_t i = 0; i < count; i++)
        loops[i].is_known = loops[i].is_sized = loops[i].polls = true;
    vector_each (loop, &listing->nest.loops)
        if (loop->parent != LOOP_NONE)
            loops[loop->parent].has_inner_loop = true;
    for (uint32_t i = 0; count && i < listing->routine.instructions.count; i++) {
        uint32_t loop = listing_loop_of(listing, i);
        if (loop != LOOP_NONE)
            add_instruction(&listing->routine.instructions.items[i], &works[i], &loops[loop],
                            &sums[loop]);
    }
    for (size_t i = 0; i < count; i++) {
        struct loop_work *loop = &loops[i];
        /* Scalar code copies and masks whole registers too, so moves count only by themselves. */
        if (!loop->arithmetic && !loop->has_inner_loop && !loop->calls)
            loop->vector_bits = sums[i].moved_bits;
        loop->polls &=
            loop->loaded && !loop->has_inner_loop && !(sums[i].written & sums[i].addressing);
    }
}

/* Whether control goes from one loop to the other within an iteration of the loops around them. */
static bool leads_to(const struct listing *listing, uint32_t from, uint32_t to)
{
    const struct flow_graph *graph = &listing->graph;
    const struct loop_nest *nest = &listing->nest;
    AUTO_VECTOR u32_vector nodes = {0};
    AUTO_MAP struct map seen = {0};
    vector_push(&nodes, graph->block_of.items[nest->loops.items[from].header]);
    for (size_t i = 0; i < nodes.count && i < REMAINDER_REACH; i++) {
        const uint32_t *first = &graph->successors.first.items[nodes.items[i]];
        for (uint32_t edge = first[0]; edge < first[1]; edge++) {
            uint32_t node = graph->successors.nodes.items[edge], loop = nest->innermost.items[node];
            if (loop == to)
                return true;
            bool goes_round = nest->is_header.items[node] && loop_nest_within(nest, from, loop);
            if (!goes_round && map_intern(&seen, node, 0, (uint32_t)nodes.count) == nodes.count)
                vector_push(&nodes, node);
        }
    }
    return false;
}

static void group_loops(const struct listing *listing, const struct loop_source *sources,
                        struct loop_work *loops)
{
    size_t count = listing->nest.loops.count;
    AUTO_MAP struct map groups = {0};
    AUTO_FREE uint32_t *widest = must_calloc(count + 1, sizeof *widest);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t parent = listing->nest.loops.items[i].parent;
        uint64_t key[] = {(uintptr_t)sources[i].path, sources[i].site,
                          parent == LOOP_NONE ? parent : loops[parent].group};
        uint32_t group = sources[i].line ? map_intern(&groups, hash_bytes(key, sizeof key, 0),
                                                      sources[i].line, i)
                                         : i;
        loops[i].group = group;
        if (group == i || loops[i].vector_bits > loops[widest[group]].vector_bits)
            widest[group] = i;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t body = widest[loops[i].group];
        if (!loops[i].is_known || !loops[body].is_known || !loops[body].vector_bits)
            continue;
        if (loops[i].vector_bits < loops[body].vector_bits && leads_to(listing, body, i))
            loops[i].version = VERSION_REMAINDER;
        else
            loops[i].version = loops[i].vector_bits ? VERSION_VECTOR : VERSION_SCALAR;
    }
}

struct loop_work *loop_works_find(const struct listing *listing, const struct loop_source *sources,
                                  const struct work *works)
{
    struct loop_work *loops = must_calloc(listing->nest.loops.count + 1, sizeof *loops);
    sum_loops(listing, works, loops);
    group_loops(listing, sources, loops);
    return loops;
}

const char *loop_version_name(enum loop_version version)
{
    static const char *const names[] = {NULL, "vector", "remainder", "scalar"};
    return names[version];
}

const char *loop_work_label(const struct loop_work *work, struct arena *arena)
{
    if (!work->is_known || (work->has_inner_loop && !work->arithmetic))
        return NULL;
    if (work->version == VERSION_REMAINDER)
        return "remainder";
    return work->vector_bits ? arena_format(arena, "%u-bit", work->vector_bits) : "scalar";
}
