#include "collect/track/confirm.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/report.h"
#include "common/target/proc_maps.h"

enum {
    /* A long list of mappings is read for at most this fraction of the time. */
    READING_SHARE = 20,
    CONFIRMED_MAX = 4096,
};

struct range {
    uint64_t start, end;
};

/* What /proc shows now, which is later than the sample. */
struct survey {
    const struct process *process;
    const struct mapping *library;
    VECTOR(struct range) kept;   /* the parts of the library's range that still hold it */
    uint64_t generated_in_place; /* bytes */
    bool listed, overlaid;
};

/* Only a file mapped with exactly these bounds has a link to read; lstat() may find a stale one. */
static bool is_plainly_there(const struct process *process, const struct mapping *library)
{
    char link[80], first;
    snprintf(link, sizeof link, "/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64,
             process->traced.pid, library->traced.start,
             library->traced.start + library->traced.size);
    return readlink(link, &first, 1) == 1;
}

static struct range overlap_of(const struct mapping *known, const struct proc_mapping *found)
{
    return (struct range){MAX_OF(known->traced.start, found->start),
                          MIN_OF(known->traced.start + known->traced.size, found->end)};
}

static bool is_generated(const struct mapping *mapping)
{
    return mapping->module->traced.info.kind == MODULE_GENERATED;
}

static struct error *take_mapping(void *context, const struct proc_mapping *found)
{
    struct survey *survey = context;
    const struct address_space *space = &survey->process->space;
    const struct mapping *library = survey->library;
    survey->listed = true;
    struct range common = overlap_of(library, found);
    bool same_place = found->offset - found->start ==
                      library->traced.offset + library->module->elf_offset - library->traced.start;
    if (common.start < common.end && same_place && !module_table_is_anonymous(found->path))
        vector_push(&survey->kept, common);
    else if (common.start < common.end && found->executable)
        survey->overlaid |= module_table_is_anonymous(found->path) || strstr(found->path, "memfd:");

    for (size_t i = address_space_search(space, found->start);
         i < space->mappings.count && space->mappings.items[i]->traced.start < found->end; i++) {
        common = overlap_of(space->mappings.items[i], found);
        if (is_generated(space->mappings.items[i]))
            survey->generated_in_place += common.end - common.start;
    }
    return NULL;
}

static uint64_t generated_size(const struct address_space *space)
{
    uint64_t size = 0;
    vector_each (mapping, &space->mappings)
        size += is_generated(*mapping) ? (*mapping)->traced.size : 0;
    return size;
}

/*
 * A library that was merely closed keeps its last samples, unless some code has left its place.
 * True when it is still there after all, in pieces or without a link that can be read.
 */
static bool forget_what_is_gone(struct tracker *tracker, struct process *process,
                                const struct mapping *library)
{
    struct survey survey = {process, library};
    uint64_t start = monotonic_ns(), at = library->traced.start, end = at + library->traced.size;
    error_discard(proc_maps_read(process->traced.pid, take_mapping, &survey));
    uint64_t now = monotonic_ns();
    process->next_survey = now + (now - start) * READING_SHARE;
    bool stays = survey.kept.count && !survey.overlaid;
    if (survey.listed &&
        (survey.overlaid || survey.generated_in_place < generated_size(&process->space))) {
        vector_push(&survey.kept, (struct range){end, end});
        vector_each (kept, &survey.kept) {
            address_space_unmap(&process->space, &tracker->mapping_keys, at, kept->start);
            /* What is there now may be searched for once the records have caught up with /proc. */
            if (at < kept->start)
                process->next_search = tracker_is_timed(tracker) ? now : tracker->time;
            at = kept->end;
        }
    }
    vector_free(&survey.kept);
    return stays;
}

void tracker_confirm(struct tracker *tracker, struct process *process, uint64_t address)
{
    const struct mapping *library = address_space_find(&process->space, address);
    if (!library || is_generated(library) || library->overlaid ||
        library->module == process->program || library->module->traced.info.path[0] != '/')
        return;
    if (tracker->confirmed.count >= CONFIRMED_MAX)
        map_clear(&tracker->confirmed);
    uint32_t *round = map_at(&tracker->confirmed, process->traced.serial, library->traced.key);
    if (*round == tracker->round)
        return;
    *round = tracker->round;
    if (is_plainly_there(process, library))
        return;
    /* Only a library that stays is met again and again, so only its surveys are rationed. */
    uint32_t *stays = map_at(&tracker->confirmed, ~process->traced.serial, library->traced.key);
    if (*stays != true || monotonic_ns() >= process->next_survey)
        *stays = forget_what_is_gone(tracker, process, library);
}
