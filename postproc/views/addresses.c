/* The addresses view: a row for each sampled address, and for each return address on a stack. */
#include "common/base/text.h"
#include "postproc/render/numbers.h"
#include "postproc/views/rows.h"

enum {
    MODULE,
    ADDRESS,
    FUNCTION,
    OFFSET,
    PATH,
    LINE,
    INLINED_FUNCTION,
    IS_RETURN,
    IS_FILE_OFFSET,
    PID,
};

static const struct column_spec columns[] = {
    {"module", NULL, COLUMN_TEXT},
    {"address", "Address", COLUMN_ADDRESS},
    {"function", NULL, COLUMN_TEXT},
    {"offset", NULL, COLUMN_INTEGER},
    {"path", NULL, COLUMN_TEXT},
    {"line", NULL, COLUMN_INTEGER},
    {"inlined_function", NULL, COLUMN_TEXT},
    {"is_return", NULL, COLUMN_FLAG},
    {"is_file_offset", "In file", COLUMN_FLAG, COLUMN_OPTIONAL},
    {"pid", "PID", COLUMN_INTEGER, COLUMN_OPTIONAL},
};

enum {
    SHOWN_PLACE = COUNT_OF(columns),
    SHOWN_MODULE,
    SHOWN_SOURCE,
};

static const struct column_spec text_columns[] = {
    {NULL, "Function", COLUMN_TEXT, COLUMN_SHRINKS},
    {NULL, "Module", COLUMN_TEXT, COLUMN_SHRINKS},
    {NULL, "Source", COLUMN_TEXT, COLUMN_PATH | COLUMN_OPTIONAL},
};

/* A row is the first location with its address and name. */
static void rows_of(void *context, const struct profile *profile, uint32_t index, u32_vector *rows)
{
    struct map *seen = context;
    const struct profile_location *location = &profile->locations.items[index];
    const struct profile_module *module = &profile->modules.items[location->module];
    uint32_t owner = module_is_addressed(module->info.kind) ? location->module : module->code;
    uint32_t function = profile->symbols.items[location->symbol].function;
    uint64_t key =
        map_pair(function, owner << 2 | location->is_return << 1 | location->has_address);
    vector_push(rows, map_intern(seen, location->address, key, index));
}

static bool shows(const struct row_source *source, uint32_t key)
{
    const struct profile_location *location = &source->selection->profile->locations.items[key];
    const struct profile_frame *frames = profile_frames(source->selection->profile, location);
    for (uint32_t i = 0; i < location->frame_count; i++)
        if (rows_show_function(source->selection, source->settings, frames[i].function))
            return true;
    return false;
}

static void describe_in_text(const struct profile *profile, const struct profile_location *location,
                             struct table *table, size_t row)
{
    const struct profile_symbol *symbol = &profile->symbols.items[location->symbol];
    const struct profile_frame *frame = profile_frames(profile, location);
    AUTO_BUFFER struct buffer text = {0};
    buffer_append_text(&text, symbol->name ? symbol->name
                                           : profile->functions.items[symbol->function].label);
    if (symbol->name) {
        buffer_put_u8(&text, '+');
        number_append_hex(&text, location->address - symbol->start);
    }
    table_set_text(table, row, SHOWN_PLACE, arena_copy(&table->arena, text.data, text.size));
    table_set_text(table, row, SHOWN_MODULE, profile->modules.items[location->module].name);
    if (!frame->path)
        return;
    text.size = 0;
    buffer_append_text(&text, text_base_name(frame->path));
    if (frame->line) {
        buffer_put_u8(&text, ':');
        number_append_unsigned(&text, frame->line);
    }
    table_set_text(table, row, SHOWN_SOURCE, arena_copy(&table->arena, text.data, text.size));
}

static void describe(const struct row_source *source, struct table *table, size_t row)
{
    const struct profile *profile = source->selection->profile;
    const struct profile_location *location = &profile->locations.items[table->keys.items[row]];
    const struct profile_module *module = &profile->modules.items[location->module];
    const struct profile_symbol *symbol = &profile->symbols.items[location->symbol];
    const struct profile_frame *frame = profile_frames(profile, location);
    table_set_text(table, row, MODULE, module->name);
    table_set_address(table, row, ADDRESS, location->address);
    table_set_text(table, row, FUNCTION, symbol->name);
    if (!symbol->guessed)
        table_set_integer(table, row, OFFSET, (int64_t)(location->address - symbol->start));
    table_set_text(table, row, PATH, frame->path);
    if (frame->line)
        table_set_integer(table, row, LINE, frame->line);
    if (location->frame_count > 1)
        table_set_text(table, row, INLINED_FUNCTION,
                       profile->functions.items[frame->function].name);
    table_set_flag(table, row, IS_RETURN, location->is_return);
    table_set_flag(table, row, IS_FILE_OFFSET, !location->has_address);
    if (module->pid)
        table_set_integer(table, row, PID, module->pid);
    if (source->settings->wishes.laid_out)
        describe_in_text(profile, location, table, row);
}

static void build(const struct selection *selection, const struct view_settings *settings,
                  struct table *table)
{
    AUTO_MAP struct map seen = {0};
    AUTO(aggregate) struct aggregate *counts = aggregate_new(selection, rows_of, &seen);
    table_add_columns(table, columns, COUNT_OF(columns));
    table_add_columns(table, text_columns, COUNT_OF(text_columns));
    rows_fill(&(struct row_source){counts, NULL, shows, describe, selection, settings}, table);
}

const struct view view_addresses = {"addresses", build};
