/*
 * The input is an interpreter's memory, from address 0, and its first byte picks the release. This
 * file stands in for the two parts that look at a real process.
 */
#include "collect/python/code.h"
#include "collect/python/reader.h"

#define TID 0x7fffffff
#define STATE 0x200
#define CODE_TYPE 0xc0de
#define PAGE 2048

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct buffer memory;
static struct python_interpreter interpreter = {.image = {.code_type = CODE_TYPE}};

const struct python_interpreter *python_find(struct python_finder *finder, uint32_t pid,
                                             uint32_t tid, bool doubted)
{
    (void)finder, (void)pid, (void)tid, (void)doubted;
    return &interpreter;
}

void python_finder_free(struct python_finder *finder)
{
    (void)finder;
}

size_t task_read_memory(uint32_t tid, uint64_t address, void *out, size_t size)
{
    (void)tid;
    size = address < memory.size ? MIN_OF(size, memory.size - address) : 0;
    if (size)
        memcpy(out, memory.data + address, size);
    return size;
}

void task_gather_memory(uint32_t tid, const struct task_piece *pieces, size_t count,
                        struct buffer *out)
{
    out->size = 0;
    for (size_t i = 0, got = 0; i < count && (!i || got == pieces[i - 1].size); i++) {
        got = task_read_memory(tid, pieces[i].address, buffer_reserve(out, pieces[i].size),
                               pieces[i].size);
        out->size += got;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    memory.size = 0;
    buffer_append(&memory, data, size);
    while (memory.size % PAGE)
        buffer_put_u8(&memory, 0);
    interpreter.layout =
        *python_layout_of(PYTHON_MINOR_MIN + data[0] % (PYTHON_MINOR_MAX - PYTHON_MINOR_MIN + 1));
    if (interpreter.layout.lists_in_table.frame)
        interpreter.layout.lists = python_layout_of(PYTHON_MINOR_MIN)->lists;
    AUTO_VECTOR u64_vector pairs = {0};
    for (uint64_t at = 0; at < memory.size; at += sizeof at) {
        vector_push(&pairs, at);
        memcpy(vector_add(&pairs), memory.data + at, sizeof at);
    }
    struct python_names *names = python_names_new();
    struct python_reader *reader = python_reader_new(names);
    python_read(reader, TID, TID);
    python_read_noted(reader, TID, STATE, pairs.items, (uint32_t)(pairs.count / 2));
    python_reader_free(reader);
    python_names_free(names);
    return 0;
}
