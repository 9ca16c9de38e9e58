#include "postproc/code/routine.h"

#include "common/base/map.h"
#include "common/base/text.h"
#include "postproc/code/no_return.h"

enum {
    SMALLEST_PAGE = 4096,
    DATA_ROW = 4
};

void routine_free(struct routine *routine)
{
    outline_free(&routine->outline);
    vector_free(&routine->runs);
    buffer_free(&routine->bytes);
    vector_free(&routine->instructions);
}

static void read_part(struct routine *routine, const struct code_source *source,
                      struct code_part part)
{
    uint64_t size = MIN_OF(part.end - part.start, OUTLINE_BYTES_MAX - routine->bytes.size);
    routine->partial |= size < part.end - part.start;
    for (uint64_t done = 0; done < size;) {
        uint64_t start = part.start + done;
        size_t at = routine->bytes.size;
        size_t got = code_source_read(source, start, size - done, &routine->bytes);
        if (got)
            vector_push(&routine->runs, (struct routine_run){start, start + got, at, part.thumb});
        else
            routine->partial = true;
        done += got ? got : SMALLEST_PAGE - start % SMALLEST_PAGE;
    }
}

static int compare_runs(const void *a, const void *b)
{
    const struct routine_run *left = a, *right = b;
    return COMPARE(left->start, right->start);
}

/* The sorted ranges of the run that are known to hold tables and constants. */
static void find_data(const struct routine *routine, const struct code_source *source,
                      const struct routine_run *run, code_range_vector *data)
{
    struct syms_code stored;
    for (uint64_t at = run->start; at < run->end &&
                                   syms_find_code(source->syms, at, source->time, &stored) &&
                                   stored.start + stored.bytes.size > at;) {
        at = stored.start + stored.bytes.size;
        if (stored.flags & SYMS_CODE_DATA)
            vector_push(data, (struct code_range){stored.start, at});
    }
    vector_each (table, &routine->outline.tables) {
        /* A Thumb table of an odd size is padded. */
        uint64_t end = table->extent.end + (run->thumb && table->extent.end % 2);
        if (!table->is_code)
            vector_push(data, (struct code_range){table->extent.start, end});
    }
    code_ranges_merge(data, 0);
}

static struct bytes run_bytes(const struct routine *routine, const struct routine_run *run,
                              uint64_t start, uint64_t end)
{
    return (struct bytes){routine->bytes.data + run->at + (start - run->start), end - start};
}

static void decode_run(struct routine *routine, const struct code_source *source,
                       const struct routine_run *run, const u64_vector *anchors)
{
    AUTO_VECTOR code_range_vector data = {0};
    AUTO_MAP struct map literals = {0};
    find_data(routine, source, run, &data);
    size_t next_data = 0, anchor = u64_count_at_most(anchors->items, anchors->count, run->start);
    disassembler_start(source->disassembler, run->thumb);
    for (uint64_t at = run->start; at < run->end;) {
        while (next_data < data.count && data.items[next_data].end <= at)
            next_data++;
        while (anchor < anchors->count && anchors->items[anchor] <= at)
            anchor++;
        uint64_t end =
            anchor < anchors->count ? MIN_OF(run->end, anchors->items[anchor]) : run->end;
        bool is_data = next_data < data.count && data.items[next_data].start <= at;
        if (next_data < data.count)
            end = MIN_OF(end, is_data ? data.items[next_data].end : data.items[next_data].start);

        struct instruction *decoded = vector_add(&routine->instructions);
        if (is_data || (literals.count && map_get(&literals, at, 0) != MAP_NONE))
            *decoded =
                (struct instruction){at, .flow = FLOW_DATA, .size = MIN_OF(end - at, DATA_ROW)};
        else
            disassembler_next(source->disassembler, run_bytes(routine, run, at, end), at, decoded,
                              NULL);
        for (unsigned offset = 0; offset < decoded->literal_size; offset += DATA_ROW)
            *map_at(&literals, decoded->reference + offset, 0) = 0;
        at += decoded->size;
    }
}

void routine_decode(struct routine *routine, const struct code_source *source,
                    const u64_vector *anchors)
{
    struct code_image image = code_source_image(source);
    outline_complete(&image, &routine->outline);
    vector_each (part, &routine->outline.parts)
        read_part(routine, source, *part);
    vector_sort(&routine->runs, compare_runs);
    vector_each (run, &routine->runs)
        decode_run(routine, source, run, anchors);
    no_return_mark_calls(routine, source);
    struct syms_function entry;
    routine->is_plt_stub = syms_find_function(source->syms, routine->outline.parts.items[0].start,
                                              source->time, &entry) &&
                           entry.name && text_ends_with(entry.name, "@plt");
}

uint32_t routine_find(const struct routine *routine, uint64_t address)
{
    const struct instruction *all = routine->instructions.items;
    size_t low = 0, high = routine->instructions.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (all[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address - all[low - 1].address < all[low - 1].size ? low - 1 : ROUTINE_NONE;
}

static const struct routine_run *run_of(const struct routine *routine, uint64_t address)
{
    const struct routine_run *run = routine->runs.items;
    while (run->end <= address)
        run++;
    return run;
}

struct work routine_work(const struct routine *routine, struct disassembler *disassembler,
                         uint32_t index)
{
    const struct instruction *instruction = &routine->instructions.items[index];
    uint64_t address = instruction->address;
    if (instruction->flow == FLOW_DATA || instruction->undecoded)
        return (struct work){WORK_UNKNOWN};
    return disassembler_measure(disassembler, run_bytes(routine, run_of(routine, address), address,
                                                        address + instruction->size));
}

void routine_append_text(const struct routine *routine, struct disassembler *disassembler,
                         uint32_t index, struct buffer *text)
{
    const struct instruction *instruction = &routine->instructions.items[index];
    const struct routine_run *run = run_of(routine, instruction->address);
    if (run->start == instruction->address)
        disassembler_start(disassembler, run->thumb);
    struct bytes code =
        run_bytes(routine, run, instruction->address, instruction->address + instruction->size);
    struct instruction again;
    if (instruction->flow == FLOW_DATA || instruction->undecoded)
        disassemble_as_bytes(code, text);
    else
        disassembler_next(disassembler, code, instruction->address, &again, text);
}

bool routine_matches(const struct routine *routine, const struct code_source *source)
{
    AUTO_BUFFER struct buffer now = {0};
    vector_each (run, &routine->runs) {
        now.size = 0;
        if (code_source_read(source, run->start, run->end - run->start, &now) &&
            memcmp(now.data, routine->bytes.data + run->at, now.size) != 0)
            return false;
    }
    return true;
}
