#include "postproc/code/loops.h"

#define UNVISITED 0
#define OUTSIDE UINT32_MAX

struct visit {
    uint32_t node, edge;
};

/* Tarjan's algorithm, without recursion, on one set of nodes at a time. */
struct finder {
    const struct flow_graph *graph;
    struct loop_nest *nest;
    uint32_t *order; /* OUTSIDE for nodes that are finished or not in the set */
    uint32_t *low;
    uint32_t clock;
    u32_vector open;
    VECTOR(struct visit) path;
};

/* Sets that hold a cycle, each sorted. */
typedef VECTOR(u32_vector) component_vector;

static void components_free(component_vector *components)
{
    vector_each (component, components)
        vector_free(component);
    vector_free(components);
}

void loop_nest_free(struct loop_nest *nest)
{
    vector_free(&nest->loops);
    vector_free(&nest->innermost);
    vector_free(&nest->is_header);
}

static bool has_edge(const struct adjacency *edges, uint32_t from, uint32_t to)
{
    for (uint32_t i = edges->first.items[from]; i < edges->first.items[from + 1]; i++)
        if (edges->nodes.items[i] == to)
            return true;
    return false;
}

static void enter(struct finder *finder, uint32_t node)
{
    finder->order[node] = finder->low[node] = ++finder->clock;
    vector_push(&finder->open, node);
    vector_push(&finder->path, (struct visit){node, finder->graph->successors.first.items[node]});
}

static void close_component(struct finder *finder, uint32_t root, component_vector *components)
{
    bool cyclic =
        *vector_last(&finder->open) != root || has_edge(&finder->graph->successors, root, root);
    u32_vector *component = cyclic ? vector_add(components) : NULL;
    uint32_t node;
    do {
        node = finder->open.items[--finder->open.count];
        finder->order[node] = OUTSIDE;
        if (component)
            vector_push(component, node);
    } while (node != root);
    if (component)
        vector_sort(component, compare_u32);
}

static void search_from(struct finder *finder, uint32_t start, component_vector *components)
{
    const struct adjacency *next = &finder->graph->successors;
    enter(finder, start);
    while (finder->path.count) {
        struct visit *visit = vector_last(&finder->path);
        uint32_t node = visit->node;
        if (visit->edge < next->first.items[node + 1]) {
            uint32_t to = next->nodes.items[visit->edge++];
            if (finder->order[to] == UNVISITED)
                enter(finder, to);
            else
                finder->low[node] = MIN_OF(finder->low[node], finder->order[to]);
            continue;
        }
        finder->path.count--;
        if (finder->low[node] == finder->order[node]) {
            close_component(finder, node, components);
        } else {
            uint32_t parent = vector_last(&finder->path)->node;
            finder->low[parent] = MIN_OF(finder->low[parent], finder->low[node]);
        }
    }
}

static int compare_components(const void *a, const void *b)
{
    const u32_vector *left = a, *right = b;
    return COMPARE(left->items[0], right->items[0]);
}

/* The cycles among those of `nodes` that are not headers. */
static void find_components(struct finder *finder, const u32_vector *nodes,
                            component_vector *components)
{
    finder->clock = 0;
    vector_each (node, nodes)
        if (!finder->nest->is_header.items[*node])
            finder->order[*node] = UNVISITED;
    vector_each (node, nodes)
        if (finder->order[*node] == UNVISITED)
            search_from(finder, *node, components);
    vector_sort(components, compare_components);
}

/* Padding and exception handlers lead into loops too, but are not ways in from the entry. */
static void find_entries(const struct finder *finder, const u32_vector *nodes, uint32_t loop,
                         u32_vector *entries)
{
    const struct flow_graph *graph = finder->graph;
    const struct adjacency *back = &graph->predecessors;
    for (size_t i = 0; i < nodes->count; i++) {
        uint32_t node = nodes->items[i];
        bool entered = node == graph->entry;
        for (uint32_t at = back->first.items[node]; at < back->first.items[node + 1]; at++) {
            uint32_t from = back->nodes.items[at];
            entered |= graph->reached.items[from] && finder->nest->innermost.items[from] != loop;
        }
        if (entered)
            vector_push(entries, node);
    }
    if (!entries->count)
        vector_push(entries, nodes->items[0]);
}

/* A block that repeats itself stays an inner loop, even when it is also a way into this one. */
static void spare_tight_loops(const struct flow_graph *graph, u32_vector *entries)
{
    size_t kept = 0;
    vector_each (entry, entries)
        if (!has_edge(&graph->successors, *entry, *entry))
            entries->items[kept++] = *entry;
    if (kept)
        entries->count = kept;
}

static void add_loops(struct finder *finder, const u32_vector *nodes, uint32_t parent,
                      uint32_t depth)
{
    const struct flow_graph *graph = finder->graph;
    struct loop_nest *nest = finder->nest;
    CLEANUP(components_free) component_vector components = {0};
    find_components(finder, nodes, &components);
    vector_each (component, &components) {
        uint32_t loop = nest->loops.count;
        vector_each (node, component)
            nest->innermost.items[*node] = loop;
        AUTO_VECTOR u32_vector headers = {0};
        find_entries(finder, component, loop, &headers);
        bool irreducible = headers.count > 1;
        spare_tight_loops(graph, &headers);
        vector_each (node, &headers)
            nest->is_header.items[*node] = true;
        /* A jump table's node has no instruction, so the loop's first block stands for it. */
        uint32_t block =
            headers.items[0] < graph->block_count ? headers.items[0] : component->items[0];
        vector_push(&nest->loops,
                    (struct loop){parent, depth, graph->block_starts.items[block], irreducible});
        if (depth < LOOP_DEPTH_MAX)
            add_loops(finder, component, loop, depth + 1);
    }
}

void loop_nest_build(const struct flow_graph *graph, struct loop_nest *nest)
{
    AUTO_FREE uint32_t *order = must_calloc(graph->node_count, sizeof *order);
    AUTO_FREE uint32_t *low = must_calloc(graph->node_count, sizeof *low);
    AUTO_VECTOR u32_vector all = {0};
    for (uint32_t node = 0; node < graph->node_count; node++) {
        vector_push(&all, node);
        vector_push(&nest->innermost, LOOP_NONE);
    }
    vector_resize(&nest->is_header, graph->node_count);
    struct finder finder = {graph, nest, order, low};
    add_loops(&finder, &all, LOOP_NONE, 1);
    vector_free(&finder.open);
    vector_free(&finder.path);
}

bool loop_nest_within(const struct loop_nest *nest, uint32_t inner, uint32_t outer)
{
    while (inner != LOOP_NONE && inner > outer)
        inner = nest->loops.items[inner].parent;
    return inner == outer;
}

bool loop_nest_steers(const struct loop_nest *nest, const struct flow_graph *graph, uint32_t block)
{
    const struct adjacency *next = &graph->successors;
    uint32_t loop = nest->innermost.items[block];
    bool steers = nest->is_header.items[block];
    for (uint32_t i = next->first.items[block]; i < next->first.items[block + 1]; i++) {
        uint32_t to = next->nodes.items[i], its_loop = nest->innermost.items[to];
        steers |= (its_loop == loop && nest->is_header.items[to]) ||
                  !loop_nest_within(nest, its_loop, loop);
    }
    return steers;
}
