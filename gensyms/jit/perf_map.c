#include "common/base/text.h"
#include "gensyms/dwarf/span.h"
#include "gensyms/jit/readers.h"

#define BAD_LINES_SHOWN 10

struct perf_map {
    span_vector entries; /* a rank is the entry's place in the file */
    u32_vector names;    /* by rank */
    u32_vector ends;     /* likewise: where the entry's line ends in the file */
    size_t bad_count;
    struct {
        size_t number;
        const char *why;
    } bad[BAD_LINES_SHOWN];
};

static void perf_map_free(struct perf_map *map)
{
    vector_free(&map->entries);
    vector_free(&map->names);
    vector_free(&map->ends);
}

/* What a writer that was stopped leaves: the start of a line, short of its name. */
static bool is_cut_short(struct bytes line)
{
    for (unsigned words = 0; line.size; words++) {
        struct bytes word = text_take_word(&line);
        uint64_t number;
        bool bare_prefix = word.size == 2 && word.data[0] == '0' && (word.data[1] | 0x20) == 'x';
        if (words == 2 || !(text_parse_hex(word, &number) || (bare_prefix && !line.size)))
            return false;
    }
    return true;
}

/* Returns what is wrong with the line, or NULL. */
static const char *read_line(struct bytes line, struct perf_map *map, struct string_pool *strings)
{
    uint64_t start, size;
    if (!text_parse_hex(text_take_word(&line), &start))
        return "the address is not hexadecimal";
    if (!text_parse_hex(text_take_word(&line), &size))
        return "the size is not hexadecimal";
    if (size > UINT32_MAX || size > UINT64_MAX - start)
        return "the size is too large";
    if (!line.size)
        return "the name is missing";
    if (memchr(line.data, 0, line.size))
        return "the name is not text";
    spans_add(&map->entries, start, start + size, map->names.count);
    vector_push(&map->names, string_pool_add_sized(strings, (const char *)line.data,
                                                   MIN_OF(line.size, STRING_MAX)));
    return NULL;
}

static void read_lines(struct bytes text, struct perf_map *map, struct string_pool *strings)
{
    struct text_lines lines = text_lines_over(text);
    for (struct bytes line; text_next_line(&lines, &line);) {
        const char *why = line.data[0] == '#' ? NULL : read_line(line, map, strings);
        if (map->ends.count < map->names.count)
            vector_push(&map->ends, (uint32_t)(line.data + line.size - text.data));
        if (!why || (!lines.terminated && is_cut_short(line)))
            continue;
        if (map->bad_count < BAD_LINES_SHOWN) {
            map->bad[map->bad_count].number = lines.number;
            map->bad[map->bad_count].why = why;
        }
        map->bad_count++;
    }
}

/* The sorted entries flattened by name, so that each address has its highest name or its lowest. */
static void extreme_names(const struct perf_map *map, uint32_t flip, span_vector *flat)
{
    vector_reserve(flat, map->entries.count);
    vector_each (entry, &map->entries)
        spans_add(flat, entry->start, entry->end, map->names.items[entry->rank] ^ flip);
    spans_flatten(flat);
}

static bool has_overlaps(const span_vector *sorted)
{
    for (size_t i = 1; i < sorted->count; i++)
        if (sorted->items[i - 1].end > sorted->items[i].start)
            return true;
    return false;
}

/* An address was given two names exactly when its highest and its lowest differ. */
static void find_disputed(const struct perf_map *map, span_vector *disputed)
{
    AUTO_VECTOR span_vector highest = {0};
    AUTO_VECTOR span_vector lowest = {0};
    extreme_names(map, 0, &highest);
    extreme_names(map, UINT32_MAX, &lowest);
    for (size_t h = 0, l = 0; h < highest.count && l < lowest.count;) {
        const struct span *high = &highest.items[h], *low = &lowest.items[l];
        if (high->rank != ~low->rank)
            spans_add(disputed, MAX_OF(high->start, low->start), MIN_OF(high->end, low->end), 0);
        h += high->end <= low->end;
        l += low->end <= high->end;
    }
}

static void add_stay(const struct jit_request *request, struct jit_stay stay,
                     struct syms_builder *builder)
{
    if (jit_limit_stay(request, &stay))
        vector_push(&builder->functions,
                    (struct syms_function_row){.start = stay.start,
                                               .size = stay.end - stay.start,
                                               .name = stay.name,
                                               .flags = stay.replaced ? SYMS_FUNCTION_AMBIGUOUS : 0,
                                               .when = stay.when});
}

static void add_functions_by_step(const struct jit_request *request, struct perf_map *map,
                                  struct syms_builder *builder)
{
    struct bytes text = request->contents;
    bool is_cut = text.size % JIT_BUFFER_UNIT == 0 && text.size && text.data[text.size - 1] != '\n';
    if (is_cut)
        jit_note_cut(request, vector_last(request->steps)->when.after);
    CLEANUP(jit_timeline_free) struct jit_timeline timeline = {0};
    vector_each (entry, &map->entries) {
        uint32_t end = map->ends.items[entry->rank];
        struct jit_stay stay = {entry->start, entry->end, .name = map->names.items[entry->rank]};
        if (!is_cut || end < text.size)
            jit_place_by_step(request, &timeline, stay, end, jit_writer_until(request));
    }
    vector_each (stay, &timeline.stays)
        add_stay(request, **stay, builder);
}

static void add_functions(const struct jit_request *request, struct perf_map *map,
                          struct syms_builder *builder)
{
    AUTO_VECTOR span_vector disputed = {0};
    spans_sort(&map->entries);
    if (has_overlaps(&map->entries))
        find_disputed(map, &disputed);
    spans_flatten(&map->entries);
    vector_reserve(&builder->functions, map->entries.count);
    vector_each (entry, &map->entries) {
        struct jit_stay stay = {entry->start, entry->end, .name = map->names.items[entry->rank]};
        stay.replaced =
            spans_overlap(&disputed, stay.start, stay.end) ||
            (request->earlier && spans_overlap(&request->earlier->spans, stay.start, stay.end));
        jit_note_claim(request, stay.start, stay.end, 0);
        add_stay(request, stay, builder);
    }
}

struct error *jit_read_perf_map(const struct jit_request *request, struct syms_builder *builder)
{
    CLEANUP(perf_map_free) struct perf_map map = {0};
    AUTO_BUFFER struct buffer converted = {0};
    struct bytes text = request->contents;
    if (text.size && text.data[0] >= 0xfe) {
        buffer_append(&converted, text.data, text.size);
        text_to_utf8(&converted);
        text = buffer_bytes(&converted);
    }
    read_lines(text, &map, &builder->strings);
    if (map.bad_count && !map.names.count)
        return error_new("line %zu: %s; expected a perf map (lines of START SIZE NAME), a jitdump "
                         "or an ELF file",
                         map.bad[0].number, map.bad[0].why);
    for (size_t i = 0; i < MIN_OF(map.bad_count, BAD_LINES_SHOWN); i++)
        syms_builder_warn(builder, "%s: line %zu: %s; expected START SIZE NAME", request->path,
                          map.bad[i].number, map.bad[i].why);
    if (map.bad_count > BAD_LINES_SHOWN)
        syms_builder_warn(builder, "%s: %zu lines in all cannot be read", request->path,
                          map.bad_count);
    if (jit_has_steps(request) && !converted.size)
        add_functions_by_step(request, &map, builder);
    else
        add_functions(request, &map, builder);
    builder->header.lines_problem = "a perf map has no lines";
    return NULL;
}
