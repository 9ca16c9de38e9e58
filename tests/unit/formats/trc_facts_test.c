#include "tests/support/unit.h"

#include <inttypes.h>

#include "formats/trc/reader.h"
#include "tests/support/memory_file.h"

static struct error *list_segment(void *context, const struct trc_segment *segment)
{
    buffer_printf(context, "[%" PRIu64 "]", segment->number);
    return NULL;
}

static struct error *list_batch(void *context, const struct trc_batch *batch)
{
    buffer_printf(context, " %zu*", batch->count);
    return NULL;
}

static void list_fact(void *context, const struct trc_fact *fact)
{
    buffer_printf(context, " %" PRIu64 "/%u:%s=%s", fact->process, fact->tid, fact->key,
                  fact->value);
}

static void list_warning(void *context, const char *text)
{
    buffer_printf(context, " !%s", text);
}

static void add_fact(struct trc_writer *writer, uint64_t process, uint32_t tid, const char *key,
                     const char *value)
{
    assert_ok(trc_writer_add_fact(writer, &(struct trc_fact){process, tid, key, value}));
}

/* The segment ends with it, since it is a minute after the last. */
static void add_last_sample(struct trc_writer *writer, uint64_t serial, uint64_t minute)
{
    struct trc_process process = {.serial = serial, .pid = 7, .command = "app"};
    struct trc_keyed_thread thread = {serial, &process, 7, "app"};
    struct trc_sample sample = {
        .thread = &thread, .frames = &(struct trc_frame){0}, .frame_count = 1};
    for (uint64_t i = 0; i < 2; i++) {
        sample.time = (minute + i) * 60000000;
        assert_ok(trc_writer_add_sample(writer, &sample));
        assert_ok(trc_writer_flush(writer));
    }
}

static void write_trace(struct buffer *file)
{
    AUTO(trc_writer)
    struct trc_writer *writer = trc_writer_new(sink_into(file), (struct trc_writer_limits){0});
    struct trc_run run = {.events = &(struct trc_event){"e"}, .event_count = 1};
    assert_ok(trc_writer_begin_run(writer, &run));
    add_fact(writer, TRC_FACT_OF_RUN, 0, "tag.a", "b");
    assert_ok(trc_writer_flush(writer));
    add_last_sample(writer, 3, 0);
    add_fact(writer, 1, 0, "k", "old");
    add_fact(writer, 1, 0, "j", "");
    add_fact(writer, 1, 0, "k", "new");
    add_fact(writer, 1, 0, "k", "new");
    add_fact(writer, 1, 7, "t", "1");
    add_fact(writer, 2, 0, "k", "2");
    add_last_sample(writer, 3, 1);
    add_last_sample(writer, 1, 2);
    trc_writer_forget_facts(writer, 1);
    add_last_sample(writer, 1, 3);
    add_fact(writer, TRC_FACT_OF_RUN, 0, "tag.a", "c");
    assert_ok(trc_writer_end_run(writer, &(struct trc_end){0}));
}

static void assert_reads(enum trc_extent extent, const char *expected)
{
    AUTO_BUFFER struct buffer bytes = {0};
    AUTO_BUFFER struct buffer text = {0};
    write_trace(&bytes);
    AUTO_MEMORY_FILE struct memory_file file = memory_file_of(buffer_bytes(&bytes));
    AUTO(trc_reader) struct trc_reader *reader = trc_reader_new();
    struct trc_visitor visitor = {
        &text,           list_segment, list_batch, .warning = list_warning, .fact = list_fact,
        .extent = extent};
    assert_ok(trc_read(reader, file.fd, "trace", &visitor));
    assert_string_equal(buffer_text(&text), expected);
}

TEST(a_segment_repeats_the_facts_of_the_run_and_of_what_it_samples)
{
    assert_reads(TRC_READ_ALL, "[0] 0/0:tag.a=b 1* 1*"
                               "[1] 1/0:k=old 1/0:j= 1/0:k=new 1/7:t=1 2/0:k=2 0/0:tag.a=b 1* 1*"
                               "[2] 1/0:j= 1/0:k=new 0/0:tag.a=b 1* 1*"
                               "[3] 0/0:tag.a=b 1* 1*"
                               "[4] 0/0:tag.a=c 0/0:tag.a=c");
}

TEST(facts_can_be_read_without_the_samples)
{
    assert_reads(TRC_READ_HEAD, "[0] 0/0:tag.a=b");
    assert_reads(TRC_READ_OUTLINE, "[0] 0/0:tag.a=b"
                                   "[1] 1/0:k=old 1/0:j= 1/0:k=new 1/7:t=1 2/0:k=2 0/0:tag.a=b"
                                   "[2] 1/0:j= 1/0:k=new 0/0:tag.a=b"
                                   "[3] 0/0:tag.a=b"
                                   "[4] 0/0:tag.a=c 0/0:tag.a=c");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_segment_repeats_the_facts_of_the_run_and_of_what_it_samples),
        cmocka_unit_test(facts_can_be_read_without_the_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
