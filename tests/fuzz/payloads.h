/*
 * What the targets for the two formats share. An input is a trace followed by a snapshot, both as
 * real files. The mutator changes a chunk's payload and packs it again, with every checksum right,
 * so that the decoders and the views see the change.
 */
#pragma once

#include "formats/container/packer.h"
#include "formats/container/scanner.h"
#include "formats/dump/dump.h"
#include "formats/syms/layout.h"
#include "tests/support/memory_file.h"
#include "tests/support/random.h"
#include "tests/support/reports.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

struct halves {
    struct bytes trace, snapshot;
};

static inline struct halves split_input(const uint8_t *data, size_t size)
{
    const uint8_t *found = memmem(data, size, CONTAINER_MAGIC "SYMS", CONTAINER_MAGIC_SIZE + 4);
    size_t at = found ? (size_t)(found - data) : size;
    return (struct halves){{data, at}, {data + at, size - at}};
}

typedef VECTOR(struct chunk) chunk_vector;

static inline void list_chunks(struct bytes file, enum container_kind kind, chunk_vector *chunks)
{
    struct scanner scanner = scanner_over_memory(file, "input", kind);
    struct chunk chunk;
    for (enum scan_result result;
         !error_discard(scanner_next(&scanner, &result, &chunk)) && result != SCAN_END;)
        if (result == SCAN_CHUNK)
            vector_push(chunks, chunk);
}

/* A layer's head lists its blocks' checksums, so a changed block's must change there too. */
static inline void replace_checksum(struct buffer *payload, uint32_t old, uint32_t new)
{
    uint8_t old_bytes[4];
    store_le(old_bytes, old, 4);
    uint8_t *found = memmem(buffer_text(payload), payload->size, old_bytes, 4);
    if (found)
        store_le(found, new, 4);
}

static inline void mutate_file(struct bytes file, enum container_kind kind, struct random *random,
                               struct buffer *out)
{
    AUTO_VECTOR chunk_vector chunks = {0};
    list_chunks(file, kind, &chunks);
    container_put_header(kind, out);
    if (!chunks.count)
        return;
    CLEANUP(unpacker_free) struct unpacker unpacker = {0};
    CLEANUP(packer_free) struct packer packer = {0};
    AUTO_BUFFER struct buffer changed = {0};
    const struct chunk *chosen = &chunks.items[random_below(random, chunks.count)];
    struct buffer *payload = &packer.payload;
    error_discard(chunk_unpack(&unpacker, chosen, payload));
    /* Most changes keep the size, since a section's length would no longer fit. */
    size_t room = payload->size + (random_below(random, 4) ? 1 : 64), before = payload->size;
    memset(buffer_reserve(payload, room), 0, room);
    payload->size = LLVMFuzzerMutate(payload->data, payload->size, room);
    payload->size = random_below(random, 4) ? before : payload->size;
    uint32_t checksum = packer_pack(&packer, chosen->type, &changed);

    const struct chunk *head = chosen;
    while (head > chunks.items && head->type != SYMS_CHUNK_LAYER)
        head--;
    const struct chunk *repeated = &chunks.items[random_below(random, chunks.count)];
    vector_each (chunk, &chunks) {
        if (chunk == chosen) {
            buffer_append(out, changed.data, changed.size);
        } else if (chunk == head && kind == CONTAINER_SYMS) {
            error_discard(chunk_unpack(&unpacker, chunk, payload));
            replace_checksum(payload, chosen->checksum, checksum);
            packer_pack(&packer, chunk->type, out);
        } else {
            for (uint64_t n =
                     chunk == repeated && !random_below(random, 8) ? random_below(random, 3) : 1;
                 n; n--)
                buffer_append(out, chunk->stored.data - CHUNK_HEADER_SIZE,
                              chunk->stored.size + CHUNK_HEADER_SIZE);
        }
    }
}

static inline size_t mutate_half(uint8_t *data, size_t size, size_t max_size, unsigned seed,
                                 enum container_kind kind)
{
    struct halves halves = split_input(data, size);
    struct random random = {seed};
    AUTO_BUFFER struct buffer out = {0};
    if (kind == CONTAINER_SYMS)
        buffer_append(&out, halves.trace.data, halves.trace.size);
    mutate_file(kind == CONTAINER_TRC ? halves.trace : halves.snapshot, kind, &random, &out);
    if (kind == CONTAINER_TRC)
        buffer_append(&out, halves.snapshot.data, halves.snapshot.size);
    if (out.size > max_size)
        return size;
    memcpy(data, out.data, out.size);
    return out.size;
}

/* Dumps one half, and runs the one of tprof's reports that the input's bytes pick. */
static inline void exercise(const uint8_t *data, size_t size, enum container_kind kind)
{
    static const char *const reports[] = {
        "-z -t",
        "--view processes",
        "--view threads --format csv",
        "--view cpus",
        "--view ranks",
        "--view modules",
        "--view functions --format json",
        "--view functions --no-inline --width 40",
        "--format emacs",
        "--view addresses --format tsv",
        "--view unresolved",
        "--view callers",
        "--view tree --time 0,0.05",
        "--view overview",
        "--view waits",
        "--view regions",
        "--view advice",
        "--view runs",
        "--view samples --format csv --top 5000",
        "--format llvm-profile",
        "--format order",
        "--view source -l 0",
        "--view asm -l 0 --skid",
        "--view loops -l 0",
        "--format html",
        "--format folded",
        "--format pprof",
        "--format callgrind",
        "--format firefox",
        "--format trc",
        "--base itself --fail-above 1",
        "--base itself --view callers",
        "--lookup 0x1200",
    };
    struct halves halves = split_input(data, size);
    AUTO_MEMORY_FILE struct memory_file file =
        memory_file_of(kind == CONTAINER_TRC ? halves.trace : halves.snapshot);
    size_t pick = 0;
    for (size_t i = 0; i < size; i++)
        pick += data[i];
    pick %= COUNT_OF(reports) + 1;
    AUTO_BUFFER struct buffer out = {0};
    if (pick < COUNT_OF(reports))
        error_discard(reports_run(reports[pick], halves.trace, halves.snapshot, &out));
    else
        error_discard((kind == CONTAINER_TRC ? dump_trc : dump_syms)(file.fd, "input", stdout));
}
