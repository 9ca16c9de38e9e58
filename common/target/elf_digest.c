#include "common/target/elf_digest.h"

#include <elf.h>

#include "common/base/hash.h"
#include "common/base/vector.h"

#define PIECE_SIZE 65536
/* Names are fetched a batch at a time, in the order of the file, so that few reads are needed. */
#define BATCH_SIZE 16384
#define USUAL_NAME_SIZE 512
/* The code of a large file is only sampled, since the collector has little time. */
#define CODE_PIECE_SIZE UINT64_C(16384)
#define CODE_PIECES 64

static void clear_range(struct buffer *piece, uint64_t piece_at, size_t from, size_t size)
{
    for (size_t at = from; at < from + size; at++)
        if (at >= piece_at && at - piece_at < piece->size)
            piece->data[at - piece_at] = 0;
}

static uint64_t hash_header_piece(const struct elf_file *file, struct bytes bytes, uint64_t at,
                                  uint64_t seed)
{
    bool wide = file->word == 8;
    AUTO_BUFFER struct buffer piece = {0};
    buffer_append(&piece, bytes.data, bytes.size);
    clear_range(&piece, at, wide ? offsetof(Elf64_Ehdr, e_shoff) : offsetof(Elf32_Ehdr, e_shoff),
                file->word);
    clear_range(&piece, at,
                wide ? offsetof(Elf64_Ehdr, e_shentsize) : offsetof(Elf32_Ehdr, e_shentsize),
                3 * sizeof(Elf32_Half));
    return hash_bytes(piece.data, piece.size, seed);
}

struct error *elf_digest_content(const struct elf_file *file, const struct module_info *module,
                                 uint64_t *hash)
{
    AUTO_ELF_WINDOW struct elf_window window = {.file = file};
    *hash = 0;
    for (size_t i = 0; i < module->segment_count; i++) {
        const struct module_segment *segment = &module->segments[i];
        for (uint64_t done = 0; done < segment->size; done += PIECE_SIZE) {
            uint64_t at = segment->offset + done;
            struct cursor in = elf_window_at(&window, at, MIN_OF(segment->size - done, PIECE_SIZE));
            struct bytes piece = cursor_bytes(&in, cursor_left(&in));
            if (in.failure)
                return error_new("cannot read load segment %zu: %s", i, in.failure);
            *hash = at < sizeof(Elf64_Ehdr) ? hash_header_piece(file, piece, at, *hash)
                                            : hash_bytes(piece.data, piece.size, *hash);
        }
    }
    return NULL;
}

uint64_t elf_digest_code(const struct elf_file *file, const struct elf_section *text)
{
    uint8_t place[16];
    store_le(place, text->address, 8);
    store_le(place + 8, text->size, 8);
    uint64_t where = hash_bytes(place, sizeof place, 0) << 32 | UINT64_C(1) << 32, hash = 0;
    if (text->type == SHT_NOBITS || !elf_file_holds(file, text->offset, text->size))
        return where;
    AUTO_ELF_WINDOW struct elf_window window = {.file = file};
    uint64_t stride = MAX_OF(text->size / CODE_PIECES, CODE_PIECE_SIZE);
    for (uint64_t at = 0; at < text->size; at += stride) {
        struct cursor in =
            elf_window_at(&window, text->offset + at, MIN_OF(text->size - at, CODE_PIECE_SIZE));
        struct bytes piece = cursor_bytes(&in, cursor_left(&in));
        if (in.failure)
            return where;
        hash = hash_bytes(piece.data, piece.size, hash);
    }
    return where | (uint32_t)hash | 1;
}

struct function {
    uint64_t value;
    uint32_t name;
};

struct digest {
    struct elf_window window;
    const struct elf_section *names;
    VECTOR(struct function) batch;
    bool unsorted;
    uint64_t sum, count;
};

static int compare_names(const void *a, const void *b)
{
    const struct function *left = a, *right = b;
    return COMPARE(left->name, right->name);
}

static struct bytes read_name(struct digest *digest, uint32_t at, size_t limit)
{
    struct cursor in = elf_window_at(&digest->window, digest->names->offset + at,
                                     MIN_OF(digest->names->size - at, limit));
    struct bytes name = cursor_bytes(&in, cursor_left(&in));
    if (name.size)
        name.size = strnlen((const char *)name.data, name.size);
    return name;
}

static void add_batch(struct digest *digest)
{
    if (digest->unsorted)
        vector_sort(&digest->batch, compare_names);
    vector_each (function, &digest->batch) {
        struct bytes name = read_name(digest, function->name, USUAL_NAME_SIZE);
        if (name.size == USUAL_NAME_SIZE)
            name = read_name(digest, function->name, STRING_MAX);
        if (name.size) {
            digest->sum += hash_bytes(name.data, name.size, function->value);
            digest->count++;
        }
    }
    digest->batch.count = 0;
    digest->unsorted = false;
}

/* False unless it is a defined function. */
static bool read_function(struct cursor *in, unsigned word, struct function *function)
{
    function->name = cursor_u32(in);
    if (word == 4) {
        function->value = cursor_u32(in);
        cursor_skip(in, 4);
    }
    unsigned type = ELF32_ST_TYPE(cursor_u8(in));
    cursor_skip(in, 1);
    uint16_t section = cursor_u16(in);
    if (word == 8)
        function->value = cursor_u64(in);
    return !in->failure && section != SHN_UNDEF && (type == STT_FUNC || type == STT_GNU_IFUNC);
}

void elf_digest_symbols(const struct elf_file *file, const struct elf_section *symbols,
                        const struct elf_section *names, struct identity *identity)
{
    if (!elf_file_holds(file, symbols->offset, symbols->size) ||
        !elf_file_holds(file, names->offset, names->size))
        return;
    size_t entry_size = file->word == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    AUTO_ELF_WINDOW struct elf_window table = {.file = file, .read_ahead = PIECE_SIZE};
    struct digest digest = {.window = {.file = file, .read_ahead = PIECE_SIZE / 2}, .names = names};
    for (uint64_t at = 0; at + entry_size <= symbols->size; at += entry_size) {
        struct cursor in = elf_window_at(&table, symbols->offset + at, entry_size);
        struct function function = {0};
        if (!read_function(&in, file->word, &function) || function.name >= names->size)
            continue;
        if (digest.batch.count && function.name < vector_last(&digest.batch)->name)
            digest.unsorted = true;
        vector_push(&digest.batch, function);
        if (digest.batch.count == BATCH_SIZE)
            add_batch(&digest);
    }
    add_batch(&digest);
    vector_free(&digest.batch);
    elf_window_free(&digest.window);
    identity->symbols_digest = digest.sum;
    identity->symbols_count = digest.count;
}
