#include "collect/track/rescue.h"

#include "collect/output/trace_output.h"
#include "common/base/input_file.h"

enum {
    PIECE_SIZE = 256 << 10
};

static struct error *save_image(struct trace_output *output, const struct module *module,
                                struct elf_source source, uint64_t size)
{
    const struct module_info *info = &module->traced.info;
    struct trc_file piece = {info->identity, TRC_FILE_MODULE, info->path, 0, source.memory};
    if (source.memory.size)
        return trace_output_add_file(output, &piece);
    AUTO_FREE uint8_t *room = must_malloc(PIECE_SIZE);
    for (; piece.offset < size; piece.offset += piece.bytes.size) {
        piece.bytes = (struct bytes){room, (size_t)MIN_OF(size - piece.offset, PIECE_SIZE)};
        AUTO(error)
        struct error *failure =
            input_read_at(source.fd, source.offset + piece.offset, room, piece.bytes.size);
        if (failure) {
            trace_output_warn_of_file(output, "%s could not be saved: %s", info->path,
                                      failure->message);
            break;
        }
        TRY(trace_output_add_file(output, &piece));
    }
    return NULL;
}

static struct error *rescue(struct module_table *table, struct module *module, struct map *saved)
{
    struct trace_output *output = table->config->output;
    const struct module_info *info = &module->traced.info;
    uint64_t identity = identity_hash(&info->identity);
    module->settled = true;
    if (map_get(saved, identity, 0) != MAP_NONE)
        return NULL;
    *map_at(saved, identity, 0) = 0;

    struct elf_source source;
    if (!module_table_lend(table, module, &source)) {
        trace_output_warn_of_file(output,
                                  "%s was overwritten or removed before it could be saved; give "
                                  "gensyms a copy with -S",
                                  info->path);
        return NULL;
    }
    uint64_t size = source.memory.size ? source.memory.size
                    : source.offset    ? module->elf_size
                                       : (uint64_t)module->file.status.st_size;
    if (!trace_output_may_attach(output, size, info->path))
        return NULL;
    return save_image(output, module, source, size);
}

struct error *rescue_modules(struct module_table *table, struct map *saved)
{
    bool no_code = table->config->run->flags & TRC_RUN_NO_CODE;
    vector_each (entry, &table->entries) {
        struct module *module = entry->module;
        if (!module->is_needed || module->settled)
            continue;
        if (no_code)
            module->settled = true;
        else if (module->off_path || !mapped_file_is_at(&module->file, module->traced.info.path))
            TRY(rescue(table, module, saved));
    }
    return NULL;
}

void rescue_start_again(struct module_table *table, struct map *saved)
{
    map_clear(saved);
    vector_each (entry, &table->entries) {
        struct module *module = entry->module;
        module->is_needed = false;
        /* One that could not even be identified stays settled. */
        module->settled &= !module->elf_size;
    }
}
