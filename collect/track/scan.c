#include "collect/track/scan.h"

#include <elf.h>

#include "collect/track/mappings.h"
#include "common/target/proc_maps.h"

#define SEARCH_INTERVAL UINT64_C(100000000)

/* An executable mapping, and for anonymous ones the nearest file mappings on either side. */
struct listed_mapping {
    struct proc_mapping code, below, above;
};

struct listing {
    VECTOR(struct listed_mapping) mappings;
    size_t lacking_above; /* the first that no file mapping has followed yet */
    struct proc_mapping last_file;
    struct buffer last_path;
    struct arena paths;
};

static void listing_free(struct listing *listing)
{
    vector_free(&listing->mappings);
    buffer_free(&listing->last_path);
    arena_free(&listing->paths);
}

static struct proc_mapping keep(struct listing *listing, struct proc_mapping mapping)
{
    mapping.path = arena_string(&listing->paths, mapping.path);
    return mapping;
}

static struct error *list_mapping(void *context, const struct proc_mapping *mapping)
{
    struct listing *listing = context;
    bool is_file = mapping->inode && !module_table_is_anonymous(mapping->path);
    for (; is_file && listing->lacking_above < listing->mappings.count; listing->lacking_above++)
        if (module_table_is_anonymous(listing->mappings.items[listing->lacking_above].code.path))
            listing->mappings.items[listing->lacking_above].above = keep(listing, *mapping);
    if (mapping->executable) {
        struct listed_mapping listed = {.code = keep(listing, *mapping)};
        if (module_table_is_anonymous(mapping->path))
            listed.below = keep(listing, listing->last_file);
        vector_push(&listing->mappings, listed);
    }
    if (is_file) {
        listing->last_path.size = 0;
        buffer_append_text(&listing->last_path, mapping->path);
        listing->last_file = *mapping;
        listing->last_file.path = buffer_text(&listing->last_path);
    }
    return NULL;
}

static struct record record_of(const struct process *process, const struct proc_mapping *mapping)
{
    return (struct record){.type = RECORD_MMAP,
                           .pid = process->traced.pid,
                           .tid = process->traced.pid,
                           .mmap = {.start = mapping->start,
                                    .size = mapping->end - mapping->start,
                                    .offset = mapping->offset,
                                    .path = mapping->path,
                                    .preexisting = true,
                                    .major = mapping->major,
                                    .minor = mapping->minor,
                                    .inode = mapping->inode}};
}

/* What must be added to the file's link-time addresses to give those of `mapping`. */
static bool find_bias(const struct module_info *file, const struct proc_mapping *mapping,
                      uint64_t page_size, uint64_t *bias)
{
    for (size_t i = 0; i < file->segment_count; i++) {
        const struct module_segment *segment = &file->segments[i];
        if (!(segment->flags & PF_X) == !mapping->executable &&
            mapping->offset + page_size > segment->offset &&
            mapping->offset < segment->offset + segment->size) {
            *bias = mapping->start - (segment->address + mapping->offset - segment->offset);
            return true;
        }
    }
    return false;
}

/* Narrows `range` to where the text of the file that `neighbour` maps would lie, if it does. */
static bool find_text(const struct module_info *file, const struct proc_mapping *neighbour,
                      uint64_t page_size, struct record_mmap *range)
{
    uint64_t bias;
    if (!find_bias(file, neighbour, page_size, &bias))
        return false;
    for (size_t i = 0; i < file->segment_count; i++) {
        const struct module_segment *text = &file->segments[i];
        uint64_t slack = text->offset % page_size, start = bias + text->address - slack;
        uint64_t from = MAX_OF(start, range->start);
        uint64_t to = MIN_OF(start + slack + text->size, range->start + range->size);
        if (!(text->flags & PF_X) || from >= to)
            continue;
        range->offset = text->offset - slack + (from - start);
        range->start = from;
        range->size = to - from;
        return true;
    }
    return false;
}

/* Maps the text that anonymous code may have replaced before the collector came. */
static void map_replaced_text(struct tracker *tracker, struct process *process,
                              const struct proc_mapping *code, const struct proc_mapping *neighbour)
{
    if (!neighbour->path)
        return;
    struct record record = record_of(process, neighbour);
    struct module *module = record.mmap.module = module_table_get(&tracker->modules, &record);
    record.mmap.start = code->start;
    record.mmap.size = code->end - code->start;
    AUTO_ARENA struct arena arena = {0};
    struct elf_source source;
    struct elf_image image;
    if (module && !module->elf_offset && module_table_lend(&tracker->modules, module, &source) &&
        !error_discard(elf_image_read(source, ELF_HEADERS_ONLY, &arena, &image)) &&
        find_text(&image.module, neighbour, tracker->config.run->page_size, &record.mmap))
        tracker_map(tracker, process, &record);
    else
        module_release(module);
}

static bool is_current(const struct process *process, const struct record_mmap *mapped)
{
    const struct mapping *known = address_space_find(&process->space, mapped->start);
    if (!known || known->traced.start != mapped->start || known->traced.size != mapped->size)
        return false;
    const struct module *module = known->module;
    if (!mapped->module || !mapped->module->is_elf)
        return module->traced.info.kind == MODULE_GENERATED;
    return module == mapped->module && !known->overlaid &&
           known->traced.offset + module->elf_offset == mapped->offset;
}

static void apply(struct tracker *tracker, struct process *process,
                  const struct listed_mapping *listed)
{
    struct record record = record_of(process, &listed->code);
    record.mmap.module = module_table_get(&tracker->modules, &record);
    if (is_current(process, &record.mmap)) {
        module_release(record.mmap.module);
        return;
    }
    address_space_unmap(&process->space, &tracker->mapping_keys, listed->code.start,
                        listed->code.end);
    map_replaced_text(tracker, process, &listed->code, &listed->below);
    map_replaced_text(tracker, process, &listed->code, &listed->above);
    tracker_map(tracker, process, &record);
}

/* A process whose first thread has exited shows its mappings only through the others. */
static void list_mappings(const struct process *process, struct listing *listing)
{
    bool read = !error_discard(proc_maps_read(process->traced.pid, list_mapping, listing));
    vector_each (thread, &process->threads) {
        if (!read || listing->mappings.count)
            break;
        if (!thread->ended && thread->tid != process->traced.pid)
            error_discard(proc_maps_read(thread->tid, list_mapping, listing));
    }
}

static void replace_mappings(struct tracker *tracker, struct process *process,
                             const struct listing *listing)
{
    uint64_t done = 0;
    vector_each (listed, &listing->mappings) {
        address_space_unmap(&process->space, &tracker->mapping_keys, done, listed->code.start);
        apply(tracker, process, listed);
        done = listed->code.end;
    }
    address_space_unmap(&process->space, &tracker->mapping_keys, done, UINT64_MAX);
}

void tracker_search_mappings(struct tracker *tracker, struct process *process)
{
    if (process_has_ended(process) || tracker->time < process->next_search)
        return;
    process->next_search = tracker->time + SEARCH_INTERVAL;
    CLEANUP(listing_free) struct listing listing = {0};
    list_mappings(process, &listing);
    /* /proc is ahead of the records, so it may fill gaps but not overrule them. */
    vector_each (listed, &listing.mappings) {
        const struct address_space *space = &process->space;
        size_t next = address_space_search(space, listed->code.start);
        if (next == space->mappings.count ||
            space->mappings.items[next]->traced.start >= listed->code.end)
            apply(tracker, process, listed);
    }
}

static void scan_threads(struct tracker *tracker, struct process *process)
{
    AUTO_VECTOR u32_vector tids = {0};
    char name[TASK_NAME_SIZE];
    proc_list_threads(process->traced.pid, &tids);
    vector_each (tid, &tids)
        if (proc_read_name(process->traced.pid, *tid, name))
            process_start_thread(&tracker->processes, process, *tid, name);
}

bool tracker_scan_process(struct tracker *tracker, uint32_t pid, uint64_t time)
{
    tracker->time = MAX_OF(tracker->time, time);
    char name[TASK_NAME_SIZE];
    if (!proc_read_name(pid, pid, name))
        return false;
    struct process *process = process_table_find(&tracker->processes, pid);
    if (!process) {
        process = tracker_add_process(tracker, pid, name);
        process->owner.began = proc_read_start_time(pid);
    }
    scan_threads(tracker, process);
    CLEANUP(listing_free) struct listing listing = {0};
    list_mappings(process, &listing);
    replace_mappings(tracker, process, &listing);
    process->trusted_at = MAX_OF(tracker->time, tracker->doubted_until);
    return true;
}

void tracker_set_mappings(struct tracker *tracker, uint32_t pid, uint64_t time, struct bytes text)
{
    tracker->time = MAX_OF(tracker->time, time);
    CLEANUP(listing_free) struct listing listing = {0};
    error_discard(proc_maps_parse(text, list_mapping, &listing));
    replace_mappings(tracker, tracker_get_process(tracker, pid), &listing);
}

struct process *tracker_get_process(struct tracker *tracker, uint32_t pid)
{
    struct process *process = process_table_find(&tracker->processes, pid);
    if (process)
        return process;
    if (tracker->live && pid)
        tracker_scan_process(tracker, pid, tracker->time);
    process = process_table_find(&tracker->processes, pid);
    return process ? process : tracker_add_process(tracker, pid, pid ? "" : "swapper");
}
