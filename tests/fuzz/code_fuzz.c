/*
 * Machine code through the table patterns, the decoders and the loop finder. The first byte picks
 * the machine; the second, unless 0, is a sample from which to find code that has no bounds.
 */
#include <elf.h>

#include "postproc/code/discover.h"
#include "postproc/code/loops.h"

#define AT 0x10000

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t read_code(const struct code_source *source, uint64_t address, size_t size,
                        struct buffer *out)
{
    struct cursor in = cursor_over(*(const struct bytes *)source->context);
    cursor_seek(&in, address - AT);
    struct bytes bytes = cursor_bytes(&in, MIN_OF(size, cursor_left(&in)));
    buffer_append(out, bytes.data, bytes.size);
    return bytes.size;
}

static void analyse(const struct routine *routine, struct disassembler *disassembler)
{
    AUTO_FLOW_GRAPH struct flow_graph graph = {0};
    AUTO_LOOP_NEST struct loop_nest nest = {0};
    AUTO_BUFFER struct buffer text = {0};
    flow_graph_build(routine, &graph);
    loop_nest_build(&graph, &nest);
    for (uint32_t i = 0; i < routine->instructions.count; i++) {
        uint32_t block = graph.block_of.items[i];
        routine_append_text(routine, disassembler, i, &text);
        flow_graph_origin(&graph, routine, i);
        if (nest.innermost.items[block] != LOOP_NONE)
            loop_nest_steers(&nest, &graph, block);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct module_info machines[] = {
        {.machine = EM_X86_64, .bits = 64},  {.machine = EM_386, .bits = 32},
        {.machine = EM_AARCH64, .bits = 64}, {.machine = EM_ARM, .bits = 32},
        {.machine = EM_PPC64, .bits = 64},   {.machine = EM_S390, .bits = 64, .big_endian = true},
        {.machine = EM_K1OM, .bits = 64},    {.machine = EM_RISCV, .bits = 64},
    };
    if (size < 3)
        return 0;
    struct bytes code = {data + 2, size - 2};
    struct syms_stack none = {0};
    struct code_source source = {machines[(data[0] & 0x7f) % COUNT_OF(machines)], &none,
                                 .read_pages = read_code, .context = &code};
    if (error_discard(disassembler_open(&source.module, &source.disassembler)))
        return 0;
    AUTO_ROUTINE struct routine routine = {0};
    uint64_t anchor = AT + data[1];
    u64_vector anchors = {&anchor, data[1] != 0};
    if (anchors.count)
        discover_parts(&routine, &source, &anchors);
    else
        outline_add_part(&routine.outline,
                         (struct code_part){AT, AT + code.size, .thumb = data[0] & 0x80});
    if (routine.outline.parts.count)
        routine_decode(&routine, &source, &anchors);
    if (routine.instructions.count)
        analyse(&routine, source.disassembler);
    disassembler_free(source.disassembler);
    return 0;
}
