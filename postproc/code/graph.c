#include "postproc/code/graph.h"

enum {
    EPILOGUE_REACH = 10
};

struct edge {
    uint32_t from, to;
};
typedef VECTOR(struct edge) edge_vector;

void flow_graph_free(struct flow_graph *graph)
{
    vector_free(&graph->block_starts);
    vector_free(&graph->block_of);
    vector_free(&graph->successors.first);
    vector_free(&graph->successors.nodes);
    vector_free(&graph->predecessors.first);
    vector_free(&graph->predecessors.nodes);
    vector_free(&graph->reached);
    vector_free(&graph->is_target);
    vector_free(&graph->unresolved);
}

static bool runs_into_next(const struct routine *routine, size_t index)
{
    const struct instruction *at = &routine->instructions.items[index];
    return index + 1 < routine->instructions.count && instruction_falls_through(at) &&
           at[1].address == at->address + at->size && at[1].flow != FLOW_DATA;
}

/* A jump that comes after the frame is given back is a tail call. */
static bool follows_epilogue(const struct routine *routine, size_t index)
{
    const struct instruction *all = routine->instructions.items;
    size_t at = index;
    while (!all[at].epilogue && at > 0 && index - at < EPILOGUE_REACH &&
           all[at - 1].flow == FLOW_NEXT)
        at--;
    return all[at].epilogue;
}

/* From each table's node to its cases, as instructions. */
static void add_cases(const struct routine *routine, uint32_t index, edge_vector *cases)
{
    const struct jump_table *table = &routine->outline.tables.items[index];
    for (uint32_t i = 0; i < table->target_count; i++) {
        uint64_t address = routine->outline.targets.items[table->first_target + i];
        uint32_t target = routine_find(routine, address);
        if (target == ROUTINE_NONE)
            continue;
        /* The table was read past its end. */
        if (routine->instructions.items[target].address != address)
            return;
        vector_push(cases, (struct edge){index, target});
    }
}

/* `table_of` gets each instruction's table plus one, or 0. */
static void link_tables(const struct routine *routine, u32_vector *table_of, edge_vector *cases)
{
    AUTO_VECTOR VECTOR(bool) used = {0};
    vector_resize(&used, routine->outline.tables.count);
    vector_reserve(table_of, 1);
    vector_resize(table_of, routine->instructions.count);
    vector_each (link, &routine->outline.links) {
        uint32_t jump = routine_find(routine, link->jump);
        if (jump == ROUTINE_NONE || routine->instructions.items[jump].flow != FLOW_INDIRECT ||
            table_of->items[jump] || (link->guessed && follows_epilogue(routine, jump)))
            continue;
        table_of->items[jump] = link->table + 1;
        if (!used.items[link->table])
            add_cases(routine, link->table, cases);
        used.items[link->table] = true;
    }
}

static uint32_t jump_target(const struct routine *routine, const struct instruction *instruction)
{
    return instruction->flow == FLOW_JUMP ? routine_find(routine, instruction->target)
                                          : ROUTINE_NONE;
}

static void split_blocks(const struct routine *routine, const edge_vector *cases,
                         struct flow_graph *graph)
{
    const struct instruction *all = routine->instructions.items;
    size_t count = routine->instructions.count;
    vector_resize(&graph->is_target, count);
    for (size_t i = 0; i < cases->count; i++)
        graph->is_target.items[cases->items[i].to] = true;
    for (size_t i = 0; i < count; i++) {
        uint32_t target = jump_target(routine, &all[i]);
        if (target != ROUTINE_NONE)
            graph->is_target.items[target] = true;
    }
    uint32_t entry = routine_find(routine, routine->outline.parts.items[0].start);
    for (size_t i = 0; i < count; i++) {
        if (i == entry)
            graph->entry = graph->block_starts.count;
        if (i == 0 || i == entry || graph->is_target.items[i] || !runs_into_next(routine, i - 1) ||
            (all[i - 1].flow != FLOW_NEXT && all[i - 1].flow != FLOW_CALL))
            vector_push(&graph->block_starts, i);
        vector_push(&graph->block_of, graph->block_starts.count - 1);
    }
    graph->block_count = graph->block_starts.count;
    graph->node_count = graph->block_count + routine->outline.tables.count;
    vector_push(&graph->block_starts, count);
}

/*
 * Go's prologue grows the stack in a block at the function's end, which then starts the function
 * again. That is no loop of the program's.
 */
static bool restarts_function(const struct routine *routine, const struct flow_graph *graph,
                              uint32_t block, uint32_t target)
{
    if (block + 1 != graph->block_count || graph->block_of.items[target] != graph->entry)
        return false;
    uint32_t first = graph->block_starts.items[block];
    const struct instruction *all = routine->instructions.items;
    const struct instruction *check = &all[graph->block_starts.items[graph->entry + 1] - 1];
    bool calls = false;
    for (size_t i = first; i < routine->instructions.count; i++)
        calls |= all[i].flow == FLOW_CALL;
    return calls && !routine->guessed && check - all < 4 && jump_target(routine, check) == first;
}

static void add_block_edges(const struct routine *routine, const u32_vector *table_of,
                            struct flow_graph *graph, edge_vector *edges)
{
    for (uint32_t block = 0; block < graph->block_count; block++) {
        uint32_t last = graph->block_starts.items[block + 1] - 1;
        const struct instruction *instruction = &routine->instructions.items[last];
        uint32_t target = jump_target(routine, instruction);
        if (runs_into_next(routine, last))
            vector_push(edges, (struct edge){block, block + 1});
        if (target != ROUTINE_NONE && !restarts_function(routine, graph, block, target))
            vector_push(edges, (struct edge){block, graph->block_of.items[target]});
        if (table_of->items[last])
            vector_push(edges,
                        (struct edge){block, graph->block_count + table_of->items[last] - 1});
        else if (instruction->flow == FLOW_INDIRECT && !follows_epilogue(routine, last))
            vector_push(&graph->unresolved, last);
    }
}

static void index_edges(const edge_vector *edges, size_t node_count, bool backwards,
                        struct adjacency *index)
{
    vector_resize(&index->first, node_count + 1);
    vector_resize(&index->nodes, edges->count);
    uint32_t *first = index->first.items;
    for (size_t i = 0; i < edges->count; i++)
        first[backwards ? edges->items[i].to : edges->items[i].from]++;
    for (size_t node = 0; node < node_count; node++)
        first[node + 1] += first[node];
    for (size_t i = edges->count; i-- > 0;) {
        struct edge edge = edges->items[i];
        index->nodes.items[--first[backwards ? edge.to : edge.from]] =
            backwards ? edge.from : edge.to;
    }
}

static void mark_reached(struct flow_graph *graph)
{
    AUTO_VECTOR u32_vector pending = {0};
    const struct adjacency *next = &graph->successors;
    vector_resize(&graph->reached, graph->node_count);
    graph->reached.items[graph->entry] = true;
    vector_push(&pending, graph->entry);
    while (pending.count) {
        uint32_t node = pending.items[--pending.count];
        for (uint32_t i = next->first.items[node]; i < next->first.items[node + 1]; i++) {
            if (!graph->reached.items[next->nodes.items[i]])
                vector_push(&pending, next->nodes.items[i]);
            graph->reached.items[next->nodes.items[i]] = true;
        }
    }
}

/* A stub that only passes a call on has a single block, though a PLT's has a lazy tail too. */
static bool is_thunk(const struct routine *routine, const struct flow_graph *graph)
{
    if (routine->guessed || routine->is_plt_stub)
        return routine->is_plt_stub;
    for (size_t i = 0; i < routine->instructions.count; i++) {
        const struct instruction *at = &routine->instructions.items[i];
        bool filler = at->padding || at->flow == FLOW_DATA || at->flow == FLOW_STOP;
        if (!filler && graph->block_of.items[i] != graph->entry)
            return false;
    }
    return true;
}

/* What nothing leads to is often data, which can look like a jump. */
static void drop_harmless_jumps(const struct routine *routine, struct flow_graph *graph)
{
    size_t kept = 0;
    vector_each (jump, &graph->unresolved)
        if (routine->guessed || graph->reached.items[graph->block_of.items[*jump]])
            graph->unresolved.items[kept++] = *jump;
    graph->unresolved.count = kept && !is_thunk(routine, graph) ? kept : 0;
}

void flow_graph_build(const struct routine *routine, struct flow_graph *graph)
{
    AUTO_VECTOR u32_vector table_of = {0};
    AUTO_VECTOR edge_vector edges = {0};
    link_tables(routine, &table_of, &edges);
    split_blocks(routine, &edges, graph);
    vector_each (edge, &edges)
        *edge = (struct edge){graph->block_count + edge->from, graph->block_of.items[edge->to]};
    add_block_edges(routine, &table_of, graph, &edges);
    index_edges(&edges, graph->node_count, false, &graph->successors);
    index_edges(&edges, graph->node_count, true, &graph->predecessors);
    mark_reached(graph);
    drop_harmless_jumps(routine, graph);
}

uint32_t flow_graph_origin(const struct flow_graph *graph, const struct routine *routine,
                           uint32_t index)
{
    if (index == 0 || index == graph->block_starts.items[graph->entry] ||
        graph->is_target.items[index] || !runs_into_next(routine, index - 1))
        return ROUTINE_NONE;
    return index - 1;
}
