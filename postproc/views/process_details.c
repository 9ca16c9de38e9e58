#include "postproc/views/process_details.h"

#include "common/base/text.h"
#include "formats/trc/fact_keys.h"
#include "postproc/profile/facts.h"

/* Arguments of this length fit beside the other columns of a terminal. */
#define WHOLE_UP_TO 36

enum {
    ARGUMENTS,
    PARENT,
    EXIT,
    CPU,
    FAILURE,
    SHOWN,
};

static const struct column_spec columns[] = {
    [ARGUMENTS] = {"arguments", NULL, COLUMN_TEXT},
    [PARENT] = {"parent", "Parent", COLUMN_INTEGER, COLUMN_OPTIONAL},
    [EXIT] = {"exit", NULL, COLUMN_INTEGER},
    [CPU] = {"cpu_used", NULL, COLUMN_NUMBER},
    [FAILURE] = {NULL, "Exit", COLUMN_INTEGER, COLUMN_OPTIONAL},
    [SHOWN] = {NULL, "Arguments", COLUMN_TEXT, COLUMN_SHRINKS},
};

/* Who has each word, among the processes of one name. */
struct sharing {
    struct string_pool words;
    struct map count;   /* by (name, word); word 0 counts the processes */
    struct map last_by; /* likewise, the last row that had it */
};

static void sharing_free(struct sharing *sharing)
{
    string_pool_free(&sharing->words);
    map_free(&sharing->count);
    map_free(&sharing->last_by);
}

/* Past a shell word and the space after it. */
static const char *skip_word(const char *text)
{
    for (bool quoted = false; *text && (quoted || *text != ' '); text++) {
        if (!quoted && text[0] == '\\' && text[1])
            text++;
        else
            quoted ^= *text == '\'';
    }
    return text + (*text == ' ');
}

static uint32_t take_word(struct sharing *sharing, const char **text)
{
    const char *start = *text;
    *text = skip_word(start);
    return string_pool_add_sized(&sharing->words, start,
                                 (size_t)(*text - start) - ((*text)[-1] == ' '));
}

/* False when this turn has met the word before. */
static bool meet(struct sharing *sharing, uintptr_t name, uint32_t word, uint32_t turn)
{
    uint32_t *last = map_at(&sharing->last_by, name, word);
    bool is_new = *last != turn;
    *last = turn;
    return is_new;
}

static void count_words(struct sharing *sharing, uintptr_t name, const char *text, uint32_t turn)
{
    for (uint32_t word = 0;; word = take_word(sharing, &text)) {
        uint32_t *count = map_at(&sharing->count, name, word);
        *count = (*count == MAP_NONE ? 0 : *count) + meet(sharing, name, word, turn);
        if (!*text)
            break;
    }
}

/* The words that tell a process from its namesakes, plain ones before options; or else NULL. */
static const char *telling_words(struct sharing *sharing, uintptr_t name, const char *text,
                                 uint32_t turn, struct arena *arena)
{
    AUTO_BUFFER struct buffer plain = {0};
    AUTO_BUFFER struct buffer options = {0};
    while (*text) {
        uint32_t word = take_word(sharing, &text);
        if (map_get(&sharing->count, name, word) == map_get(&sharing->count, name, 0) ||
            !meet(sharing, name, word, turn))
            continue;
        const char *spelled = string_pool_get(&sharing->words, word);
        buffer_printf(*spelled == '-' ? &options : &plain, " %s", spelled);
    }
    return plain.size || options.size
               ? arena_format(arena, "...%s%s", buffer_text(&plain), buffer_text(&options))
               : NULL;
}

/* Without the program, unless that is all there is and it is a title that the process gave itself.
 */
static const char *shown_arguments(const struct table *table, size_t row, size_t first)
{
    const char *all = table_text(table, row, first + ARGUMENTS);
    return !all || (*all == '\'' && !*skip_word(all)) ? all : skip_word(all);
}

static void show_arguments(const struct profile *profile, struct table *table, size_t first)
{
    CLEANUP(sharing_free) struct sharing sharing = {0};
    uint32_t rows = (uint32_t)table_row_count(table);
    for (uint32_t turn = 0; turn < 2 * rows; turn++) {
        uint32_t row = turn < rows ? turn : turn - rows;
        uintptr_t name = (uintptr_t)profile->processes.items[table->keys.items[row]].facts.command;
        const char *text = shown_arguments(table, row, first), *telling = NULL;
        if (text && profile->naming.short_labels && turn < rows)
            count_words(&sharing, name, text, turn);
        else if (text && profile->naming.short_labels && strlen(text) > WHOLE_UP_TO)
            telling = telling_words(&sharing, name, text, turn, &table->arena);
        if (text && *text)
            table_set_text(table, row, first + SHOWN, telling ? telling : text);
    }
    for (uint32_t row = 0; row < rows; row++)
        if (table_text(table, row, first + SHOWN))
            return;
    table->columns.items[first + SHOWN].spec.title = NULL;
}

static void set_seconds(struct table *table, size_t row, size_t column, const char *nanoseconds)
{
    uint64_t number;
    if (facts_number(nanoseconds, &number))
        table_set_number(table, row, column, (double)number / 1e9);
}

void process_details_add(const struct selection *selection, struct table *table)
{
    const struct profile *profile = selection->profile;
    size_t first = table_add_columns(table, columns, COUNT_OF(columns));
    for (size_t row = 0; row < table_row_count(table); row++) {
        const struct profile_process *process = &profile->processes.items[table->keys.items[row]];
        const char *arguments = facts_of_process(profile, process, FACT_ARGUMENTS);
        table_set_text(table, row, first + ARGUMENTS, arguments && *arguments ? arguments : NULL);
        if (process->facts.parent_pid)
            table_set_integer(table, row, first + PARENT, process->facts.parent_pid);
        uint64_t status;
        if (facts_number(facts_of_process(profile, process, FACT_EXIT), &status)) {
            table_set_integer(table, row, first + EXIT, (int64_t)status);
            if (status)
                table_set_integer(table, row, first + FAILURE, (int64_t)status);
        }
        set_seconds(table, row, first + CPU, facts_of_process(profile, process, FACT_CPU));
    }
    show_arguments(profile, table, first);
}

void process_details_add_to_threads(const struct selection *selection, struct table *table)
{
    const struct profile *profile = selection->profile;
    size_t column = table_add_column(table, columns[CPU]);
    for (size_t row = 0; row < table_row_count(table); row++)
        set_seconds(
            table, row, column,
            facts_of_thread(profile, &profile->threads.items[table->keys.items[row]], FACT_CPU));
}
