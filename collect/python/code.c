#include "collect/python/code.h"

#include "common/base/cursor.h"
#include "common/base/text.h"

enum {
    CODES_MAX = 16384,
    TEXT_MAX = 4096,
    LINES_MAX = 4 << 20,
    STRING_COMPACT = 32,
    STRING_ASCII = 64,
    /* How a byte of a file's name that is no character is kept. */
    ESCAPED_BYTES = 0xdc80,
};

static void forget_all(struct python_codes *codes)
{
    vector_each (code, &codes->all) {
        buffer_free(&(*code)->name.bytes);
        buffer_free(&(*code)->path.bytes);
        buffer_free(&(*code)->lines);
        free(*code);
    }
    codes->all.count = 0;
    map_clear(&codes->known);
}

void python_codes_free(struct python_codes *codes)
{
    forget_all(codes);
    map_free(&codes->known);
    vector_free(&codes->all);
    vector_free(&codes->asked);
    vector_free(&codes->pieces);
    buffer_free(&codes->copies);
}

void python_codes_start(struct python_codes *codes)
{
    if (codes->all.count > CODES_MAX)
        forget_all(codes);
    codes->asked.count = 0;
    codes->round++;
}

struct python_code *python_codes_ask(struct python_codes *codes, uint32_t pid, uint64_t address)
{
    uint32_t at = map_intern(&codes->known, address, pid, (uint32_t)codes->all.count);
    if (at == codes->all.count)
        vector_push(&codes->all,
                    must_copy(&(struct python_code){address}, sizeof(struct python_code)));
    struct python_code *code = codes->all.items[at];
    if (code->checked != codes->round)
        vector_push(&codes->asked, code);
    code->checked = codes->round;
    return code;
}

static uint64_t field_of(struct bytes object, size_t offset, unsigned size)
{
    struct cursor in = cursor_over(object);
    cursor_skip(&in, offset);
    return cursor_uint(&in, size);
}

static bool copy_whole(uint32_t tid, uint64_t address, size_t size, struct buffer *out)
{
    out->size = 0;
    out->size = task_read_memory(tid, address, buffer_reserve(out, size + 1), size);
    return out->size == size;
}

static bool read_text(const struct python_layout *layout, uint32_t tid, uint64_t object,
                      struct python_text *text, struct buffer *out)
{
    if (!copy_whole(tid, object, PYTHON_STRING_STATE + 1, &text->bytes))
        return false;
    uint64_t length = field_of(buffer_bytes(&text->bytes), PYTHON_OBJECT_LENGTH, 8);
    unsigned state = text->bytes.data[PYTHON_STRING_STATE], width = state >> 2 & 7;
    text->address = object + (state & STRING_ASCII ? layout->ascii_data : layout->other_data);
    if (!(state & STRING_COMPACT) || (width != 1 && width != 2 && width != 4) ||
        !copy_whole(tid, text->address, (size_t)MIN_OF(length + 1, TEXT_MAX) * width, &text->bytes))
        return false;
    struct cursor in = cursor_over(buffer_bytes(&text->bytes));
    for (uint32_t letter; (letter = (uint32_t)cursor_uint(&in, width));) {
        if (letter - ESCAPED_BYTES < 128)
            buffer_put_u8(out, (uint8_t)letter);
        else
            text_append_character(out, letter);
    }
    return true;
}

/* Returns whether they are as they were. */
static bool take_header(struct python_code *code, const struct python_layout *layout,
                        struct bytes header)
{
    uint64_t objects[] = {[PYTHON_CODE_NAME] = field_of(header, layout->code.name, 8),
                          [PYTHON_CODE_PATH] = field_of(header, layout->code.path, 8),
                          [PYTHON_CODE_LINES] = field_of(header, layout->code.lines, 8)};
    uint32_t first_line = (uint32_t)field_of(header, layout->code.first_line, 4);
    bool same = first_line == code->first_line && !memcmp(objects, code->objects, sizeof objects);
    memcpy(code->objects, objects, sizeof objects);
    code->first_line = first_line;
    return same;
}

static bool load(struct python_code *code, const struct python_interpreter *interpreter,
                 uint32_t tid, struct python_names *names)
{
    const struct python_layout *layout = &interpreter->layout;
    AUTO_BUFFER struct buffer header = {0}, name = {0}, path = {0};
    uint64_t size;
    code->function = 0;
    code->last_offset = 0;
    if (!copy_whole(tid, code->address, PYTHON_CODE_HEADER_SIZE, &header) ||
        field_of(buffer_bytes(&header), PYTHON_OBJECT_TYPE, 8) != interpreter->image.code_type)
        return false;
    take_header(code, layout, buffer_bytes(&header));
    if (!read_text(layout, tid, code->objects[PYTHON_CODE_NAME], &code->name, &name) ||
        !read_text(layout, tid, code->objects[PYTHON_CODE_PATH], &code->path, &path) ||
        task_read_memory(tid, code->objects[PYTHON_CODE_LINES] + PYTHON_OBJECT_LENGTH, &size,
                         sizeof size) != sizeof size ||
        !copy_whole(tid, code->objects[PYTHON_CODE_LINES] + PYTHON_BYTES_DATA,
                    (size_t)MIN_OF(size, LINES_MAX), &code->lines))
        return false;
    code->is_shim = code->objects[PYTHON_CODE_NAME] == code->objects[PYTHON_CODE_PATH];
    code->function = python_names_add(
        names,
        (struct interpreted_function){buffer_text(&name), buffer_text(&path), code->first_line});
    return code->function;
}

static bool is_unchanged(struct python_code *code, const struct python_interpreter *interpreter,
                         struct cursor *copies)
{
    struct bytes header = cursor_bytes(copies, PYTHON_CODE_HEADER_SIZE);
    struct bytes name = cursor_bytes(copies, code->name.bytes.size),
                 path = cursor_bytes(copies, code->path.bytes.size);
    return path.size && field_of(header, PYTHON_OBJECT_TYPE, 8) == interpreter->image.code_type &&
           take_header(code, &interpreter->layout, header) &&
           !memcmp(name.data, code->name.bytes.data, name.size) &&
           !memcmp(path.data, code->path.bytes.data, path.size);
}

bool python_codes_check(struct python_codes *codes, const struct python_interpreter *interpreter,
                        uint32_t tid, struct python_names *names)
{
    codes->pieces.count = 0;
    vector_each (each, &codes->asked) {
        const struct python_code *code = *each;
        if (!code->function)
            continue;
        vector_push(&codes->pieces, (struct task_piece){code->address, PYTHON_CODE_HEADER_SIZE});
        vector_push(&codes->pieces, (struct task_piece){code->name.address, code->name.bytes.size});
        vector_push(&codes->pieces, (struct task_piece){code->path.address, code->path.bytes.size});
    }
    task_gather_memory(tid, codes->pieces.items, codes->pieces.count, &codes->copies);
    struct cursor copies = cursor_over(buffer_bytes(&codes->copies));
    vector_each (code, &codes->asked)
        if (!((*code)->function && is_unchanged(*code, interpreter, &copies)) &&
            !load(*code, interpreter, tid, names))
            return false;
    return true;
}

uint32_t python_code_line(struct python_code *code, unsigned minor, uint64_t offset)
{
    if (code->last_offset != offset + 1)
        code->last_line =
            python_line_at(minor, buffer_bytes(&code->lines), code->first_line, offset);
    code->last_offset = offset + 1;
    return code->last_line;
}
