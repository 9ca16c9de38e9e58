#include "common/target/elf_file.h"

#include <elf.h>
#include <errno.h>

#include "common/base/input_file.h"

void elf_window_free(struct elf_window *window)
{
    buffer_free(&window->bytes);
}

bool elf_file_holds(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    return offset <= file->size && size <= file->size - offset;
}

static bool move_window(struct elf_window *window, uint64_t offset, size_t size)
{
    const struct elf_file *file = window->file;
    size_t wanted = MIN_OF((uint64_t)size + window->read_ahead, file->size - offset);
    window->bytes.size = 0;
    uint8_t *room = buffer_reserve(&window->bytes, wanted);
    if (error_discard(input_read_at(file->source.fd, file->source.offset + offset, room, wanted)))
        return false;
    window->at = offset;
    window->bytes.size = wanted;
    return true;
}

struct cursor elf_window_at(struct elf_window *window, uint64_t offset, size_t size)
{
    const struct elf_file *file = window->file;
    struct cursor in = {.big_endian = file->big_endian};
    bool inside = window->bytes.data && offset >= window->at &&
                  offset + size <= window->at + window->bytes.size;
    if (!elf_file_holds(file, offset, size)) {
        cursor_fail(&in, "the file ends early");
    } else if (file->source.memory.data) {
        in.data = file->source.memory.data + offset;
        in.size = size;
    } else if (inside || move_window(window, offset, size)) {
        in.data = window->bytes.data + (offset - window->at);
        in.size = size;
    } else {
        cursor_fail(&in, "the file cannot be read");
    }
    return in;
}

bool elf_file_segment(struct elf_window *window, uint32_t index, struct elf_segment *segment)
{
    const struct elf_file *file = window->file;
    struct cursor in = elf_window_at(
        window, file->segments_at + (uint64_t)index * file->segment_size, file->segment_size);
    segment->type = cursor_u32(&in);
    if (file->word == 8)
        segment->flags = cursor_u32(&in);
    segment->offset = cursor_uint(&in, file->word);
    segment->address = cursor_uint(&in, file->word);
    cursor_skip(&in, file->word);
    segment->size = cursor_uint(&in, file->word);
    cursor_skip(&in, file->word);
    if (file->word == 4)
        segment->flags = cursor_u32(&in);
    segment->alignment = cursor_uint(&in, file->word);
    return !in.failure;
}

bool elf_file_section(struct elf_window *window, uint32_t index, struct elf_section *section)
{
    const struct elf_file *file = window->file;
    struct cursor in = elf_window_at(
        window, file->sections_at + (uint64_t)index * file->section_size, file->section_size);
    section->name = cursor_u32(&in);
    section->type = cursor_u32(&in);
    section->flags = cursor_uint(&in, file->word);
    section->address = cursor_uint(&in, file->word);
    section->offset = cursor_uint(&in, file->word);
    section->size = cursor_uint(&in, file->word);
    section->link = cursor_u32(&in);
    cursor_skip(&in, 4);
    section->alignment = cursor_uint(&in, file->word);
    return !in.failure && index < file->section_count;
}

static struct error *measure(struct elf_file *file)
{
    struct stat status;
    if (file->source.memory.data) {
        file->size = file->source.memory.size;
        return NULL;
    }
    if (fstat(file->source.fd, &status) != 0)
        return error_errno(errno, "cannot read the file");
    uint64_t size = status.st_size;
    file->size = size - MIN_OF(size, file->source.offset);
    return NULL;
}

static struct error *read_class(struct elf_window *window, struct elf_file *file)
{
    struct cursor in = elf_window_at(window, 0, EI_NIDENT);
    struct bytes magic = cursor_bytes(&in, SELFMAG);
    if (in.failure || memcmp(magic.data, ELFMAG, SELFMAG) != 0)
        return error_new("not an ELF file");
    uint8_t class = cursor_u8(&in), order = cursor_u8(&in);
    if (class != ELFCLASS32 && class != ELFCLASS64)
        return error_new("the ELF header is damaged: class %u", class);
    if (order != ELFDATA2LSB && order != ELFDATA2MSB)
        return error_new("the ELF header is damaged: byte order %u", order);
    file->word = class == ELFCLASS64 ? 8 : 4;
    file->big_endian = order == ELFDATA2MSB;
    return NULL;
}

/* Counts that do not fit the header are kept in section 0. */
static void check_sections(struct elf_window *window, struct elf_file *file)
{
    uint64_t count = file->section_count;
    struct elf_section first;
    file->section_count = 1;
    if (!file->sections_at || !elf_file_section(window, 0, &first)) {
        file->section_count = 0;
        return;
    }
    if (count == 0)
        count = first.size;
    if (file->names_section == SHN_XINDEX)
        file->names_section = first.link;
    bool fits =
        count <= UINT32_MAX && elf_file_holds(file, file->sections_at, count * file->section_size);
    file->section_count = fits ? count : 0;
}

struct error *elf_file_open(struct elf_source source, struct elf_file *file)
{
    *file = (struct elf_file){.source = source};
    AUTO_ELF_WINDOW struct elf_window window = {.file = file, .read_ahead = sizeof(Elf64_Ehdr)};
    TRY(measure(file));
    TRY(read_class(&window, file));

    struct cursor in =
        elf_window_at(&window, 0, file->word == 8 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr));
    cursor_skip(&in, EI_NIDENT);
    file->type = cursor_u16(&in);
    file->machine = cursor_u16(&in);
    cursor_skip(&in, 4);
    file->entry = cursor_uint(&in, file->word);
    file->segments_at = cursor_uint(&in, file->word);
    file->sections_at = cursor_uint(&in, file->word);
    cursor_skip(&in, 6);
    file->segment_size = cursor_u16(&in);
    file->segment_count = cursor_u16(&in);
    file->section_size = cursor_u16(&in);
    file->section_count = cursor_u16(&in);
    file->names_section = cursor_u16(&in);
    if (in.failure)
        return error_new("the ELF header is cut short");
    check_sections(&window, file);
    return NULL;
}
