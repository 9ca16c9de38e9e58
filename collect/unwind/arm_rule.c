#include "collect/unwind/arm_rule.h"

#include "collect/unwind/arm_frame.h"
#include "common/base/cursor.h"
#include "common/base/map.h"

#define STEPS_MAX 4096
#define FORKS_MAX 1024
#define PROLOGUE_REACH 16384
#define PROLOGUE_LENGTH_MAX 32
#define THUMB_FRAME_POINTER 7
#define ARM_FRAME_POINTER 11
#define BLOCK_SIZE 256
#define SYSTEM_CALL_EXIT 1
#define SYSTEM_CALL_REGISTER 7

struct path {
    uint64_t address;
    struct arm_frame frame;
    bool has_called;
};

struct search {
    const struct layout *layout;
    const struct elf_source *file;
    bool thumb;
    uint64_t block_address;
    size_t block_size;
    uint8_t block[BLOCK_SIZE];
    struct map visited;
    VECTOR(struct path) forks; /* the other sides of conditional branches */
};

static bool fetch(struct search *search, uint64_t address, uint32_t *bits)
{
    if (address < search->block_address ||
        address + 4 > search->block_address + search->block_size) {
        /* The code is searched in both directions. */
        search->block_address = address - MIN_OF(address % BLOCK_SIZE, BLOCK_SIZE / 2);
        search->block_size = layout_read_at(search->layout, search->file, search->block_address,
                                            search->block, BLOCK_SIZE);
    }
    struct cursor in = cursor_over((struct bytes){search->block, search->block_size});
    cursor_seek(&in, address - search->block_address);
    *bits = (uint32_t)cursor_uint(&in, cursor_left(&in) == 2 ? 2 : 4);
    return !in.failure;
}

static bool decode_at(struct search *search, uint64_t address, struct arm_instruction *instruction)
{
    uint32_t bits;
    if (!fetch(search, address, &bits))
        return false;
    *instruction = arm_decode(bits, search->thumb);
    return true;
}

/* Samples do not say which set is in use. Most ARM words are unconditional, or Advanced SIMD. */
static bool looks_like_thumb(struct search *search, uint64_t address)
{
    unsigned always = 0, simd = 0;
    uint32_t bits;
    if (address % 4)
        return true;
    for (uint64_t at = address - 24; at != address + 32; at += 4) {
        if (fetch(search, at, &bits)) {
            always += bits >> 28 == 14;
            simd += bits >> 24 >= 0xf2 && bits >> 24 <= 0xf5;
        }
    }
    return always < 6 && always + simd < 8;
}

static bool sets_pc(const struct arm_instruction *instruction)
{
    if (instruction->operation == ARM_POP)
        return instruction->registers >> ARM_PC & 1;
    return instruction->rd == ARM_PC;
}

static bool pushes_link(const struct arm_instruction *instruction)
{
    return instruction->operation == ARM_PUSH && (instruction->registers >> ARM_LR & 1);
}

static void fork_path(struct search *search, const struct path *path, uint64_t address)
{
    if (search->forks.count < FORKS_MAX) {
        vector_push(&search->forks, *path);
        vector_last(&search->forks)->address = address;
    }
}

/* A jump through another register is a switch, or a tail call if lr has been popped. */
static bool returned(struct path *path, struct rule *rule)
{
    struct rule_value *registers = path->frame.registers, pc = registers[ARM_PC];
    if (!pc.load && pc.base != ARM_LR) {
        if (!registers[ARM_LR].load)
            return false;
        registers[ARM_PC] = registers[ARM_LR];
    }
    return arm_frame_rule(&path->frame, rule);
}

/* Follows one path, on which no conditional instruction takes effect. */
static bool follow(struct search *search, struct path *path, struct rule *rule)
{
    int32_t conditional_left = 0;
    bool exits = false;
    struct arm_instruction instruction;
    while (search->visited.count < STEPS_MAX && decode_at(search, path->address, &instruction)) {
        uint64_t address = path->address;
        if (layout_stubs_at(search->layout, address)) { /* a tail call */
            path->frame.registers[ARM_PC] = path->frame.registers[ARM_LR];
            return returned(path, rule);
        }
        uint32_t next = (uint32_t)search->visited.count;
        if (map_intern(&search->visited, address, 0, next) != next)
            return false;
        uint64_t target = (uint32_t)(address + (uint64_t)instruction.amount);
        path->address += instruction.size;
        if (conditional_left-- > 0 || instruction.conditional) {
            if (instruction.operation == ARM_BRANCH)
                fork_path(search, path, target);
            continue;
        }
        if (instruction.operation == ARM_SYSTEM_CALL && exits) {
            *rule = (struct rule){.kind = RULE_OUTERMOST};
            return true;
        }
        /* Only a thread's first function ends it right after a call. */
        exits = search->visited.count == 1 && instruction.operation == ARM_CONSTANT &&
                instruction.rd == SYSTEM_CALL_REGISTER && instruction.amount == SYSTEM_CALL_EXIT;
        /* The last call did not return, and this is the next function. */
        if (path->has_called && pushes_link(&instruction))
            return false;
        arm_frame_execute(&path->frame, &instruction);
        if (sets_pc(&instruction))
            return returned(path, rule);
        if (instruction.operation == ARM_IF_THEN)
            conditional_left = instruction.amount;
        else if (instruction.operation == ARM_BRANCH)
            path->address = target;
        else if (instruction.operation == ARM_CALL &&
                 arm_frame_unwind(&path->frame, search->layout, search->file, address))
            return arm_frame_rule(&path->frame, rule);
        path->has_called |= instruction.operation == ARM_CALL;
    }
    return false;
}

/* The last push of lr before `address`, or the push of variable arguments before that; or 0. */
static uint64_t find_prologue(struct search *search, uint64_t address)
{
    unsigned step = search->thumb ? 2 : 4;
    struct arm_instruction here, before;
    for (uint64_t at = address - step; address - at < PROLOGUE_REACH; at -= step) {
        if (!decode_at(search, at, &here) || !decode_at(search, at - step, &before))
            break;
        if (!pushes_link(&here) || here.conditional || before.size > step)
            continue;
        bool spills = before.operation == ARM_PUSH && before.registers < 16;
        return spills ? at - step : at;
    }
    return 0;
}

/* For a function that never returns: undoes what its prologue did. */
static bool undo_prologue(struct search *search, uint64_t address, struct rule *rule)
{
    struct arm_frame frame;
    struct arm_instruction instruction;
    uint64_t at = find_prologue(search, address);
    arm_frame_start(&frame);
    for (int n = 0; at && at < address && n < PROLOGUE_LENGTH_MAX; n++, at += instruction.size) {
        if (!decode_at(search, at, &instruction) || instruction.operation == ARM_CALL ||
            instruction.operation == ARM_BRANCH || sets_pc(&instruction))
            break;
        arm_frame_execute(&frame, &instruction);
    }
    uint8_t base = search->thumb ? THUMB_FRAME_POINTER : ARM_FRAME_POINTER;
    if (frame.registers[base].base != ARM_SP || frame.registers[base].load)
        base = ARM_SP;
    *rule = (struct rule){RULE_INFERRED, .cfa = rule_sum(base, -frame.registers[base].offset),
                          .return_address = rule_sum(SLOT_NONE, 0)};
    for (size_t i = 0; i < frame.push_count; i++) {
        struct rule_value place = rule_load(SLOT_CFA, frame.pushed[i].address.offset);
        uint8_t saved = frame.pushed[i].value.base;
        if (saved == ARM_LR)
            rule->return_address = place;
        else if (saved >= 4 && saved < 12)
            rule_save(rule, saved, place);
    }
    return frame.registers[base].base == ARM_SP && rule->return_address.load;
}

bool arm_rule(const struct layout *layout, const struct elf_source *file, uint64_t address,
              bool is_return, struct rule *rule)
{
    struct path start = {.address = address, .has_called = is_return};
    arm_frame_start(&start.frame);
    if (is_return && arm_frame_unwind(&start.frame, layout, file, address - 1))
        return arm_frame_rule(&start.frame, rule);
    struct search search = {.layout = layout, .file = file};
    search.thumb = looks_like_thumb(&search, address);
    bool found = false;
    fork_path(&search, &start, address);
    while (!found && search.forks.count) {
        struct path path = search.forks.items[--search.forks.count];
        found = follow(&search, &path, rule);
    }
    map_free(&search.visited);
    vector_free(&search.forks);
    if (!found && !is_return && arm_frame_unwind(&start.frame, layout, file, address))
        return arm_frame_rule(&start.frame, rule);
    return found || undo_prologue(&search, address, rule);
}

bool arm_runs_straight(const struct layout *layout, const struct elf_source *file, uint64_t from,
                       uint64_t to)
{
    struct search search = {.layout = layout, .file = file};
    struct arm_instruction instruction;
    search.thumb = looks_like_thumb(&search, from);
    while (decode_at(&search, from, &instruction)) {
        from += instruction.size;
        if (from > to)
            return true;
        if (pushes_link(&instruction) || sets_pc(&instruction) ||
            (instruction.operation == ARM_BRANCH && !instruction.conditional))
            break;
    }
    return false;
}
