#include "formats/syms/layout.h"

#include "common/base/hash.h"
#include "formats/identity/encoding.h"

enum {
    WARNINGS_MAX = 200,
    LOADS_MAX = 200000,
    BLOCKS_MAX = 1 << 20
};

#define HEADER_STRINGS(h)                                                                          \
    {                                                                                              \
        &(h)->names_from, &(h)->lines_from, &(h)->problem_text, &(h)->lines_problem                \
    }

const char *syms_problem_name(enum syms_problem problem)
{
    static const char *const names[] = {
        "none", "stripped", "not-found", "identity-differs", "kallsyms-hidden", "generated"};
    return names[problem];
}

const char *syms_source_name(enum syms_source source)
{
    static const char *const names[] = {"none",          "frames",   "dynsym",
                                        "minidebuginfo", "kallsyms", "symtab",
                                        "perf-map",      "jitdump",  "given"};
    return names[source];
}

uint32_t block_type_of(enum block_kind kind)
{
    static const uint32_t types[BLOCK_KINDS] = {
        [BLOCK_FUNCTIONS] = CHUNK_TYPE('F', 'U', 'N', 'C'),
        [BLOCK_LINES] = CHUNK_TYPE('L', 'I', 'N', 'E'),
        [BLOCK_CODE] = CHUNK_TYPE('C', 'O', 'D', 'E'),
        [BLOCK_COVERS] = CHUNK_TYPE('C', 'O', 'V', 'R'),
        [BLOCK_CHECKSUMS] = CHUNK_TYPE('S', 'U', 'M', 'S'),
        [BLOCK_TEXT] = CHUNK_TYPE('T', 'E', 'X', 'T'),
        [BLOCK_STRINGS] = CHUNK_TYPE('S', 'T', 'R', 'S'),
    };
    return types[kind];
}

enum block_kind block_kind_of(uint32_t type)
{
    enum block_kind kind = BLOCK_FUNCTIONS;
    while (kind < BLOCK_KINDS && block_type_of(kind) != type)
        kind++;
    return kind;
}

struct range_shape range_shape_of(enum block_kind kind)
{
    if (kind == BLOCK_FUNCTIONS)
        return (struct range_shape){4, 1 << FUNCTION_NAME};
    if (kind == BLOCK_LINES)
        return (struct range_shape){3, 1 << LINE_NUMBER | 1 << LINE_SCOPE};
    return (struct range_shape){1, 0};
}

static void encode_lists(const struct syms_header *header, struct buffer *out)
{
    size_t warnings = MIN_OF(header->warning_count, WARNINGS_MAX);
    buffer_put_uvar(out, warnings);
    for (size_t i = 0; i < warnings; i++)
        buffer_put_string(out, header->warnings[i]);
    size_t loads = MIN_OF(header->load_count, LOADS_MAX);
    buffer_put_uvar(out, loads);
    for (size_t i = 0; i < loads; i++) {
        buffer_put_uvar(out, header->loads[i].pid);
        buffer_put_uvar(out, header->loads[i].start);
        buffer_put_uvar(out, header->loads[i].size);
        buffer_put_uvar(out, header->loads[i].offset);
    }
}

uint64_t layer_head_encode(const struct syms_header *header, const block_entry_vector *entries,
                           struct buffer *out)
{
    buffer_put_uvar(out, header->created);
    size_t digested = out->size;
    module_encode(&header->module, out);
    buffer_put_uvar(out, header->flags);
    buffer_put_uvar(out, header->source);
    buffer_put_uvar(out, header->problem);
    buffer_put_uvar(out, header->covers_all);
    buffer_put_uvar(out, header->built);
    const char *const *strings[] = HEADER_STRINGS(header);
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        buffer_put_string(out, *strings[i]);
    encode_lists(header, out);
    buffer_put_uvar(out, entries->count);
    vector_each (entry, entries) {
        buffer_put_le(out, entry->type, 4);
        buffer_put_le(out, entry->checksum, 4);
        buffer_put_uvar(out, entry->first);
        buffer_put_uvar(out, entry->last - entry->first);
        buffer_put_uvar(out, entry->when.from);
        buffer_put_uvar(out, entry->when.until);
    }
    return hash_bytes(out->data + digested, out->size - digested, 0);
}

static void decode_lists(struct cursor *in, struct arena *arena, struct syms_header *header)
{
    header->warning_count = cursor_count(in, WARNINGS_MAX);
    const char **warnings = arena_alloc(arena, header->warning_count, sizeof *warnings);
    for (size_t i = 0; i < header->warning_count; i++)
        warnings[i] = arena_string(arena, cursor_string(in));
    header->warnings = warnings;

    header->load_count = cursor_count(in, MIN_OF(cursor_left(in) / 4, LOADS_MAX));
    struct syms_load *loads = arena_alloc(arena, header->load_count, sizeof *loads);
    for (size_t i = 0; i < header->load_count; i++) {
        loads[i].pid = cursor_uvar32(in);
        loads[i].start = cursor_uvar(in);
        loads[i].size = cursor_uvar(in);
        loads[i].offset = cursor_uvar(in);
    }
    header->loads = loads;
}

uint64_t layer_head_decode(struct cursor *in, struct arena *arena, struct syms_header *header,
                           block_entry_vector *entries)
{
    header->created = cursor_uvar(in);
    uint64_t digest = hash_bytes(in->data + in->at, cursor_left(in), 0);
    module_decode(in, arena, &header->module);
    header->flags = cursor_uvar32(in);
    header->source = (enum syms_source)cursor_uvar_max(in, SYMS_SOURCE_GIVEN);
    header->problem = (enum syms_problem)cursor_uvar_max(in, SYMS_PROBLEM_GENERATED);
    header->covers_all = cursor_uvar32(in);
    header->built = cursor_uvar(in);
    const char **strings[] = HEADER_STRINGS(header);
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        const char *text = cursor_string(in);
        *strings[i] = *text ? arena_string(arena, text) : NULL;
    }
    decode_lists(in, arena, header);
    for (size_t left = cursor_count(in, BLOCKS_MAX); left && !in->failure; left--) {
        struct block_entry *entry = vector_add(entries);
        entry->type = cursor_u32(in);
        entry->checksum = cursor_u32(in);
        entry->first = cursor_uvar(in);
        entry->last = entry->first + cursor_uvar_max(in, UINT64_MAX - entry->first);
        entry->when.from = cursor_uvar(in);
        entry->when.until = cursor_uvar(in);
    }
    return digest;
}
