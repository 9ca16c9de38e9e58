/* The samples view: a row for each, made a few thousand at a time. */
#include "formats/trc/wait.h"
#include "postproc/views/rows.h"
#include "postproc/views/runs.h"

#define ROWS_AT_ONCE 4096

enum {
    TIME,
    DATE,
    PID,
    TID,
    THREAD,
    COMMAND,
    CPU,
    EVENT,
    WEIGHT,
    HOST,
    RANK,
    FILE_NAME,
    TAGS,
    REASON,
    OBJECT,
    ADDRESS,
    PATH,
    LINE,
    SHORT_NAME,
    STACK,
    FUNCTION,
};

static const struct column_spec columns[] = {
    {"time", "Time", COLUMN_NUMBER, .decimals = 6},
    {"date"},
    {"pid", NULL, COLUMN_INTEGER},
    {"tid", "TID", COLUMN_INTEGER},
    {"thread"},
    {"command"},
    {"cpu", NULL, COLUMN_INTEGER},
    {"event"},
    {"weight", NULL, COLUMN_INTEGER},
    {"host"},
    {"rank", NULL, COLUMN_INTEGER},
    {"file"},
    {"tags", NULL, COLUMN_TEXTS, COLUMN_PAIRS},
    {"reason"},
    {"object"},
    {"address", NULL, COLUMN_ADDRESS},
    {"path"},
    {"line", NULL, COLUMN_INTEGER},
    {"short_name"},
    {"stack"},
};

struct stream {
    const struct selection *selection;
    size_t next, left;
    bool with_stacks;
};

/* Outermost first, as in the folded format. */
static const char *stack_text(const struct profile *profile, uint32_t stack, struct arena *arena)
{
    AUTO_VECTOR string_vector names = {0};
    AUTO_BUFFER struct buffer text = {0};
    for (; stack >= PROFILE_STACK_FIRST; stack = profile->stacks.items[stack].parent) {
        const struct profile_location *location =
            &profile->locations.items[profile->stacks.items[stack].location];
        for (uint32_t i = 0; i < location->frame_count; i++)
            vector_push(
                &names,
                profile->functions.items[profile_frames(profile, location)[i].function].label);
    }
    if (stack == PROFILE_STACK_CUT)
        vector_push(&names, VIEW_CUT_LABEL);
    for (size_t i = names.count; i-- > 0;) {
        size_t at = text.size;
        buffer_append_text(&text, names.items[i]);
        for (; at < text.size; at++)
            text.data[at] = text.data[at] == ';' ? ':' : text.data[at];
        buffer_append_text(&text, i ? ";" : "");
    }
    return arena_string(arena, buffer_text(&text));
}

static void set_owner(const struct profile *profile, struct sample_owner owner, struct table *table,
                      size_t row)
{
    const struct profile_thread *thread = &profile->threads.items[owner.thread];
    const struct profile_process *process = profile_process_of(profile, owner.thread);
    const struct profile_run *run = &profile->runs.items[process->run];
    table_set_integer(table, row, PID, process->facts.pid);
    table_set_integer(table, row, TID, thread->tid);
    table_set_text(table, row, THREAD, thread->name);
    table_set_text(table, row, COMMAND, process->facts.command);
    if (owner.cpu != TRC_NO_CPU)
        table_set_integer(table, row, CPU, owner.cpu);
    table_set_text(table, row, EVENT, profile->events.items[owner.event].name);
    table_set_text(table, row, HOST, *run->facts.host ? run->facts.host : NULL);
    if (profile_rank_of(profile, process) != TRC_NO_RANK)
        table_set_integer(table, row, RANK, profile_rank_of(profile, process));
    table_set_text(table, row, FILE_NAME, run->file);
    bool is_same_run = row && table_text(table, row - 1, FILE_NAME) == run->file &&
                       table->keys.items[row - 1] == process->run;
    table_set_texts(table, row, TAGS,
                    is_same_run ? table_cell(table, row - 1, TAGS)->texts
                                : runs_tags(run, &table->arena));
    table_set_text(table, row, REASON, profile_label(profile, owner.labels, TRC_LABEL_REASON));
    table_set_text(table, row, OBJECT, profile_label(profile, owner.labels, TRC_LABEL_OBJECT));
}

static void add_sample(const struct stream *stream, const struct profile_sample *sample,
                       struct table *table)
{
    const struct profile *profile = stream->selection->profile;
    uint32_t run_index = profile_process_of(profile, sample->owner.thread)->run;
    const struct trc_run *run = &profile->runs.items[run_index].facts;
    const struct profile_location *location =
        &profile->locations.items[profile->stacks.items[sample->stack].location];
    const struct profile_frame *frame = profile_frames(profile, location);
    size_t row = table_add_row(table, run_index, NULL, NULL);
    table_self(table, row)[sample->owner.event] = sample->tally;
    table_total(table, row)[sample->owner.event] = sample->tally;
    uint64_t time = sample->time - MIN_OF(sample->time, run->start_time);
    if (!(run->flags & TRC_RUN_MERGED)) {
        table_set_number(table, row, TIME, (double)time / 1e6);
        if (run->start_unix_time)
            table_set_text(table, row, DATE,
                           runs_date(run->start_unix_time + time, 6, &table->arena));
    }
    set_owner(profile, sample->owner, table, row);
    table_set_integer(table, row, WEIGHT, (int64_t)sample->tally.weight);
    table_set_address(table, row, ADDRESS, location->address);
    table_set_text(table, row, PATH, frame->path);
    if (frame->line)
        table_set_integer(table, row, LINE, frame->line);
    table_set_text(table, row, SHORT_NAME, profile->functions.items[frame->function].short_name);
    if (stream->with_stacks)
        table_set_text(table, row, STACK, stack_text(profile, sample->stack, &table->arena));
    view_set_function(profile, table, row, FUNCTION, frame->function);
}

static void add_rows(struct table *table)
{
    struct stream *stream = table->extra;
    const struct profile *profile = stream->selection->profile;
    while (stream->next < profile->samples.count && stream->left &&
           table_row_count(table) < ROWS_AT_ONCE) {
        const struct profile_sample *sample = &profile->samples.items[stream->next++];
        if (profile_event_repeats(&profile->events.items[sample->owner.event]) ||
            !selection_has_sample(stream->selection, sample))
            continue;
        add_sample(stream, sample, table);
        stream->left--;
    }
}

static void build(const struct selection *selection, const struct view_settings *settings,
                  struct table *table)
{
    struct stream stream = {selection, 0, settings->top ? settings->top : SIZE_MAX,
                            selection->profile->has_stacks && !settings->wishes.laid_out};
    table_add_columns(table, columns, COUNT_OF(columns));
    view_add_function_columns(table);
    table->extra = must_copy(&stream, sizeof stream);
    table->free_extra = free;
    table->add_next_rows = add_rows;
    add_rows(table);
}

const struct view view_samples = {"samples", build, .traits = VIEW_LIMITS_ITSELF, .times = true};
