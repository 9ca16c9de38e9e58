#include "common/base/report.h"
#include "formats/dump/dump.h"
#include "formats/dump/line.h"
#include "formats/trc/layout.h"
#include "formats/trc/reader.h"

struct dump {
    FILE *out;
    size_t event_count;
    /* How many rows of each list have been printed. */
    size_t modules, mappings, processes, threads, locations, stacks, label_sets;
};

static void begin_row(FILE *out, const char *word, size_t index)
{
    fputs(word, out);
    dump_number(out, "index", index);
}

static void print_run(FILE *out, const struct trc_segment *segment)
{
    const struct trc_run *run = segment->run;
    fputs("run", out);
    dump_hex(out, "id", run->id, RUN_ID_SIZE);
    dump_number(out, "segment", segment->number);
    dump_number(out, "before", segment->samples_before);
    dump_number(out, "inherits", !segment->reset);
    dump_number(out, "flags", run->flags);
    dump_string(out, "host", run->host);
    dump_string(out, "kernel", run->kernel);
    dump_string(out, "boot", run->boot_id);
    dump_string(out, "architecture", run->architecture);
    dump_string(out, "command", run->command);
    dump_string(out, "source", run->source);
    dump_string(out, "job", run->job);
    dump_number(out, "page-size", run->page_size);
    dump_number(out, "cpus", run->cpu_count);
    dump_signed(out, "rank", run->rank);
    dump_number(out, "ranks", run->rank_count);
    dump_number(out, "clock", run->clock);
    dump_number(out, "stacks", run->stacks);
    dump_number(out, "start", run->start_time);
    dump_number(out, "date", run->start_unix_time);
    dump_end_line(out);
}

static struct error *on_segment(void *context, const struct trc_segment *segment)
{
    struct dump *dump = context;
    FILE *out = dump->out;
    if (segment->reset)
        *dump = (struct dump){.out = out, .stacks = TRC_STACK_FIRST};
    dump->processes = dump->threads = dump->label_sets = 0;
    dump->event_count = segment->run->event_count;
    print_run(out, segment);
    for (size_t i = 0; i < dump->event_count; i++) {
        const struct trc_event *event = &segment->run->events[i];
        begin_row(out, "event", i);
        dump_string(out, "name", event->name);
        dump_number(out, "flags", trc_event_stored_flags(event));
        dump_number(out, "period", event->period);
        dump_number(out, "frequency", event->frequency);
        if (trc_run_needs_kinds(segment->run)) {
            dump_number(out, "kind", event->kind);
            dump_number(out, "unit", event->unit);
        }
        dump_end_line(out);
    }
    return NULL;
}

static void print_new_modules(struct dump *dump, const struct trc_tables *tables)
{
    FILE *out = dump->out;
    for (; dump->modules < tables->modules.count; dump->modules++) {
        begin_row(out, "module", dump->modules);
        dump_module(out, &tables->modules.items[dump->modules]);
    }
    for (; dump->mappings < tables->mappings.count; dump->mappings++) {
        const struct trc_mapping *mapping = &tables->mappings.items[dump->mappings];
        begin_row(out, "mapping", dump->mappings);
        dump_number(out, "module", mapping->module);
        dump_address(out, "start", mapping->start);
        dump_address(out, "size", mapping->size);
        dump_address(out, "offset", mapping->offset);
        dump_end_line(out);
    }
}

static void print_new_threads(struct dump *dump, const struct trc_tables *tables)
{
    FILE *out = dump->out;
    for (; dump->processes < tables->processes.count; dump->processes++) {
        const struct trc_process *process = &tables->processes.items[dump->processes];
        begin_row(out, "process", dump->processes);
        dump_number(out, "serial", process->serial);
        dump_number(out, "pid", process->pid);
        dump_number(out, "inner-pid", process->inner_pid);
        dump_number(out, "parent", process->parent_pid);
        dump_signed(out, "rank", process->rank);
        dump_string(out, "command", process->command);
        dump_end_line(out);
    }
    for (; dump->threads < tables->threads.count; dump->threads++) {
        const struct trc_thread *thread = &tables->threads.items[dump->threads];
        begin_row(out, "thread", dump->threads);
        dump_number(out, "process", thread->process);
        dump_number(out, "tid", thread->tid);
        dump_string(out, "name", thread->name);
        dump_end_line(out);
    }
}

static void print_new_stacks(struct dump *dump, const struct trc_tables *tables)
{
    FILE *out = dump->out;
    for (; dump->locations < tables->locations.count; dump->locations++) {
        const struct trc_location *location = &tables->locations.items[dump->locations];
        begin_row(out, "location", dump->locations);
        dump_signed(out, "mapping",
                    location->mapping == TRC_NO_MAPPING ? -1 : (int64_t)location->mapping);
        dump_address(out, "offset", location->offset);
        dump_number(out, "return", location->is_return);
        dump_end_line(out);
    }
    for (; dump->stacks < tables->stacks.count; dump->stacks++) {
        begin_row(out, "stack", dump->stacks);
        dump_number(out, "parent", tables->stacks.items[dump->stacks].parent);
        dump_number(out, "location", tables->stacks.items[dump->stacks].location);
        dump_end_line(out);
    }
}

static void print_new_labels(struct dump *dump, const struct trc_tables *tables)
{
    FILE *out = dump->out;
    for (; dump->label_sets < tables->label_sets.count; dump->label_sets++) {
        struct trc_labels labels = tables->label_sets.items[dump->label_sets];
        for (size_t i = 0; i < labels.count; i++) {
            fputs("label", out);
            dump_number(out, "set", dump->label_sets);
            dump_string(out, "key", labels.items[i].key);
            dump_string(out, "value", labels.items[i].value);
            dump_end_line(out);
        }
    }
}

static struct error *on_batch(void *context, const struct trc_batch *batch)
{
    struct dump *dump = context;
    FILE *out = dump->out;
    print_new_modules(dump, batch->tables);
    print_new_threads(dump, batch->tables);
    print_new_stacks(dump, batch->tables);
    print_new_labels(dump, batch->tables);
    for (size_t i = 0; i < batch->count; i++) {
        fputs("sample", out);
        dump_number(out, "time", batch->time[i]);
        dump_number(out, "thread", batch->thread[i]);
        dump_signed(out, "cpu", batch->cpu[i] == TRC_NO_CPU ? -1 : (int64_t)batch->cpu[i]);
        dump_number(out, "event", batch->event[i]);
        dump_number(out, "stack", batch->stack[i]);
        dump_number(out, "samples", batch->samples[i]);
        dump_number(out, "weight", batch->weight[i]);
        if (batch->labels && batch->labels[i])
            dump_number(out, "labels", batch->labels[i]);
        dump_end_line(out);
    }
    return NULL;
}

static FILE *begin_line(void *context, const char *word)
{
    FILE *out = ((struct dump *)context)->out;
    fputs(word, out);
    return out;
}

static void on_loss(void *context, const struct trc_loss *loss)
{
    FILE *out = begin_line(context, "loss");
    dump_number(out, "time", loss->time);
    dump_number(out, "kind", loss->kind);
    dump_number(out, "event", loss->event);
    dump_number(out, "count", loss->count);
    dump_end_line(out);
}

static void on_note(void *context, const char *text)
{
    FILE *out = begin_line(context, "note");
    dump_string(out, "text", text);
    dump_end_line(out);
}

static void on_fact(void *context, const struct trc_fact *fact)
{
    FILE *out = begin_line(context, "fact");
    dump_number(out, "process", fact->process);
    dump_number(out, "tid", fact->tid);
    dump_string(out, "key", fact->key);
    dump_string(out, "value", fact->value);
    dump_end_line(out);
}

static struct error *on_page(void *context, const struct trc_page *page)
{
    FILE *out = begin_line(context, "page");
    dump_identity(out, "module", &page->module);
    dump_number(out, "time", page->time);
    dump_address(out, "address", page->address);
    dump_bytes(out, "bytes", page->bytes);
    if (page->doubt_until)
        dump_number(out, "doubt-until", page->doubt_until);
    dump_end_line(out);
    return NULL;
}

static struct error *on_file(void *context, const struct trc_file *file)
{
    FILE *out = begin_line(context, "file");
    dump_identity(out, "module", &file->module);
    dump_number(out, "kind", file->kind);
    dump_string(out, "path", file->path);
    dump_number(out, "offset", file->offset);
    dump_bytes(out, "bytes", file->bytes);
    if (file->growth.before) {
        dump_number(out, "after", file->growth.after);
        dump_number(out, "before", file->growth.before);
        dump_number(out, "afresh", file->growth.afresh);
    }
    dump_end_line(out);
    return NULL;
}

static void on_end(void *context, const struct trc_end *end)
{
    const struct dump *dump = context;
    FILE *out = begin_line(context, "end");
    dump_number(out, "time", end->time);
    dump_number(out, "more", end->more);
    dump_end_line(out);
    for (size_t i = 0; i < dump->event_count; i++) {
        fputs("counter", out);
        dump_number(out, "event", i);
        dump_number(out, "enabled", end->enabled[i]);
        dump_number(out, "running", end->running[i]);
        dump_end_line(out);
    }
}

static void on_warning(void *context, const char *text)
{
    fflush(((struct dump *)context)->out);
    report_warning("%s", text);
}

struct error *dump_trc(int fd, const char *name, FILE *out)
{
    struct dump dump = {.out = out};
    struct trc_visitor visitor = {&dump,   on_segment, on_batch, on_loss,    on_note,
                                  on_page, on_file,    on_end,   on_warning, .fact = on_fact};
    AUTO(trc_reader) struct trc_reader *reader = trc_reader_new();
    return trc_read(reader, fd, name, &visitor);
}
