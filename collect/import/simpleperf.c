#include "collect/import/simpleperf.h"

#include <inttypes.h>

#define KERNEL_PATH "[kernel.kallsyms]"

/* A field's number and wire type, as protocol buffers join them. */
#define NUMBER_FIELD(number) ((number) << 3)
#define BYTES_FIELD(number) ((number) << 3 | 2)

struct field {
    uint64_t tag, number;
    struct cursor bytes;
};

void simpleperf_files_free(struct simpleperf_files *files)
{
    vector_each (file, &files->files)
        buffer_free(&file->names);
    vector_free(&files->files);
    string_pool_free(&files->paths);
}

static void add_symbol(struct simpleperf_file *file, uint64_t start, uint64_t size,
                       struct bytes name)
{
    if (size && name.size && name.size <= STRING_MAX && !memchr(name.data, '\n', name.size))
        buffer_printf(&file->names, "%" PRIx64 " %" PRIx64 " %.*s\n", start, size, (int)name.size,
                      (const char *)name.data);
}

static struct bytes take_text(struct cursor *in)
{
    const char *text = cursor_string(in);
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

/* Each of the two readers returns the path. */
static struct bytes read_struct(struct cursor *in, struct simpleperf_file *file)
{
    struct bytes path = take_text(in);
    file->kind = cursor_u32(in);
    file->address = cursor_u64(in);
    for (uint32_t left = cursor_u32(in); left && !in->failure; left--) {
        uint64_t start = cursor_u64(in), size = cursor_u32(in);
        add_symbol(file, start, size, take_text(in));
    }
    if (file->kind == SIMPLEPERF_ELF && cursor_left(in))
        file->offset = cursor_u64(in);
    return path;
}

static bool next_field(struct cursor *in, struct field *field)
{
    if (!cursor_left(in))
        return false;
    *field = (struct field){cursor_uvar(in)};
    if (field->tag % 8 == 0)
        field->number = cursor_uvar(in);
    else if (field->tag % 8 == 2)
        field->bytes = cursor_sub(in, cursor_uvar(in));
    else
        cursor_skip(in, field->tag % 8 == 1 ? 8 : 4);
    return !in->failure;
}

static void read_symbol_message(struct cursor *in, struct simpleperf_file *file)
{
    uint64_t start = 0, size = 0;
    struct bytes name = {0};
    for (struct field field; next_field(in, &field);) {
        start = field.tag == NUMBER_FIELD(1) ? field.number : start;
        size = field.tag == NUMBER_FIELD(2) ? field.number : size;
        if (field.tag == BYTES_FIELD(3))
            name = cursor_bytes(&field.bytes, cursor_left(&field.bytes));
    }
    add_symbol(file, start, size, name);
}

static struct bytes read_message(struct cursor *in, struct simpleperf_file *file)
{
    struct bytes path = {0};
    file->offset = 0;
    for (struct field field, inner; next_field(in, &field); cursor_join(in, &field.bytes)) {
        if (field.tag == BYTES_FIELD(1))
            path = cursor_bytes(&field.bytes, cursor_left(&field.bytes));
        else if (field.tag == NUMBER_FIELD(2))
            file->kind = field.number;
        else if (field.tag == NUMBER_FIELD(3))
            file->address = field.number;
        else if (field.tag == BYTES_FIELD(4))
            read_symbol_message(&field.bytes, file);
        while (field.tag == BYTES_FIELD(6) && next_field(&field.bytes, &inner))
            file->offset = inner.tag == NUMBER_FIELD(1) ? inner.number : file->offset;
    }
    return path;
}

void simpleperf_read(struct simpleperf_files *files, struct cursor *in, bool is_protobuf)
{
    while (cursor_left(in)) {
        struct cursor entry = cursor_sub(in, cursor_u32(in));
        struct simpleperf_file file = {.offset = UINT64_MAX};
        struct bytes path = (is_protobuf ? read_message : read_struct)(&entry, &file);
        cursor_join(in, &entry);
        if (file.kind == SIMPLEPERF_DEX)
            file.address = file.offset = 0;
        bool is_usable = file.kind <= SIMPLEPERF_DEX && file.kind != SIMPLEPERF_KMOD;
        files->left_out += !is_usable && file.names.size;
        if (!in->failure && is_usable && file.names.size && path.size &&
            string_pool_add_sized(&files->paths, (const char *)path.data, path.size) >
                files->files.count)
            vector_push(&files->files, file);
        else
            buffer_free(&file.names);
    }
}

const struct simpleperf_file *simpleperf_find(const struct simpleperf_files *files,
                                              const struct module_info *module)
{
    bool is_kernel = module->kind == MODULE_KERNEL;
    uint32_t number = string_pool_find(&files->paths, is_kernel ? KERNEL_PATH : module->path);
    const struct simpleperf_file *file = number ? &files->files.items[number - 1] : NULL;
    return file && is_kernel == (file->kind == SIMPLEPERF_KERNEL) ? file : NULL;
}
