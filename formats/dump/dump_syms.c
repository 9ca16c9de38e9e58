#include "common/base/report.h"
#include "formats/dump/dump.h"
#include "formats/dump/line.h"
#include "formats/syms/layer.h"

static void print_header(FILE *out, const struct syms_header *header)
{
    fputs("layer", out);
    dump_number(out, "created", header->created);
    dump_number(out, "flags", header->flags);
    dump_number(out, "source", header->source);
    dump_number(out, "problem", header->problem);
    dump_number(out, "covers", header->covers_all);
    dump_number(out, "built", header->built);
    dump_string(out, "names-from", header->names_from);
    dump_string(out, "lines-from", header->lines_from);
    dump_string(out, "problem-text", header->problem_text);
    dump_string(out, "lines-problem", header->lines_problem);
    fputs("\nmodule", out);
    dump_module(out, &header->module);
    for (size_t i = 0; i < header->warning_count; i++) {
        fputs("warning", out);
        dump_string(out, "text", header->warnings[i]);
        dump_end_line(out);
    }
    for (size_t i = 0; i < header->load_count; i++) {
        fputs("load", out);
        dump_number(out, "pid", header->loads[i].pid);
        dump_address(out, "start", header->loads[i].start);
        dump_address(out, "size", header->loads[i].size);
        dump_address(out, "offset", header->loads[i].offset);
        dump_end_line(out);
    }
}

static void print_scopes(FILE *out, struct syms_layer *layer, const struct block *block)
{
    for (size_t i = 0; i < block->scope_count; i++) {
        const struct syms_scope_row *scope = &block->scopes[i];
        fputs("scope", out);
        dump_number(out, "number", i + 1);
        dump_number(out, "parent", scope->parent);
        dump_string(out, "name", layer_string(layer, scope->name));
        dump_string(out, "path", layer_string(layer, scope->path));
        dump_string(out, "call-path", layer_string(layer, scope->call_path));
        dump_number(out, "call-line", scope->call_line);
        if (block_has_compiler_tables(block)) {
            dump_number(out, "line", scope->line);
            dump_number(out, "call-discriminator", scope->call_discriminator);
            dump_string(out, "producer", layer_string(layer, scope->producer));
        }
        dump_end_line(out);
    }
}

static void print_range(FILE *out, struct syms_layer *layer, enum block_kind kind,
                        const struct range_row *row)
{
    static const char *const words[] = {"function", "line", "code", "cover"};
    fputs(words[kind], out);
    dump_address(out, "start", row->start);
    dump_number(out, "size", row->end - row->start);
    dump_number(out, "from", row->when.from);
    dump_number(out, "until", row->when.until);
    if (kind == BLOCK_FUNCTIONS) {
        struct syms_function function = layer_function(layer, row);
        dump_string(out, "name", function.name);
        dump_string(out, "path", function.path);
        dump_number(out, "flags", function.flags);
        dump_address(out, "owner", function.owner);
    } else if (kind == BLOCK_LINES) {
        dump_string(out, "path", layer_string(layer, range_field(row, LINE_PATH)));
        dump_number(out, "line", range_field(row, LINE_NUMBER));
        dump_number(out, "scope", range_field(row, LINE_SCOPE));
        if (block_has_compiler_tables(row->block))
            dump_number(out, "discriminator", range_field(row, LINE_DISCRIMINATOR));
    } else if (kind == BLOCK_CODE) {
        dump_number(out, "flags", range_field(row, 0));
        dump_bytes(out, "bytes",
                   (struct bytes){row->block->code[row->index], (size_t)(row->end - row->start)});
    } else {
        dump_number(out, "details", range_field(row, 0));
    }
    dump_end_line(out);
}

static void print_block(FILE *out, struct syms_layer *layer, enum block_kind kind,
                        const struct block *block)
{
    print_scopes(out, layer, block);
    for (size_t i = 0; kind <= BLOCK_COVERS && i < block->count; i++) {
        struct range_row row = range_row_at(block, i);
        print_range(out, layer, kind, &row);
    }
    for (size_t i = 0; i < block->mentions.count; i++) {
        fputs("mention", out);
        dump_address(out, "address", block->mentions.address[i]);
        dump_number(out, "kind", block->mentions.kind[i]);
        dump_string(out, "name", layer_string(layer, block->mentions.name[i]));
        dump_end_line(out);
    }
    for (size_t i = 0; kind == BLOCK_CHECKSUMS && i < block->count; i++) {
        fputs("checksum", out);
        dump_string(out, "path", layer_string(layer, block->checksums[i].path));
        dump_hex(out, "md5", block->checksums[i].md5, SYMS_MD5_SIZE);
        dump_end_line(out);
    }
    if (kind == BLOCK_TEXT) {
        fputs("text", out);
        dump_string(out, "path", layer_string(layer, block->text.path));
        dump_number(out, "changed", block->text.changed);
        dump_bytes(out, "bytes", block->text.text);
        dump_end_line(out);
    }
}

struct error *dump_syms(int fd, const char *name, FILE *out)
{
    AUTO(syms_set) struct syms_set *set = syms_set_new();
    TRY(syms_set_add(set, fd, name));
    for (size_t i = 0; i < set->layers.count; i++) {
        struct syms_layer *layer = set->layers.items[i];
        print_header(out, &layer->header);
        for (enum block_kind kind = BLOCK_FUNCTIONS; kind < BLOCK_KINDS; kind++) {
            const struct block_list *list = &layer->blocks[kind];
            for (struct block *block = list->items; block < list->items + list->count; block++)
                if (block_load(layer, kind, block))
                    print_block(out, layer, kind, block);
        }
    }
    fflush(out);
    vector_each (warning, syms_set_warnings(set))
        report_warning("%s", *warning);
    return NULL;
}
