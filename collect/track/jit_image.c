#include "collect/track/jit_image.h"

#include <inttypes.h>

#include "collect/output/trace_output.h"
#include "collect/track/tracker_state.h"
#include "common/base/report.h"

void jit_image_release(struct jit_image *image)
{
    if (!image || --image->references)
        return;
    jit_image_release(image->parent);
    jit_files_free(&image->files);
    free(image);
}

struct jit_image *jit_image_of(struct tracker *tracker, struct process *process)
{
    if (process->jit)
        return process->jit;
    struct jit_image *image = process->jit = must_calloc(1, sizeof *image);
    image->references = 1;
    image->serial = process->traced.serial;
    image->saved_at = image->began = tracker_is_timed(tracker) ? process->owner.began / 1000 : 0;
    return image;
}

void jit_image_add_dump(struct tracker *tracker, struct process *process, const char *path, int fd)
{
    struct jit_image *image = jit_image_of(tracker, process);
    for (const struct jit_image *each = image; each; each = each->parent)
        if (jit_files_has(&each->files, path))
            return;
    tracker_inspect(tracker, process);
    jit_files_add_dump(&image->files, &process->owner, path, fd, tracker->config.output);
    image->has_unsaved_file = true;
}

static void identify(struct tracker *tracker, struct process *process)
{
    struct jit_image *image = process->jit;
    if (image->inner_pid)
        return;
    if (tracker->live)
        tracker_inspect(tracker, process);
    image->inner_pid = process->traced.inner_pid;
    if (!tracker_is_timed(tracker) ||
        !proc_read_clock_offset(process->traced.pid, &image->clock_offset))
        image->clock_offset = image->parent ? image->parent->clock_offset : 0;
}

static void state_images(struct tracker *tracker, const struct jit_image *image)
{
    AUTO_BUFFER struct buffer text = {0};
    uint64_t until = image->replaced_at;
    for (const struct jit_image *each = image; each; until = each->forked_at, each = each->parent)
        buffer_printf(&text, "%s%" PRIu64 " %" PRIu32 " %" PRIu64 " %" PRIu64 " %" PRId64,
                      text.size ? " " : "", each->serial, each->inner_pid, each->began, until,
                      each->clock_offset);
    trace_output_fact(tracker->config.output, image->serial, 0, TRC_FACT_JIT_IMAGES, "%s",
                      buffer_text(&text));
}

static void state_end(struct tracker *tracker, const struct jit_image *image, uint64_t time,
                      const char *cause)
{
    if (image->needed)
        trace_output_fact(tracker->config.output, image->serial, 0, TRC_FACT_JIT_UNTIL,
                          "%" PRIu64 " %s", MAX_OF(time, UINT64_C(1)), cause);
}

static void state_shared_map(struct tracker *tracker, const struct jit_image *image)
{
    if (image->needed && (image->replaced_at || image->files.leftover.size))
        trace_output_fact(tracker->config.output, image->serial, 0, TRC_FACT_JIT_MAP, "%s",
                          jit_files_continues_map(&image->files) ? "continued" : "shared");
}

/* A child may go on writing to the jitdump that it inherited, so its ancestors' are copied too. */
static struct error *copy_files(struct tracker *tracker, struct jit_image *image)
{
    const struct trc_run *run = tracker->config.run;
    uint64_t now = (tracker_is_timed(tracker) ? monotonic_ns() : tracker->time) / 1000;
    bool whole = true;
    if (image->parent)
        TRY(copy_files(tracker, image->parent));
    struct jit_look look = {tracker->config.output,    identity_generated(run->id, image->serial),
                            image->saved_at,           now,
                            tracker_is_timed(tracker), run->flags & TRC_RUN_NO_CODE};
    vector_each (file, &image->files.files)
        if (!image->stopped)
            TRY(jit_copy_update(file, &look, &whole));
    image->stopped |= !whole || (image->parent && image->parent->stopped);
    if (!image->stopped)
        image->saved_at = now;
    image->saved_round = tracker->round;
    image->has_unsaved_file = false;
    return NULL;
}

static struct error *save(struct tracker *tracker, struct process *process)
{
    struct jit_image *image = process->jit;
    /* A file that cannot be had may rename the code that was inherited. */
    if (image->files.refused && image->parent) {
        jit_image_release(TAKE(image->parent));
        if (image->needed)
            state_images(tracker, image);
    }
    TRY(copy_files(tracker, image));
    if (image->stopped)
        state_end(tracker, image, image->saved_at, "limit");
    state_shared_map(tracker, image);
    return NULL;
}

static void look_for_map(struct tracker *tracker, struct process *process)
{
    tracker_inspect(tracker, process);
    if (!process->jit->replaced_at)
        jit_files_look_for_map(&process->jit->files, &process->owner, tracker->config.output);
}

struct error *jit_image_save(struct tracker *tracker, struct process *process)
{
    if (!tracker->live || !process->generated)
        return NULL;
    struct jit_image *image = jit_image_of(tracker, process);
    look_for_map(tracker, process);
    return image->needed ? save(tracker, process) : NULL;
}

struct error *jit_image_sampled(struct tracker *tracker, struct process *process)
{
    struct jit_image *image = jit_image_of(tracker, process);
    bool covered = image->stopped || !tracker_is_timed(tracker)
                       ? image->saved_round == tracker->round
                       : tracker->time / 1000 < image->saved_at;
    if (image->needed)
        return covered && !image->has_unsaved_file ? NULL : jit_image_save(tracker, process);
    image->needed = true;
    identify(tracker, process);
    state_images(tracker, image);
    state_shared_map(tracker, image);
    return jit_image_save(tracker, process);
}

struct error *jit_image_close(struct tracker *tracker, struct process *process)
{
    struct jit_image *image = process->jit;
    if (!image || !image->needed)
        return NULL;
    TRY(jit_image_save(tracker, process));
    vector_each (file, &image->files.files)
        if (file->holds_back && !image->stopped)
            state_end(tracker, image, file->grew_at, "buffered");
    return NULL;
}

struct error *jit_image_fork(struct tracker *tracker, struct process *parent, struct process *child)
{
    if (!tracker->live || (!parent->generated && !parent->jit))
        return NULL;
    struct jit_image *from = jit_image_of(tracker, parent);
    uint64_t forked_at = tracker->time / 1000;
    look_for_map(tracker, parent);
    if (from->files.files.count || from->files.refused) {
        identify(tracker, parent);
        TRY(save(tracker, parent));
    } else {
        forked_at = from->forked_at;
        from = from->parent;
    }
    if (!from || from->generation + 1 == TRC_JIT_IMAGES_MAX)
        return NULL;
    struct jit_image *image = jit_image_of(tracker, child);
    image->parent = from;
    image->forked_at = forked_at;
    image->generation = from->generation + 1;
    from->references++;
    return NULL;
}

struct error *jit_image_replace(struct tracker *tracker, struct process *process,
                                struct jit_mark *leftover)
{
    *leftover = process->jit ? process->jit->files.leftover : (struct jit_mark){0};
    if (!process->generated)
        return NULL;
    struct jit_image *image = jit_image_of(tracker, process);
    if (tracker->live)
        look_for_map(tracker, process);
    image->replaced_at = tracker->time / 1000;
    if (image->needed)
        state_images(tracker, image);
    state_shared_map(tracker, image);
    TRY(jit_image_save(tracker, process));
    /* An import cannot see the map, only that this image may have written one. */
    *leftover = tracker->live ? jit_files_hand_on_map(&image->files) : (struct jit_mark){.size = 1};
    return NULL;
}

void jit_image_succeed(struct tracker *tracker, struct process *process, struct jit_mark leftover)
{
    if (leftover.size)
        jit_image_of(tracker, process)->files.leftover = leftover;
}

void jit_image_start_again(struct jit_image *image)
{
    for (; image; image = image->parent) {
        image->needed = image->stopped = false;
        image->saved_at = image->began;
        jit_files_rewind(&image->files);
    }
}
