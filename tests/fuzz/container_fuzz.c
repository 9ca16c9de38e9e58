/* Mutates a file's own bytes, and makes its checksums right again three times in four. */
#include "common/base/hash.h"
#include "tests/fuzz/payloads.h"

static void reseal(uint8_t *data, size_t size)
{
    for (size_t at = 0; at + CHUNK_HEADER_SIZE <= size; at++) {
        uint8_t *header = data + at;
        if (!memcmp(header, CONTAINER_MAGIC, CONTAINER_MAGIC_SIZE))
            store_le(header + 16, hash_crc32(0, header, 16), 4);
        if (memcmp(header, CHUNK_MARKER, CHUNK_MARKER_SIZE))
            continue;
        struct cursor field = cursor_over((struct bytes){header + 8, 4});
        size_t stored = cursor_u32(&field);
        if (stored <= size - at - CHUNK_HEADER_SIZE)
            store_le(header + 16, hash_crc32(0, header + CHUNK_HEADER_SIZE, stored), 4);
        store_le(header + 20, hash_crc32(0, header, 20), 4);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    size = LLVMFuzzerMutate(data, size, max_size);
    if (seed % 4)
        reseal(data, size);
    return size;
}

static void scan(struct scanner scanner)
{
    CLEANUP(unpacker_free) struct unpacker unpacker = {0};
    AUTO_BUFFER struct buffer payload = {0};
    struct chunk chunk;
    for (enum scan_result result;
         !error_discard(scanner_next(&scanner, &result, &chunk)) && result != SCAN_END;)
        if (result == SCAN_CHUNK)
            error_discard(chunk_unpack(&unpacker, &chunk, &payload));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes input = {data, size};
    enum container_kind kind =
        container_kind_of(input) == CONTAINER_SYMS ? CONTAINER_SYMS : CONTAINER_TRC;
    AUTO_MEMORY_FILE struct memory_file file = memory_file_of(input);
    AUTO_MEMORY_FILE struct memory_file again = memory_file_of(input);
    AUTO_BUFFER struct buffer storage = {0};
    scan(scanner_over_memory(input, "input", kind));
    scan(scanner_over_stream(file.fd, &storage, "input", kind));
    error_discard((kind == CONTAINER_TRC ? dump_trc : dump_syms)(again.fd, "input", stdout));
    return 0;
}
