#include "formats/syms/store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "common/base/hash.h"
#include "common/base/input_file.h"
#include "common/base/output_file.h"
#include "common/base/text.h"
#include "formats/syms/builder.h"
#include "formats/syms/layer.h"

bool store_can_hold(const struct identity *identity)
{
    return identity->size > 1 &&
           (identity->tag == IDENTITY_BUILD_ID || identity->tag == IDENTITY_CONTENT ||
            identity->tag == IDENTITY_KERNEL);
}

/* Boots are spread over 256 folders, whose names do not give their load addresses away. */
static char *folder_of(const char *store, const struct identity *identity, bool of_one_boot)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/%02x/", store, identity->bytes[0]);
    for (size_t i = 1; i < identity->size; i++)
        buffer_printf(&path, "%02x", identity->bytes[i]);
    if (of_one_boot)
        buffer_printf(&path, "-%02x",
                      (uint8_t)hash_bytes(identity->bytes, identity->size, identity->load_address));
    return buffer_text(&path);
}

static void add_folder(const char *folder, struct syms_set *set)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR string_vector entries = {0};
    error_discard(input_list_directory(folder, ".syms", &arena, &entries));
    vector_each (path, &entries) {
        AUTO_CLOSE int fd = -1;
        AUTO(error) struct error *error = input_open_regular(*path, 0, &fd, NULL);
        if (!error)
            error = syms_set_add(set, fd, *path);
        if (error)
            syms_set_warn(set, "%s", error->message);
    }
    /* Pruning goes by this time. */
    if (entries.count)
        utimensat(AT_FDCWD, folder, NULL, 0);
}

/* Renaming functions changes no code, so a stripped module's hash vouches for neither table. */
static bool is_ambiguous(const char *folder, const struct identity *identity)
{
    if (identity->tag != IDENTITY_CONTENT || identity->symbols_digest)
        return false;
    AUTO(syms_set) struct syms_set *set = syms_set_new();
    add_folder(folder, set);
    uint64_t seen = 0;
    for (size_t i = 0; i < syms_set_layer_count(set); i++) {
        uint64_t digest = syms_layer_header(syms_set_layer(set, i))->module.identity.symbols_digest;
        if (seen && digest && digest != seen)
            return true;
        seen = digest ? digest : seen;
    }
    return false;
}

void store_read(const char *store, const struct identity *identity, struct syms_set *set)
{
    if (!store_can_hold(identity))
        return;
    AUTO_FREE char *folder = folder_of(store, identity, false);
    if (is_ambiguous(folder, identity))
        syms_set_warn(set,
                      "%s is not used: its builds have one code and name it differently, and no "
                      "build id tells which one ran",
                      folder);
    else
        add_folder(folder, set);
    if (identity->tag != IDENTITY_KERNEL)
        return;
    AUTO_FREE char *boot = folder_of(store, identity, true);
    add_folder(boot, set);
}

struct error *store_write(const char *store, const struct syms_header *header, uint64_t digest,
                          struct bytes layer)
{
    const struct identity *identity = &header->module.identity;
    bool is_kernel = identity->tag == IDENTITY_KERNEL;
    AUTO_FREE char *folder =
        folder_of(store, identity, is_kernel && !(header->flags & SYMS_LAYER_SLIDES));
    AUTO_FREE char *path = must_format("%s/%016" PRIx64 ".syms", folder, digest);
    AUTO_BUFFER struct buffer head = {0}, tail = {0};
    AUTO_OUTPUT struct output_file file = {0};
    struct stat status;
    syms_encode_start(&head);
    syms_encode_end(&tail);
    TRY(output_make_folders(folder));
    TRY(output_open(path, &file));
    TRY(output_write(&file, head.data, head.size));
    TRY(output_write(&file, layer.data, layer.size));
    TRY(output_write(&file, tail.data, tail.size));
    /* A kernel's load address is a secret for as long as it runs. */
    if (!is_kernel && stat(folder, &status) == 0)
        fchmod(file.fd, status.st_mode & 0666);
    return output_publish(&file, OUTPUT_REPLACE);
}
