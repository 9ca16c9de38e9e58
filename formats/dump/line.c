#include "formats/dump/line.h"

#include <inttypes.h>

#include "formats/identity/encoding.h"

#include "common/base/hash.h"

void dump_number(FILE *out, const char *name, uint64_t value)
{
    fprintf(out, " %s=%" PRIu64, name, value);
}

void dump_signed(FILE *out, const char *name, int64_t value)
{
    fprintf(out, " %s=%" PRId64, name, value);
}

void dump_address(FILE *out, const char *name, uint64_t value)
{
    fprintf(out, " %s=0x%" PRIx64, name, value);
}

static void print_hex(FILE *out, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        fprintf(out, "%02x", bytes[i]);
}

void dump_hex(FILE *out, const char *name, const uint8_t *bytes, size_t size)
{
    fprintf(out, " %s=", name);
    print_hex(out, bytes, size);
}

void dump_string(FILE *out, const char *name, const char *text)
{
    fprintf(out, " %s=\"", name);
    for (const uint8_t *at = (const uint8_t *)text; at && *at; at++) {
        if (*at < 0x20 || *at > 0x7e || *at == '"' || *at == '\\')
            fprintf(out, "\\x%02x", *at);
        else
            putc_unlocked(*at, out);
    }
    fputc('"', out);
}

void dump_bytes(FILE *out, const char *name, struct bytes bytes)
{
    fprintf(out, " %s=%zu:0x%" PRIx32, name, bytes.size, hash_crc32(0, bytes.data, bytes.size));
}

void dump_identity(FILE *out, const char *name, const struct identity *identity)
{
    fprintf(out, " %s=%u:", name, identity->tag);
    print_hex(out, identity->bytes, identity->size);
    fprintf(out, ":0x%" PRIx64 ":0x%" PRIx64 ":%" PRIu64 ":%" PRIu64,
            identity_stored_number(identity), identity->symbols_digest, identity->symbols_count,
            identity->has_debuglink ? (uint64_t)identity->debuglink_crc + 1 : 0);
}

void dump_module(FILE *out, const struct module_info *module)
{
    dump_identity(out, "identity", &module->identity);
    dump_number(out, "kind", module->kind);
    dump_string(out, "path", module->path);
    dump_number(out, "machine", module->machine);
    dump_number(out, "bits", module->bits);
    dump_number(out, "big-endian", module->big_endian);
    dump_end_line(out);
    for (size_t i = 0; i < module->segment_count; i++) {
        const struct module_segment *segment = &module->segments[i];
        fputs("segment", out);
        dump_address(out, "offset", segment->offset);
        dump_address(out, "address", segment->address);
        dump_address(out, "size", segment->size);
        dump_number(out, "flags", segment->flags);
        dump_string(out, "name", segment->name);
        dump_end_line(out);
    }
}

void dump_end_line(FILE *out)
{
    fputc('\n', out);
}
