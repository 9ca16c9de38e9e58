#include "formats/trc/writer.h"

#include <assert.h>

#include "common/base/string_pool.h"
#include "formats/identity/encoding.h"
#include "formats/trc/data_encoder.h"
#include "formats/trc/fact_store.h"
#include "formats/trc/reader.h"

enum {
    DEFAULT_SEGMENT_BYTES = 4 << 20,
    DEFAULT_SEGMENT_AGE = 60 * 1000 * 1000,
    /* Each stays a whole stack short of where its hash map would double. */
    SEGMENT_LOCATIONS = 45000,
    SEGMENT_LOCATIONS_WITH_STACKS = 94000,
    SEGMENT_STACKS = 780000,
    SEGMENT_CALLS = 190000,
    SEGMENT_OBJECTS = 12000,
    /* Merging runs on a workstation, and gains from sharing more. */
    MERGED_SCALE = 5,
    ATTACHMENT_PIECE = 256 << 10,
    NOTES_MAX = 200,
    NOTE_SIZE_MAX = 2000,
    CHUNK_FIELDS_MAX = RUN_ID_SIZE + 4 * UVAR_SIZE_MAX,
};

struct trc_writer {
    struct trc_sink sink;
    struct trc_writer_limits limits;
    struct packer packer;
    struct buffer chunk;
    struct data_encoder data;
    struct buffer pages, page_doubts;
    bool any_doubt;
    size_t page_count;
    bool header_written;

    struct arena run_storage;
    struct trc_run run;
    struct string_pool notes;
    size_t notes_written; /* in this segment */
    struct fact_store facts;
    uint64_t samples_written, samples_pending, last_time;

    struct trc_segment_head head; /* of the current segment, or of the one that is due */
    bool segment_due;
    uint64_t segment_bytes, segment_time, segment_head_size, sequence;
};

struct trc_writer *trc_writer_new(struct trc_sink sink, struct trc_writer_limits limits)
{
    struct trc_writer *writer = must_calloc(1, sizeof *writer);
    writer->sink = sink;
    writer->limits.segment_bytes =
        limits.segment_bytes ? limits.segment_bytes : DEFAULT_SEGMENT_BYTES;
    writer->limits.segment_age = limits.segment_age ? limits.segment_age : DEFAULT_SEGMENT_AGE;
    return writer;
}

void trc_writer_free(struct trc_writer *writer)
{
    if (!writer)
        return;
    packer_free(&writer->packer);
    buffer_free(&writer->chunk);
    data_encoder_free(&writer->data);
    buffer_free(&writer->pages);
    buffer_free(&writer->page_doubts);
    arena_free(&writer->run_storage);
    string_pool_free(&writer->notes);
    fact_store_free(&writer->facts);
    free(writer);
}

/* Packs the payload and hands it to the sink, after the file's header if that is still to come. */
static struct error *emit(struct trc_writer *writer, enum trc_chunk_type type, enum trc_role role)
{
    struct buffer *chunk = &writer->chunk;
    if (!writer->header_written) {
        writer->header_written = true;
        container_put_header(CONTAINER_TRC, chunk);
        TRY(writer->sink.write(writer->sink.context, TRC_ROLE_HEADER, buffer_bytes(chunk)));
    }
    chunk->size = 0;
    packer_pack(&writer->packer, type, chunk);
    if (role != TRC_ROLE_ATTACHMENT)
        writer->segment_bytes += chunk->size;
    return writer->sink.write(writer->sink.context, role, buffer_bytes(chunk));
}

static struct error *start_segment(struct trc_writer *writer)
{
    writer->segment_due = false;
    writer->sequence = writer->notes_written = 0;
    writer->segment_time = writer->last_time;
    writer->head.samples_before = writer->samples_written;
    if (!writer->head.inherited_stacks)
        writer->segment_bytes = 0;
    trc_segment_encode(&writer->head, &writer->run, &writer->packer.payload);
    writer->segment_head_size = writer->packer.payload.size;
    bool with_kinds = trc_run_needs_kinds(&writer->run);
    return emit(writer, with_kinds ? TRC_CHUNK_SEGMENT_WITH_KINDS : TRC_CHUNK_SEGMENT,
                TRC_ROLE_SEGMENT);
}

static bool is_merged(const struct trc_run *run)
{
    return run->flags & TRC_RUN_MERGED;
}

struct error *trc_writer_begin_run(struct trc_writer *writer, const struct trc_run *run)
{
    if (!run->event_count || run->event_count > TRC_EVENTS_MAX)
        return error_new("a trace holds 1 to %d events, not %zu", TRC_EVENTS_MAX, run->event_count);
    writer->head = (struct trc_segment_head){0};
    if (is_merged(run) && is_merged(&writer->run) && writer->data.stacks.pairs.count) {
        writer->head.inherited_stacks = TRC_STACK_FIRST + writer->data.stacks.pairs.count;
        memcpy(writer->head.inherited_run, writer->run.id, TRC_RUN_TAG_SIZE);
        data_encoder_forget_threads(&writer->data);
    } else {
        data_encoder_forget_all(&writer->data);
    }
    arena_free(&writer->run_storage);
    string_pool_free(&writer->notes);
    fact_store_free(&writer->facts);
    writer->run = trc_run_copy(run, &writer->run_storage);
    writer->samples_written = writer->last_time = 0;
    TRY(start_segment(writer));
    writer->segment_time = run->start_time;
    return NULL;
}

static struct error *flush_pages(struct trc_writer *writer)
{
    if (!writer->page_count)
        return NULL;
    buffer_put_uvar(&writer->packer.payload, writer->page_count);
    buffer_append(&writer->packer.payload, writer->pages.data, writer->pages.size);
    if (writer->any_doubt)
        buffer_append(&writer->packer.payload, writer->page_doubts.data, writer->page_doubts.size);
    writer->any_doubt = false;
    writer->page_count = writer->pages.size = writer->page_doubts.size = 0;
    return emit(writer, TRC_CHUNK_PAGE, TRC_ROLE_ATTACHMENT);
}

static bool tables_are_full(const struct trc_writer *writer)
{
    const struct data_encoder *data = &writer->data;
    size_t scale = is_merged(&writer->run) ? MERGED_SCALE : 1;
    size_t locations = writer->run.stacks ? SEGMENT_LOCATIONS_WITH_STACKS : SEGMENT_LOCATIONS;
    return data->locations.count >= locations * scale ||
           data->stacks.pairs.count >= SEGMENT_STACKS * scale ||
           data->calls.pairs.count >= SEGMENT_CALLS * scale ||
           data->threads.count >= SEGMENT_OBJECTS * scale ||
           data->label_sets.count >= SEGMENT_OBJECTS * scale ||
           data->mappings.count >= SEGMENT_OBJECTS * scale;
}

static bool segment_is_over(const struct trc_writer *writer)
{
    bool old = !is_merged(&writer->run) && writer->last_time > writer->segment_time &&
               writer->last_time - writer->segment_time >= writer->limits.segment_age;
    return old || writer->segment_bytes >= writer->limits.segment_bytes || tables_are_full(writer);
}

static struct error *flush_facts(struct trc_writer *writer)
{
    fact_store_repeat(&writer->facts, TRC_FACT_OF_RUN);
    if (!writer->facts.pending_count)
        return NULL;
    buffer_append(&writer->packer.payload, writer->run.id, TRC_RUN_TAG_SIZE);
    fact_store_write(&writer->facts, &writer->packer.payload);
    return emit(writer, TRC_CHUNK_FACTS, TRC_ROLE_DATA);
}

static bool has_data(const struct trc_writer *writer)
{
    return !data_encoder_is_empty(&writer->data) ||
           writer->notes_written < writer->notes.strings.count;
}

static struct error *flush_data(struct trc_writer *writer)
{
    if (!has_data(writer))
        return NULL;
    while (writer->notes_written < writer->notes.strings.count)
        buffer_put_string(data_encoder_add_record(&writer->data, TRC_SECTION_NOTES),
                          writer->notes.strings.items[writer->notes_written++]);

    struct buffer *out = &writer->packer.payload;
    buffer_append(out, writer->run.id, TRC_RUN_TAG_SIZE);
    buffer_put_uvar(out, writer->head.number);
    buffer_put_uvar(out, writer->sequence++);
    data_encoder_write(&writer->data, &writer->packer);
    writer->samples_written += writer->samples_pending;
    writer->samples_pending = 0;
    return emit(writer, TRC_CHUNK_DATA, TRC_ROLE_DATA);
}

struct error *trc_writer_flush(struct trc_writer *writer)
{
    TRY(flush_pages(writer));
    if (!has_data(writer) && !writer->facts.pending_count)
        return NULL;
    if (writer->segment_due)
        TRY(start_segment(writer));
    TRY(flush_facts(writer));
    TRY(flush_data(writer));
    if (segment_is_over(writer)) {
        fact_store_next_segment(&writer->facts);
        writer->head = (struct trc_segment_head){.number = writer->head.number + 1};
        writer->segment_due = true;
        data_encoder_forget_all(&writer->data);
    }
    return NULL;
}

struct error *trc_writer_end_run(struct trc_writer *writer, const struct trc_end *end)
{
    TRY(trc_writer_flush(writer));
    struct buffer *out = &writer->packer.payload;
    buffer_append(out, writer->run.id, RUN_ID_SIZE);
    buffer_put_uvar(out, end->time);
    buffer_put_uvar(out, writer->samples_written);
    buffer_put_uvar(out, end->more);
    buffer_put_uvar(out, writer->run.event_count);
    for (size_t i = 0; i < writer->run.event_count; i++) {
        buffer_put_uvar(out, end->enabled[i]);
        buffer_put_uvar(out, end->running[i]);
    }
    return emit(writer, TRC_CHUNK_END, TRC_ROLE_END);
}

struct error *trc_writer_add_sample(struct trc_writer *writer, const struct trc_sample *sample)
{
    assert(sample->frame_count && sample->event < writer->run.event_count &&
           sample->count <= (uint64_t)UINT32_MAX + 1);
    struct trc_sample row = *sample;
    row.time = writer->last_time = MAX_OF(sample->time, writer->last_time);
    row.count = sample->count ? sample->count : 1;
    writer->samples_pending += row.count;
    fact_store_repeat(&writer->facts, row.thread->process->serial);
    data_encoder_add_sample(&writer->data, &row, writer->run.events[row.event].period);
    if (data_encoder_chunk_is_full(&writer->data) || tables_are_full(writer) ||
        writer->facts.pending.size >= ATTACHMENT_PIECE)
        return trc_writer_flush(writer);
    return NULL;
}

void trc_writer_go_back(struct trc_writer *writer)
{
    writer->last_time = 0;
}

void trc_writer_add_loss(struct trc_writer *writer, const struct trc_loss *loss)
{
    assert(loss->event < writer->run.event_count);
    struct buffer *out = data_encoder_add_record(&writer->data, TRC_SECTION_LOSSES);
    buffer_put_uvar(out, loss->time);
    buffer_put_uvar(out, loss->kind);
    buffer_put_uvar(out, loss->event);
    buffer_put_uvar(out, loss->count);
}

void trc_writer_add_note(struct trc_writer *writer, const char *text)
{
    if (writer->notes.strings.count < NOTES_MAX)
        string_pool_add_sized(&writer->notes, text, NOTE_SIZE_MAX);
    else if (!string_pool_find(&writer->notes, text))
        string_pool_add(&writer->notes, "the collector had more warnings than a trace holds");
}

struct error *trc_writer_add_fact(struct trc_writer *writer, const struct trc_fact *fact)
{
    fact_store_add(&writer->facts, fact);
    return writer->facts.pending.size >= ATTACHMENT_PIECE ? trc_writer_flush(writer) : NULL;
}

void trc_writer_forget_facts(struct trc_writer *writer, uint64_t process)
{
    fact_store_forget(&writer->facts, process);
}

struct error *trc_writer_add_page(struct trc_writer *writer, const struct trc_page *page)
{
    for (size_t done = 0; done < page->bytes.size; done += ATTACHMENT_PIECE) {
        identity_encode(&page->module, &writer->pages);
        buffer_put_uvar(&writer->pages, page->time);
        buffer_put_uvar(&writer->pages, page->address + done);
        buffer_put_blob(&writer->pages, page->bytes.data + done,
                        MIN_OF(page->bytes.size - done, ATTACHMENT_PIECE));
        buffer_put_uvar(&writer->page_doubts,
                        page->doubt_until - MIN_OF(page->doubt_until, page->time));
        writer->any_doubt |= page->doubt_until > page->time;
        writer->page_count++;
        if (writer->pages.size >= ATTACHMENT_PIECE)
            TRY(flush_pages(writer));
    }
    return NULL;
}

struct error *trc_writer_add_file(struct trc_writer *writer, const struct trc_file *file)
{
    for (size_t done = 0; done < file->bytes.size; done += ATTACHMENT_PIECE) {
        struct buffer *out = &writer->packer.payload;
        identity_encode(&file->module, out);
        buffer_put_uvar(out, file->kind);
        buffer_put_string(out, file->path);
        buffer_put_uvar(out, file->offset + done);
        buffer_put_blob(out, file->bytes.data + done,
                        MIN_OF(file->bytes.size - done, ATTACHMENT_PIECE));
        if (file->growth.before) {
            buffer_put_uvar(out, file->growth.before);
            buffer_put_uvar(out,
                            file->growth.before - MIN_OF(file->growth.after, file->growth.before));
            buffer_put_uvar(out, file->growth.afresh);
        }
        TRY(emit(writer, TRC_CHUNK_FILE, TRC_ROLE_ATTACHMENT));
    }
    return NULL;
}

uint64_t trc_writer_pending_bound(const struct trc_writer *writer)
{
    uint64_t data = CHUNK_FIELDS_MAX + data_encoder_bound(&writer->data);
    for (size_t i = writer->segment_due ? 0 : writer->notes_written;
         i < writer->notes.strings.count; i++)
        data += strlen(writer->notes.strings.items[i]) + 1;
    uint64_t facts =
        writer->facts.pending.size + fact_store_repeat_size(&writer->facts, TRC_FACT_OF_RUN);
    return packer_bound(data) + packer_bound(CHUNK_FIELDS_MAX + facts) +
           packer_bound(CHUNK_FIELDS_MAX + writer->run.event_count * 2 * UVAR_SIZE_MAX) +
           (writer->segment_due ? packer_bound(writer->segment_head_size + CHUNK_FIELDS_MAX) : 0) +
           (writer->page_count
                ? packer_bound(writer->pages.size + writer->page_doubts.size + UVAR_SIZE_MAX)
                : 0);
}

uint64_t trc_writer_facts_bound(const struct trc_writer *writer, uint64_t process)
{
    return packer_bound(fact_store_repeat_size(&writer->facts, process)) - packer_bound(0);
}
