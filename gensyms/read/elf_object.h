/* An open ELF file, with its sections listed and checked access to its bytes. */
#pragma once

#include "common/base/vector.h"
#include "common/target/elf_handle.h"
#include "gensyms/arch/arch.h"

/* The largest image that is held in memory once it is unpacked. */
#define ELF_OBJECT_MEMORY_MAX ((size_t)1 << 30)

struct object_section {
    const char *name; /* never NULL */
    GElf_Shdr header;
};

/* How a file's addresses become a layer's. */
struct placement {
    uint64_t bias;
    /* For a relocatable file: the sections that are loaded, by name. */
    const struct module_segment *sections;
    size_t section_count;
};

struct relocation {
    uint64_t offset, addend;
    uint32_t symbol, type;
    bool has_addend;
};

struct elf_object {
    const char *path;
    struct elf_source source;
    struct elf_image image; /* as ELF_HEADERS_ONLY gives it, until elf_object_load() */
    const struct machine *machine;
    const struct elf_arch *arch;
    uint64_t modified; /* microseconds since 1970, or 0 */

    /* Set by elf_object_map(). */
    struct elf_handle handle;
    struct bytes raw;
    VECTOR(struct object_section) sections; /* by index */
    bool lost_sections;                     /* its header promises some, and none can be read */

    int fd;
    struct buffer memory;
    struct arena arena;
};

/*
 * Opening reads only headers, so that a wrong candidate is turned down cheaply. A compressed file
 * is unpacked. Only this function's errors name the file.
 */
struct error *elf_object_open(const char *path, uint64_t offset, struct elf_object **object)
    MUST_CHECK;
/* `image` must outlast the object. `name` is for messages. */
struct error *elf_object_view(const char *name, struct bytes image, struct elf_object **object)
    MUST_CHECK;
struct error *elf_object_unpack(const char *name, struct bytes packed, size_t limit,
                                struct elf_object **object) MUST_CHECK;
/* Reads the section table. */
struct error *elf_object_map(struct elf_object *object) MUST_CHECK;
/* The same, and completes the identity. */
struct error *elf_object_load(struct elf_object *object) MUST_CHECK;
void elf_object_free(struct elf_object *object);
DEFINE_AUTO(elf_object, elf_object_free)

/* The first such section, or NULL. */
const struct object_section *elf_object_section(const struct elf_object *object, const char *name);
const struct object_section *elf_object_section_of_type(const struct elf_object *object,
                                                        uint32_t type);
/* NULL for an index that is out of range. */
const struct object_section *elf_object_section_at(const struct elf_object *object, size_t index);
bool elf_object_segment(const struct elf_object *object, uint32_t type, GElf_Phdr *segment);

/* Cursors in the file's byte order. Each has failed already when the file lacks the bytes. */
struct cursor elf_object_contents(const struct elf_object *object,
                                  const struct object_section *section);
/* From a link-time address to the end of its load segment. */
struct cursor elf_object_loaded_at(const struct elf_object *object, uint64_t address);

/* `in` is over the contents of a REL or RELA section. False at their end. */
bool elf_object_next_relocation(const struct elf_object *object,
                                const struct object_section *section, struct cursor *in,
                                struct relocation *relocation);

/* The address that `placement` gives a relocatable file's section. False when it is not loaded. */
bool placement_find(const struct placement *placement, const char *name, uint64_t *address);

/* 4 or 8. */
static inline unsigned elf_object_word(const struct elf_object *object)
{
    return object->image.module.bits == 64 ? 8 : 4;
}

/* Where the executable section, or lacking sections the segment, around `address` ends; or 0. */
uint64_t elf_object_code_end(const struct elf_object *object, uint64_t address);
