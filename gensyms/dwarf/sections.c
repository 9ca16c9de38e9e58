#include "gensyms/dwarf/sections.h"

#include <limits.h>
#include <zstd.h>
#ifdef HAVE_LIBDEFLATE
#include <libdeflate.h>
#else
#define ZLIB_CONST
#include <zlib.h>
#endif

#include "common/base/parallel.h"
#include "common/base/text.h"
#include "gensyms/dwarf/relocate.h"

/* ELF's numbers; older headers lack zstd's. */
enum compression {
    COMPRESSION_NONE,
    COMPRESSION_ZLIB,
    COMPRESSION_ZSTD,
};

/* Deflate cannot do better than this, and real sections do not come near it with zstd. */
#define RATIO_MAX 1100
#define ALWAYS_ALLOWED ((uint64_t)64 << 20)

static const char *const suffixes[DEBUG_SECTIONS] = {
    [DEBUG_INFO] = "info",       [DEBUG_LINE] = "line",         [DEBUG_STR] = "str",
    [DEBUG_ABBREV] = "abbrev",   [DEBUG_LINE_STR] = "line_str", [DEBUG_STR_OFFSETS] = "str_offsets",
    [DEBUG_ADDR] = "addr",       [DEBUG_RANGES] = "ranges",     [DEBUG_RNGLISTS] = "rnglists",
    [DEBUG_ARANGES] = "aranges", [DEBUG_CU_INDEX] = "cu_index",
};

struct stored {
    const struct object_section *section; /* NULL when absent */
    uint32_t compression;
    uint64_t size; /* once decompressed */
    struct error *error;
};

struct load {
    struct stored stored[DEBUG_SECTIONS];
    struct debug_sections *sections;
};

static enum debug_section kind_of(const char *name, bool split)
{
    if (!text_starts_with(name, ".debug_") && !text_starts_with(name, ".zdebug_"))
        return DEBUG_SECTIONS;
    const char *rest = strchr(name, '_') + 1;
    enum debug_section kind = 0;
    while (kind < DEBUG_SECTIONS &&
           !(text_starts_with(rest, suffixes[kind]) &&
             !strcmp(rest + strlen(suffixes[kind]), split && kind != DEBUG_CU_INDEX ? ".dwo" : "")))
        kind++;
    return kind;
}

/* Type units come in groups, or in sections of the same name ahead of the one with the code. */
static void find_sections(const struct elf_object *elf, bool split,
                          struct stored stored[DEBUG_SECTIONS])
{
    vector_each (section, &elf->sections) {
        const GElf_Shdr *header = &section->header;
        enum debug_section kind = kind_of(section->name, split);
        if (kind < DEBUG_SECTIONS && header->sh_type != SHT_NOBITS && header->sh_size &&
            !(header->sh_flags & SHF_GROUP))
            stored[kind].section = section;
    }
}

bool debug_has_units(const struct elf_object *elf)
{
    struct stored stored[DEBUG_SECTIONS] = {0};
    find_sections(elf, false, stored);
    return stored[DEBUG_INFO].section;
}

static struct error *locate(const struct elf_object *elf, struct stored *stored,
                            struct bytes *bytes)
{
    struct cursor in = elf_object_contents(elf, stored->section);
    if (in.failure)
        return error_new("the file ends before the section does");
    if (stored->section->header.sh_flags & SHF_COMPRESSED) {
        unsigned width = elf_object_word(elf);
        stored->compression = cursor_u32(&in);
        cursor_skip(&in, width - 4);
        stored->size = cursor_uint(&in, width);
        cursor_skip(&in, width);
        if (!in.failure && stored->compression != COMPRESSION_ZLIB &&
            stored->compression != COMPRESSION_ZSTD)
            return error_new("compression method %u is unknown", stored->compression);
    } else if (text_starts_with(stored->section->name, ".z")) {
        stored->compression = COMPRESSION_ZLIB;
        in.big_endian = true;
        cursor_skip(&in, strlen("ZLIB"));
        stored->size = cursor_u64(&in);
    }
    if (in.failure)
        return error_new("%s", in.failure);
    *bytes = cursor_bytes(&in, cursor_left(&in));
    if (stored->size > MAX_OF(ALWAYS_ALLOWED, (uint64_t)bytes->size * RATIO_MAX) ||
        stored->size > SIZE_MAX / 2)
        return error_new("it claims to hold %llu bytes in %zu", (unsigned long long)stored->size,
                         bytes->size);
    return NULL;
}

#ifdef HAVE_LIBDEFLATE
static bool inflate_zlib(struct bytes in, uint8_t *out, size_t size)
{
    struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
    bool whole = state && libdeflate_zlib_decompress(state, in.data, in.size, out, size, NULL) ==
                              LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(state);
    return whole;
}
#else
static bool inflate_zlib(struct bytes in, uint8_t *out, size_t size)
{
    z_stream stream = {.next_in = in.data, .next_out = out};
    int status = inflateInit(&stream);
    while (status == Z_OK) {
        stream.avail_in = MIN_OF(in.size - (size_t)(stream.next_in - in.data), UINT_MAX);
        stream.avail_out = MIN_OF(size - (size_t)(stream.next_out - out), UINT_MAX);
        status = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END && stream.next_out == out + size;
}
#endif

static void decompress(void *context, size_t kind, unsigned worker)
{
    (void)worker;
    struct load *load = context;
    struct stored *stored = &load->stored[kind];
    if (stored->compression == COMPRESSION_NONE || stored->error)
        return;
    struct bytes in = load->sections->bytes[kind];
    size_t size = stored->size;
    /* Not must_malloc(): on a small target, too big a section should cost only its lines. */
    uint8_t *out = load->sections->owned[kind] = malloc(size + 1);
    if (!out)
        stored->error = error_new("there is no memory for its %zu bytes", size);
    else if (stored->compression == COMPRESSION_ZLIB
                 ? inflate_zlib(in, out, size)
                 : ZSTD_decompress(out, size, in.data, in.size) == size)
        load->sections->bytes[kind] = (struct bytes){out, size};
    else
        stored->error = error_new("its compressed data is damaged");
}

static struct error *relocate(const struct elf_object *elf, const struct debug_loading *how,
                              struct load *load)
{
    struct debug_sections *sections = load->sections;
    sections->relocated = true;
    for (size_t kind = 0; kind < DEBUG_SECTIONS; kind++) {
        struct bytes *bytes = &sections->bytes[kind];
        if (!bytes->size)
            continue;
        if (!sections->owned[kind])
            bytes->data = sections->owned[kind] = must_copy(bytes->data, bytes->size);
        TRY(error_wrap(debug_relocate(elf, load->stored[kind].section, how->placement,
                                      sections->owned[kind], bytes->size),
                       "%s", load->stored[kind].section->name));
    }
    return NULL;
}

/* Afterwards any offset inside the section starts a terminated string. */
static void drop_unterminated(struct bytes *strings)
{
    while (strings->size && strings->data[strings->size - 1])
        strings->size--;
}

struct error *debug_sections_load(const struct elf_object *elf, const struct debug_loading *how,
                                  struct debug_sections *sections)
{
    struct load load = {.sections = sections};
    sections->big_endian = elf->image.module.big_endian;
    find_sections(elf, how->split, load.stored);
    uint64_t packed = 0;
    for (size_t kind = 0; kind < DEBUG_SECTIONS; kind++) {
        if (load.stored[kind].section)
            load.stored[kind].error = locate(elf, &load.stored[kind], &sections->bytes[kind]);
        packed += load.stored[kind].size;
    }
    parallel_for(DEBUG_SECTIONS, packed > (1 << 18) ? how->workers : 1, decompress, &load);

    struct error *first = NULL;
    for (size_t kind = 0; kind < DEBUG_SECTIONS; kind++) {
        if (first)
            error_discard(load.stored[kind].error);
        else if (load.stored[kind].error)
            first = error_wrap(load.stored[kind].error, "%s", load.stored[kind].section->name);
    }
    TRY(first);
    if (elf->image.type == ET_REL && !how->split)
        TRY(relocate(elf, how, &load));
    drop_unterminated(&sections->bytes[DEBUG_STR]);
    drop_unterminated(&sections->bytes[DEBUG_LINE_STR]);
    return NULL;
}

void debug_sections_free(struct debug_sections *sections)
{
    for (size_t kind = 0; kind < DEBUG_SECTIONS; kind++)
        free(sections->owned[kind]);
    *sections = (struct debug_sections){0};
}

const char *debug_string_at(const struct debug_sections *sections, enum debug_section which,
                            uint64_t offset)
{
    const struct bytes *strings = &sections->bytes[which];
    return offset < strings->size ? (const char *)strings->data + offset : NULL;
}
