/*
 * Writes ROOT.trc and ROOT.syms for an imaginary program, the same on every run, so that tests of
 * the HTML report and the exports can ask for exact numbers.
 *
 *   shop_trace ROOT [samples=N] [threads=N] [ranks=N] [flat=1] [hostile=1] [slow=1] [uneven=1]
 *              [seed=N] [lacks=RANK] [holes=1]
 *
 * It parses in the first half of the run and renders in the second, and has inlining, recursion,
 * a library without names, cut stacks, losses and a second event. With `slow`, sort_items costs
 * more. Rank 2 has twice the work. With `uneven`, periods vary. With `holes`, a quarter of
 * draw has no line.
 */
#include <elf.h>
#include <stdio.h>

#include "common/base/output_file.h"
#include "common/base/report.h"
#include "common/base/text.h"
#include "formats/syms/builder.h"
#include "formats/trc/writer.h"

#define START_TIME 5000000
#define RUN_MICROSECONDS 4000000
#define PERIOD 1000000
#define MODULE_SIZE 0x10000
#define FUNCTION_SIZE 0x100
#define DEPTH_MAX 8

enum function {
    END,
    MAIN,
    PARSE,
    SCAN, /* the upper half of its code is an inlined next_byte */
    RENDER,
    SORT, /* recursive */
    COMPARE_ITEMS,
    DRAW,
    UNNAMED, /* in the library */
};

static const char *const plain_names[UNNAMED] = {
    [MAIN] = "main",       [PARSE] = "parse",           [SCAN] = "scan", [RENDER] = "render",
    [SORT] = "sort_items", [COMPARE_ITEMS] = "compare", [DRAW] = "draw",
};

static const char *const hostile_names[UNNAMED] = {
    [MAIN] = "main",
    [PARSE] = "</script><img src=x onerror=\"document.title='owned'\">",
    [SCAN] = "=cmd()|' /C calc'!A0",
    [RENDER] = "esc\033[31m\ttab;semi\nfn=(9) line",
    [SORT] = "bad\xff\xfeutf8 caf\xc3\xa9",
    [COMPARE_ITEMS] = "(7) ends in 12",
    [DRAW] = "<!--<script>\"\\",
};

/* Each is outermost first. One that does not start at main is cut. */
#define PHASE_STACKS 5
static const enum function phases[2][PHASE_STACKS][DEPTH_MAX] = {
    {{MAIN, PARSE, SCAN}, {MAIN, PARSE, SCAN}, {MAIN, PARSE}, {MAIN, PARSE, COMPARE_ITEMS}, {SCAN}},
    {{MAIN, RENDER, SORT, SORT, SORT, COMPARE_ITEMS},
     {MAIN, RENDER, SORT, SORT},
     {MAIN, RENDER, DRAW},
     {MAIN, RENDER, DRAW},
     {MAIN, RENDER, DRAW, UNNAMED}},
};
static const enum function slow_stack[DEPTH_MAX] = {MAIN, RENDER, SORT};

struct plan {
    uint64_t samples, threads, ranks, flat, hostile, slow, uneven, lacks, holes;
    struct trc_keyed_module program, library;
    uint64_t random;
};

static uint32_t draw_below(struct plan *plan, uint32_t limit)
{
    plan->random = plan->random * 6364136223846793005u + 1442695040888963407u;
    return (plan->random >> 33) % limit;
}

static struct trc_keyed_module module_new(uint64_t key, enum module_kind kind, const char *path)
{
    static const struct module_segment segment = {.size = MODULE_SIZE, .flags = PF_R | PF_X};
    uint8_t build_id[20] = {key};
    return (struct trc_keyed_module){
        .key = key,
        .info = {.identity = identity_make(IDENTITY_BUILD_ID, build_id, sizeof build_id),
                 .kind = kind,
                 .path = path,
                 .machine = EM_X86_64,
                 .bits = 64,
                 .segments = &segment,
                 .segment_count = 1},
    };
}

static struct error *add_sample(struct trc_writer *writer, struct plan *plan,
                                struct trc_sample sample, const enum function *stack)
{
    struct trc_keyed_mapping program = {1, &plan->program, 0x400000, MODULE_SIZE};
    struct trc_keyed_mapping library = {2, &plan->library, 0x7f0000, MODULE_SIZE};
    struct trc_frame frames[DEPTH_MAX];
    size_t depth = 0;
    while (stack[depth] != END)
        depth++;
    for (size_t i = 0; i < depth; i++) {
        enum function function = stack[depth - 1 - i];
        const struct trc_keyed_mapping *mapping = function == UNNAMED ? &library : &program;
        uint64_t offset = i ? 0x20 : 0x10 * draw_below(plan, FUNCTION_SIZE / 0x10);
        frames[i] = (struct trc_frame){mapping, mapping->start + function * FUNCTION_SIZE + offset,
                                       .is_return = i > 0};
    }
    sample.frames = frames;
    sample.frame_count = plan->flat ? 1 : depth;
    sample.cut = !plan->flat && stack[0] != MAIN;
    sample.weight = (sample.event ? 10 : PERIOD) * (1 + plan->uneven * (stack[depth - 1] == DRAW));
    return trc_writer_add_sample(writer, &sample);
}

static struct error *add_samples(struct trc_writer *writer, struct plan *plan, int32_t rank)
{
    struct trc_process process = {.serial = 1, .pid = 100, .inner_pid = 100, .rank = TRC_NO_RANK};
    process.command = plan->hostile ? "<b>a;b\n\xff" : "shop";
    uint64_t count = plan->samples * (rank == 2 ? 2 : 1);
    for (uint64_t i = 0; i < count; i++) {
        uint32_t number = i % plan->threads;
        const char *name = plan->hostile ? "<img src=x>\033[2J" : number ? "worker" : "shop";
        struct trc_keyed_thread thread = {number + 1, &process, 100 + number, name};
        struct trc_sample sample = {.time = START_TIME + i * RUN_MICROSECONDS / count,
                                    .thread = &thread};
        const enum function *stack = phases[i >= count / 2][draw_below(plan, PHASE_STACKS)];
        TRY(add_sample(writer, plan, sample, stack));
        if (plan->slow && i >= count / 2 && i % 3 == 0)
            TRY(add_sample(writer, plan, sample, slow_stack));
        sample.event = 1;
        if (stack[1] == PARSE && i % 4 == 0)
            TRY(add_sample(writer, plan, sample, stack));
    }
    if (count && rank <= 0)
        trc_writer_add_loss(writer, &(struct trc_loss){START_TIME + RUN_MICROSECONDS - 1,
                                                       TRC_LOSS_SAMPLES, .count = 25});
    return NULL;
}

static struct error *write_run(struct trc_writer *writer, struct plan *plan, int32_t rank)
{
    const struct trc_event events[] = {
        {"cpu-clock", 0, PERIOD, 1000, EVENT_KIND_CPU, EVENT_UNIT_NANOSECONDS},
        {plan->hostile ? "<i>faults</i> \n" : "page-faults", 0, 10},
    };
    struct trc_run run = {
        .id = {rank, rank >> 8, rank >> 16, plan->slow, plan->random, plan->flat, plan->samples},
        .host = plan->hostile ? "<svg onload=alert(1)>" : "card0",
        .kernel = "6.1.0",
        .architecture = "x86_64",
        .command = plan->hostile ? "./shop '</title><h1>\n'" : "./shop --orders 500",
        .source = "perf",
        .page_size = 4096,
        .cpu_count = 4,
        .rank = rank,
        .rank_count = plan->ranks,
        .clock = TRC_CLOCK_MONOTONIC,
        .stacks = plan->flat ? TRC_STACKS_NONE : TRC_STACKS_CFI,
        .start_time = START_TIME,
        .start_unix_time = 1700000000000000,
        .events = events,
        .event_count = COUNT_OF(events),
    };
    TRY(trc_writer_begin_run(writer, &run));
    TRY(add_samples(writer, plan, rank));
    return trc_writer_end_run(writer, &(struct trc_end){.time = START_TIME + RUN_MICROSECONDS});
}

static struct error *append_chunk(void *context, enum trc_role role, struct bytes chunk)
{
    (void)role;
    buffer_append(context, chunk.data, chunk.size);
    return NULL;
}

static struct error *encode_trace(struct plan *plan, struct buffer *out)
{
    AUTO(trc_writer)
    struct trc_writer *writer =
        trc_writer_new((struct trc_sink){append_chunk, out}, (struct trc_writer_limits){0});
    if (!plan->ranks)
        return write_run(writer, plan, TRC_NO_RANK);
    for (uint64_t rank = 0; rank < plan->ranks; rank++)
        if (rank != plan->lacks)
            TRY(write_run(writer, plan, rank));
    return NULL;
}

/* Function n has lines 10n + 1 to 10n + 4, and next_byte is line 3 of a header. */
static void encode_snapshot(const struct plan *plan, struct buffer *out)
{
    AUTO_SYMS_BUILDER struct syms_builder builder = {
        .header = {.module = plan->program.info,
                   .source = SYMS_SOURCE_SYMTAB,
                   .covers_all = SYMS_DETAIL_LINES,
                   .names_from = plan->program.info.path,
                   .lines_from = plan->program.info.path},
    };
    struct string_pool *strings = &builder.strings;
    uint32_t path = string_pool_add(strings, plan->hostile ? "/src/<u>\n.c" : "/src/shop.c");
    uint32_t header = string_pool_add(strings, "/src/bytes.h");
    for (enum function function = MAIN; function < UNNAMED; function++) {
        uint32_t name =
            string_pool_add(strings, (plan->hostile ? hostile_names : plain_names)[function]);
        uint64_t start = function * FUNCTION_SIZE;
        vector_push(&builder.functions,
                    (struct syms_function_row){start, FUNCTION_SIZE, name, path});
        vector_push(&builder.scopes, (struct syms_scope_row){0, name, path});
        uint32_t scope = builder.scopes.count;
        if (function == SCAN)
            vector_push(&builder.scopes,
                        (struct syms_scope_row){scope, string_pool_add(strings, "next_byte"),
                                                header, path, 10 * SCAN + 3});
        for (uint32_t i = 0; i < 4; i++) {
            bool inlined = function == SCAN && i >= 2;
            uint32_t line = plan->holes && function == DRAW && i == 3 ? 0 : 10 * function + 1 + i;
            vector_push(&builder.lines,
                        (struct syms_line_row){start + i * FUNCTION_SIZE / 4, FUNCTION_SIZE / 4,
                                               inlined ? header : path, inlined ? 3 : line,
                                               scope + inlined});
        }
    }
    AUTO_BUFFER struct buffer text = {0};
    for (unsigned line = 1; line <= 10 * UNNAMED; line++)
        buffer_printf(
            &text, plan->hostile ? "</script><img src=x>\033\xff %u\r\n" : "\tstep(%u);\n", line);
    syms_builder_add_text(&builder, path, buffer_bytes(&text), false);
    syms_encode_start(out);
    syms_encode_layer(&builder, out);
    syms_encode_end(out);
}

static struct error *save(const char *root, const char *suffix, struct bytes bytes)
{
    AUTO_FREE char *path = must_format("%s%s", root, suffix);
    AUTO_OUTPUT struct output_file file = {0};
    TRY(output_open(path, &file));
    TRY(output_write(&file, bytes.data, bytes.size));
    return output_publish(&file, OUTPUT_REPLACE);
}

static struct error *parse_setting(struct plan *plan, const char *setting)
{
    const struct {
        const char *prefix;
        uint64_t *value;
    } settings[] = {
        {"samples=", &plan->samples}, {"threads=", &plan->threads}, {"ranks=", &plan->ranks},
        {"flat=", &plan->flat},       {"hostile=", &plan->hostile}, {"slow=", &plan->slow},
        {"uneven=", &plan->uneven},   {"seed=", &plan->random},     {"lacks=", &plan->lacks},
        {"holes=", &plan->holes},
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (text_starts_with(setting, settings[i].prefix) &&
            text_parse_decimal(text_bytes(setting + strlen(settings[i].prefix)), settings[i].value))
            return NULL;
    return error_new("unknown setting %s", setting);
}

static struct error *run(int argc, char **argv)
{
    if (argc < 2)
        return error_new("usage: shop_trace ROOT [SETTING=N]...");
    struct plan plan = {.samples = 4000, .threads = 3, .random = 1, .lacks = UINT64_MAX};
    for (int i = 2; i < argc; i++)
        TRY(parse_setting(&plan, argv[i]));
    plan.threads = MAX_OF(plan.threads, 1);
    plan.program = module_new(1, MODULE_USER, plan.hostile ? "/opt/<s>shop;\t" : "/opt/shop");
    plan.library = module_new(2, MODULE_SHARED, "/opt/libpaint.so");

    AUTO_BUFFER struct buffer trace = {0}, snapshot = {0};
    TRY(encode_trace(&plan, &trace));
    encode_snapshot(&plan, &snapshot);
    TRY(save(argv[1], ".trc", buffer_bytes(&trace)));
    return save(argv[1], ".syms", buffer_bytes(&snapshot));
}

int main(int argc, char **argv)
{
    struct error *error = run(argc, argv);
    if (!error)
        return 0;
    report_error(error);
    return 1;
}
