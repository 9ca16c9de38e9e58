#include "collect/import/perf_header.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/base/input_file.h"
#include "common/base/output_file.h"

#define MAGIC_SIZE 8
#define PIPE_HEADER_SIZE 16
#define FILE_HEADER_SIZE 104
#define FILE_HEADER_SIZE_OLD 72 /* without features */
#define SECTION_ENTRY_SIZE 16
#define SECTION_SIZE_MAX (64 << 20)
#define EVENT_TYPE_SIZE 72
#define SPOOL_BLOCK (1 << 20)

struct section {
    uint64_t offset, size;
};

struct reader {
    struct perf_input *input;
    struct recording *recording;
    uint64_t file_size;
    uint64_t bytes_read; /* sections may overlap, so this is capped as well */
};

static struct section take_section(struct cursor *in)
{
    uint64_t offset = cursor_u64(in);
    return (struct section){offset, cursor_u64(in)};
}

static struct error *read_section(struct reader *reader, struct section section,
                                  struct buffer *bytes, struct cursor *in)
{
    if (section.size &&
        (section.offset > reader->file_size || section.size > reader->file_size - section.offset))
        return error_new("it lies beyond the end of the file");
    reader->bytes_read += section.size;
    if (reader->bytes_read > SECTION_SIZE_MAX)
        return error_new("the header takes more than 64 MiB");
    bytes->size = 0;
    TRY(input_read_at(reader->input->fd, section.offset,
                      buffer_reserve(bytes, (size_t)section.size), (size_t)section.size));
    bytes->size = (size_t)section.size;
    *in = recording_cursor(reader->recording, buffer_bytes(bytes));
    return NULL;
}

static struct error *read_events(struct reader *reader, struct section section, uint64_t each)
{
    AUTO_BUFFER struct buffer table = {0}, id_bytes = {0};
    struct cursor in = {0}, ids = {0};
    TRY(read_section(reader, section, &table, &in));
    while (cursor_left(&in)) {
        struct cursor attributes = cursor_sub(&in, each - SECTION_ENTRY_SIZE);
        TRY(read_section(reader, take_section(&in), &id_bytes, &ids));
        recording_add_event(reader->recording, &attributes, &ids);
        TRY(cursor_error(&attributes));
    }
    return cursor_error(&in);
}

static struct error *read_event_types(struct reader *reader, struct section section)
{
    AUTO_BUFFER struct buffer table = {0};
    struct cursor in = {0};
    TRY(read_section(reader, section, &table, &in));
    while (cursor_left(&in) >= EVENT_TYPE_SIZE)
        recording_add_event_type(reader->recording, &in);
    return NULL;
}

static struct error *read_feature(struct reader *reader, unsigned feature, uint64_t entry_at)
{
    AUTO_BUFFER struct buffer bytes = {0};
    struct cursor in = {0};
    TRY(read_section(reader, (struct section){entry_at, SECTION_ENTRY_SIZE}, &bytes, &in));
    TRY(read_section(reader, take_section(&in), &bytes, &in));
    /* perf leaves a feature empty when it cannot find out. */
    if (cursor_left(&in))
        recording_add_feature(reader->recording, feature, &in);
    return cursor_error(&in);
}

/* The bitmap is made of the writer's longs. Its host name is always there, and shows their size. */
static uint64_t take_features(struct cursor *in)
{
    uint64_t features = cursor_u64(in), swapped = features << 32 | features >> 32;
    bool narrow =
        in->big_endian && !(features >> FEATURE_HOSTNAME & 1) && (swapped >> FEATURE_HOSTNAME & 1);
    return narrow ? swapped : features;
}

static void read_features(struct reader *reader, const uint64_t *features, uint64_t entry_at)
{
    for (unsigned feature = 0; feature < FEATURES; feature++) {
        if (!(features[feature / 64] >> feature % 64 & 1))
            continue;
        if (recording_wants_feature(feature))
            reader->input->facts_damaged |= error_discard(read_feature(reader, feature, entry_at));
        entry_at += SECTION_ENTRY_SIZE;
    }
}

static struct error *read_file_header(struct reader *reader, uint64_t size)
{
    struct perf_input *input = reader->input;
    AUTO_BUFFER struct buffer bytes = {0};
    struct cursor in = {0};
    TRY(error_wrap(read_section(reader, (struct section){0, size}, &bytes, &in),
                   "cannot read the header"));
    cursor_skip(&in, PIPE_HEADER_SIZE);
    uint64_t attributes_size = cursor_u64(&in);
    struct section events = take_section(&in), data = take_section(&in), types = take_section(&in);
    uint64_t features[FEATURES / 64] = {0};
    for (size_t i = 0; size >= FILE_HEADER_SIZE && i < COUNT_OF(features); i++)
        features[i] = i ? cursor_u64(&in) : take_features(&in);
    if (features[0] >> FEATURE_DIRECTORY & 1)
        return error_new("it is part of a directory that `perf record --threads` wrote, which "
                         "cannot be imported; record without --threads");
    TRY(error_wrap(read_events(reader, events, attributes_size), "cannot read the list of events"));
    input->facts_damaged = error_discard(read_event_types(reader, types));
    input->unfinished = data.size == 0;
    input->offset = data.offset;
    input->size = input->unfinished ? UINT64_MAX : data.size;
    if (data.offset > reader->file_size || lseek(input->fd, (off_t)data.offset, SEEK_SET) < 0)
        return error_new("its records lie beyond the end of the file");
    if (!input->unfinished)
        read_features(reader, features, data.offset + data.size);
    return NULL;
}

/* A file keeps its facts behind its records, so one that comes through a pipe is put aside first.
 */
static struct error *spool(struct perf_input *input, const uint8_t *start, uint64_t *size)
{
    const char *directory = getenv("TMPDIR");
    AUTO_FREE char *path = must_format("%s/tcollect-XXXXXX", directory ? directory : "/tmp");
    AUTO_FREE uint8_t *block = must_malloc(SPOOL_BLOCK);
    AUTO_CLOSE int copy = mkostemp(path, O_CLOEXEC);
    if (copy < 0)
        return error_errno(errno, "cannot make a temporary copy as %s", path);
    unlink(path);
    size_t got = PIPE_HEADER_SIZE;
    memcpy(block, start, got);
    for (*size = 0; got;) {
        TRY(error_wrap(output_write_fd(copy, block, got), "cannot make a temporary copy"));
        *size += got;
        TRY(input_read(input->fd, block, SPOOL_BLOCK, &got));
    }
    close(input->fd);
    input->fd = take_fd(&copy);
    return NULL;
}

static struct error *check_magic(const uint8_t *start, size_t size, bool *big_endian)
{
    if (size == 0)
        return error_new("it is empty");
    if (size < PIPE_HEADER_SIZE)
        return error_new("it is too short to be a perf.data file");
    *big_endian = memcmp(start, "2ELIFREP", MAGIC_SIZE) == 0;
    if (*big_endian || memcmp(start, "PERFILE2", MAGIC_SIZE) == 0)
        return NULL;
    /* The first version's magic is the same in both byte orders, but the small size is not. */
    *big_endian = start[MAGIC_SIZE] == 0;
    if (memcmp(start, "PERFFILE", MAGIC_SIZE) == 0)
        return NULL;
    return error_new("it is not a perf.data file; if it is compressed or an archive, unpack it");
}

struct error *perf_input_open(const char *path, struct perf_input *input,
                              struct recording *recording)
{
    uint8_t start[PIPE_HEADER_SIZE];
    size_t got;
    struct stat status;
    *input = (struct perf_input){.fd = -1, .offset = PIPE_HEADER_SIZE, .size = UINT64_MAX};
    if (input_is_directory(path))
        return error_new("it is a directory; what `perf record --threads` writes cannot be "
                         "imported, so record without that");
    TRY(input_open_stream(path, &input->fd));
    bool seekable = fstat(input->fd, &status) == 0 && S_ISREG(status.st_mode);
    input->written_at = seekable ? status.st_mtime : 0;
    TRY(input_read(input->fd, start, sizeof start, &got));
    TRY(check_magic(start, got, &recording->big_endian));
    struct cursor in = recording_cursor(recording, (struct bytes){start + MAGIC_SIZE, 8});
    uint64_t size = cursor_u64(&in);
    if (size == PIPE_HEADER_SIZE)
        return NULL;
    if (size < FILE_HEADER_SIZE_OLD)
        return error_new("its header is damaged");
    struct reader reader = {input, recording, seekable ? (uint64_t)status.st_size : 0};
    if (!seekable)
        TRY(spool(input, start, &reader.file_size));
    return read_file_header(&reader, MIN_OF(size, FILE_HEADER_SIZE));
}

void perf_input_close(struct perf_input *input)
{
    memory_close_at(&input->fd);
}
