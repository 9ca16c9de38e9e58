#include "formats/trc/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/input_file.h"
#include "formats/container/scanner.h"
#include "formats/identity/encoding.h"
#include "formats/trc/data_decoder.h"

enum {
    WARNINGS_MAX = 100,
    PART_SIZE_MIN = 128 << 10,
};

struct trc_reader {
    struct buffer input, payload;
    struct unpacker unpacker;
    struct data_decoder data;
    struct arena run_storage;
};

/* One pass over one file. */
struct pass {
    struct trc_reader *reader;
    const struct trc_visitor *visitor;
    struct trc_part *part;
    struct scanner scanner;
    size_t warnings;
    char *first_warning;

    struct chunk chunk; /* the one being read */
    struct trc_run run;
    bool any_run, run_open;
    bool run_promised;  /* the last END said that another follows */
    bool segment_sound; /* its lists are complete so far */
    uint64_t segment, sequence;
    uint64_t samples; /* of the run, read or known to be missing */
};

struct trc_reader *trc_reader_new(void)
{
    return must_calloc(1, sizeof(struct trc_reader));
}

void trc_reader_free(struct trc_reader *reader)
{
    if (!reader)
        return;
    buffer_free(&reader->input);
    buffer_free(&reader->payload);
    unpacker_free(&reader->unpacker);
    data_decoder_free(&reader->data);
    arena_free(&reader->run_storage);
    free(reader);
}

PRINTF_LIKE(2, 3) static void warn(struct pass *pass, const char *format, ...)
{
    AUTO_FREE char *problem = FORMAT_ARGUMENTS(format);
    if (!pass->warnings++)
        pass->first_warning = must_strdup(problem);
    if (pass->warnings > WARNINGS_MAX || !pass->visitor->warning)
        return;
    AUTO_FREE char *text = must_format(
        "%s: %s%s", pass->scanner.name, problem,
        pass->warnings == WARNINGS_MAX ? "; later problems in this file are not listed" : "");
    pass->visitor->warning(pass->visitor->context, text);
}

/* "the run", or "rank 3 on node7". */
static char *describe_run(const struct trc_run *run)
{
    return run->rank == TRC_NO_RANK ? must_strdup("the run")
                                    : must_format("rank %d on %s", run->rank, run->host);
}

static void warn_damage(struct pass *pass, const struct chunk *chunk, const char *cause)
{
    warn(pass, "damaged chunk at offset %" PRIu64 "%s%s", chunk->offset, cause ? ": " : "",
         cause ? cause : "");
}

static void close_run(struct pass *pass)
{
    if (!pass->run_open)
        return;
    pass->run_open = false;
    AUTO_FREE char *run = describe_run(&pass->run);
    warn(pass,
         "%s is unfinished: its collector was killed or is still running, or the file was cut "
         "short; everything flushed was read",
         run);
}

static void close_file(struct pass *pass)
{
    close_run(pass);
    if (pass->run_promised)
        warn(pass, "the merged trace was cut short: later runs are missing");
    pass->run_promised = pass->segment_sound = false;
}

/* Says how many samples are gone, now that the file tells how many there were up to here. */
static void account(struct pass *pass, uint64_t expected, bool at_start)
{
    if (expected > pass->samples && pass->visitor->extent == TRC_READ_ALL) {
        AUTO_FREE char *run = describe_run(&pass->run);
        uint64_t missing = expected - pass->samples;
        if (at_start && !pass->warnings)
            warn(pass, "the first %" PRIu64 " samples of %s were dropped, as --keep-last does",
                 missing, run);
        else
            warn(pass, "%" PRIu64 " samples of %s could not be read", missing, run);
    }
    pass->samples = expected;
}

static bool same_events(const struct trc_run *a, const struct trc_run *b)
{
    bool same = a->event_count == b->event_count;
    for (size_t i = 0; same && i < a->event_count; i++)
        same = !strcmp(a->events[i].name, b->events[i].name) &&
               a->events[i].kind == b->events[i].kind && a->events[i].unit == b->events[i].unit;
    return same;
}

static struct error *read_segment(struct pass *pass, struct cursor *in)
{
    struct trc_reader *reader = pass->reader;
    struct trc_segment_head head;
    struct trc_run run;
    struct trc_event events[TRC_EVENTS_MAX];
    trc_segment_decode(in, pass->chunk.type == TRC_CHUNK_SEGMENT_WITH_KINDS, &head, &run, events);
    bool continues = !in->failure && pass->run_open && !memcmp(run.id, pass->run.id, RUN_ID_SIZE) &&
                     head.number > pass->segment;
    if (continues && !same_events(&run, &pass->run))
        cursor_fail(in, "a run's events change");
    if (in->failure)
        return NULL;

    bool resumes = pass->part->start && !pass->any_run;
    if (resumes && (head.inherited_stacks || !head.number))
        return error_new("%s does not divide here", pass->scanner.name);
    pass->part->stopped = pass->chunk.offset == pass->part->end && continues && !pass->warnings &&
                          !head.inherited_stacks && head.samples_before == pass->samples;
    if (pass->part->stopped)
        return NULL;
    if (pass->any_run && pass->visitor->segment_end)
        pass->visitor->segment_end(pass->visitor->context);

    bool inherits = head.inherited_stacks && pass->segment_sound &&
                    head.inherited_stacks == reader->data.tables.stacks.count &&
                    !memcmp(head.inherited_run, pass->run.id, TRC_RUN_TAG_SIZE);
    if (!continues) {
        close_run(pass);
        arena_free(&reader->run_storage);
        pass->run = trc_run_copy(&run, &reader->run_storage);
        pass->samples = resumes ? head.samples_before : 0;
    }
    account(pass, head.samples_before, !continues);
    if (inherits)
        data_decoder_reset_threads(&reader->data);
    else
        data_decoder_reset(&reader->data);
    pass->any_run = pass->run_open = true;
    pass->run_promised = false;
    pass->segment_sound = inherits || !head.inherited_stacks;
    pass->segment = head.number;
    pass->sequence = 0;
    struct trc_segment segment = {&pass->run, head.number, head.samples_before, !inherits,
                                  !continues && !resumes};
    return pass->visitor->segment ? pass->visitor->segment(pass->visitor->context, &segment) : NULL;
}

static struct error *read_data(struct pass *pass, struct cursor *in)
{
    uint8_t tag[TRC_RUN_TAG_SIZE];
    cursor_copy(in, tag, sizeof tag);
    uint64_t segment = cursor_uvar(in), sequence = cursor_uvar(in);
    if (!pass->run_open || !pass->segment_sound || memcmp(tag, pass->run.id, sizeof tag) ||
        segment != pass->segment || sequence != pass->sequence++) {
        if (!pass->warnings)
            cursor_fail(in, "a chunk that it builds on is missing");
        pass->segment_sound = false;
        return NULL;
    }
    TRY(data_decoder_read(&pass->reader->data, in, &pass->run, pass->visitor));
    pass->samples += pass->reader->data.samples;
    return NULL;
}

static struct error *read_end(struct pass *pass, struct cursor *in)
{
    uint8_t id[RUN_ID_SIZE];
    cursor_copy(in, id, sizeof id);
    struct trc_end end = {.time = cursor_uvar(in)};
    uint64_t samples = cursor_uvar(in);
    end.more = cursor_uvar_max(in, 1);
    for (size_t i = 0, count = cursor_count(in, TRC_EVENTS_MAX); i < count; i++) {
        end.enabled[i] = cursor_uvar(in);
        end.running[i] = cursor_uvar(in);
    }
    if (in->failure)
        return NULL;
    if (!pass->run_open || memcmp(id, pass->run.id, sizeof id)) {
        warn(pass, "a run of %" PRIu64 " samples could not be read", samples);
        return NULL;
    }
    account(pass, samples, false);
    pass->run_open = false;
    pass->run_promised = end.more;
    if (pass->visitor->end)
        pass->visitor->end(pass->visitor->context, &end);
    return NULL;
}

static struct error *read_facts(struct pass *pass, struct cursor *in)
{
    uint8_t tag[TRC_RUN_TAG_SIZE];
    cursor_copy(in, tag, sizeof tag);
    if (!pass->run_open || memcmp(tag, pass->run.id, sizeof tag)) {
        if (!pass->warnings)
            cursor_fail(in, "a chunk that it builds on is missing");
        return NULL;
    }
    for (size_t left = cursor_count(in, TRC_LIST_MAX); left; left--) {
        struct trc_fact fact = trc_fact_decode(in);
        if (in->failure)
            break;
        pass->visitor->fact(pass->visitor->context, &fact);
    }
    return NULL;
}

static struct trc_page decode_page(struct cursor *in)
{
    struct trc_page page = {0};
    identity_decode(in, &page.module);
    page.time = cursor_uvar(in);
    page.address = cursor_uvar(in);
    page.bytes = cursor_blob(in);
    if (page.bytes.size > UINT64_MAX - page.address)
        cursor_fail(in, "a page passes the end of the address space");
    return page;
}

static struct error *read_pages(struct pass *pass, struct cursor *in)
{
    size_t count = cursor_count(in, TRC_LIST_MAX);
    struct cursor doubts = *in;
    for (size_t left = count; left && !doubts.failure; left--)
        decode_page(&doubts);
    for (size_t left = count; left; left--) {
        struct trc_page page = decode_page(in);
        uint64_t doubt = cursor_uvar(&doubts);
        page.doubt_until = doubt ? page.time + doubt : 0;
        if (in->failure)
            break;
        TRY(pass->visitor->page(pass->visitor->context, &page));
    }
    return NULL;
}

static struct error *read_file(struct pass *pass, struct cursor *in)
{
    struct trc_file file = {0};
    identity_decode(in, &file.module);
    file.kind = (enum trc_file_kind)cursor_uvar_max(in, TRC_FILE_KINDS - 1);
    file.path = cursor_string(in);
    file.offset = cursor_uvar(in);
    file.bytes = cursor_blob(in);
    if (cursor_left(in)) {
        file.growth.before = cursor_uvar(in);
        file.growth.after = file.growth.before - cursor_uvar_max(in, file.growth.before);
        file.growth.afresh = cursor_uvar(in) & 1;
    }
    return in->failure ? NULL : pass->visitor->file(pass->visitor->context, &file);
}

static struct error *read_chunk(struct pass *pass, const struct chunk *chunk)
{
    struct error *(*read_payload)(struct pass *, struct cursor *);
    pass->chunk = *chunk;
    switch (chunk->type) {
    case TRC_CHUNK_SEGMENT:
    case TRC_CHUNK_SEGMENT_WITH_KINDS:
        read_payload = read_segment;
        break;
    case TRC_CHUNK_DATA:
        read_payload = pass->visitor->extent == TRC_READ_ALL ? read_data : NULL;
        break;
    case TRC_CHUNK_FACTS:
        read_payload = pass->visitor->fact ? read_facts : NULL;
        break;
    case TRC_CHUNK_END:
        read_payload = read_end;
        break;
    case TRC_CHUNK_PAGE:
        read_payload = pass->visitor->page ? read_pages : NULL;
        break;
    case TRC_CHUNK_FILE:
        read_payload = pass->visitor->file ? read_file : NULL;
        break;
    default:
        return scanner_refuse_unknown(&pass->scanner, chunk);
    }
    if (!read_payload)
        return NULL;

    struct trc_reader *reader = pass->reader;
    AUTO(error) struct error *damage = chunk_unpack(&reader->unpacker, chunk, &reader->payload);
    if (!damage) {
        struct cursor in = cursor_over(buffer_bytes(&reader->payload));
        TRY(read_payload(pass, &in));
        damage = cursor_error(&in);
    }
    if (damage) {
        warn_damage(pass, chunk, damage->message);
        pass->segment_sound &= chunk->type != TRC_CHUNK_DATA;
    }
    return NULL;
}

/* Damage that took a DATA chunk shows in the next one's sequence, so a segment can survive it. */
static struct error *read_chunks(struct pass *pass)
{
    while (!pass->part->stopped) {
        enum scan_result result;
        struct chunk chunk;
        TRY(scanner_next(&pass->scanner, &result, &chunk));
        switch (result) {
        case SCAN_CHUNK:
            if (pass->visitor->extent == TRC_READ_HEAD && pass->any_run &&
                chunk.type != TRC_CHUNK_FACTS)
                return NULL;
            TRY(read_chunk(pass, &chunk));
            break;
        case SCAN_DAMAGE:
            warn_damage(pass, &chunk, NULL);
            break;
        case SCAN_CUT:
            warn(pass, "the file is cut short in the chunk at offset %" PRIu64, chunk.offset);
            break;
        case SCAN_HEADER:
            close_file(pass);
            break;
        case SCAN_END:
            close_file(pass);
            return NULL;
        }
    }
    return NULL;
}

struct error *trc_read(struct trc_reader *reader, int fd, const char *name,
                       const struct trc_visitor *visitor)
{
    return trc_read_part(reader, fd, name, visitor, &(struct trc_part){0});
}

struct error *trc_read_part(struct trc_reader *reader, int fd, const char *name,
                            const struct trc_visitor *visitor, struct trc_part *part)
{
    if (part->start && lseek(fd, (off_t)part->start, SEEK_SET) < 0)
        return error_errno(errno, "%s", name);
    struct pass pass = {
        .part = part,
        .reader = reader,
        .visitor = visitor,
        .scanner = scanner_over_stream(fd, &reader->input, name, CONTAINER_TRC),
    };
    pass.scanner.offset = part->start;
    struct error *error = read_chunks(&pass);
    if (!error && !pass.any_run)
        error = error_new("%s holds no readable run: %s", name,
                          pass.warnings ? pass.first_warning : "it ends after its header");
    free(pass.first_warning);
    return error;
}

void trc_find_cuts(const char *path, u64_vector *cuts)
{
    AUTO_CLOSE int fd = -1;
    struct stat status;
    if (stat(path, &status) || status.st_size < 2 * PART_SIZE_MIN ||
        error_discard(input_open_regular(path, 0, &fd, &status)))
        return;
    struct bytes file = {mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0),
                         (size_t)status.st_size};
    if (file.data == MAP_FAILED)
        return;
    struct scanner scanner = scanner_over_memory(file, path, CONTAINER_TRC);
    enum scan_result result;
    struct chunk chunk;
    for (uint64_t last = 0; !error_discard(scanner_next(&scanner, &result, &chunk)) &&
                            (result == SCAN_HEADER || result == SCAN_CHUNK);) {
        bool is_segment =
            chunk.type == TRC_CHUNK_SEGMENT || chunk.type == TRC_CHUNK_SEGMENT_WITH_KINDS;
        if (is_segment && chunk.offset >= last + PART_SIZE_MIN)
            vector_push(cuts, last = chunk.offset);
    }
    munmap((void *)file.data, file.size);
}
