#include "gensyms/read/elf_object.h"

#include <limits.h>

#include "common/base/input_file.h"
#include "common/base/text.h"
#include "gensyms/read/decompress.h"

static struct elf_object *object_new(const char *path)
{
    struct elf_object *object = must_calloc(1, sizeof *object);
    object->fd = -1;
    object->path = arena_string(&object->arena, path);
    return object;
}

void elf_object_free(struct elf_object *object)
{
    if (!object)
        return;
    elf_handle_close(&object->handle);
    memory_close_at(&object->fd);
    vector_free(&object->sections);
    buffer_free(&object->memory);
    arena_free(&object->arena);
    free(object);
}

static struct error *read_headers(struct elf_object *object, struct elf_source source)
{
    object->source = source;
    TRY(elf_image_read(source, ELF_HEADERS_ONLY, &object->arena, &object->image));
    object->machine = machine_of(object->image.module.machine);
    object->arch = elf_arch_of(object->image.module.machine);
    return NULL;
}

static struct error *unpack(struct elf_object *object, struct bytes packed, size_t limit)
{
    TRY(decompress(packed, limit, &object->memory));
    return read_headers(object, elf_source_memory(buffer_bytes(&object->memory)));
}

static bool is_compressed(int fd)
{
    uint8_t start[DECOMPRESS_MAGIC_SIZE];
    return !error_discard(input_read_at(fd, 0, start, sizeof start)) &&
           decompress_recognises((struct bytes){start, sizeof start});
}

static struct error *read_file_headers(struct elf_object *object, uint64_t offset, uint64_t size)
{
    /* Files of /proc have no size, and reading some of them blocks. */
    if (size == 0)
        return error_new("the file is empty");
    if (offset || !is_compressed(object->fd))
        return read_headers(object, elf_source_file(object->fd, offset));
    AUTO_BUFFER struct buffer packed = {0};
    TRY(input_read_all(object->fd, ELF_OBJECT_MEMORY_MAX, &packed));
    return unpack(object, buffer_bytes(&packed), ELF_OBJECT_MEMORY_MAX);
}

struct error *elf_object_open(const char *path, uint64_t offset, struct elf_object **object)
{
    AUTO(elf_object) struct elf_object *opened = object_new(path);
    struct stat status;
    TRY(input_open_regular(path, 0, &opened->fd, &status));
    opened->modified = (uint64_t)status.st_mtim.tv_sec * 1000000 + status.st_mtim.tv_nsec / 1000;
    TRY(error_wrap(read_file_headers(opened, offset, status.st_size), "%s", path));
    *object = TAKE(opened);
    return NULL;
}

struct error *elf_object_view(const char *name, struct bytes image, struct elf_object **object)
{
    AUTO(elf_object) struct elf_object *opened = object_new(name);
    TRY(read_headers(opened, elf_source_memory(image)));
    *object = TAKE(opened);
    return NULL;
}

struct error *elf_object_unpack(const char *name, struct bytes packed, size_t limit,
                                struct elf_object **object)
{
    AUTO(elf_object) struct elf_object *opened = object_new(name);
    TRY(unpack(opened, packed, limit));
    *object = TAKE(opened);
    return NULL;
}

static void list_sections(struct elf_object *object)
{
    Elf *elf = object->handle.elf;
    size_t names = 0, count = 0;
    if (elf_getshdrnum(elf, &count) != 0 || elf_getshdrstrndx(elf, &names) != 0)
        count = 0;
    for (size_t i = 0; i < count; i++) {
        struct object_section section;
        if (!gelf_getshdr(elf_getscn(elf, i), &section.header))
            break;
        const char *name = elf_strptr(elf, names, section.header.sh_name);
        section.name = name ? name : "";
        vector_push(&object->sections, section);
    }
    GElf_Ehdr header;
    object->lost_sections = !object->sections.count && gelf_getehdr(elf, &header) && header.e_shoff;
}

struct error *elf_object_load(struct elf_object *object)
{
    TRY(elf_image_read(object->source, ELF_IDENTIFY, &object->arena, &object->image));
    return elf_object_map(object);
}

struct error *elf_object_map(struct elf_object *object)
{
    if (elf_handle_open(object->source, true, &object->handle))
        object->raw.data = (const uint8_t *)elf_rawfile(object->handle.elf, &object->raw.size);
    if (!object->raw.data)
        return error_new("the ELF file is damaged: %s", elf_errmsg(-1));
    list_sections(object);
    return NULL;
}

const struct object_section *elf_object_section(const struct elf_object *object, const char *name)
{
    vector_each (section, &object->sections)
        if (strcmp(section->name, name) == 0)
            return section;
    return NULL;
}

const struct object_section *elf_object_section_of_type(const struct elf_object *object,
                                                        uint32_t type)
{
    vector_each (section, &object->sections)
        if (section->header.sh_type == type)
            return section;
    return NULL;
}

const struct object_section *elf_object_section_at(const struct elf_object *object, size_t index)
{
    return index < object->sections.count ? &object->sections.items[index] : NULL;
}

bool elf_object_segment(const struct elf_object *object, uint32_t type, GElf_Phdr *segment)
{
    for (int i = 0; i < INT_MAX && gelf_getphdr(object->handle.elf, i, segment); i++)
        if (segment->p_type == type)
            return true;
    return false;
}

static struct cursor range_of(const struct elf_object *object, uint64_t offset, uint64_t size)
{
    struct cursor file = cursor_over(object->raw);
    cursor_seek(&file, offset);
    struct cursor part = cursor_over(cursor_bytes(&file, size));
    part.big_endian = object->image.module.big_endian;
    if (file.failure)
        cursor_fail(&part, "it lies outside the file");
    return part;
}

static struct cursor nothing(void)
{
    return (struct cursor){.failure = "it is not in the file"};
}

struct cursor elf_object_contents(const struct elf_object *object,
                                  const struct object_section *section)
{
    if (!section || section->header.sh_type == SHT_NOBITS)
        return nothing();
    return range_of(object, section->header.sh_offset, section->header.sh_size);
}

bool elf_object_next_relocation(const struct elf_object *object,
                                const struct object_section *section, struct cursor *in,
                                struct relocation *relocation)
{
    unsigned word = elf_object_word(object);
    relocation->offset = cursor_uint(in, word);
    uint64_t info = cursor_uint(in, word);
    relocation->symbol = info >> (word == 8 ? 32 : 8);
    relocation->type = word == 8 ? (uint32_t)info : (uint8_t)info;
    relocation->has_addend = section->header.sh_type == SHT_RELA;
    relocation->addend =
        relocation->has_addend ? signed_bits(cursor_uint(in, word), 0, 8 * word) : 0;
    return !in->failure;
}

bool placement_find(const struct placement *placement, const char *name, uint64_t *address)
{
    for (size_t i = 0; i < placement->section_count; i++) {
        if (text_equal(placement->sections[i].name, name)) {
            *address = placement->sections[i].address;
            return true;
        }
    }
    return false;
}

static const struct module_segment *segment_around(const struct elf_object *object,
                                                   uint64_t address)
{
    const struct module_info *module = &object->image.module;
    for (size_t i = 0; i < module->segment_count; i++)
        if (address - module->segments[i].address < module->segments[i].size)
            return &module->segments[i];
    return NULL;
}

struct cursor elf_object_loaded_at(const struct elf_object *object, uint64_t address)
{
    const struct module_segment *segment = segment_around(object, address);
    if (!segment || object->image.debug_only)
        return nothing();
    uint64_t into = address - segment->address;
    return range_of(object, segment->offset + into, segment->size - into);
}

uint64_t elf_object_code_end(const struct elf_object *object, uint64_t address)
{
    vector_each (section, &object->sections) {
        const GElf_Shdr *header = &section->header;
        if (header->sh_flags & SHF_EXECINSTR && address - header->sh_addr < header->sh_size)
            return header->sh_addr + header->sh_size;
    }
    const struct module_segment *segment = segment_around(object, address);
    if (object->sections.count || !segment || !(segment->flags & PF_X))
        return 0;
    return segment->address + segment->size;
}
