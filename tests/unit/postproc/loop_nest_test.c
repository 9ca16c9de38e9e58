#include <elf.h>
#include <setjmp.h>
#include <stdarg.h>

#include "postproc/code/discover.h"
#include "postproc/code/loops.h"

#include <cmocka.h>

#define AT 0x10000
#define CODE(text) ((struct bytes){(const uint8_t *)(text), sizeof(text) - 1})

struct analysis {
    struct routine routine;
    struct flow_graph graph;
    struct loop_nest nest;
};

static void analysis_free(struct analysis *analysis)
{
    routine_free(&analysis->routine);
    flow_graph_free(&analysis->graph);
    loop_nest_free(&analysis->nest);
}
#define AUTO_ANALYSIS CLEANUP(analysis_free)

static size_t read_code(const struct code_source *source, uint64_t address, size_t size,
                        struct buffer *out)
{
    const struct bytes *code = source->context;
    if (address - AT >= code->size)
        return 0;
    size = MIN_OF(size, code->size - (address - AT));
    buffer_append(out, code->data + (address - AT), size);
    return size;
}

/* With a `sample`, the code has no bounds and is found from that offset. */
static struct analysis analyse(struct bytes code, unsigned sample)
{
    struct syms_stack none = {0};
    struct code_source source = {
        {.machine = EM_X86_64, .bits = 64}, &none, .read_pages = read_code, .context = &code};
    assert_null(disassembler_open(&source.module, &source.disassembler));
    struct analysis analysis = {0};
    uint64_t anchor = AT + sample;
    u64_vector anchors = {&anchor, sample != 0};
    if (sample)
        discover_parts(&analysis.routine, &source, &anchors);
    else
        outline_add_part(&analysis.routine.outline, (struct code_part){AT, AT + code.size});
    routine_decode(&analysis.routine, &source, &anchors);
    flow_graph_build(&analysis.routine, &analysis.graph);
    loop_nest_build(&analysis.graph, &analysis.nest);
    disassembler_free(source.disassembler);
    return analysis;
}

/* A digit for each instruction: its loop depth. */
static void assert_depths(const struct analysis *analysis, const char *expected)
{
    AUTO_BUFFER struct buffer depths = {0};
    vector_each (block, &analysis->graph.block_of) {
        uint32_t loop = analysis->nest.innermost.items[*block];
        buffer_printf(&depths, "%u",
                      loop == LOOP_NONE ? 0 : analysis->nest.loops.items[loop].depth);
    }
    assert_string_equal(buffer_text(&depths), expected);
}

static void a_backward_jump_alone_is_no_loop(void **state)
{
    (void)state;
    /* jz 1f; 0: ret; 1: cld; jmp 0b */
    AUTO_ANALYSIS struct analysis it = analyse(CODE("\x74\x01\xc3\xfc\xeb\xfc"), 0);
    assert_depths(&it, "0000");
}

static void padding_is_no_second_way_in(void **state)
{
    (void)state;
    /* jmp 1f; nop; 0: cld; 1: jz 0b; ret */
    AUTO_ANALYSIS struct analysis it = analyse(CODE("\xeb\x02\x90\xfc\x74\xfd\xc3"), 0);
    assert_depths(&it, "00110");
    assert_false(it.nest.loops.items[0].irreducible);
    assert_int_equal(it.nest.loops.items[0].header, 3);
}

static void a_jump_into_an_inner_loop_keeps_the_nest(void **state)
{
    (void)state;
    /* jc 1f; jmp 0f; 1: cld; jz 1b; js 2f; 0: std; jmp 1b; 2: ret */
    AUTO_ANALYSIS struct analysis it =
        analyse(CODE("\x72\x02\xeb\x05\xfc\x74\xfd\x78\x03\xfd\xeb\xf8\xc3"), 0);
    assert_depths(&it, "00221110");
    assert_true(it.nest.loops.items[0].irreducible);
    assert_false(it.nest.loops.items[1].irreducible);
}

static void a_table_inside_the_code_is_data(void **state)
{
    (void)state;
    /* 0: lea rdx, [table]; movsxd rax, [rdx + 4 * rax]; add rax, rdx; jmp rax; table; jmp 0b; ret
     */
    AUTO_ANALYSIS struct analysis it =
        analyse(CODE("\x48\x8d\x15\x09\0\0\0\x48\x63\x04\x82\x48\x01\xd0\xff\xe0"
                     "\x08\0\0\0\x0a\0\0\0\xeb\xe6\xc3"),
                0);
    assert_depths(&it, "11110010");
    assert_int_equal(it.routine.instructions.items[4].flow, FLOW_DATA);
    assert_int_equal(it.graph.unresolved.count, 0);
}

static void an_unknown_jump_is_listed_but_a_tail_call_is_not(void **state)
{
    (void)state;
    AUTO_ANALYSIS struct analysis unknown = analyse(CODE("\xff\xe7\xfc\xc3"), 0);
    assert_int_equal(unknown.graph.unresolved.count, 1);
    /* jz 0f; jmp [rip + 0x100]; 0: ret */
    AUTO_ANALYSIS struct analysis slot = analyse(CODE("\x74\x06\xff\x25\0\x01\0\0\xc3"), 0);
    assert_int_equal(slot.graph.unresolved.count, 1);
    AUTO_ANALYSIS struct analysis thunk = analyse(CODE("\xfc\xff\xe0"), 0);
    assert_int_equal(thunk.graph.unresolved.count, 0);
    /* 0: jz 0b; pop rbx; jmp rax */
    AUTO_ANALYSIS struct analysis tail = analyse(CODE("\x74\xfe\x5b\xff\xe0"), 0);
    assert_int_equal(tail.graph.unresolved.count, 0);
}

static void skid_stops_at_entries_and_targets(void **state)
{
    (void)state;
    /* cld; 0: std; jz 0b; ret; cld */
    AUTO_ANALYSIS struct analysis it = analyse(CODE("\xfc\xfd\x74\xfd\xc3\xfc"), 0);
    const uint32_t origins[] = {ROUTINE_NONE, ROUTINE_NONE, 1, 2, ROUTINE_NONE};
    for (uint32_t i = 0; i < COUNT_OF(origins); i++)
        assert_int_equal(flow_graph_origin(&it.graph, &it.routine, i), origins[i]);
}

static void code_without_bounds_is_found_from_one_sample(void **state)
{
    (void)state;
    /* zeros; ret; int3; mov ecx, 0xc3c3; 0: dec ecx; jnz 0b; ret; cld; zeros */
    AUTO_ANALYSIS struct analysis it =
        analyse(CODE("\0\0\0\0\xc3\xcc\xb9\xc3\xc3\0\0\xff\xc9\x75\xfc\xc3\xfc\0\0"), 13);
    assert_depths(&it, "0110");
    assert_int_equal(it.routine.instructions.items[0].address, AT + 6);
}

static void a_very_deep_nest_is_cut_at_the_limit(void **state)
{
    (void)state;
    enum {
        DEPTH = 3000
    };
    AUTO_BUFFER struct buffer code = {0};
    for (unsigned i = 0; i < DEPTH; i++)
        buffer_put_u8(&code, 0xfc);
    for (unsigned i = DEPTH; i-- > 0;) {
        buffer_put_le(&code, 0x840f, 2);
        buffer_put_le(&code, i - (code.size + 4), 4);
    }
    AUTO_ANALYSIS struct analysis it = analyse(buffer_bytes(&code), 0);
    assert_int_equal(it.nest.loops.count, LOOP_DEPTH_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_backward_jump_alone_is_no_loop),
        cmocka_unit_test(padding_is_no_second_way_in),
        cmocka_unit_test(a_jump_into_an_inner_loop_keeps_the_nest),
        cmocka_unit_test(a_table_inside_the_code_is_data),
        cmocka_unit_test(an_unknown_jump_is_listed_but_a_tail_call_is_not),
        cmocka_unit_test(skid_stops_at_entries_and_targets),
        cmocka_unit_test(code_without_bounds_is_found_from_one_sample),
        cmocka_unit_test(a_very_deep_nest_is_cut_at_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
