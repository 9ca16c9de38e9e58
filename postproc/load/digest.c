#include "postproc/load/digest.h"

#include "postproc/load/wall.h"

#define UNTIDY_ROWS_MAX 65536

void digest_free(struct digest *digest)
{
    counter_free(&digest->counter);
    vector_free(&digest->rows);
    vector_free(&digest->marks);
    vector_free(&digest->notes);
    vector_free(&digest->losses);
    vector_free(&digest->facts);
    vector_free(&digest->files);
    arena_free(&digest->arena);
}

void digest_clear(struct digest *digest)
{
    digest->starts_segment = digest->starts_run = digest->resets = false;
    digest->tables = NULL;
    digest->samples = digest->latest_time = 0;
    counter_clear(&digest->counter);
    digest->counted = (struct digest_mark){0};
    digest->rows.count = digest->marks.count = 0;
    digest->notes.count = digest->losses.count = digest->facts.count = digest->files.count = 0;
    arena_free(&digest->arena);
}

void digest_finish(struct digest *digest)
{
    for (size_t i = 0; digest->counter.groups.count > 1 && i < digest->counter.groups.count; i++)
        counter_tidy(&digest->counter, &digest->counter.groups.items[i]);
}

void digest_segment(struct digest *digest, const struct trc_segment *segment)
{
    digest->starts_segment = true;
    digest->starts_run = segment->starts_run;
    digest->resets = segment->reset;
    digest->run = *segment->run;
    if (segment->reset) {
        digest->modules_seen = 0;
        digest->has_generated = false;
    }
}

static struct sample_owner owner_of(const struct trc_batch *batch, size_t row, bool by_cpu)
{
    return (struct sample_owner){(uint32_t)batch->thread[row], (uint32_t)batch->event[row],
                                 by_cpu ? (uint32_t)batch->cpu[row] : TRC_NO_CPU,
                                 batch->labels ? (uint32_t)batch->labels[row] : 0};
}

static void count_batch(struct digest *digest, const struct trc_batch batch, bool by_cpu)
{
    counter_allow_stacks(&digest->counter, batch.tables->stacks.count);
    for (size_t i = 0; i < batch.count;) {
        struct sample_owner owner = owner_of(&batch, i, by_cpu);
        uint32_t index = counter_group(&digest->counter, owner);
        struct counter_group *group = &digest->counter.groups.items[index];
        do {
            size_t ahead = MIN_OF(i + PREFETCH_DISTANCE, batch.count - 1);
            __builtin_prefetch(&digest->counter.places.items[batch.stack[ahead]]);
            counter_add(&digest->counter, group, (uint32_t)batch.stack[i],
                        (struct tally){batch.samples[i], batch.weight[i]});
        } while (++i < batch.count && profile_same_owner(owner_of(&batch, i, by_cpu), owner));
    }
    digest->untidy_rows += batch.count;
    if (digest->untidy_rows > UNTIDY_ROWS_MAX && digest->counter.groups.count > 1) {
        counter_tidy_grown(&digest->counter);
        digest->untidy_rows = 0;
    }
}

static void list_batch(struct digest *digest, const struct trc_batch *batch,
                       struct time_window window)
{
    for (size_t i = 0; i < batch->count; i++) {
        struct profile_sample row = {MIN_OF(batch->time[i], SYMS_LATEST - 1),
                                     {batch->samples[i], batch->weight[i]},
                                     owner_of(batch, i, true),
                                     (uint32_t)batch->stack[i]};
        if (!window.is_set || (batch->run->events[row.owner.event].kind == EVENT_KIND_WAIT
                                   ? wall_clip(&row, window, batch->run)
                                   : profile_in_window(window, batch->run, row.time)))
            vector_push(&digest->rows, row);
    }
}

void digest_batch(struct digest *digest, const struct trc_batch *batch,
                  const struct profile_request *request, bool listed)
{
    const struct trc_tables *tables = digest->tables = batch->tables;
    for (; digest->modules_seen < tables->modules.count; digest->modules_seen++)
        digest->has_generated |=
            tables->modules.items[digest->modules_seen].kind == MODULE_GENERATED;
    uint64_t samples = 0;
    for (size_t i = 0; i < batch->count; i++)
        samples += batch->samples[i];
    digest->samples += samples;
    digest->latest_time = MAX_OF(digest->latest_time, batch->time[batch->count - 1]);

    struct digest_mark mark = {tables->locations.count, tables->stacks.count};
    if (listed || digest->has_generated || digest->marks.count || request->window.is_set) {
        list_batch(digest, batch, request->window);
        mark.rows = digest->rows.count;
        vector_push(&digest->marks, mark);
    } else {
        count_batch(digest, *batch, request->by_cpu);
        digest->counted = mark;
    }
}
