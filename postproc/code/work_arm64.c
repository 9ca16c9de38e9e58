#include <ctype.h>
#include <stdio.h>

#include "common/base/text.h"
#include "postproc/code/work.h"

#define MNEMONIC_MAX 24

/* Each list has a space on both sides of each word. */
#define ONE_FLOP                                                                                   \
    " fadd fsub fmul fmulx fnmul fdiv fsqrt fmin fmax fminnm fmaxnm fabd frecpe frsqrte faddp "    \
    "fminp fmaxp fminnmp fmaxnmp "
#define TWO_FLOPS " fmla fmls fmadd fmsub fnmadd fnmsub frecps frsqrts "
#define ACROSS " fminv fmaxv fminnmv fmaxnmv "
#define POLLING                                                                                    \
    " ldr ldrb ldrh ldar ldarb ldaxr ldxr stxr stlxr cmp tst cbz cbnz tbz tbnz b mov and nop "

static const char *const packed_integer[] = {"add", "sub", "mul", "mla",   "mls", "min",
                                             "max", "abs", "abd", "aba",   "neg", "shl",
                                             "shr", "sra", "dot", "adalp", NULL};
static const char *const uncounted[] = {"fcmla", "fcadd", "fmlal", "fmlsl",
                                        "bfdot", "bfml",  "bfmm",  NULL};

static bool is_among(const char *name, const char *list)
{
    char spaced[MNEMONIC_MAX + 2];
    snprintf(spaced, sizeof spaced, " %s ", name);
    return strstr(list, spaced);
}

/* In bytes, by the letter of a register or of an element. */
static unsigned size_of(char letter)
{
    static const char letters[] = "bhswdxq";
    static const unsigned sizes[] = {1, 2, 4, 4, 8, 8, 16};
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? sizes[found - letters] : 0;
}

/* "v0.4s" has 4 lanes of 4 bytes, and "v0.s" or "s0" has none. */
struct shape {
    unsigned lanes, size;
};

static struct shape shape_of(const char *operand)
{
    if (*operand != 'v')
        return (struct shape){0, size_of(*operand)};
    const char *dot = strchr(operand, '.');
    char *letter = NULL;
    unsigned long lanes = dot ? strtoul(dot + 1, &letter, 10) : 0;
    return (struct shape){(unsigned)lanes, letter ? size_of(*letter) : 0};
}

/* The general registers that are named from `at` up to `end`. */
static uint64_t registers_in(const char *at, const char *end)
{
    uint64_t found = 0;
    for (const char *start = at; at < end; at++)
        if (strchr("xw", *at) && isdigit((unsigned char)at[1]) &&
            (at == start || !isalnum((unsigned char)at[-1])))
            found |= UINT64_C(1) << strtoul(at + 1, NULL, 10) % 32;
    return found;
}

static unsigned count_of(char wanted, const char *at, const char *end)
{
    unsigned count = 0;
    for (; at < end; at++)
        count += *at == wanted;
    return count;
}

static unsigned moved_size(const char *name, const char *operands, const char *memory,
                           struct work *work)
{
    const char *close = strchr(operands, '}');
    if (close) {
        struct shape shape = shape_of(operands + strspn(operands, "{ "));
        bool is_whole = shape.lanes && !text_ends_with(name, "r");
        work->bits = is_whole && shape.lanes > 1 ? 8 * shape.lanes * shape.size : 0;
        return (1 + count_of(',', operands, close)) * shape.size * (is_whole ? shape.lanes : 1);
    }
    /* An exclusive store names its status first. */
    if (*name == 's' && strchr(name, 'x') && strchr(operands, ' '))
        operands = strchr(operands, ' ') + 1;
    unsigned size = text_ends_with(name, "sw")             ? 4
                    : strchr("bh", name[strlen(name) - 1]) ? size_of(name[strlen(name) - 1])
                                                           : size_of(*operands);
    work->bits = size == 16 ? 128 : 0;
    return size * MAX_OF(count_of(',', operands, memory), 1);
}

static void count_memory(const char *name, const char *operands, struct work *work)
{
    static const char *const atomics[] = {"ldadd", "ldclr", "ldeor", "ldset", "ldsm",
                                          "ldum",  "stadd", "stclr", "steor", "stset",
                                          "stsm",  "stum",  "cas",   "swp",   NULL};
    const char *end = operands + strlen(operands), *bracket = strrchr(operands, '[');
    const char *memory = bracket ? bracket : end;
    if (text_starts_with_any(name, atomics))
        work->traits |= WORK_UNSIZED;
    else
        *(*name == 'l' ? &work->loaded : &work->stored) = moved_size(name, operands, memory, work);
    work->addressing = registers_in(memory, end);
    work->written = *name == 'l' ? registers_in(operands, memory) : 0;
    if (strchr(memory, '!') || strstr(memory, "],"))
        work->written |= work->addressing;
    if (!strchr(name, 'p') && (text_starts_with(memory, "[sp") || text_starts_with(memory, "[x29")))
        work->traits |= WORK_FRAME;
}

static void count_arithmetic(const char *name, const char *operands, struct work *work)
{
    struct shape shape = shape_of(operands);
    const char *source = strstr(operands, ", v");
    unsigned each = is_among(name, TWO_FLOPS) ? 2 : is_among(name, ONE_FLOP);
    if (each) {
        work->flops = each * MAX_OF(shape.lanes, 1);
    } else if (is_among(name, ACROSS) && source) {
        shape = shape_of(source + 2);
        work->flops = shape.lanes - MIN_OF(shape.lanes, 1);
    } else if (*name == 'f' || !text_has_any(name, packed_integer)) {
        shape.lanes = 0;
    }
    work->bits = 8 * shape.lanes * shape.size;
    if (work->bits || work->flops)
        work->traits |= WORK_ARITHMETIC;
    if (is_among(name, " fdiv fsqrt sdiv udiv "))
        work->traits |= WORK_DIVISION;
    if (!is_among(name, " cmp cmn tst cbz cbnz tbz tbnz ccmp "))
        work->written = registers_in(operands, operands + strcspn(operands, ","));
}

/* SVE's length is not known until it runs. */
static bool has_scalable_register(const char *operands)
{
    for (const char *at = operands; *at; at++)
        if (strchr("zp", *at) && isdigit((unsigned char)at[1]) &&
            (at == operands || !isalnum((unsigned char)at[-1])))
            return true;
    return false;
}

struct work work_of_arm64(const char *text)
{
    char name[MNEMONIC_MAX] = "";
    size_t length = strcspn(text, " ");
    const char *operands = text + length + (text[length] != 0);
    memcpy(name, text, MIN_OF(length, sizeof name - 1));
    struct work work = {0};
    if (!length || text_starts_with_any(name, uncounted) || has_scalable_register(operands))
        return (struct work){WORK_UNKNOWN};
    if (text_starts_with(name, "ld") || text_starts_with(name, "st") ||
        text_starts_with(name, "cas") || text_starts_with(name, "swp"))
        count_memory(name, operands, &work);
    else
        count_arithmetic(name, operands, &work);
    if (is_among(name, " yield wfe isb "))
        work.traits |= WORK_PAUSE | WORK_POLLING;
    if (is_among(name, POLLING) || text_starts_with(name, "b."))
        work.traits |= WORK_POLLING;
    return work;
}
