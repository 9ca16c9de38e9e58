#include "collect/ptrace/detour.h"

#include <unistd.h>

#include "collect/ptrace/detour_code.h"
#include "common/target/proc_maps.h"

/* No call has this result. */
#define NEVER INT32_MIN
#define SEGMENTS_MAX 64
/* Every detour of an architecture starts with these many equal bytes. */
#define MARK_SIZE 16
#define FRAME_WORDS_MAX (FRAME_STEPS + DETOUR_STEPS_MAX * STEP_WORDS + DETOUR_DATA_MAX)

/* A mapping of code, and where the header of its ELF file is mapped. */
struct host {
    uint64_t header, start, end;
};

/* Only these two are sure to stay mapped for as long as the call lasts. */
struct hosts {
    uint64_t pc;
    struct host vdso, caller;
    uint64_t header, header_inode;
};

struct detour_word detour_add_data(struct detour_plan *plan, const struct detour_word *words,
                                   size_t count)
{
    memcpy(plan->data + plan->data_count, words, count * sizeof *words);
    plan->data_count += count;
    return (struct detour_word){plan->data_count - count, true};
}

static struct error *consider_mapping(void *context, const struct proc_mapping *mapping)
{
    struct hosts *hosts = context;
    if (mapping->inode && mapping->offset == 0) {
        hosts->header = mapping->start;
        hosts->header_inode = mapping->inode;
    }
    if (!mapping->executable || !mapping->readable || mapping->writable || mapping->shared)
        return NULL;
    if (strcmp(mapping->path, "[vdso]") == 0)
        hosts->vdso = (struct host){mapping->start, mapping->start, mapping->end};
    else if (hosts->pc - mapping->start < mapping->end - mapping->start && mapping->inode &&
             mapping->inode == hosts->header_inode)
        hosts->caller = (struct host){hosts->header, mapping->start, mapping->end};
    return NULL;
}

/* Where the segments that lie in the mapping end. What follows is there only to fill a page. */
static uint64_t end_of_use(int memory, unsigned word, const struct host *host)
{
    bool wide = word == 8;
    uint64_t table, sizes[2], end = 0, bias = 0;
    char magic[SELFMAG];
    if (pread(memory, magic, SELFMAG, (off_t)host->header) != SELFMAG ||
        memcmp(magic, ELFMAG, SELFMAG) != 0 ||
        !call_read_words(memory, host->header + (wide ? 32 : 28), word, &table, 1) ||
        !call_read_words(memory, host->header + (wide ? 54 : 42), 2, sizes, 2) ||
        sizes[1] > SEGMENTS_MAX)
        return host->end;
    for (uint64_t i = 0, loads = 0; i < sizes[1]; i++) {
        uint64_t at = host->header + table + i * sizes[0], type, fields[6];
        if (!call_read_words(memory, at, 4, &type, 1) ||
            !call_read_words(memory, at, word, fields, COUNT_OF(fields)))
            return host->end;
        uint64_t offset = fields[1], address = fields[2], size = fields[5];
        if (type == PT_LOAD && !loads++)
            bias = host->header - (address - offset);
        if (type == PT_LOAD && bias + address < host->end)
            end = MAX_OF(end, bias + address + size);
    }
    return end > host->start ? end : host->end;
}

/* Slots are filled from the mapping's end and never changed, since a thread may be in any one. */
static uint64_t place_in(int memory, const struct thread_registers *registers,
                         const struct detour_code *code, const struct host *host)
{
    uint64_t pc = registers_get(registers, registers->set->pc);
    size_t size = code->code.size, slot = (size + 15) / 16 * 16;
    uint8_t wanted[DETOUR_CODE_MAX], found[DETOUR_CODE_MAX];
    if (!host->end)
        return 0;
    memcpy(wanted, code->code.data, size);
    uint64_t lowest = end_of_use(memory, registers->set->word, host);
    for (uint64_t at = host->end - slot; at >= lowest; at -= slot) {
        if ((code->aim && !code->aim(wanted + size, (int64_t)(pc - (at + size)))) ||
            pread(memory, found, size, (off_t)at) != (ssize_t)size)
            return 0;
        if (memcmp(found, wanted, size) == 0)
            return at;
        if (memcmp(found, wanted, MARK_SIZE) != 0)
            return pwrite(memory, wanted, size, (off_t)at) == (ssize_t)size ? at : 0;
    }
    return 0;
}

static uint64_t place_code(pid_t tid, int memory, const struct thread_registers *registers,
                           const struct detour_code *code)
{
    struct hosts hosts = {.pc = registers_get(registers, registers->set->pc)};
    if (error_discard(proc_maps_read((uint32_t)tid, consider_mapping, &hosts)))
        return 0;
    uint64_t address = place_in(memory, registers, code, &hosts.vdso);
    return address ? address : place_in(memory, registers, code, &hosts.caller);
}

static bool write_words(int memory, uint64_t address, unsigned size, const uint64_t *words,
                        size_t count)
{
    uint32_t narrow[FRAME_WORDS_MAX];
    for (size_t i = 0; i < count; i++)
        narrow[i] = (uint32_t)words[i];
    const void *data = size == sizeof *words ? (const void *)words : narrow;
    return pwrite(memory, data, size * count, (off_t)address) == (ssize_t)(size * count);
}

static void wrap_in_socketcall(struct detour_plan *plan, uint64_t operation)
{
    for (size_t i = 0; i < plan->step_count; i++) {
        struct detour_word *arguments = plan->steps[i].arguments;
        arguments[1] = detour_add_data(plan, arguments, CALL_ARGUMENTS);
        arguments[0] = (struct detour_word){operation};
    }
}

static uint64_t resolve(struct detour_word word, uint64_t data, unsigned size)
{
    return word.is_index ? data + word.value * size : word.value;
}

static void fill_frame(uint64_t *frame, uint64_t address, const struct thread_registers *registers,
                       uint64_t number, const struct detour_plan *plan)
{
    const struct register_set *set = registers->set;
    uint64_t *at = frame + FRAME_STEPS;
    uint64_t data = address + (FRAME_STEPS + plan->step_count * STEP_WORDS) * set->word;
    frame[FRAME_STEP] = address + (uint64_t)FRAME_STEPS * set->word;
    frame[FRAME_TOTAL] = plan->done;
    frame[FRAME_FLAGS] = call_flags_errors(registers) ? UINT64_MAX : 0;
    /* On s390 the number is in the instruction, or else in the register before the result's. */
    frame[FRAME_NUMBER_REGISTER] = registers_get(
        registers, set->call_number == REGISTER_ABSENT ? set->result - 1U : set->call_number);
    for (size_t i = 0; i < CALL_ARGUMENTS; i++)
        if (set->arguments[i] != REGISTER_ABSENT)
            frame[FRAME_ARGUMENTS + i] = registers_get(registers, set->arguments[i]);
    for (size_t i = 0; i < plan->step_count; i++, at += STEP_WORDS) {
        at[STEP_NUMBER] = number;
        for (size_t k = 0; k < CALL_ARGUMENTS; k++)
            at[STEP_ARGUMENTS + k] = resolve(plan->steps[i].arguments[k], data, set->word);
        at[STEP_EXPECTED] = i + 1 < plan->step_count ? plan->steps[i].expected : (uint64_t)NEVER;
    }
    for (size_t i = 0; i < plan->data_count; i++)
        at[i] = resolve(plan->data[i], data, set->word);
}

bool detour_start(pid_t tid, int memory, const struct thread_registers *registers,
                  const struct call *call, const struct detour_plan *asked)
{
    const struct detour_code *code = detour_code_of(registers->machine);
    uint64_t entry = code ? place_code(tid, memory, registers, code) : 0;
    if (!entry)
        return false;
    struct detour_plan plan = *asked;
    if (call->socket_operation)
        wrap_in_socketcall(&plan, call->socket_operation);

    unsigned word = registers->set->word;
    size_t count = FRAME_STEPS + plan.step_count * STEP_WORDS + plan.data_count;
    uint64_t sp = registers_get(registers, registers->set->sp), frame[FRAME_WORDS_MAX] = {0};
    frame[FRAME_SP] = sp - (code->pops_return ? word : 0);
    uint64_t address = code->frame_size
                           ? sp - code->frame_size
                           : (frame[FRAME_SP] - code->red_zone - count * word) / 16 * 16;
    fill_frame(frame, address, registers, call->number, &plan);
    struct thread_registers diverted = *registers;
    return address % 16 == 0 && address + count * word <= sp &&
           call_arrange_jump(&diverted, entry, address, &frame[FRAME_PC]) &&
           write_words(memory, address, word, frame, count) &&
           (!code->pops_return ||
            write_words(memory, frame[FRAME_SP], word, &frame[FRAME_PC], 1)) &&
           registers_write(tid, &diverted);
}
