#include "postproc/code/work.h"

#ifdef HAVE_ZYDIS

#include <Zydis/Zydis.h>
#include <stdio.h>

#include "common/base/text.h"

#define MNEMONIC_MAX 40

/* Each list has a space on both sides of each word. */
#define ONE_FLOP                                                                                   \
    " add sub subr addn addsub addsets hadd hsub mul div sqrt min max gmin gmax gmaxabs rcp "      \
    "rcp14 rcp23 rcp28 rsqrt rsqrt14 rsqrt23 rsqrt28 scale scalef exp2 exp223 log2 "
#define X87_FLOP                                                                                   \
    " fadd faddp fiadd fsub fsubp fsubr fsubrp fisub fisubr fmul fmulp fimul fdiv fdivp fdivr "    \
    "fdivrp fidiv fidivr fsqrt "
#define POLLING " mov movzx movsx movsxd test cmp and bt bts xchg cmpxchg nop pause "

static const char *const fused[] = {"fmadd", "fmsub", "fnmadd", "fnmsub", NULL};
static const char *const packed_integer[] = {
    "padd",  "psub", "pmul", "pmadd", "pmin", "pmax", "pabs", "pavg",  "psad", "phadd",
    "phsub", "psll", "psrl", "psra",  "pdp",  "padc", "psbb", "psign", NULL};
/* Dot products, complex numbers, tiles and transcendentals have no agreed count. */
static const char *const uncounted[] = {"dpp",    "dpbf",  "4f",    "fcm",  "fmaddc", "fmulc",
                                        "tdp",    "tile",  "fsin",  "fcos", "fyl",    "fptan",
                                        "fpatan", "f2xm1", "fprem", NULL};

static bool is_among(const char *word, size_t length, const char *list)
{
    char spaced[MNEMONIC_MAX];
    snprintf(spaced, sizeof spaced, " %.*s ", (int)length, word);
    return strstr(list, spaced);
}

static bool is_vector_register(const ZydisDecodedOperand *operand)
{
    ZydisRegisterClass class = operand->type == ZYDIS_OPERAND_TYPE_REGISTER
                                   ? ZydisRegisterGetClass(operand->reg.value)
                                   : ZYDIS_REGCLASS_INVALID;
    return class == ZYDIS_REGCLASS_XMM || class == ZYDIS_REGCLASS_YMM ||
           class == ZYDIS_REGCLASS_ZMM || class == ZYDIS_REGCLASS_MMX;
}

static unsigned width_of(ZydisRegister name)
{
    return ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, name);
}

/* Zydis gives scalar AVX a length of 128 and SSE none, so the mnemonic and the register decide. */
static void count_arithmetic(const char *name, const ZydisDecodedOperand *first, struct work *work)
{
    size_t stem = strlen(name) - MIN_OF(strlen(name), 2);
    const char *ending = name + stem;
    unsigned bits = is_vector_register(first) ? width_of(first->reg.value) : 0;
    unsigned each = text_starts_with_any(name, fused) ? 2 : is_among(name, stem, ONE_FLOP);
    if (bits && each && is_among(ending, 2, " ps pd ph ss sd sh ")) {
        unsigned element = ending[1] == 'd' ? 64 : ending[1] == 's' ? 32 : 16;
        work->bits = ending[0] == 'p' ? bits : 0;
        work->flops = each * (work->bits ? bits / element : 1);
    } else if (bits && text_starts_with_any(name, packed_integer) &&
               !is_among(name, strlen(name), " pslldq psrldq ")) {
        work->bits = bits;
    } else {
        work->flops = is_among(name, strlen(name), X87_FLOP);
    }
    if (work->bits || work->flops)
        work->traits |= WORK_ARITHMETIC;
    if (strstr(name, "div") || text_starts_with(name, "sqrt") || !strcmp(name, "fsqrt"))
        work->traits |= WORK_DIVISION;
}

static uint64_t bit_of(ZydisRegister name)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64
               ? UINT64_C(1) << ZydisRegisterGetId(whole)
               : 0;
}

/* A gather moves as many elements as both its indexes and its data have room for. */
static unsigned gathered_size(const char *name, const ZydisDecodedOperand *memory,
                              unsigned data_bits)
{
    unsigned index_bits = strstr(name, "erq") ? 64 : 32;
    unsigned element =
        strstr(name, "ps") || is_among(name + strlen(name) - 2, 2, " dd qd ") ? 32 : 64;
    return MIN_OF(width_of(memory->mem.index) / index_bits * element, data_bits) / 8;
}

static void count_memory(const char *name, const ZydisDecodedOperand *operand, unsigned data_bits,
                         struct work *work)
{
    bool is_scattered = operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB;
    if (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM && !is_scattered)
        return;
    unsigned size = is_scattered ? gathered_size(name, operand, data_bits) : operand->size / 8u;
    /* Knights Corner moves an unaligned vector with a pair of these. */
    if (text_starts_with(name, "loadunpack") || text_starts_with(name, "packstore"))
        size /= 2;
    work->loaded += operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? size : 0;
    work->stored += operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? size : 0;
    if (is_scattered && operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
        work->traits |= WORK_GATHER;
    if (!(work->traits & WORK_ARITHMETIC) && data_bits >= 128 && size >= 16)
        work->bits = data_bits;
    uint64_t base = bit_of(operand->mem.base);
    work->addressing |= base | bit_of(operand->mem.index);
    if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT && !operand->mem.index &&
        (base == bit_of(ZYDIS_REGISTER_RSP) ||
         (base == bit_of(ZYDIS_REGISTER_RBP) && operand->mem.disp.value < 0)))
        work->traits |= WORK_FRAME;
}

static bool moves_nothing(const ZydisDecodedInstruction *decoded, const char *name)
{
    ZydisInstructionCategory category = decoded->meta.category;
    return category == ZYDIS_CATEGORY_NOP || category == ZYDIS_CATEGORY_WIDENOP ||
           category == ZYDIS_CATEGORY_RET || strstr(name, "prefetch") || strstr(name, "erpf") ||
           text_starts_with(name, "clevict") || text_starts_with(name, "clflush");
}

struct work work_of_x86(const void *instruction, const void *decoded_operands)
{
    const ZydisDecodedInstruction *decoded = instruction;
    const ZydisDecodedOperand *operands = decoded_operands;
    const char *name = ZydisMnemonicGetString(decoded->mnemonic);
    name += *name == 'v';
    struct work work = {0};
    if (text_starts_with_any(name, uncounted) && !text_starts_with(name, "fcmov"))
        return (struct work){WORK_UNKNOWN};
    count_arithmetic(name, operands, &work);
    unsigned data_bits = 0;
    for (size_t i = decoded->operand_count_visible; i-- > 0;)
        data_bits = is_vector_register(&operands[i]) ? width_of(operands[i].reg.value) : data_bits;
    for (size_t i = 0; i < decoded->operand_count && !moves_nothing(decoded, name); i++) {
        const ZydisDecodedOperand *operand = &operands[i];
        bool is_return_address = decoded->meta.category == ZYDIS_CATEGORY_CALL &&
                                 operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && !is_return_address)
            count_memory(name, operand, data_bits, &work);
        else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                 operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            work.written |= bit_of(operand->reg.value);
    }
    if (decoded->attributes &
            (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE) &&
        decoded->meta.category == ZYDIS_CATEGORY_STRINGOP)
        work.traits |= WORK_UNSIZED;
    if (decoded->mnemonic == ZYDIS_MNEMONIC_PAUSE)
        work.traits |= WORK_PAUSE;
    if (*name == 'j' || (is_among(name, strlen(name), POLLING) &&
                         (!work.stored || strstr(name, "xchg") || *name == 'b')))
        work.traits |= WORK_POLLING;
    return work;
}

#endif
