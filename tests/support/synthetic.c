#include "tests/support/synthetic.h"

#include <assert.h>
#include <elf.h>
#include <inttypes.h>

#include "formats/syms/builder.h"
#include "tests/support/memory_file.h"
#include "tests/support/random.h"

enum {
    TEXT_START = 0x1000,
    FUNCTION_SIZE = 64,
    HOT_SPOTS = 8,
    GENERATED_START = 0x70000000,
    START_TIME = 1000000,
    SECOND = 1000000,
};

static struct synthetic completed(const struct synthetic *shape)
{
    struct synthetic whole = *shape;
    uint64_t *counts[] = {&whole.functions, &whole.modules, &whole.processes, &whole.threads,
                          &whole.depth};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        *counts[i] = MAX_OF(*counts[i], 1);
    whole.frequency = whole.frequency ? whole.frequency : 1000;
    return whole;
}

static void run_id_of(const struct synthetic *shape, uint8_t id[RUN_ID_SIZE])
{
    struct random random = {shape->seed * 1000003 + shape->rank};
    store_le(id, random_next(&random), 8);
    store_le(id + 8, random_next(&random), 8);
}

static struct module_info file_module(uint64_t index, struct arena *arena)
{
    static const struct module_segment text = {0, 0, 1 << 30, PF_R | PF_X};
    uint8_t build_id[20] = {0x5e};
    store_le(build_id + 1, index, 8);
    return (struct module_info){
        .identity = identity_make(IDENTITY_BUILD_ID, build_id, sizeof build_id),
        .kind = index ? MODULE_SHARED : MODULE_USER,
        .path =
            index ? arena_format(arena, "/opt/app/libpart%" PRIu64 ".so", index) : "/opt/app/app",
        .machine = EM_X86_64,
        .bits = 64,
        .segments = &text,
        .segment_count = 1,
    };
}

static struct module_info generated_module(const struct synthetic *shape)
{
    uint8_t id[RUN_ID_SIZE];
    run_id_of(shape, id);
    return (struct module_info){.identity = identity_generated(id, 1),
                                .kind = MODULE_GENERATED,
                                .path = "[generated]",
                                .machine = EM_X86_64,
                                .bits = 64};
}

static uint64_t function_start(const struct synthetic *shape, uint64_t function)
{
    return TEXT_START + function / shape->modules * FUNCTION_SIZE;
}

static uint64_t halfway(const struct synthetic *shape)
{
    return START_TIME + (shape->samples + shape->extra) * SECOND / shape->frequency / 2;
}

struct tracing {
    struct synthetic shape;
    struct random random;
    struct trc_keyed_module *modules; /* and last, the generated code */
    struct trc_keyed_mapping *mappings;
    struct trc_frame *frames;
};

/* A stack is a walk down a fixed call graph, so that stacks share their outer frames. */
static size_t draw_stack(struct tracing *tracing, uint64_t process, bool extra)
{
    const struct synthetic *shape = &tracing->shape;
    size_t depth = 1 + random_below(&tracing->random, shape->depth);
    uint64_t function = 0;
    assert(shape->functions && shape->modules);
    for (size_t level = depth; level--;) {
        if (!level)
            function =
                extra ? 1 % shape->functions : random_skewed(&tracing->random, shape->functions);
        else if (level < depth - 1)
            function =
                (function * 7 + 1 + (random_below(&tracing->random, 16) == 0)) % shape->functions;
        uint64_t module = function % shape->modules;
        struct trc_keyed_mapping *mapping = &tracing->mappings[level];
        *mapping = (struct trc_keyed_mapping){
            1 + process * (shape->modules + 1) + module, &tracing->modules[module],
            (module + 1) << 32 | (shape->rank + process) << 12, 1 << 30, 0};
        uint64_t spot = level ? 5 : 8 * random_skewed(&tracing->random, HOT_SPOTS);
        tracing->frames[level] = (struct trc_frame){
            mapping, mapping->start + function_start(shape, function) + spot, level > 0};
    }
    if (shape->generated && !process && !extra && random_below(&tracing->random, 2)) {
        tracing->mappings[0] =
            (struct trc_keyed_mapping){1 + shape->modules, &tracing->modules[shape->modules],
                                       GENERATED_START, 1 << 28, GENERATED_START};
        tracing->frames[0].address =
            GENERATED_START + FUNCTION_SIZE * random_below(&tracing->random, shape->generated);
    }
    return depth;
}

static struct error *add_sample(struct tracing *tracing, struct trc_writer *writer, uint64_t index)
{
    const struct synthetic *shape = &tracing->shape;
    uint64_t process = random_below(&tracing->random, shape->processes);
    uint64_t thread = process * shape->threads + random_below(&tracing->random, shape->threads);
    uint32_t pid = (uint32_t)(100 + process * shape->threads);
    struct trc_process facts = {process + 1, pid, pid, 1, TRC_NO_RANK, "app"};
    struct trc_keyed_thread keyed = {thread, &facts, (uint32_t)(100 + thread), "app"};
    uint64_t set = index % (shape->labels + 1);
    AUTO_FREE char *object = set ? must_format("object_%" PRIu64, set) : NULL;
    struct trc_label labels[] = {{"reason", set % 2 ? "lock" : "sleep"}, {"object", object}};
    struct trc_sample sample = {
        .time = START_TIME + index * SECOND / shape->frequency + random_below(&tracing->random, 4),
        .thread = &keyed,
        .cpu = (uint32_t)(thread % 4),
        .weight = 1000 * SECOND / shape->frequency,
        .frames = tracing->frames,
        .frame_count = draw_stack(tracing, process, index >= shape->samples),
        .labels = {labels, set ? COUNT_OF(labels) : 0},
    };
    TRY(trc_writer_add_sample(writer, &sample));
    return (index + 1) % shape->frequency ? NULL : trc_writer_flush(writer);
}

static struct error *write_run(struct tracing *tracing, struct trc_writer *writer,
                               struct arena *arena)
{
    const struct synthetic *shape = &tracing->shape;
    enum event_kind kind = shape->kind ? (enum event_kind)shape->kind : EVENT_KIND_CPU;
    struct trc_event event = {
        .name = kind == EVENT_KIND_CPU    ? "cpu-clock"
                : kind == EVENT_KIND_HEAP ? "allocated"
                                          : event_kind_name(kind),
        .period = 1000 * SECOND / shape->frequency,
        .frequency = shape->frequency,
        .kind = kind,
        .unit = kind == EVENT_KIND_HEAP ? EVENT_UNIT_BYTES : EVENT_UNIT_NANOSECONDS,
    };
    struct trc_run run = {
        .host = arena_format(arena, "node%" PRIu64, shape->rank / 16),
        .architecture = "x86_64",
        .command = "./app",
        .source = "perf",
        .page_size = 4096,
        .cpu_count = 4,
        .rank = shape->ranks && !shape->spacing ? (int32_t)shape->rank : TRC_NO_RANK,
        .rank_count = shape->spacing ? 0 : (uint32_t)MAX_OF(shape->ranks, shape->size),
        .clock = TRC_CLOCK_MONOTONIC,
        .stacks = shape->depth > 1 ? TRC_STACKS_FP : TRC_STACKS_NONE,
        .start_time = START_TIME,
        .start_unix_time =
            (1700000000 + shape->seed % 1000 + shape->rank * shape->spacing) * SECOND,
        .events = &event,
        .event_count = 1,
    };
    run_id_of(shape, run.id);
    TRY(trc_writer_begin_run(writer, &run));
    for (uint64_t i = 0; i < shape->samples + shape->extra; i++)
        TRY(add_sample(tracing, writer, i));
    return trc_writer_end_run(writer,
                              &(struct trc_end){.time = 2 * halfway(shape) - START_TIME + 4});
}

void synthetic_trace(const struct synthetic *shape, struct buffer *out)
{
    AUTO_ARENA struct arena arena = {0};
    struct tracing tracing = {.shape = completed(shape),
                              .random = {~shape->seed * 31 + shape->rank * 1000003}};
    uint64_t modules = tracing.shape.modules;
    tracing.modules = arena_alloc(&arena, modules + 1, sizeof *tracing.modules);
    tracing.mappings = arena_alloc(&arena, tracing.shape.depth, sizeof *tracing.mappings);
    tracing.frames = arena_alloc(&arena, tracing.shape.depth, sizeof *tracing.frames);
    for (uint64_t i = 0; i <= modules; i++)
        tracing.modules[i] = (struct trc_keyed_module){i, i < modules ? file_module(i, &arena)
                                                                      : generated_module(shape)};
    AUTO(trc_writer)
    struct trc_writer *writer = trc_writer_new(sink_into(out), (struct trc_writer_limits){0});
    if (error_discard(write_run(&tracing, writer, &arena)))
        abort();
}

static uint32_t add_name(struct syms_builder *builder, const char *stem, uint64_t number,
                         const char *suffix)
{
    AUTO_FREE char *name = must_format("%s%" PRIu64 "%s", stem, number, suffix);
    return string_pool_add(&builder->strings, name);
}

static void add_file_layer(const struct synthetic *shape, uint64_t module, struct buffer *out)
{
    AUTO_SYMS_BUILDER struct syms_builder builder = {
        .header = {.source = SYMS_SOURCE_SYMTAB, .covers_all = SYMS_DETAIL_LINES}};
    builder.header.module = file_module(module, &builder.arena);
    builder.header.names_from = builder.header.lines_from = builder.header.module.path;
    for (uint64_t i = module; i < shape->functions; i += shape->modules) {
        uint64_t start = function_start(shape, i);
        uint32_t name = add_name(&builder, "function_", i, ""),
                 path = add_name(&builder, "/src/part", i / 16, ".c");
        vector_push(&builder.functions,
                    (struct syms_function_row){start, FUNCTION_SIZE, name, path});
        vector_push(&builder.scopes, (struct syms_scope_row){.name = name, .path = path});
        for (uint32_t line = 0; line < 4; line++)
            vector_push(&builder.lines, (struct syms_line_row){start + 16 * line, 16, path,
                                                               (uint32_t)(i % 16 * 10 + line + 1),
                                                               (uint32_t)builder.scopes.count});
    }
    syms_encode_layer(&builder, out);
}

/* Halfway through the run, each generated_N gives its address to a regenerated_N. */
static void add_generated_layer(const struct synthetic *shape, struct buffer *out)
{
    AUTO_SYMS_BUILDER struct syms_builder builder = {.header = {.module = generated_module(shape),
                                                                .source = SYMS_SOURCE_FOUND_JITDUMP,
                                                                .names_from = "jit-100.dump"}};
    for (uint64_t i = 0; i < shape->generated; i++) {
        uint64_t start = GENERATED_START + i * FUNCTION_SIZE;
        vector_push(&builder.functions,
                    (struct syms_function_row){start, FUNCTION_SIZE,
                                               add_name(&builder, "generated_", i, ""),
                                               .when = {0, halfway(shape)}});
        vector_push(&builder.functions,
                    (struct syms_function_row){start, FUNCTION_SIZE,
                                               add_name(&builder, "regenerated_", i, ""),
                                               .when = {halfway(shape), 0}});
    }
    syms_encode_layer(&builder, out);
}

void synthetic_snapshot(const struct synthetic *shape, struct buffer *out)
{
    struct synthetic whole = completed(shape);
    syms_encode_start(out);
    for (uint64_t i = 0; i < whole.modules; i++)
        add_file_layer(&whole, i, out);
    for (whole.rank = 0; whole.generated && whole.rank < MAX_OF(whole.ranks, 1); whole.rank++)
        add_generated_layer(&whole, out);
    syms_encode_end(out);
}
