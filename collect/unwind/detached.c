#include "collect/unwind/detached.h"

#include "common/base/hash.h"
#include "common/base/input_file.h"
#include "common/target/debug_places.h"

#define DEBUGLINK_MAX 512
#define PIECE_SIZE (64 << 10)

static uint32_t checksum_of(const struct elf_source *file)
{
    AUTO_FREE uint8_t *piece = must_malloc(PIECE_SIZE);
    uint32_t checksum = 0;
    for (uint64_t at = 0, size; (size = unwind_file_read(file, at, piece, PIECE_SIZE)); at += size)
        checksum = hash_crc32(checksum, piece, (size_t)size);
    return checksum;
}

/* `checksum` is the debuglink's, or NULL. */
static bool belongs(const struct identity *wanted, const uint32_t *checksum,
                    const struct elf_source *file)
{
    AUTO_ARENA struct arena arena = {0};
    struct elf_image image;
    if (error_discard(elf_image_read(*file, ELF_IDENTIFY, &arena, &image)))
        return false;
    if (wanted->tag == IDENTITY_BUILD_ID && image.module.identity.tag == IDENTITY_BUILD_ID)
        return identity_same_code(wanted, &image.module.identity);
    return checksum && checksum_of(file) == *checksum;
}

int detached_frames_open(const struct layout *layout, const struct elf_source *file,
                         struct layout *found)
{
    uint8_t link[DEBUGLINK_MAX];
    size_t size = (size_t)MIN_OF(layout->debuglink.size, sizeof link);
    struct cursor in = {link, unwind_file_read(file, layout->debuglink.offset, link, size),
                        .big_endian = layout->arch->big_endian};
    const char *name = cursor_string(&in);
    cursor_seek(&in, (in.at + 3) / 4 * 4);
    uint32_t checksum = cursor_u32(&in);

    const struct identity *identity = &layout->identity;
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR string_vector places = {0};
    if (identity->tag == IDENTITY_BUILD_ID)
        vector_push(&places, debug_place_by_build_id(
                                 (struct bytes){identity->bytes, identity->size}, &arena));
    if (layout->path[0] == '/')
        debug_places_by_path(layout->path,
                             debug_link_name(layout->path, in.failure ? NULL : name, &arena),
                             &arena, &places);
    vector_each (place, &places) {
        AUTO_CLOSE int fd = -1;
        if (error_discard(input_open_regular(*place, 0, &fd, NULL)))
            continue;
        struct elf_source debug = elf_source_file(fd, 0);
        if (layout_read(&debug, &(struct module_info){.path = ""}, found) &&
            found->arch == layout->arch && found->debug_frame.size &&
            belongs(identity, in.failure ? NULL : &checksum, &debug))
            return take_fd(&fd);
        layout_free(found);
    }
    return -1;
}
