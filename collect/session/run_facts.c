#include "collect/session/run_facts.h"

#include <fcntl.h>
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "common/base/hash.h"
#include "common/base/input_file.h"
#include "common/base/report.h"
#include "common/base/text.h"
#include "common/target/host.h"
#include "formats/trc/fact_keys.h"
#include "formats/trc/heap.h"

enum {
    COMMAND_LINE_MAX = 1 << 21,
    INVOCATION_IN_SIZE_LIMIT = 64,
};

/* A small root file system may have no /dev, so the host, pid and time go in as well. */
static void make_id(struct trc_run *run, const struct host_facts *host)
{
    uint64_t seed[4] = {0, (uint64_t)getpid(), monotonic_ns(), run->start_unix_time};
    AUTO_CLOSE int fd = open("/dev/urandom", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || read(fd, run->id, sizeof run->id) != sizeof run->id) {
        AUTO_FREE char *machine = must_format("%s %s", host->name, host->boot_id);
        for (size_t at = 0; at < sizeof run->id; at += sizeof *seed) {
            seed[0] = hash_bytes(seed, sizeof seed, hash_bytes(machine, strlen(machine), at));
            memcpy(run->id + at, seed, sizeof *seed);
        }
    }
}

static void append_word(struct buffer *line, const char *word)
{
    if (line->size)
        buffer_put_u8(line, ' ');
    text_append_shell_word(line, word);
}

static const char *command_line(const struct options *options, struct arena *arena)
{
    AUTO_BUFFER struct buffer line = {0};
    for (char **word = options->command; word && *word && !options->pids.count; word++)
        if (!line.size || !options->no_code)
            append_word(&line, *word);
    if (options->pids.count) {
        AUTO_FREE char *path = must_format("/proc/%" PRIu32 "/cmdline", options->pids.items[0]);
        AUTO_BUFFER struct buffer words = {0};
        error_discard(input_read_file(path, COMMAND_LINE_MAX, &words));
        /* A process that sets its title has all its arguments in the first word. */
        if (options->no_code)
            words.size = strcspn(buffer_text(&words), " ");
        const char *start = buffer_text(&words);
        for (const char *word = start; word < start + words.size; word += strlen(word) + 1)
            append_word(&line, word);
    }
    return arena_string(arena, buffer_text(&line));
}

static void append_own_words(const struct options *options, struct buffer *head,
                             struct buffer *tail)
{
    buffer_append_text(head, "tcollect");
    for (char **word = options->words + 1; *word && word != options->command; word++)
        if (word + 1 != options->command || strcmp(*word, "--") != 0)
            append_word(head, *word);
    buffer_append_text(tail, options->command ? " --" : "");
    for (char **word = options->command; word && *word; word++)
        append_word(tail, *word);
}

void run_facts_state_invocation(const struct options *options, struct trace_output *output)
{
    AUTO_BUFFER struct buffer head = {0};
    AUTO_BUFFER struct buffer tail = {0};
    const char *given = getenv(INVOCATION_VARIABLE), *given_tail = getenv(INVOCATION_TAIL_VARIABLE);
    if (given && given_tail) {
        buffer_append_text(&head, given);
        buffer_append_text(&tail, given_tail);
    } else if (options->words && !text_equal(options->output, "-")) {
        append_own_words(options, &head, &tail);
    }
    unsetenv(INVOCATION_VARIABLE);
    unsetenv(INVOCATION_TAIL_VARIABLE);
    uint64_t size = head.size + tail.size, limit = options->size_limit;
    if (!head.size || options->no_code || options->action != ACTION_RECORD ||
        size > INVOCATION_MAX || (limit && size > limit / INVOCATION_IN_SIZE_LIMIT))
        return;
    trace_output_fact(output, TRC_FACT_OF_RUN, 0, FACT_INVOCATION, "%s", buffer_text(&head));
    trace_output_fact(output, TRC_FACT_OF_RUN, 0, FACT_INVOCATION_TAIL, "%s", buffer_text(&tail));
}

void run_facts_state_tags(const struct options *options, struct trace_output *output)
{
    vector_each (tag, &options->tags) {
        const char *equals = strchr(*tag, '=');
        AUTO_FREE char *key = must_format(TRC_FACT_TAG_PREFIX "%.*s", (int)(equals - *tag), *tag);
        trace_output_fact(output, TRC_FACT_OF_RUN, 0, key, "%s", equals + 1);
    }
}

static uint64_t unix_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

struct trc_run run_facts_continue(const struct trc_run *run, uint64_t time)
{
    struct host_facts host = host_facts_read("");
    struct trc_run next = *run;
    next.start_time = time;
    next.start_unix_time = unix_time();
    make_id(&next, &host);
    return next;
}

struct trc_run run_facts_describe(const struct options *options, const struct mpi_job *job,
                                  struct arena *arena)
{
    struct host_facts host = host_facts_read("");
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    struct trc_run run = {
        .flags = (options->whole_machine ? TRC_RUN_WHOLE_MACHINE : 0) |
                 (options->no_code ? TRC_RUN_NO_CODE : 0),
        .host = arena_string(arena, host.name),
        .kernel = arena_string(arena, host.release),
        .boot_id = arena_string(arena, host.boot_id),
        .architecture = arena_string(arena, host.architecture),
        .command = command_line(options, arena),
        .job = arena_string(arena, job->name),
        .page_size = (uint32_t)sysconf(_SC_PAGESIZE),
        .cpu_count = (uint32_t)MAX_OF(cpus, 1),
        .rank = job->rank,
        .rank_count = job->size,
        .clock = TRC_CLOCK_MONOTONIC,
        .stacks = options->stacks,
        .start_time = monotonic_ns() / 1000,
        .start_unix_time = unix_time(),
    };
    make_id(&run, &host);
    return run;
}

struct trc_run run_facts_with_own_events(const struct options *options, const struct trc_run *run,
                                         struct arena *arena)
{
    struct trc_event events[TRC_EVENTS_MAX];
    struct trc_run whole = *run;
    memcpy(events, run->events, run->event_count * sizeof *events);
    whole.events = events;
    for (size_t i = 0;
         options->wall && i < run->event_count && whole.event_count == run->event_count; i++)
        if (events[i].kind == EVENT_KIND_CPU)
            events[whole.event_count++] = (struct trc_event){
                "wait",          TRC_EVENT_PRECISE,     events[i].period, events[i].frequency,
                EVENT_KIND_WAIT, EVENT_UNIT_NANOSECONDS};
    static const char *const heap_events[] = {TRC_HEAP_ALLOCATED, TRC_HEAP_PEAK, TRC_HEAP_LIVE};
    for (size_t i = 0; options->heap && i < COUNT_OF(heap_events); i++)
        events[whole.event_count++] = (struct trc_event){
            heap_events[i], TRC_EVENT_PRECISE, .kind = EVENT_KIND_HEAP, .unit = EVENT_UNIT_BYTES};
    return trc_run_copy(&whole, arena);
}
