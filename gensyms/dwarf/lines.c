#include "gensyms/dwarf/lines.h"

#include "gensyms/dwarf/path.h"

#define COLUMNS_MAX 255

struct header {
    struct debug_encoding encoding;
    uint8_t instruction_size, line_range, opcode_base;
    int8_t line_base;
    struct bytes operand_counts;
    struct cursor program;
};

struct columns {
    unsigned count;
    struct {
        uint32_t content, form;
    } items[COLUMNS_MAX];
};

static void read_columns(struct cursor *in, struct columns *columns)
{
    columns->count = cursor_u8(in);
    for (unsigned i = 0; i < columns->count; i++) {
        columns->items[i].content = cursor_uvar_max(in, UINT16_MAX);
        columns->items[i].form = cursor_uvar_max(in, UINT16_MAX);
    }
}

static struct debug_source read_row(const struct debug_unit *unit, struct cursor *in,
                                    struct debug_encoding encoding, const struct columns *columns,
                                    uint64_t *directory)
{
    struct debug_source source = {0};
    *directory = 0;
    for (unsigned i = 0; i < columns->count; i++) {
        struct debug_value value = debug_value_read(in, columns->items[i].form, encoding);
        if (columns->items[i].content == DW_LNCT_path)
            source.name = debug_value_string(unit, &value);
        else if (columns->items[i].content == DW_LNCT_directory_index)
            *directory = value.number;
        else if (columns->items[i].content == DW_LNCT_MD5 && value.form == DW_FORM_data16)
            source.md5 = value.data;
    }
    return source;
}

static void add_source(struct debug_lines *lines, struct debug_source source,
                       const string_vector *directories, uint64_t directory)
{
    if (directory && directory < directories->count)
        source.directory = directories->items[directory];
    if (directory && !source.directory)
        source.name = NULL;
    vector_push(&lines->sources, source);
}

static void read_files_version_5(const struct debug_unit *unit, struct cursor *in,
                                 struct debug_encoding encoding, struct debug_lines *lines)
{
    AUTO_VECTOR string_vector directories = {0};
    struct columns columns;
    uint64_t directory;
    read_columns(in, &columns);
    for (size_t left = cursor_count(in, UINT32_MAX); left && !in->failure; left--)
        vector_push(&directories, read_row(unit, in, encoding, &columns, &directory).name);
    /* Directory 0 is the unit's own again, so a relative one is not joined to it. */
    if (directories.count && directories.items[0] &&
        (!unit->directory || directories.items[0][0] == '/'))
        lines->files.directory = directories.items[0];
    read_columns(in, &columns);
    for (size_t left = cursor_count(in, UINT32_MAX); left && !in->failure; left--) {
        struct debug_source source = read_row(unit, in, encoding, &columns, &directory);
        add_source(lines, source, &directories, directory);
    }
}

static void read_files_version_2(struct cursor *in, struct debug_lines *lines)
{
    AUTO_VECTOR string_vector directories = {0};
    vector_push(&directories, NULL);
    for (const char *name; *(name = cursor_string(in));)
        vector_push(&directories, name);
    vector_push(&lines->sources, (struct debug_source){0});
    for (const char *name; *(name = cursor_string(in));) {
        add_source(lines, (struct debug_source){.name = name}, &directories, cursor_uvar(in));
        cursor_uvar(in); /* its time */
        cursor_uvar(in); /* its size */
    }
}

static struct error *read_header(const struct debug_unit *unit, struct header *header,
                                 struct debug_lines *lines)
{
    struct cursor section = debug_cursor(&unit->file->sections, DEBUG_LINE, unit->lines_offset);
    header->encoding = unit->encoding;
    struct cursor in = debug_take_table(&section, &header->encoding.offset_size);
    unsigned version = cursor_u16(&in);
    if (version < 2 || version > 5)
        cursor_fail(&in, "a table is of an unknown version");
    if (version == 5)
        cursor_skip(&in, 2); /* the sizes of an address and a segment */
    uint64_t size = cursor_uint(&in, header->encoding.offset_size);
    header->program = in;
    cursor_skip(&header->program, size);
    header->instruction_size = cursor_u8(&in);
    cursor_skip(&in, version >= 4 ? 2 : 1); /* operations an instruction; is_stmt */
    header->line_base = (int8_t)cursor_u8(&in);
    header->line_range = cursor_u8(&in);
    header->opcode_base = cursor_u8(&in);
    if (!header->line_range || !header->opcode_base)
        cursor_fail(&in, "a table's header is impossible");
    header->operand_counts = cursor_bytes(&in, header->opcode_base - 1);

    lines->files.directory = unit->directory;
    if (version == 5)
        read_files_version_5(unit, &in, header->encoding, lines);
    else
        read_files_version_2(&in, lines);
    TRY(cursor_error(&in));
    lines->files.sources = lines->sources.items;
    lines->files.count = lines->sources.count;
    return NULL;
}

/* The registers of DWARF's line machine that matter here, and the row that is still open. */
struct sequence {
    uint64_t address, row_start;
    struct debug_place place, row_place;
    bool has_row, discarded;
};

struct line_machine {
    const struct debug_unit *unit;
    const struct header *header;
    const span_vector *wanted;
    size_t near; /* the first wanted span that ends after the last row's start */
    struct debug_lines *lines;
    size_t complete; /* how many spans belong to sequences that have ended */
    struct sequence now;
};

static bool is_wanted(struct line_machine *machine, uint64_t start, uint64_t end)
{
    const span_vector *wanted = machine->wanted;
    size_t near = machine->near;
    if ((near < wanted->count && wanted->items[near].end <= start) ||
        (near && wanted->items[near - 1].end > start))
        near = machine->near = spans_seek(wanted, start);
    return near < wanted->count && wanted->items[near].start < end;
}

/* A row lasts until the next, so of several at one address the last is the one that counts. */
static void start_row(struct line_machine *machine)
{
    struct sequence *now = &machine->now;
    struct debug_lines *lines = machine->lines;
    if (now->has_row && now->row_start < now->address && !now->discarded &&
        is_wanted(machine, now->row_start, now->address)) {
        spans_add(&lines->spans, now->row_start, now->address, lines->places.count);
        vector_push(&lines->places, now->row_place);
    }
    now->has_row = true;
    now->row_start = now->address;
    now->row_place = now->place;
    now->place.discriminator = 0;
}

static void start_sequence(struct line_machine *machine)
{
    machine->now = (struct sequence){.place = {.file = 1, .line = 1}};
    machine->complete = machine->lines->spans.count;
}

static void run_extended(struct line_machine *machine, struct cursor *in)
{
    struct cursor operands = cursor_sub(in, cursor_uvar(in));
    operands.big_endian = in->big_endian;
    uint8_t opcode = cursor_u8(&operands);
    size_t width = cursor_left(&operands);
    if (opcode == DW_LNE_end_sequence) {
        start_row(machine);
        start_sequence(machine);
    } else if (opcode == DW_LNE_set_address && width >= 1 && width <= 8) {
        machine->now.address = cursor_uint(&operands, width);
        machine->now.discarded |= debug_is_discarded(machine->unit, machine->now.address);
    } else if (opcode == DW_LNE_set_discriminator) {
        machine->now.place.discriminator = (uint32_t)cursor_uvar(&operands);
    }
}

static void run_standard(struct line_machine *machine, struct cursor *in, uint8_t opcode)
{
    const struct header *header = machine->header;
    struct sequence *now = &machine->now;
    switch (opcode) {
    case DW_LNS_copy:
        start_row(machine);
        break;
    case DW_LNS_advance_pc:
        now->address += cursor_uvar(in) * header->instruction_size;
        break;
    case DW_LNS_advance_line:
        now->place.line += (uint32_t)cursor_sleb(in);
        break;
    case DW_LNS_set_file:
        now->place.file = cursor_uvar_max(in, UINT32_MAX);
        break;
    case DW_LNS_const_add_pc:
        now->address +=
            (255u - header->opcode_base) / header->line_range * header->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        now->address += cursor_u16(in);
        break;
    default:
        for (unsigned left = header->operand_counts.data[opcode - 1]; left; left--)
            cursor_uvar(in);
    }
}

static struct error *run_program(struct line_machine *machine)
{
    const struct header *header = machine->header;
    struct cursor in = header->program;
    start_sequence(machine);
    while (cursor_left(&in)) {
        uint8_t opcode = cursor_u8(&in);
        if (opcode >= header->opcode_base) {
            unsigned special = opcode - header->opcode_base;
            machine->now.address += special / header->line_range * header->instruction_size;
            machine->now.place.line += header->line_base + special % header->line_range;
            start_row(machine);
        } else if (opcode) {
            run_standard(machine, &in, opcode);
        } else {
            run_extended(machine, &in);
        }
    }
    if (machine->now.has_row)
        cursor_fail(&in, "a sequence has no end");
    machine->lines->spans.count = machine->complete;
    spans_flatten(&machine->lines->spans);
    return cursor_error(&in);
}

struct error *debug_lines_read(const struct debug_unit *unit, const span_vector *wanted,
                               struct debug_lines *lines)
{
    if (!unit->has_lines)
        return NULL;
    struct header header;
    struct line_machine machine = {
        .unit = unit, .header = &header, .wanted = wanted, .lines = lines};
    struct error *error = read_header(unit, &header, lines);
    return error_wrap(error ? error : run_program(&machine), ".debug_line");
}

void debug_lines_free(struct debug_lines *lines)
{
    vector_free(&lines->sources);
    vector_free(&lines->places);
    vector_free(&lines->spans);
}

const struct debug_file_table *debug_shared_files(struct debug_unit *unit)
{
    struct debug_file *file = unit->file;
    pthread_mutex_lock(&file->lock);
    const struct debug_file_table *files = unit->files;
    if (!files) {
        CLEANUP(debug_lines_free) struct debug_lines lines = {0};
        struct header header;
        if (unit->has_lines)
            error_discard(read_header(unit, &header, &lines));
        if (lines.files.count)
            lines.files.sources = arena_copy(&file->arena, lines.files.sources,
                                             lines.files.count * sizeof *lines.files.sources);
        files = unit->files = arena_copy(&file->arena, &lines.files, sizeof lines.files);
    }
    pthread_mutex_unlock(&file->lock);
    return files;
}

const struct debug_source *debug_source_path(const struct debug_file_table *files, uint64_t number,
                                             struct buffer *path)
{
    if (number >= files->count || !files->sources[number].name)
        return NULL;
    const struct debug_source *source = &files->sources[number];
    path->size = 0;
    debug_path_join(path, files->directory);
    debug_path_join(path, source->directory);
    debug_path_join(path, source->name);
    return source;
}
