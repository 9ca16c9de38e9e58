#include "gensyms/jit/jit.h"

#include <elf.h>

#include "gensyms/jit/jitdump_file.h"
#include "gensyms/jit/readers.h"

enum jit_format jit_format_of(struct bytes contents)
{
    if (contents.size >= SELFMAG && !memcmp(contents.data, ELFMAG, SELFMAG))
        return JIT_ELF;
    return jitdump_has_magic(contents) ? JIT_JITDUMP : JIT_PERF_MAP;
}

uint32_t jit_writer_pid(struct bytes contents)
{
    struct jitdump_file file;
    return error_discard(jitdump_open(contents, &file)) ? 0 : file.pid;
}

bool jit_may_be_cut(struct bytes contents)
{
    struct jitdump_file file;
    if (error_discard(jitdump_open(contents, &file)))
        return contents.size && contents.data[contents.size - 1] != '\n';
    for (struct jitdump_record record; jitdump_next(&file, &record);)
        continue;
    return file.in.failure;
}

struct error *jit_read(const struct jit_request *request, struct syms_builder *builder)
{
    static struct error *(*const readers[])(const struct jit_request *, struct syms_builder *) = {
        [JIT_PERF_MAP] = jit_read_perf_map,
        [JIT_JITDUMP] = jit_read_jitdump,
        [JIT_ELF] = jit_read_elf,
    };
    return error_wrap(readers[jit_format_of(request->contents)](request, builder), "%s",
                      request->path);
}

uint64_t jit_writer_until(const struct jit_request *request)
{
    const struct jit_facts *process = request->process;
    bool known = process && request->writer < process->images.count;
    uint64_t until = known ? process->images.items[request->writer].until : 0;
    return until ? until : UINT64_MAX;
}

void jit_note_claim(const struct jit_request *request, uint64_t start, uint64_t end, uint64_t time)
{
    if (request->findings)
        jit_claims_add(&request->findings->claims, start, end, time);
}

void jit_note_cut(const struct jit_request *request, uint64_t time)
{
    struct jit_findings *findings = request->findings;
    time = MAX_OF(time, UINT64_C(1));
    if (findings && time < jit_writer_until(request) &&
        (!findings->cut_at || time < findings->cut_at))
        findings->cut_at = time;
}

/* A writer that stops inside a line at the end of a block has a buffer, which filled just then. */
static bool follows_full_buffer(const struct jit_request *request, const struct jit_step *step)
{
    uint64_t start = step == request->steps->items ? 0 : step[-1].end;
    return start && start % JIT_BUFFER_UNIT == 0 && start <= request->contents.size &&
           request->contents.data[start - 1] != '\n';
}

void jit_place_by_step(const struct jit_request *request, struct jit_timeline *timeline,
                       struct jit_stay stay, uint64_t end, uint64_t until)
{
    const struct jit_step *step = jit_steps_find(request->steps, end);
    struct jit_window window = {step->when.after, step->when.before, .step = step};
    if (follows_full_buffer(request, step))
        window.after = MIN_OF(window.after, step[-1].when.after);
    if (window.after >= until)
        return;
    window.guessed = step->when.afresh && window.before <= until;
    window.contested =
        request->earlier && jit_claims_first(request->earlier, stay.start, stay.end) != UINT64_MAX;
    window.contested |= request->process && request->process->continues_map;
    /* Around an exec it may be the next image's. Around a fork, a first name does no harm. */
    window.may_be_foreign = window.before > until;
    window.needs_certainty = !request->writer;
    jit_note_claim(request, stay.start, stay.end, window.after);
    if (jit_timeline_place_within(timeline, stay, &window) && request->findings)
        request->findings->has_gaps = true;
}

bool jit_limit_stay(const struct jit_request *request, struct jit_stay *stay)
{
    uint64_t until = request->until ? request->until : UINT64_MAX;
    if (request->later)
        until = MIN_OF(until, jit_claims_first(request->later, stay->start, stay->end));
    if (stay->fleeting || until <= stay->when.from)
        return false;
    if (until != UINT64_MAX && (!stay->when.until || until < stay->when.until))
        stay->when.until = until;
    return true;
}
