#include "common/target/elf_image.h"

#include <elf.h>

#include "common/base/vector.h"
#include "common/target/elf_digest.h"

#define NOTES_MAX 65536
#define DEBUGLINK_MAX 4104
#define DEBUGLINK_SECTION ".gnu_debuglink"
#define TABLE_READ_AHEAD 4096

struct survey {
    struct elf_file file;
    struct elf_window table, contents;
    struct arena *arena;
    struct elf_image *image;
    struct identity build_id;
    bool has_debuglink, has_interpreter, has_code, has_emptied_code;
    uint32_t debuglink_crc;
    struct elf_section symbols;
    struct elf_section text; /* the largest that holds code */
};

static void survey_free(struct survey *survey)
{
    elf_window_free(&survey->table);
    elf_window_free(&survey->contents);
}

static void skip_padding(struct cursor *in, unsigned alignment)
{
    cursor_skip(in, MIN_OF((alignment - in->at % alignment) % alignment, cursor_left(in)));
}

struct bytes elf_notes_build_id(struct bytes notes, bool big_endian, unsigned alignment)
{
    struct cursor in = cursor_over(notes);
    in.big_endian = big_endian;
    while (cursor_left(&in)) {
        uint32_t name_size = cursor_u32(&in), size = cursor_u32(&in), type = cursor_u32(&in);
        struct bytes name = cursor_bytes(&in, name_size);
        skip_padding(&in, alignment);
        struct bytes contents = cursor_bytes(&in, size);
        skip_padding(&in, alignment);
        if (!in.failure && type == NT_GNU_BUILD_ID && name.size == sizeof ELF_NOTE_GNU &&
            memcmp(name.data, ELF_NOTE_GNU, name.size) == 0)
            return contents;
    }
    return (struct bytes){0};
}

static void read_notes(struct survey *survey, uint64_t offset, uint64_t size, uint64_t alignment)
{
    if (survey->build_id.size)
        return;
    struct cursor in = elf_window_at(&survey->contents, offset, MIN_OF(size, NOTES_MAX));
    struct bytes notes = cursor_bytes(&in, cursor_left(&in));
    struct bytes id = elf_notes_build_id(notes, in.big_endian, 4);
    if (!id.size && alignment == 8)
        id = elf_notes_build_id(notes, in.big_endian, 8);
    if (id.size)
        survey->build_id = identity_make(IDENTITY_BUILD_ID, id.data, id.size);
}

static void read_debuglink(struct survey *survey, const struct elf_section *names,
                           const struct elf_section *section)
{
    if (section->size > DEBUGLINK_MAX || section->name >= names->size)
        return;
    struct cursor in =
        elf_window_at(&survey->contents, names->offset + section->name, sizeof DEBUGLINK_SECTION);
    if (strcmp(cursor_string(&in), DEBUGLINK_SECTION) != 0)
        return;
    in = elf_window_at(&survey->contents, section->offset, section->size);
    const char *name = cursor_string(&in);
    skip_padding(&in, 4);
    uint32_t crc = cursor_u32(&in);
    if (in.failure)
        return;
    survey->image->debuglink = arena_string(survey->arena, name);
    survey->debuglink_crc = crc;
    survey->has_debuglink = true;
}

static void include_extent(struct survey *survey, uint64_t offset, uint64_t size)
{
    if (size && elf_file_holds(&survey->file, offset, size))
        survey->image->size = MAX_OF(survey->image->size, offset + size);
}

static void read_sections(struct survey *survey)
{
    const struct elf_file *file = &survey->file;
    struct elf_section names, section;
    bool has_names = elf_file_section(&survey->table, file->names_section, &names);
    include_extent(survey, file->sections_at, (uint64_t)file->section_count * file->section_size);
    for (uint32_t i = 1; elf_file_section(&survey->table, i, &section); i++) {
        if (section.flags & SHF_EXECINSTR && section.size > survey->text.size)
            survey->text = section;
        if (section.type == SHT_NOBITS) {
            survey->has_emptied_code |= (section.flags & SHF_EXECINSTR) != 0;
            continue;
        }
        survey->has_code |= (section.flags & SHF_EXECINSTR) != 0;
        include_extent(survey, section.offset, section.size);
        if (section.type == SHT_NOTE)
            read_notes(survey, section.offset, section.size, section.alignment);
        else if (section.type == SHT_SYMTAB)
            survey->symbols = section;
        else if (section.type == SHT_PROGBITS && !(section.flags & SHF_ALLOC) && has_names)
            read_debuglink(survey, &names, &section);
    }
    survey->image->debug_only = survey->has_emptied_code && !survey->has_code;
}

static struct error *read_segments(struct survey *survey)
{
    AUTO_VECTOR VECTOR(struct module_segment) loads = {0};
    for (uint32_t i = 0; i < survey->file.segment_count; i++) {
        struct elf_segment segment;
        if (!elf_file_segment(&survey->table, i, &segment))
            return error_new("program header %u is damaged or cut short", i);
        survey->has_interpreter |= segment.type == PT_INTERP;
        /* A debug file may keep offsets that were right only in the file it came from. */
        if (segment.type == PT_NOTE && !survey->image->debug_only)
            read_notes(survey, segment.offset, segment.size, segment.alignment);
        if (segment.type != PT_LOAD)
            continue;
        if (loads.count == MODULE_SEGMENTS_MAX)
            return error_new("more than %d load segments", MODULE_SEGMENTS_MAX);
        include_extent(survey, segment.offset, segment.size);
        vector_push(&loads, (struct module_segment){.offset = segment.offset,
                                                    .address = segment.address,
                                                    .size = segment.size,
                                                    .flags = segment.flags & (PF_R | PF_W | PF_X)});
    }
    struct module_info *module = &survey->image->module;
    if (loads.count)
        module->segments =
            arena_copy(survey->arena, loads.items, loads.count * sizeof *loads.items);
    module->segment_count = loads.count;
    return NULL;
}

/* Overlapping segments would let a small file ask for any amount of hashing. */
static bool segments_are_modest(const struct survey *survey)
{
    const struct module_info *module = &survey->image->module;
    uint64_t total = 0;
    for (size_t i = 0; i < module->segment_count; i++)
        total += MIN_OF(module->segments[i].size, survey->file.size);
    return total / 4 <= survey->file.size;
}

static struct error *identify(struct survey *survey)
{
    struct module_info *module = &survey->image->module;
    struct identity *identity = &module->identity;
    if (identity->tag == IDENTITY_NONE && module->segment_count && !survey->image->debug_only) {
        uint64_t hash;
        if (!segments_are_modest(survey))
            return error_new("the load segments overlap");
        TRY(elf_digest_content(&survey->file, module, &hash));
        AUTO_BUFFER struct buffer bytes = {0};
        buffer_put_le(&bytes, hash, sizeof hash);
        *identity = identity_make(IDENTITY_CONTENT, bytes.data, bytes.size);
    }
    if (identity->tag == IDENTITY_BUILD_ID && survey->text.size && survey->file.type != ET_REL)
        identity->code_digest = elf_digest_code(&survey->file, &survey->text);
    identity->has_debuglink = survey->has_debuglink;
    identity->debuglink_crc = survey->debuglink_crc;
    struct elf_section names;
    if (survey->symbols.size && elf_file_section(&survey->table, survey->symbols.link, &names))
        elf_digest_symbols(&survey->file, &survey->symbols, &names, identity);
    return NULL;
}

struct error *elf_image_read(struct elf_source source, enum elf_effort effort, struct arena *arena,
                             struct elf_image *image)
{
    *image = (struct elf_image){0};
    CLEANUP(survey_free) struct survey survey = {.arena = arena, .image = image};
    const struct elf_file *file = &survey.file;
    TRY(elf_file_open(source, &survey.file));
    survey.table = survey.contents = (struct elf_window){file, .read_ahead = TABLE_READ_AHEAD};
    read_sections(&survey);
    TRY(read_segments(&survey));

    image->type = file->type;
    image->entry = file->entry;
    image->module.identity = survey.build_id;
    image->module.kind =
        file->type == ET_EXEC || survey.has_interpreter ? MODULE_USER : MODULE_SHARED;
    image->module.machine = file->machine;
    image->module.bits = file->word * 8;
    image->module.big_endian = file->big_endian;
    return effort == ELF_IDENTIFY ? identify(&survey) : NULL;
}

bool elf_image_is_at(struct elf_source source)
{
    struct elf_file file;
    return !error_discard(elf_file_open(source, &file));
}

bool elf_image_find_start(int fd, uint64_t offset, uint64_t *start)
{
    AUTO_ARENA struct arena arena = {0};
    struct elf_image image;
    bool plain =
        !error_discard(elf_image_read(elf_source_file(fd, 0), ELF_HEADERS_ONLY, &arena, &image));
    *start = 0;
    if (plain && offset < image.size)
        return true;
    for (uint64_t at = offset - offset % ELF_ARCHIVE_ALIGNMENT; at; at -= ELF_ARCHIVE_ALIGNMENT) {
        if (error_discard(
                elf_image_read(elf_source_file(fd, at), ELF_HEADERS_ONLY, &arena, &image)))
            continue;
        if (offset - at < image.size) {
            *start = at;
            return true;
        }
    }
    return plain;
}
