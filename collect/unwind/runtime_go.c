/* Go, whose own table gives the size of every frame and marks the functions that switch stacks. */
#include "collect/unwind/runtime.h"
#include "common/base/cursor.h"
#include "common/base/text.h"
#include "common/target/elf_handle.h"
#include "common/target/go_table.h"

#define CODE_MAX (1u << 20)
/* A closure comes after the function that makes it, and after that one's other closures. */
#define CLOSURES_MAX 64
#define X86_CALL 0xe8
#define X86_LEA 0x8d

static size_t read_file(const void *context, uint64_t address, void *out, size_t size)
{
    const struct runtime_file *file = context;
    return layout_read_at(file->layout, file->source, address, out, size);
}

static struct go_memory memory_of(const struct runtime_file *file)
{
    return (struct go_memory){read_file, file};
}

static const void *open_table(const struct runtime_file *file, struct arena *arena)
{
    CLEANUP(elf_handle_close) struct elf_handle handle = {0};
    struct go_table table;
    return elf_handle_open(*file->source, false, &handle) &&
                   go_table_find(handle.elf, memory_of(file), &table)
               ? arena_copy(arena, &table, sizeof table)
               : NULL;
}

static bool function_at(const struct runtime_file *file, uint64_t address,
                        struct go_function *function)
{
    uint32_t index = go_function_index(file->state, memory_of(file), address);
    return go_function_read(file->state, memory_of(file), index, function);
}

/* With a link register, the return address is saved at the bottom of a frame. */
static void frame_rule(const struct unwind_arch *arch, int32_t size, bool is_return,
                       struct rule *rule)
{
    bool pushed = arch->link == SLOT_NONE;
    *rule = (struct rule){
        .kind = RULE_EXACT,
        .cfa = rule_sum(arch->sp, size + pushed * arch->word + arch->cfa_above_sp),
        .return_address = pushed ? rule_load(SLOT_CFA, -arch->word)
                          : size ? rule_load(arch->sp, 0)
                                 : rule_sum(arch->link, 0),
    };
    if (!size || arch->fp == SLOT_NONE)
        return;
    if (arch->word == 8 && pushed)
        rule_save(rule, arch->fp, rule_load(SLOT_CFA, -2 * arch->word));
    else if (arch->word == 8 && is_return)
        rule_save(rule, arch->fp, rule_load(arch->sp, -arch->word));
    else
        rule_save(rule, arch->fp, rule_sum(SLOT_NONE, 0));
}

static enum rule_kind kind_of(const struct unwind_arch *arch, const struct go_function *function,
                              const char *name, bool is_return)
{
    /* The runtime puts these two on an interrupted frame, with bytes that no table knows. */
    if (text_equal(name, "runtime.asyncPreempt") || text_equal(name, "runtime.sigpanic"))
        return arch->link == SLOT_NONE ? RULE_SIGNAL : RULE_SWITCH;
    if (text_equal(name, "runtime.sigtramp"))
        return RULE_EXACT;
    /* These two start the scheduler's stack afresh, and never return. */
    if ((function->flags & GO_TOP_FRAME) ||
        (is_return && (text_equal(name, "runtime.mcall") || text_equal(name, "runtime.morestack"))))
        return RULE_OUTERMOST;
    return function->flags & GO_WRITES_SP ? RULE_SWITCH : RULE_EXACT;
}

static bool describe(const struct runtime_file *file, uint64_t address, bool is_return,
                     struct site *site)
{
    const struct unwind_arch *arch = file->layout->arch;
    AUTO_VECTOR go_run_vector sizes = {0};
    AUTO_BUFFER struct buffer name = {0};
    struct go_function function;
    if (!function_at(file, address - is_return, &function))
        return false;
    go_runs(file->state, memory_of(file), &function, function.frame_sizes, &sizes);
    int32_t size = go_runs_at(&sizes, address - is_return);
    if (size < 0 || size > INT32_MAX / 2)
        return false;
    frame_rule(arch, size, is_return, &site->rule);
    go_name(file->state, memory_of(file), function.name, &name);
    site->rule.kind = kind_of(arch, &function, buffer_text(&name), is_return);
    if (text_equal(buffer_text(&name), "crosscall2"))
        site->flags |= SITE_SPARE_RECORD;
    site->function = (uint32_t)function.entry;
    if (size && is_return && arch->word == 8 && arch->fp != SLOT_NONE)
        site->flags |= SITE_CHAINED;
    return true;
}

/* Of several calls, the right one is the first after the address of the closure is taken. */
static uint64_t find_call(const struct runtime_file *file, const struct go_function *caller,
                          const struct runtime_gap *gap)
{
    size_t size = (size_t)MIN_OF(caller->end - caller->entry, CODE_MAX);
    AUTO_FREE uint8_t *code = must_malloc(size);
    struct cursor in = {code, read_file(file, caller->entry, code, size)};
    uint64_t any = 0, chosen = 0;
    unsigned calls = 0, choices = 0;
    bool taken = false;
    for (size_t at = 0; at + 5 <= in.size; at++) {
        cursor_seek(&in, at + 1);
        uint64_t next = caller->entry + at + 5;
        uint32_t target = (uint32_t)next + cursor_u32(&in);
        taken |= at && code[at - 1] == X86_LEA && target == gap->inner;
        if (code[at] != X86_CALL || target != gap->switcher)
            continue;
        any = next;
        calls++;
        chosen = taken ? next : chosen;
        choices += taken;
        taken = false;
    }
    return calls == 1 ? any : choices == 1 ? chosen : 0;
}

/* The closure "f.func1" is made by "f". */
static bool find_maker(const struct runtime_file *file, uint64_t closure, struct go_function *maker)
{
    AUTO_BUFFER struct buffer own = {0};
    AUTO_BUFFER struct buffer other = {0};
    uint32_t index = go_function_index(file->state, memory_of(file), closure);
    if (!go_function_read(file->state, memory_of(file), index, maker))
        return false;
    const char *name = go_name(file->state, memory_of(file), maker->name, &own);
    const char *suffix = strrchr(name, '.');
    if (!suffix || !text_starts_with(suffix, ".func"))
        return false;
    own.size = (size_t)(suffix - name);
    for (uint32_t back = 1; back <= MIN_OF(index, CLOSURES_MAX); back++)
        if (go_function_read(file->state, memory_of(file), index - back, maker) &&
            text_equal(go_name(file->state, memory_of(file), maker->name, &other),
                       buffer_text(&own)))
            return true;
    return false;
}

/* Before Go 1.21, the functions that switch stacks on x86-64 have no frame. */
static uint64_t fill_gap(const struct runtime_file *file, const struct runtime_gap *gap)
{
    struct go_function caller;
    if (file->layout->arch->machine != EM_X86_64)
        return 0;
    bool found = gap->callee ? function_at(file, gap->callee, &caller)
                             : find_maker(file, gap->inner, &caller);
    return found ? find_call(file, &caller, gap) : 0;
}

const struct runtime runtime_go = {open_table, describe, fill_gap};
