#include "collect/track/mappings.h"

#include <unistd.h>

#include "common/machine/machine.h"

enum {
    COMPARED_SIZE = 256
};

static struct module *generated_module(struct tracker *tracker, struct process *process)
{
    if (process->generated)
        return process->generated;
    const struct trc_run *run = tracker->config.run;
    struct module *module =
        module_new(++tracker->modules.keys, MODULE_GENERATED, "[generated]", NULL);
    struct module_info *info = &module->traced.info;
    info->identity = identity_generated(run->id, process->traced.serial);
    module->described = true;

    /* Its program tells which of the machine's instruction sets the process runs. */
    vector_each (mapping, &process->space.mappings) {
        if ((*mapping)->module != process->program)
            continue;
        struct module *program = (*mapping)->module;
        module_table_read_machine(&tracker->modules, program, info);
        break;
    }
    if (!info->machine && run->architecture) {
        machine_named(run->architecture, &info->machine, &info->bits);
        info->big_endian = tracker->live && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    }
    if (tracker->live)
        tracker_welcome(tracker, process);
    process->has_generated = true;
    return process->generated = module;
}

/*
 * No record tells of munmap(), so anonymous code on top of a file may be a copy of that file on
 * huge pages, or something new where a library used to be. The first sample there decides.
 */
static void map_generated(struct tracker *tracker, struct process *process, uint64_t start,
                          uint64_t size)
{
    struct address_space *space = &process->space;
    struct module *generated = generated_module(tracker, process);
    uint64_t end = start + MIN_OF(size, UINT64_MAX - start);
    const struct mapping *around = address_space_find(space, start);
    if (around && around->module == generated && end - around->traced.start <= around->traced.size)
        return;

    AUTO_VECTOR VECTOR(struct mapping) covered = {0};
    for (size_t i = address_space_search(space, start);
         i < space->mappings.count && space->mappings.items[i]->traced.start < end; i++) {
        struct mapping below = *space->mappings.items[i];
        if (below.module->traced.info.kind == MODULE_GENERATED)
            continue;
        module_hold(below.module);
        vector_push(&covered, below);
    }
    address_space_map(space, &tracker->mapping_keys, generated, start, size, start);
    vector_each (below, &covered) {
        const struct trc_keyed_mapping *was = &below->traced;
        uint64_t from = MAX_OF(start, was->start), to = MIN_OF(end, was->start + was->size);
        struct mapping *part = address_space_map(space, &tracker->mapping_keys, below->module, from,
                                                 to - from, was->offset + (from - was->start));
        if (part)
            part->overlaid = true;
        module_release(below->module);
    }
}

static void map_file(struct tracker *tracker, struct process *process, struct module *module,
                     const struct record_mmap *mapped)
{
    const char *path = module->traced.info.path;
    if (!process->program && path[0] == '/' && !module_path_is_library(path)) {
        process->program = module;
        module->is_program = true;
    }
    /* Old kernels give the address as the offset of a mapping that has no file. */
    uint64_t offset = path[0] == '[' ? 0 : mapped->offset - module->elf_offset;
    address_space_map(&process->space, &tracker->mapping_keys, module, mapped->start, mapped->size,
                      offset);
}

void tracker_map(struct tracker *tracker, struct process *process, const struct record *record)
{
    const struct record_mmap *mapped = &record->mmap;
    struct module *module =
        mapped->module ? mapped->module : module_table_get(&tracker->modules, record);
    if (module && jit_files_is_dump(module->traced.info.path)) {
        if (tracker->live)
            jit_image_add_dump(tracker, process, module->traced.info.path,
                               module_table_descriptor(&tracker->modules, module));
    } else if (module && module->is_elf) {
        map_file(tracker, process, module, mapped);
    } else {
        map_generated(tracker, process, mapped->start, mapped->size);
    }
    module_release(module);
}

static bool holds_its_file(struct tracker *tracker, const struct process *process,
                           const struct mapping *mapping, uint64_t address)
{
    uint8_t in_memory[COMPARED_SIZE], in_file[COMPARED_SIZE];
    uint64_t from = address - address % COMPARED_SIZE;
    uint64_t offset = mapping->traced.offset + (from - mapping->traced.start);
    struct elf_source source;
    if (tracker->live && module_table_lend(&tracker->modules, mapping->module, &source) &&
        process_memory_read(&tracker->memory, process->traced.pid, from, in_memory,
                            sizeof in_memory)) {
        ssize_t size = pread(source.fd, in_file, sizeof in_file, (off_t)(source.offset + offset));
        return size > 0 && !memcmp(in_memory, in_file, (size_t)size);
    }
    /* A program cannot be unloaded, so its place is nobody else's. */
    return mapping->module == process->program;
}

const struct mapping *tracker_resolve(struct tracker *tracker, struct process *process,
                                      uint64_t address)
{
    struct mapping *mapping = address_space_find(&process->space, address);
    if (!mapping)
        return NULL;
    /* A forked child shares its parent's mappings, but its generated code is its own. */
    bool inherited = mapping->module->traced.info.kind == MODULE_GENERATED &&
                     mapping->module != process->generated;
    if (inherited || mapping->overlaid) {
        struct trc_keyed_mapping range = mapping->traced;
        bool is_file = !inherited && holds_its_file(tracker, process, mapping, address);
        mapping = address_space_map(&process->space, &tracker->mapping_keys,
                                    is_file ? mapping->module : generated_module(tracker, process),
                                    range.start, range.size, is_file ? range.offset : range.start);
    }
    mapping->module->is_needed = true;
    if (!mapping->module->described)
        module_table_describe(&tracker->modules, mapping->module);
    return mapping;
}
