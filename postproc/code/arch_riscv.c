/* RV64GC with Zba and Zbb. The Capstone of Debian 12 and Ubuntu 24.04 has no RISC-V. */
#include <inttypes.h>

#include "common/machine/riscv.h"
#include "postproc/code/arch.h"

/*
 * In the text, %d %1 %2 are integer registers and %D %S %T %R floating ones, %i is the immediate,
 * %h a shift, %u an upper immediate, %c a control register and %n its immediate, %t the target, %f
 * and %w a float's and an atomic's width, %k the integer type of a conversion, and %o an atomic's
 * order.
 */
struct form {
    uint32_t mask, match;
    const char *text;
};

// clang-format off
#define F3(opcode, f3) 0x707f, (opcode) | (f3) << 12
#define F7(opcode, f3, f7) 0xfe00707f, (opcode) | (f3) << 12 | (uint32_t)(f7) << 25
#define SHIFT(opcode, f3, f6) 0xfc00707f, (opcode) | (f3) << 12 | (f6) << 26
#define UNARY(opcode, f3, f12) 0xfff0707f, (opcode) | (f3) << 12 | (f12) << 20
#define FLOAT(f5) 0xfc00007f, 0x53 | (uint32_t)(f5) << 27
#define FLOAT3(f5, f3) 0xfc00707f, 0x53 | (f3) << 12 | (uint32_t)(f5) << 27
#define ATOMIC(f5) 0xf800607f, 0x202f | (uint32_t)(f5) << 27
#define LOAD(name) name " %d, %i(%1)"
#define STORE(name) name " %2, %i(%1)"
#define IMMEDIATE(name) name " %d, %1, %i"
#define BY(name) name " %d, %1, %h"
#define THREE(name) name " %d, %1, %2"
#define AMO(name) "amo" name ".%w%o %d, %2, (%1)"
#define OF_TWO(name) name ".%f %D, %S, %T"

static const struct form forms[] = {
    {0xffffffff, 0x8067, "ret"}, {0xffffffff, 0x73, "ecall"}, {0xffffffff, 0x100073, "ebreak"},
    {0xfff, 0x6f, "j %t"}, {0xfff, 0xef, "jal %t"}, {0x7f, 0x6f, "jal %d, %t"},
    {0xfff07fff, 0x67, "jr %1"}, {0xfff07fff, 0xe7, "jalr %1"}, {F3(0x67, 0), LOAD("jalr")},
    {0x7f, 0x37, "lui %d, %u"}, {0x7f, 0x17, "auipc %d, %u"},
    {0xff07f, 0x13, "li %d, %i"}, {0xfe0ff07f, 0x33, "mv %d, %2"},
    {0x1f0707f, 0x63, "beqz %1, %t"}, {0x1f0707f, 0x1063, "bnez %1, %t"},
    {F3(0x63, 0), "beq %1, %2, %t"}, {F3(0x63, 1), "bne %1, %2, %t"}, {F3(0x63, 4), "blt %1, %2, %t"},
    {F3(0x63, 5), "bge %1, %2, %t"}, {F3(0x63, 6), "bltu %1, %2, %t"}, {F3(0x63, 7), "bgeu %1, %2, %t"},
    {F3(3, 0), LOAD("lb")}, {F3(3, 1), LOAD("lh")}, {F3(3, 2), LOAD("lw")}, {F3(3, 3), LOAD("ld")},
    {F3(3, 4), LOAD("lbu")}, {F3(3, 5), LOAD("lhu")}, {F3(3, 6), LOAD("lwu")},
    {F3(0x23, 0), STORE("sb")}, {F3(0x23, 1), STORE("sh")}, {F3(0x23, 2), STORE("sw")}, {F3(0x23, 3), STORE("sd")},
    {F3(7, 2), "flw %D, %i(%1)"}, {F3(7, 3), "fld %D, %i(%1)"},
    {F3(0x27, 2), "fsw %T, %i(%1)"}, {F3(0x27, 3), "fsd %T, %i(%1)"},
    {F3(0x13, 0), IMMEDIATE("addi")}, {F3(0x13, 2), IMMEDIATE("slti")}, {F3(0x13, 3), IMMEDIATE("sltiu")},
    {F3(0x13, 4), IMMEDIATE("xori")}, {F3(0x13, 6), IMMEDIATE("ori")}, {F3(0x13, 7), IMMEDIATE("andi")},
    {F3(0x1b, 0), IMMEDIATE("addiw")},
    {SHIFT(0x13, 1, 0), BY("slli")}, {SHIFT(0x13, 5, 0), BY("srli")}, {SHIFT(0x13, 5, 0x10), BY("srai")},
    {F7(0x1b, 1, 0), BY("slliw")}, {F7(0x1b, 5, 0), BY("srliw")}, {F7(0x1b, 5, 0x20), BY("sraiw")},
    {F7(0x33, 0, 0), THREE("add")}, {F7(0x33, 1, 0), THREE("sll")}, {F7(0x33, 2, 0), THREE("slt")},
    {F7(0x33, 3, 0), THREE("sltu")}, {F7(0x33, 4, 0), THREE("xor")}, {F7(0x33, 5, 0), THREE("srl")},
    {F7(0x33, 6, 0), THREE("or")}, {F7(0x33, 7, 0), THREE("and")}, {F7(0x33, 0, 0x20), THREE("sub")},
    {F7(0x33, 5, 0x20), THREE("sra")}, {F7(0x3b, 0, 0), THREE("addw")}, {F7(0x3b, 1, 0), THREE("sllw")},
    {F7(0x3b, 5, 0), THREE("srlw")}, {F7(0x3b, 0, 0x20), THREE("subw")}, {F7(0x3b, 5, 0x20), THREE("sraw")},
    {F7(0x33, 0, 1), THREE("mul")}, {F7(0x33, 1, 1), THREE("mulh")}, {F7(0x33, 2, 1), THREE("mulhsu")},
    {F7(0x33, 3, 1), THREE("mulhu")}, {F7(0x33, 4, 1), THREE("div")}, {F7(0x33, 5, 1), THREE("divu")},
    {F7(0x33, 6, 1), THREE("rem")}, {F7(0x33, 7, 1), THREE("remu")}, {F7(0x3b, 0, 1), THREE("mulw")},
    {F7(0x3b, 4, 1), THREE("divw")}, {F7(0x3b, 5, 1), THREE("divuw")}, {F7(0x3b, 6, 1), THREE("remw")},
    {F7(0x3b, 7, 1), THREE("remuw")},
    {F3(0x0f, 0), "fence"}, {F3(0x0f, 1), "fence.i"},
    {F3(0x73, 1), "csrrw %d, %c, %1"}, {F3(0x73, 2), "csrrs %d, %c, %1"}, {F3(0x73, 3), "csrrc %d, %c, %1"},
    {F3(0x73, 5), "csrrwi %d, %c, %n"}, {F3(0x73, 6), "csrrsi %d, %c, %n"}, {F3(0x73, 7), "csrrci %d, %c, %n"},
    {ATOMIC(2), "lr.%w%o %d, (%1)"}, {ATOMIC(3), "sc.%w%o %d, %2, (%1)"}, {ATOMIC(0), AMO("add")},
    {ATOMIC(1), AMO("swap")}, {ATOMIC(4), AMO("xor")}, {ATOMIC(8), AMO("or")}, {ATOMIC(12), AMO("and")},
    {ATOMIC(16), AMO("min")}, {ATOMIC(20), AMO("max")}, {ATOMIC(24), AMO("minu")}, {ATOMIC(28), AMO("maxu")},
    {0x400007f, 0x43, OF_TWO("fmadd") ", %R"}, {0x400007f, 0x47, OF_TWO("fmsub") ", %R"},
    {0x400007f, 0x4b, OF_TWO("fnmsub") ", %R"}, {0x400007f, 0x4f, OF_TWO("fnmadd") ", %R"},
    {FLOAT(0), OF_TWO("fadd")}, {FLOAT(1), OF_TWO("fsub")}, {FLOAT(2), OF_TWO("fmul")}, {FLOAT(3), OF_TWO("fdiv")},
    {FLOAT3(4, 0), OF_TWO("fsgnj")}, {FLOAT3(4, 1), OF_TWO("fsgnjn")}, {FLOAT3(4, 2), OF_TWO("fsgnjx")},
    {FLOAT3(5, 0), OF_TWO("fmin")}, {FLOAT3(5, 1), OF_TWO("fmax")}, {FLOAT(11), "fsqrt.%f %D, %S"},
    {FLOAT3(20, 0), "fle.%f %d, %S, %T"}, {FLOAT3(20, 1), "flt.%f %d, %S, %T"}, {FLOAT3(20, 2), "feq.%f %d, %S, %T"},
    {0xfff0007f, 0x40100053, "fcvt.s.d %D, %S"}, {0xfff0007f, 0x42000053, "fcvt.d.s %D, %S"},
    {FLOAT(24), "fcvt.%k.%f %d, %S"}, {FLOAT(26), "fcvt.%f.%k %D, %1"}, {FLOAT3(28, 1), "fclass.%f %d, %S"},
    {F7(0x53, 0, 0x70), "fmv.x.w %d, %S"}, {F7(0x53, 0, 0x71), "fmv.x.d %d, %S"},
    {F7(0x53, 0, 0x78), "fmv.w.x %D, %1"}, {F7(0x53, 0, 0x79), "fmv.d.x %D, %1"},
    {F7(0x33, 2, 0x10), THREE("sh1add")}, {F7(0x33, 4, 0x10), THREE("sh2add")}, {F7(0x33, 6, 0x10), THREE("sh3add")},
    {F7(0x3b, 2, 0x10), THREE("sh1add.uw")}, {F7(0x3b, 4, 0x10), THREE("sh2add.uw")},
    {F7(0x3b, 6, 0x10), THREE("sh3add.uw")}, {F7(0x3b, 0, 4), THREE("add.uw")}, {SHIFT(0x1b, 1, 2), BY("slli.uw")},
    {F7(0x33, 7, 0x20), THREE("andn")}, {F7(0x33, 6, 0x20), THREE("orn")}, {F7(0x33, 4, 0x20), THREE("xnor")},
    {F7(0x33, 4, 5), THREE("min")}, {F7(0x33, 5, 5), THREE("minu")}, {F7(0x33, 6, 5), THREE("max")},
    {F7(0x33, 7, 5), THREE("maxu")}, {F7(0x33, 1, 0x30), THREE("rol")}, {F7(0x33, 5, 0x30), THREE("ror")},
    {F7(0x3b, 1, 0x30), THREE("rolw")}, {F7(0x3b, 5, 0x30), THREE("rorw")},
    {SHIFT(0x13, 5, 0x18), BY("rori")}, {F7(0x1b, 5, 0x30), BY("roriw")},
    {UNARY(0x13, 1, 0x600), "clz %d, %1"}, {UNARY(0x13, 1, 0x601), "ctz %d, %1"}, {UNARY(0x13, 1, 0x602), "cpop %d, %1"},
    {UNARY(0x1b, 1, 0x600), "clzw %d, %1"}, {UNARY(0x1b, 1, 0x601), "ctzw %d, %1"}, {UNARY(0x1b, 1, 0x602), "cpopw %d, %1"},
    {UNARY(0x13, 1, 0x604), "sext.b %d, %1"}, {UNARY(0x13, 1, 0x605), "sext.h %d, %1"},
    {UNARY(0x3b, 4, 0x080), "zext.h %d, %1"}, {UNARY(0x13, 5, 0x287), "orc.b %d, %1"}, {UNARY(0x13, 5, 0x6b8), "rev8 %d, %1"},
};
// clang-format on

static void append_register(struct buffer *text, unsigned number, bool is_float)
{
    static const char *const first[] = {"zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2"};
    const char *prefix = is_float ? "f" : "";
    if (number < 8 && is_float)
        buffer_printf(text, "ft%u", number);
    else if (number < 8)
        buffer_append_text(text, first[number]);
    else if (number >= 28)
        buffer_printf(text, "%st%u", prefix, number - (is_float ? 20 : 25));
    else if (number >= 10 && number < 18)
        buffer_printf(text, "%sa%u", prefix, number - 10);
    else
        buffer_printf(text, "%ss%u", prefix, number - (number < 10 ? 8 : 16));
}

static void append_operand(struct buffer *text, char letter, struct riscv_instruction it,
                           uint64_t address)
{
    static const char registers[] = "d12-DSTR";
    static const char *const integers[] = {"w", "wu", "l", "lu"}, *const orders[] = {
                                                                      "", ".rl", ".aq", ".aqrl"};
    unsigned numbers[] = {it.rd, it.rs1, it.rs2, it.word >> 27};
    const char *found = strchr(registers, letter);
    if (found)
        append_register(text, numbers[(found - registers) % 4], found - registers >= 4);
    else if (letter == 'i' || letter == 'h' || letter == 'n')
        buffer_printf(text, "%" PRId64,
                      letter == 'i'   ? it.immediate
                      : letter == 'h' ? it.immediate & 63
                                      : it.rs1);
    else if (letter == 't')
        buffer_printf(text, "0x%" PRIx64, address + (uint64_t)it.immediate);
    else if (letter == 'u' || letter == 'c')
        buffer_printf(text, "0x%" PRIx32,
                      letter == 'u' ? (uint32_t)it.immediate >> 12 : it.word >> 20);
    else if (letter == 'f' || letter == 'w')
        buffer_put_u8(text, it.word >> (letter == 'f' ? 25 : 12) & 1 ? 'd'
                            : letter == 'f'                          ? 's'
                                                                     : 'w');
    else
        buffer_append_text(text,
                           letter == 'k' ? integers[it.rs2 % 4] : orders[bits(it.word, 25, 2)]);
}

static bool append_text(struct buffer *text, struct riscv_instruction it, uint64_t address)
{
    const struct form *form = forms;
    while (form < forms + COUNT_OF(forms) && (it.word & form->mask) != form->match)
        form++;
    if (form == forms + COUNT_OF(forms))
        return false;
    for (const char *at = form->text; *at; at++) {
        if (*at == '%')
            append_operand(text, *++at, it, address);
        else
            buffer_put_u8(text, (uint8_t)*at);
    }
    return true;
}

/* The last auipc, whose register the next instruction may use. */
struct upper {
    uint64_t next, value;
    unsigned reg;
};

static void find_flow(struct upper *upper, struct riscv_instruction it, struct instruction *out)
{
    uint64_t distance = (uint64_t)it.immediate;
    bool is_paired = upper->next == out->address && upper->reg == it.rs1 && it.rs1;
    if (it.opcode == RISCV_AUIPC)
        *upper = (struct upper){out->address + it.size, out->address + distance, it.rd};
    else if (it.opcode == RISCV_JAL || it.opcode == RISCV_BRANCH)
        branch(out, it.opcode == RISCV_JAL && it.rd ? FLOW_CALL : FLOW_JUMP, distance,
               it.opcode == RISCV_BRANCH);
    else if (it.opcode == RISCV_JALR && is_paired)
        branch(out, it.rd ? FLOW_CALL : FLOW_JUMP, upper->value + distance - out->address, false);
    else if (it.opcode == RISCV_JALR)
        out->flow = it.rd ? FLOW_CALL : it.rs1 == RISCV_RA ? FLOW_LEAVE : FLOW_INDIRECT;
    else if (it.word == 0x100073 || it.word == 0xc0001073) /* ebreak, unimp */
        out->flow = FLOW_STOP;
    else if (is_paired && it.opcode != RISCV_LUI && it.opcode != RISCV_REGISTERS)
        out->reference = upper->value + distance;
    out->padding = it.word == RISCV_IMMEDIATE && !distance;
    out->epilogue = (it.word & 0xfffff) == 0x10113 && it.immediate > 0; /* addi sp, sp, N */
}

static bool decode(void *decoder, struct bytes code, struct instruction *out, struct buffer *text)
{
    struct cursor in = cursor_over(code);
    uint32_t word = cursor_u16(&in);
    struct riscv_instruction it =
        riscv_read((word & 3) == 3 ? word | (uint32_t)cursor_u16(&in) << 16 : word);
    if (in.failure)
        return false;
    out->size = it.size;
    find_flow(decoder, it, out);
    out->flow = word ? out->flow : FLOW_STOP;
    out->undecoded = text && !append_text(text, it, out->address);
    return true;
}

static struct error *open_decoder(uint16_t machine, void **decoder)
{
    (void)machine;
    *decoder = must_calloc(1, sizeof(struct upper));
    return NULL;
}

const struct code_arch code_riscv = {EM_RISCV, .open = open_decoder, .decode = decode,
                                     .close = free};
