#include "tests/support/unit.h"

#include <inttypes.h>

#include "common/base/hash.h"
#include "formats/container/packer.h"
#include "formats/trc/data_decoder.h"
#include "formats/trc/reader.h"
#include "tests/support/memory_file.h"
#include "tests/support/random.h"

/* What went into a trace or came out of it, as a line for each sample. */
struct account {
    struct buffer samples, rest, warnings;
    size_t runs, segments, label_sets;
    struct trc_event event; /* the last run's first; its name is gone */
};

static void account_free(struct account *account)
{
    buffer_free(&account->samples);
    buffer_free(&account->rest);
    buffer_free(&account->warnings);
}
#define AUTO_ACCOUNT CLEANUP(account_free)

static void list_sample(struct buffer *out, const struct trc_sample *sample)
{
    const struct trc_keyed_thread *thread = sample->thread;
    buffer_printf(out, "%" PRIu64 " %s/%u/%d %s/%u cpu%u e%u %" PRIu64 "x %" PRIu64 " %d",
                  sample->time, thread->process->command, thread->process->pid,
                  thread->process->rank, thread->name, thread->tid, sample->cpu, sample->event,
                  sample->count, sample->weight, sample->cut);
    for (size_t i = 0; i < sample->labels.count; i++)
        buffer_printf(out, " %s=%s", sample->labels.items[i].key, sample->labels.items[i].value);
}

static void list_frame(struct buffer *out, const char *module, uint64_t address, bool is_return)
{
    buffer_printf(out, " %s:%" PRIx64 ":%d", module, address, is_return);
}

static void draw_frames(struct random *random, const struct trc_keyed_mapping *mappings,
                        struct trc_frame *frames, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t pick = random_below(random, 4), near = random_skewed(random, 40);
        frames[i] = (struct trc_frame){pick ? &mappings[pick - 1] : NULL,
                                       pick ? mappings[pick - 1].start + near : 0 - near,
                                       random_below(random, 2)};
    }
}

static void write_samples(struct trc_writer *writer, struct random *random, size_t count,
                          struct account *account)
{
    const struct trc_keyed_module modules[] = {{7, {.path = "/bin/a"}}, {9, {.path = "\xff b"}}};
    const struct trc_keyed_mapping mappings[] = {
        {1, &modules[0], 0x400000, 99, 0x1000},
        {2, &modules[0], 0x7f0000000000, 99, 0},
        {3, &modules[1], UINT64_MAX - 99, 99, UINT64_MAX - 99}};
    const struct trc_process processes[] = {
        {1, 10, 10, 1, TRC_NO_RANK, "sh"}, {2, 10, 10, 1, 3, "a"}, {2, 10, 10, 1, 3, "renamed"}};
    const struct trc_label labels[] = {{"", "no key"}, {"object", "\xff"}, {"reason", ""}};
    uint64_t time = 5;
    for (size_t i = 0; i < count; i++) {
        struct trc_frame frames[6];
        uint32_t tid = (uint32_t)random_below(random, 9);
        struct trc_keyed_thread thread = {tid, &processes[tid % 3], tid, tid ? "t" : ""};
        struct trc_sample sample = {time += random_skewed(random, 1000), &thread, tid - 1, tid % 2,
                                    .frames = frames};
        sample.count = 1 + random_skewed(random, 3);
        sample.weight = random_below(random, 2) ? 1000 : random_next(random);
        sample.frame_count = 1 + random_below(random, COUNT_OF(frames));
        sample.cut = random_below(random, 5) == 0;
        if (random_below(random, 8) == 0)
            sample.labels = (struct trc_labels){labels + tid % 2, 1 + random_below(random, 2)};
        draw_frames(random, mappings, frames, sample.frame_count);
        list_sample(&account->samples, &sample);
        for (const struct trc_frame *frame = frames; frame < frames + sample.frame_count; frame++)
            list_frame(&account->samples, frame->mapping ? frame->mapping->module->info.path : "",
                       frame->address, frame->is_return);
        buffer_put_u8(&account->samples, '\n');
        assert_ok(trc_writer_add_sample(writer, &sample));
        if (random_below(random, count / 8 + 1) == 0)
            assert_ok(trc_writer_flush(writer));
    }
}

static const struct trc_event events[] = {
    {"cpu-clock", 0, 1000, 997, EVENT_KIND_CPU, EVENT_UNIT_NANOSECONDS}, {"cycles"}};

static void write_trace(uint64_t seed, size_t count, uint64_t segment_bytes, size_t merged_runs,
                        struct buffer *out, struct account *account)
{
    struct random random = {seed};
    AUTO(trc_writer)
    struct trc_writer *writer =
        trc_writer_new(sink_into(out), (struct trc_writer_limits){segment_bytes});
    for (size_t i = 0; i < MAX_OF(merged_runs, 1); i++) {
        struct trc_run run = {.flags = merged_runs ? TRC_RUN_MERGED : 0,
                              .host = "card",
                              .rank = TRC_NO_RANK,
                              .events = events,
                              .event_count = 2};
        store_le(run.id, random_next(&random), 8);
        assert_ok(trc_writer_begin_run(writer, &run));
        assert_ok(trc_writer_add_page(
            writer, &(struct trc_page){
                        .time = 4, .address = 0x5000, .bytes = {(const uint8_t *)"code", 4}}));
        write_samples(writer, &random, count, account);
        trc_writer_add_loss(writer, &(struct trc_loss){9, TRC_LOSS_THROTTLED, 1, 12});
        buffer_append_text(&account->rest, "page 4 5000 code\nloss 9 1 1 12\nend 77 5/6\n");

        size_t promised = out->size + trc_writer_pending_bound(writer);
        assert_ok(
            trc_writer_end_run(writer, &(struct trc_end){77, i + 1 < merged_runs, {0, 6}, {0, 5}}));
        assert_in_range(out->size, 0, promised);
    }
}

static struct error *on_segment(void *context, const struct trc_segment *segment)
{
    struct account *account = context;
    account->runs += segment->starts_run;
    account->segments++;
    account->event = segment->run->events[0];
    assert_string_equal(segment->run->host, "card");
    return NULL;
}

static struct error *on_batch(void *context, const struct trc_batch *batch)
{
    struct buffer *out = &((struct account *)context)->samples;
    const struct trc_tables *tables = batch->tables;
    ((struct account *)context)->label_sets = tables->label_sets.count - 1;
    for (size_t i = 0; i < batch->count; i++) {
        const struct trc_thread *row = &tables->threads.items[batch->thread[i]];
        struct trc_keyed_thread thread = {0, &tables->processes.items[row->process], row->tid,
                                          row->name};
        uint64_t root = batch->stack[i];
        while (root >= TRC_STACK_FIRST)
            root = tables->stacks.items[root].parent;
        assert_int_equal(batch->labels != NULL, tables->label_sets.count > 1);
        struct trc_labels labels = tables->label_sets.items[batch->labels ? batch->labels[i] : 0];
        list_sample(out, &(struct trc_sample){batch->time[i], &thread, (uint32_t)batch->cpu[i],
                                              (uint32_t)batch->event[i], batch->weight[i],
                                              batch->samples[i], .cut = root == TRC_STACK_CUT,
                                              .labels = labels});
        for (uint64_t at = batch->stack[i]; at != root; at = tables->stacks.items[at].parent) {
            const struct trc_location *location =
                &tables->locations.items[tables->stacks.items[at].location];
            const struct trc_mapping *mapping = location->mapping == TRC_NO_MAPPING
                                                    ? NULL
                                                    : &tables->mappings.items[location->mapping];
            list_frame(out, mapping ? tables->modules.items[mapping->module].path : "",
                       location->offset + (mapping ? mapping->start - mapping->offset : 0),
                       location->is_return);
        }
        buffer_put_u8(out, '\n');
    }
    return NULL;
}

static void on_loss(void *context, const struct trc_loss *loss)
{
    buffer_printf(&((struct account *)context)->rest, "loss %" PRIu64 " %d %u %" PRIu64 "\n",
                  loss->time, loss->kind, loss->event, loss->count);
}

static struct error *on_page(void *context, const struct trc_page *page)
{
    buffer_printf(&((struct account *)context)->rest, "page %" PRIu64 " %" PRIx64 " %.*s\n",
                  page->time, page->address, (int)page->bytes.size, page->bytes.data);
    return NULL;
}

static void on_end(void *context, const struct trc_end *end)
{
    buffer_printf(&((struct account *)context)->rest, "end %" PRIu64 " %" PRIu64 "/%" PRIu64 "\n",
                  end->time, end->running[1], end->enabled[1]);
}

static void on_warning(void *context, const char *text)
{
    buffer_printf(&((struct account *)context)->warnings, "%s\n", text);
}

static struct error *read_trace(struct bytes trace, struct account *account)
{
    AUTO_MEMORY_FILE struct memory_file file = memory_file_of(trace);
    AUTO(trc_reader) struct trc_reader *reader = trc_reader_new();
    struct trc_visitor visitor = {
        account,       on_segment,           on_batch, on_loss, .page = on_page,
        .end = on_end, .warning = on_warning};
    return trc_read(reader, file.fd, "run.trc", &visitor);
}

static void assert_reads_as(const struct buffer *trace, struct account *written, size_t runs)
{
    AUTO_ACCOUNT struct account read = {0};
    assert_ok(read_trace(buffer_bytes(trace), &read));
    assert_string_equal(buffer_text(&read.warnings), "");
    assert_true(!strcmp(buffer_text(&read.samples), buffer_text(&written->samples)));
    assert_string_equal(buffer_text(&read.rest), buffer_text(&written->rest));
    assert_int_equal(read.runs, runs);
}

TEST(writing_then_reading_is_the_identity)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        AUTO_BUFFER struct buffer trace = {0};
        AUTO_ACCOUNT struct account written = {0};
        write_trace(seed, seed == 57 ? 100000 : seed * seed, seed % 2 ? 0 : 2000, seed % 3, &trace,
                    &written);
        assert_reads_as(&trace, &written, MAX_OF(seed % 3, 1));
    }
}

TEST(joined_files_are_a_file)
{
    AUTO_BUFFER struct buffer trace = {0};
    AUTO_ACCOUNT struct account written = {0};
    for (uint64_t i = 0; i < 3; i++)
        write_trace(i / 2, 50, 0, 0, &trace, &written);
    assert_reads_as(&trace, &written, 3);
}

/* Whatever is read of a harmed trace was in it, and the harm is reported. */
static void assert_harm_is_reported(struct bytes trace, struct account *written)
{
    AUTO_ACCOUNT struct account read = {0};
    assert_true(error_discard(read_trace(trace, &read)) || read.warnings.size);
    char *position = NULL;
    for (char *line = strtok_r(buffer_text(&read.samples), "\n", &position); line;
         line = strtok_r(NULL, "\n", &position))
        assert_non_null(strstr(buffer_text(&written->samples), line));
}

TEST(no_cut_or_flip_is_silent)
{
    for (size_t merged_runs = 0; merged_runs <= 2; merged_runs += 2) {
        AUTO_BUFFER struct buffer trace = {0};
        AUTO_ACCOUNT struct account written = {0};
        write_trace(5, 16, 700, merged_runs, &trace, &written);
        for (size_t at = 0; at < trace.size; at++) {
            assert_harm_is_reported((struct bytes){trace.data, at}, &written);
            trace.data[at] ^= 1 << at % 8;
            assert_harm_is_reported(buffer_bytes(&trace), &written);
            trace.data[at] ^= 1 << at % 8;
        }
    }
}

TEST(damage_costs_one_segment)
{
    AUTO_BUFFER struct buffer trace = {0};
    AUTO_ACCOUNT struct account written = {0};
    AUTO_ACCOUNT struct account read = {0};
    write_trace(1, 4000, 1, 0, &trace, &written);
    trace.data[trace.size / 2] ^= 1;
    assert_ok(read_trace(buffer_bytes(&trace), &read));
    assert_contains(buffer_text(&read.warnings), "run.trc: damaged chunk at offset ");
    assert_contains(buffer_text(&read.warnings), " samples of the run could not be read");
    assert_in_range(read.samples.size, written.samples.size / 2, written.samples.size - 1);
    assert_memory_equal(read.samples.data + read.samples.size - 500,
                        written.samples.data + written.samples.size - 500, 500);
}

TEST(a_file_after_a_cut_one_is_read_whole)
{
    AUTO_BUFFER struct buffer trace = {0};
    AUTO_ACCOUNT struct account first = {0};
    AUTO_ACCOUNT struct account second = {0};
    AUTO_ACCOUNT struct account read = {0};
    write_trace(1, 2000, 0, 0, &trace, &first);
    trace.size /= 2;
    write_trace(2, 20, 0, 0, &trace, &second);
    assert_ok(read_trace(buffer_bytes(&trace), &read));
    assert_contains(buffer_text(&read.samples), buffer_text(&second.samples));
    assert_contains(buffer_text(&read.warnings), "is unfinished");
}

/* A run of one event, with a sample for each of the label sets. */
static void write_small_trace(struct trc_event event, const struct trc_labels *sets, size_t count,
                              struct buffer *out)
{
    AUTO(trc_writer)
    struct trc_writer *writer = trc_writer_new(sink_into(out), (struct trc_writer_limits){0});
    struct trc_keyed_thread thread = {.process = &(struct trc_process){0}};
    struct trc_sample sample = {
        .thread = &thread, .frames = &(struct trc_frame){0}, .frame_count = 1};
    assert_ok(trc_writer_begin_run(
        writer, &(struct trc_run){.host = "card", .events = &event, .event_count = 1}));
    for (size_t i = 0; i < count; i++) {
        sample.labels = sets[i];
        assert_ok(trc_writer_add_sample(writer, &sample));
    }
    assert_ok(trc_writer_end_run(writer, &(struct trc_end){0}));
}

TEST(only_cpu_time_and_counts_are_in_chunks_that_the_first_release_reads)
{
    for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++) {
        for (enum event_unit unit = 0; unit < EVENT_UNITS; unit++) {
            AUTO_BUFFER struct buffer trace = {0};
            AUTO_ACCOUNT struct account read = {0};
            write_small_trace((struct trc_event){"e", .kind = kind, .unit = unit}, NULL, 0, &trace);
            assert_ok(read_trace(buffer_bytes(&trace), &read));
            assert_int_equal(read.event.kind, kind);
            assert_int_equal(read.event.unit, unit);
            AUTO_FREE char *names =
                must_format("%s/%s", event_kind_name(kind), event_unit_name(unit));
            bool plain = !strcmp(names, "cpu/nanoseconds") || !strcmp(names, "count/count");
            assert_memory_equal(trace.data + CONTAINER_HEADER_SIZE + CHUNK_MARKER_SIZE,
                                plain ? "SEGM" : "SEG2", 4);
        }
    }
}

TEST(an_unknown_kind_is_not_read)
{
    AUTO_BUFFER struct buffer trace = {0};
    AUTO_ACCOUNT struct account read = {0};
    write_small_trace((struct trc_event){"e", .kind = EVENT_KINDS}, NULL, 0, &trace);
    assert_error(read_trace(buffer_bytes(&trace), &read), "kind or unit needs a newer release");
}

TEST(a_label_set_is_stored_once_in_any_order)
{
    const struct trc_label labels[] = {{"b", "1"}, {"a", "2"}, {"b", "1"}, {"a", "3"}};
    const struct trc_labels sets[] = {{labels, 2}, {labels + 1, 2}, {0}, {labels + 2, 2}};
    AUTO_BUFFER struct buffer trace = {0};
    AUTO_ACCOUNT struct account read = {0};
    write_small_trace(events[0], sets, COUNT_OF(sets), &trace);
    assert_ok(read_trace(buffer_bytes(&trace), &read));
    assert_int_equal(read.label_sets, 2);
    assert_contains(buffer_text(&read.samples), " a=2 b=1 ");
    assert_contains(buffer_text(&read.samples), " a=3 b=1 ");
}

static struct error *decode_sections(const char *sections, size_t size)
{
    CLEANUP(data_decoder_free) struct data_decoder decoder = {0};
    data_decoder_reset(&decoder);
    struct cursor in = cursor_over((struct bytes){(const uint8_t *)sections, size});
    TRY(data_decoder_read(&decoder, &in, &(struct trc_run){0}, &(struct trc_visitor){0}));
    return cursor_error(&in);
}
#define DECODE(sections) decode_sections(sections, sizeof(sections) - 1)

TEST(bad_labels_are_damage)
{
    assert_ok(DECODE("\12\10\0\0\0\1\2a\0\0b\0\0"));
    assert_error(DECODE("\12\10\0\0\0\1\2a\0\0a\0\0"), "keys are out of order");
    assert_error(DECODE("\12\2\0\0\0\1\0"), "a label set is empty");
    assert_error(DECODE("\13\3\0\0\0\1\0\1"), "refers to one that does not exist");
    assert_error(DECODE("\7\11\0\0\0\0\0\1\1\1\1\1\1\1\13\3\0\0\0\1\0\0"), "differ in number");
}

static void append_zeros(struct buffer *trace, uint32_t type, size_t size)
{
    CLEANUP(packer_free) struct packer packer = {0};
    memset(buffer_reserve(&packer.payload, size), 0, size);
    packer.payload.size = size;
    packer_pack(&packer, type, trace);
}

static void reseal(uint8_t *header, size_t size)
{
    store_le(header + size - 4, hash_crc32(0, header, size - 4), 4);
}

TEST(unknown_chunks_are_skipped_or_refused_by_name)
{
    AUTO_BUFFER struct buffer trace = {0};
    AUTO_ACCOUNT struct account written = {0};
    write_trace(1, 10, 0, 0, &trace, &written);
    append_zeros(&trace, CHUNK_TYPE('h', 'i', 'n', 't'), 10);
    assert_reads_as(&trace, &written, 1);
    append_zeros(&trace, CHUNK_TYPE('N', 'E', 'X', 'T'), 10);
    assert_error(read_trace(buffer_bytes(&trace), &written), "needs chunk type 'NEXT'");
}

TEST(other_files_are_refused_with_the_cause)
{
    AUTO_ACCOUNT struct account read = {0};
    AUTO_BUFFER struct buffer file = {0};
    assert_error(read_trace(buffer_bytes(&file), &read), "run.trc is empty");
    assert_error(read_trace((struct bytes){(const uint8_t *)"PERFILE2", 8}, &read), "--from-perf");
    container_put_header(CONTAINER_SYMS, &file);
    assert_error(read_trace(buffer_bytes(&file), &read), "is a snapshot (.syms), not a trace");
    file.size = 0;
    container_put_header(CONTAINER_TRC, &file);
    assert_error(read_trace(buffer_bytes(&file), &read), "ends after its header");
    file.data[12] = 2;
    reseal(file.data, CONTAINER_HEADER_SIZE);
    assert_error(read_trace(buffer_bytes(&file), &read), "format version 2, newer");
}

TEST(a_bomb_is_refused_unopened)
{
    AUTO_BUFFER struct buffer trace = {0};
    AUTO_ACCOUNT struct account read = {0};
    write_trace(1, 10, 0, 0, &trace, &read);
    size_t start = trace.size;
    append_zeros(&trace, TRC_CHUNK_PAGE, 1 << 20);
    assert_in_range(trace.size - start, (1 << 20) / CHUNK_RATIO_MAX, 9000);
    assert_ok(read_trace(buffer_bytes(&trace), &read));
    assert_int_equal(read.warnings.size, 0);
    store_le(trace.data + start + 12, 8 << 20, 4);
    reseal(trace.data + start, CHUNK_HEADER_SIZE);
    assert_ok(read_trace(buffer_bytes(&trace), &read));
    assert_contains(buffer_text(&read.warnings), "claims to unpack to 8388608 bytes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writing_then_reading_is_the_identity),
        cmocka_unit_test(joined_files_are_a_file),
        cmocka_unit_test(no_cut_or_flip_is_silent),
        cmocka_unit_test(damage_costs_one_segment),
        cmocka_unit_test(a_file_after_a_cut_one_is_read_whole),
        cmocka_unit_test(only_cpu_time_and_counts_are_in_chunks_that_the_first_release_reads),
        cmocka_unit_test(an_unknown_kind_is_not_read),
        cmocka_unit_test(a_label_set_is_stored_once_in_any_order),
        cmocka_unit_test(bad_labels_are_damage),
        cmocka_unit_test(unknown_chunks_are_skipped_or_refused_by_name),
        cmocka_unit_test(other_files_are_refused_with_the_cause),
        cmocka_unit_test(a_bomb_is_refused_unopened),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
