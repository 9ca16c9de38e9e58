#include "collect/output/keep_last.h"

#include "common/base/input_file.h"

#define NO_SEGMENT 0

enum {
    COPY_SIZE = 64 << 10
};

/* Consecutive chunks that are kept or dropped together. */
struct stretch {
    uint64_t size;
    uint64_t segment; /* from 1, or NO_SEGMENT for what always stays */
};

struct keep_last {
    struct output_file *file;
    struct buffer memory; /* the trace, when the file is a stream */
    uint64_t limit, size;
    uint64_t segment; /* the one being written */
    VECTOR(struct stretch) stretches;
};

struct keep_last *keep_last_new(struct output_file *file, uint64_t limit)
{
    struct keep_last *kept = must_calloc(1, sizeof *kept);
    kept->file = file;
    kept->limit = limit;
    return kept;
}

void keep_last_free(struct keep_last *kept)
{
    if (!kept)
        return;
    buffer_free(&kept->memory);
    vector_free(&kept->stretches);
    free(kept);
}

uint64_t keep_last_size(const struct keep_last *kept)
{
    return kept->size;
}

static void note_stretch(struct keep_last *kept, struct stretch stretch)
{
    if (kept->stretches.count && vector_last(&kept->stretches)->segment == stretch.segment)
        vector_last(&kept->stretches)->size += stretch.size;
    else
        vector_push(&kept->stretches, stretch);
    kept->size += stretch.size;
}

static bool stays(const struct stretch *stretch, uint64_t last_dropped)
{
    return stretch->segment == NO_SEGMENT || stretch->segment > last_dropped;
}

/* Frees a quarter of the limit, so that each byte is copied only a few times. */
static uint64_t last_to_drop(const struct keep_last *kept, uint64_t coming)
{
    uint64_t size = kept->size + coming, last = NO_SEGMENT;
    vector_each (stretch, &kept->stretches) {
        if (stretch->segment == NO_SEGMENT)
            continue;
        if (stretch->segment != last &&
            (stretch->segment == kept->segment || size <= kept->limit - kept->limit / 4))
            break;
        last = stretch->segment;
        size -= stretch->size;
    }
    return last;
}

static struct error *copy_range(const struct output_file *from, uint64_t at, uint64_t size,
                                struct output_file *to)
{
    AUTO_FREE uint8_t *room = must_malloc(COPY_SIZE);
    for (uint64_t done = 0; done < size; done += COPY_SIZE) {
        size_t length = (size_t)MIN_OF(size - done, COPY_SIZE);
        TRY(error_wrap(input_read_at(from->fd, at + done, room, length), "%s", from->path));
        TRY(output_write(to, room, length));
    }
    return NULL;
}

static struct error *rewrite_file(struct keep_last *kept, uint64_t last_dropped)
{
    AUTO_OUTPUT struct output_file next = {0};
    TRY(output_open(kept->file->path, &next));
    uint64_t at = 0;
    vector_each (stretch, &kept->stretches) {
        if (stays(stretch, last_dropped))
            TRY(copy_range(kept->file, at, stretch->size, &next));
        at += stretch->size;
    }
    if (!kept->file->temporary)
        TRY(output_publish(&next, OUTPUT_REPLACE));
    struct output_file previous = *kept->file;
    *kept->file = next;
    next = previous;
    return NULL;
}

static struct error *drop_segments(struct keep_last *kept, uint64_t last_dropped)
{
    if (!kept->file->stream)
        TRY(rewrite_file(kept, last_dropped));
    size_t count = kept->stretches.count;
    uint64_t at = 0;
    kept->stretches.count = kept->size = 0;
    for (size_t i = 0; i < count; i++) {
        struct stretch stretch = kept->stretches.items[i];
        if (stays(&stretch, last_dropped) && kept->file->stream)
            memmove(kept->memory.data + kept->size, kept->memory.data + at, (size_t)stretch.size);
        if (stays(&stretch, last_dropped))
            note_stretch(kept, stretch);
        at += stretch.size;
    }
    kept->memory.size = kept->file->stream ? (size_t)kept->size : 0;
    return NULL;
}

struct error *keep_last_write(struct keep_last *kept, enum trc_role role, struct bytes chunk)
{
    kept->segment += role == TRC_ROLE_SEGMENT;
    uint64_t last_dropped =
        kept->size + chunk.size > kept->limit ? last_to_drop(kept, chunk.size) : NO_SEGMENT;
    if (last_dropped != NO_SEGMENT)
        TRY(drop_segments(kept, last_dropped));

    if (kept->file->stream)
        buffer_append(&kept->memory, chunk.data, chunk.size);
    else
        TRY(output_write(kept->file, chunk.data, chunk.size));
    bool in_segment = role == TRC_ROLE_SEGMENT || role == TRC_ROLE_DATA;
    note_stretch(kept, (struct stretch){chunk.size, in_segment ? kept->segment : NO_SEGMENT});
    if (kept->file->stream && role == TRC_ROLE_END)
        return output_write(kept->file, kept->memory.data, kept->memory.size);
    return NULL;
}
