#include "collect/track/module_table.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collect/output/trace_output.h"
#include "collect/track/process_memory.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/target/proc_maps.h"

enum {
    HELD_MAX = 1024,
    SWEEP_SLACK = 512,
    VDSO_SIZE_MAX = 1 << 20,
};

/* A third of the free descriptors, which leaves some for JIT maps, /proc and the trace. */
static size_t descriptor_budget(void)
{
    struct rlimit limit = {0};
    AUTO_CLOSE int lowest_free = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    if (lowest_free < 0 || getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return 1;
    rlim_t budget = (limit.rlim_cur - (rlim_t)lowest_free) / 3;
    return budget ? (size_t)MIN_OF(budget, (rlim_t)HELD_MAX) : 1;
}

void module_table_init(struct module_table *table, const struct tracker_config *config)
{
    *table = (struct module_table){.config = config, .held_max = descriptor_budget()};
}

void module_table_free(struct module_table *table)
{
    vector_each (entry, &table->entries)
        module_release(entry->module);
    vector_free(&table->entries);
    map_free(&table->index);
}

/* What could be opened again goes first, and within that what has waited longest. */
static bool is_cheaper_to_close(const struct module *a, const struct module *b)
{
    bool a_precious = a->off_path && !a->settled, b_precious = b->off_path && !b->settled;
    return a_precious != b_precious ? b_precious : a->used < b->used;
}

/* Counts a new descriptor, and closes another when there are too many. */
static void hold_descriptor(struct module_table *table, const struct module *newest)
{
    if (++table->held <= table->held_max)
        return;
    struct module *victim = NULL;
    table->held = 0;
    vector_each (entry, &table->entries) {
        struct module *module = entry->module;
        table->held += module->file.fd >= 0;
        if (module->file.fd >= 0 && module != newest &&
            (!victim || is_cheaper_to_close(module, victim)))
            victim = module;
    }
    if (victim && table->held > table->held_max) {
        memory_close_at(&victim->file.fd);
        table->held--;
    }
}

static struct module *find(const struct module_table *table, uint64_t name, uint64_t elf_offset)
{
    uint32_t at = map_get(&table->index, name, elf_offset);
    return at == MAP_NONE ? NULL : table->entries.items[at].module;
}

/* An earlier module of that name stays among the entries, since it may still have to be saved. */
static struct module *add(struct module_table *table, uint64_t name, uint64_t elf_offset,
                          const char *path, const struct record_mmap *mapped)
{
    if (table->entries.count > 2 * table->swept_count + SWEEP_SLACK)
        module_table_sweep(table);
    struct module *module = module_new(++table->keys, MODULE_SHARED, path, mapped);
    module->elf_offset = elf_offset;
    module->is_elf = true;
    module->used = ++table->clock;
    *map_at(&table->index, name, elf_offset) = (uint32_t)table->entries.count;
    vector_push(&table->entries, (struct module_entry){name, module});
    return module;
}

static uint64_t name_of(const char *path, const struct record_mmap *mapped)
{
    uint64_t inode[] = {mapped->major, mapped->minor, mapped->inode};
    uint64_t hash = hash_bytes(path, strlen(path), hash_bytes(inode, sizeof inode, 0));
    return hash_bytes(mapped->build_id, mapped->build_id_size, hash);
}

bool module_table_is_anonymous(const char *path)
{
    static const char *const prefixes[] = {"//anon", "/anon_hugepage", "/dev/zero", "/SYSV",
                                           "[anon",  "[heap]",         "[stack"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(path, prefixes[i]))
            return true;
    return !*path;
}

static bool is_memory_file(const struct record_mmap *mapped)
{
    return text_starts_with(mapped->path, "/memfd:") && !mapped->build_id_size;
}

/* Each word size has a vDSO of its own, and only a 32-bit one lies below 4 GiB. */
static struct module *get_vdso(struct module_table *table, const struct record *record)
{
    const struct record_mmap *mapped = &record->mmap;
    uint64_t name = name_of(mapped->path, mapped) + (mapped->start > UINT32_MAX);
    struct module *module = find(table, name, 0);
    if (!module)
        module = add(table, name, 0, mapped->path, mapped);
    if (module_table_is_live(table) && !module->memory.size && !module->described &&
        mapped->size <= VDSO_SIZE_MAX)
        module->memory = process_memory_copy_vdso(record->pid, mapped->start, (size_t)mapped->size,
                                                  &module->storage);
    module->off_path = true;
    return module;
}

static struct module *open_file(struct module_table *table, const struct record *record,
                                uint64_t name, const char *path)
{
    const struct record_mmap *mapped = &record->mmap;
    struct module *known = find(table, name, 0);
    bool checkable = mapped->inode || mapped->build_id_size;
    if (known && checkable && mapped_file_is_at(&known->file, path))
        return known;

    struct mapped_file file = mapped_file_open(record->pid, path, mapped);
    bool is_elf = file.found && elf_image_is_at(elf_source_file(file.fd, 0));
    /* A build id does not cover names, and an inode can be written to or used again. */
    if (is_elf && !mapped->preexisting && table->config->run->clock == TRC_CLOCK_MONOTONIC &&
        mapped_file_written_since(&file, record->time)) {
        close(file.fd);
        return add(table, name, 0, path, mapped);
    }
    if (known && file.found && mapped_file_is(&known->file, &file.status) && known->file.fd >= 0) {
        close(file.fd);
        return known;
    }
    if (known && !file.found &&
        (!known->file.found || (checkable && mapped_file_is_intact(&known->file))))
        return known;

    struct module *module = add(table, name, 0, path, mapped);
    module->file = file;
    module->is_elf = file.found ? is_elf : !is_memory_file(mapped);
    if (file.found) {
        module->off_path = !mapped_file_is_at(&file, path);
        hold_descriptor(table, module);
    }
    return module;
}

int module_table_descriptor(struct module_table *table, struct module *module)
{
    module->used = ++table->clock;
    if (module->file.fd < 0 && mapped_file_reopen(&module->file, module->traced.info.path))
        hold_descriptor(table, module);
    return module->file.fd;
}

/* The ELF image inside `archive` that a mapping shows, or else the archive itself. */
static struct module *get_member(struct module_table *table, struct module *archive, uint64_t name,
                                 const struct record_mmap *mapped)
{
    uint64_t start;
    /* The search reads the file backwards, which is wasted on a JIT's ever growing memfd. */
    if (!mapped->offset || is_memory_file(mapped) || module_table_descriptor(table, archive) < 0 ||
        !elf_image_find_start(archive->file.fd, mapped->offset, &start) || !start)
        return archive;
    struct module *member = find(table, name, start);
    if (member && mapped_file_is(&member->file, &archive->file.status))
        return member;
    member = add(table, name, start, archive->traced.info.path, mapped);
    member->file = archive->file;
    member->file.fd = fcntl(archive->file.fd, F_DUPFD_CLOEXEC, 0);
    member->off_path = true;
    hold_descriptor(table, member);
    return member;
}

struct module *module_table_get(struct module_table *table, const struct record *record)
{
    const struct record_mmap *mapped = &record->mmap;
    if (module_table_is_anonymous(mapped->path))
        return NULL;
    AUTO_FREE char *path = must_strndup(mapped->path, proc_maps_live_length(mapped->path));
    uint64_t name = name_of(path, mapped);
    struct module *module;
    if (!strcmp(path, "[vdso]")) {
        module = get_vdso(table, record);
    } else if (module_table_is_live(table) && path[0] == '/') {
        module = open_file(table, record, name, path);
        if (!module->is_elf)
            module = get_member(table, module, name, mapped);
    } else if (!(module = find(table, name, 0))) {
        module = add(table, name, 0, path, mapped);
        module->is_elf = !is_memory_file(mapped);
    }
    module->used = ++table->clock;
    return module_hold(module);
}

bool module_table_lend(struct module_table *table, struct module *module, struct elf_source *source)
{
    if (module->memory.size) {
        *source = elf_source_memory(module->memory);
        return true;
    }
    if (module_table_descriptor(table, module) < 0 || !mapped_file_is_intact(&module->file))
        return false;
    *source = elf_source_file(module->file.fd, module->elf_offset);
    return true;
}

static void describe_imported(struct module_table *table, struct module *module)
{
    const struct module_locator *locator = &table->config->locator;
    struct mapped_file *file = &module->file;
    /* The file may lie under any name here, so its descriptor is never given up for another. */
    module->off_path = true;
    file->fd =
        locator->locate(locator->context, &module->mapped, &module->traced.info, &module->storage);
    file->found = file->fd >= 0 && !fstat(file->fd, &file->status);
    if (file->found)
        hold_descriptor(table, module);
}

static void describe_live(struct module_table *table, struct module *module)
{
    struct module_info *info = &module->traced.info;
    const struct record_mmap *mapped = &module->mapped;
    struct elf_source source;
    struct elf_image image;
    if (module_table_lend(table, module, &source) &&
        !error_discard(elf_image_read(source, ELF_IDENTIFY, &module->storage, &image))) {
        image.module.path = info->path;
        if (module->is_program || module_path_is_library(info->path))
            image.module.kind = info->kind;
        /* The kernel patches the vDSO to suit the processor. */
        if (module->memory.size)
            image.module.identity.code_digest &= ~(uint64_t)UINT32_MAX;
        *info = image.module;
        module->elf_size = image.size;
        return;
    }
    module->settled = true;
    if (mapped->build_id_size)
        info->identity = identity_make(IDENTITY_BUILD_ID, mapped->build_id, mapped->build_id_size);
    if (info->path[0] == '/')
        trace_output_warn_of_file(table->config->output,
                                  "%s was gone, changed or unreadable when the collector came to "
                                  "it, so %s",
                                  info->path,
                                  mapped->build_id_size ? "only its build id is known"
                                                        : "its samples cannot be named");
}

void module_table_describe(struct module_table *table, struct module *module)
{
    if (module->described)
        return;
    module->described = true;
    if (module->is_program)
        module->traced.info.kind = MODULE_USER;
    if (module_table_is_live(table))
        describe_live(table, module);
    else
        describe_imported(table, module);
}

void module_table_read_machine(struct module_table *table, struct module *module,
                               struct module_info *info)
{
    AUTO_ARENA struct arena arena = {0};
    struct elf_source source;
    struct elf_image image;
    if (!module_table_lend(table, module, &source) ||
        error_discard(elf_image_read(source, ELF_HEADERS_ONLY, &arena, &image)))
        return;
    info->machine = image.module.machine;
    info->bits = image.module.bits;
    info->big_endian = image.module.big_endian;
}

void module_table_sweep(struct module_table *table)
{
    size_t kept = 0;
    map_clear(&table->index);
    vector_each (entry, &table->entries) {
        struct module *module = entry->module;
        bool may_vanish = module->is_needed && !module->settled && module->file.fd >= 0;
        if (module->references == 1 && module->used <= table->swept_clock && !may_vanish) {
            module_release(module);
            continue;
        }
        *map_at(&table->index, entry->name, module->elf_offset) = (uint32_t)kept;
        table->entries.items[kept++] = *entry;
    }
    table->entries.count = table->swept_count = kept;
    table->swept_clock = table->clock;
}
