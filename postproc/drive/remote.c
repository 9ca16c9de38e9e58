#include "postproc/drive/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "common/base/input_file.h"
#include "common/base/output_file.h"
#include "common/base/report.h"
#include "common/base/text.h"
#include "formats/container/kind.h"
#include "postproc/drive/child.h"
#include "postproc/drive/tools.h"

/* Ends what a login script printed, and is followed by the tool's pid and a newline. */
#define START_LABEL "tprof-start="
#define PREAMBLE_LIMIT (1 << 20)
#define READ_SIZE 65536

static struct arena *arena_of(const struct remote *remote)
{
    return &remote->prefix.drive->arena;
}

/* The test of the executable bit fails on a file system mounted noexec. */
static struct error *make_directory(struct remote *remote)
{
    if (remote->directory)
        return NULL;
    const char *script = arena_format(
        arena_of(remote),
        "for p in \"${TMPDIR:-/tmp}\" /tmp /var/tmp /dev/shm /data/local/tmp \"$HOME\" .; do "
        "d=$p/tprof.$$.%" PRIx64 "; mkdir -m 700 \"$d\" || continue; "
        "if echo >\"$d/x\" && chmod 700 \"$d/x\" && test -x \"$d/x\"; "
        "then echo \"tprof-directory=$d\"; break; fi; rm -rf \"$d\"; done",
        monotonic_ns());
    AUTO_CAPTURED struct captured captured = {0};
    TRY(prefix_capture(&remote->prefix, script, (struct bytes){0}, &captured));
    remote->directory = prefix_answer(&remote->prefix, &captured, "directory");
    if (!remote->directory)
        return error_new("the target has no directory to write programs to: put tcollect and "
                         "gensyms on its PATH, or set its TMPDIR");
    return NULL;
}

static struct error *copy_tools(struct remote *remote, const char *machine)
{
    const struct prefix *prefix = &remote->prefix;
    const char *tcollect, *gensyms;
    TRY(tools_find_for(prefix->drive, machine, "tcollect", &tcollect));
    TRY(tools_find_for(prefix->drive, machine, "gensyms", &gensyms));
    TRY(make_directory(remote));
    report_note("copying tcollect and gensyms for %s to the target%s", machine,
                prefix->passes_input ? ""
                                     : "; this is quicker if the prefix passes standard input on, "
                                       "as docker exec -i does");
    remote->tcollect = arena_format(arena_of(remote), "%s/tcollect", remote->directory);
    remote->gensyms = arena_format(arena_of(remote), "%s/gensyms", remote->directory);
    TRY(prefix_upload(prefix, tcollect, remote->tcollect));
    TRY(prefix_upload(prefix, gensyms, remote->gensyms));

    const char *script =
        arena_format(arena_of(remote),
                     "cd %s && chmod 700 tcollect gensyms && ./tcollect --version && "
                     "./gensyms --version",
                     prefix_quote(prefix, remote->directory));
    return error_wrap(
        prefix_run(prefix, script, (struct bytes){0}),
        "%s does not run on the target (`scripts/build-target %s` makes static tools)", tcollect,
        tools_architecture(machine));
}

struct error *remote_open(struct drive *drive, const char *via, struct remote *remote)
{
    *remote = (struct remote){.tcollect = "tcollect", .gensyms = "gensyms"};
    TRY(prefix_open(drive, via, &remote->prefix));
    if (remote->prefix.merges_streams)
        report_warning("'%s' mixes standard error into standard output, so the command's output "
                       "and the tools' messages are dropped to keep them out of the trace",
                       via);

    AUTO_CAPTURED struct captured captured = {0};
    TRY(prefix_capture(&remote->prefix,
                       "command -v tcollect && command -v gensyms && echo tprof-tools= || "
                       "echo tprof-machine=$(uname -m)",
                       (struct bytes){0}, &captured));
    if (prefix_answer(&remote->prefix, &captured, "tools"))
        return NULL;
    const char *machine = prefix_answer(&remote->prefix, &captured, "machine");
    if (!machine)
        return error_new("lost the target: %s", captured_complaint(drive, &captured));
    return copy_tools(remote, machine);
}

void remote_close(struct remote *remote)
{
    if (!remote->directory)
        return;
    const char *script = arena_format(arena_of(remote), "rm -rf %s",
                                      prefix_quote(&remote->prefix, remote->directory));
    AUTO(error) struct error *error = prefix_run(&remote->prefix, script, (struct bytes){0});
    if (error)
        report_warning("%s is left on the target: %s", remote->directory, error->message);
    remote->directory = NULL;
}

static const char *command_line(const struct remote *remote, const char *tool,
                                const string_vector *arguments)
{
    AUTO_BUFFER struct buffer line = {0};
    text_append_shell_word(&line, tool);
    for (size_t i = 0; i < arguments->count; i++) {
        buffer_put_u8(&line, ' ');
        buffer_append_text(&line, prefix_quote(&remote->prefix, arguments->items[i]));
    }
    return arena_string(arena_of(remote), buffer_text(&line));
}

/* One file on its way from a tool's standard output. */
struct download {
    enum container_kind kind;
    struct output_file file;
    struct buffer pending; /* received, and not yet written */
    struct buffer exports; /* shell commands that come before the tool */
    uint64_t pid;          /* of the tool, once the preamble is over */
    bool begun;            /* a valid header has been written */
    bool stopping;
    int status;
};

static void download_free(struct download *download)
{
    output_close(&download->file);
    buffer_free(&download->pending);
    buffer_free(&download->exports);
}

static void skip_preamble(struct download *download)
{
    struct buffer *pending = &download->pending;
    const uint8_t *end = pending->data + pending->size;
    const uint8_t *label = memmem(pending->data, pending->size, START_LABEL, strlen(START_LABEL));
    const uint8_t *newline = label ? memchr(label, '\n', (size_t)(end - label)) : NULL;
    if (!newline)
        return;
    const uint8_t *digits = label + strlen(START_LABEL);
    if (!text_parse_decimal((struct bytes){digits, (size_t)(newline - digits)}, &download->pid))
        return;
    pending->size = (size_t)(end - newline - 1);
    memmove(pending->data, newline + 1, pending->size);
}

static struct error *store_pending(struct download *download)
{
    struct buffer *pending = &download->pending;
    if (!download->pid)
        skip_preamble(download);
    if (!download->pid)
        return pending->size > PREAMBLE_LIMIT ? error_new("the target prints without end") : NULL;
    if (!download->begun) {
        if (pending->size < CONTAINER_HEADER_SIZE)
            return NULL;
        if (container_kind_of(buffer_bytes(pending)) != download->kind)
            return error_new("what the target sent is not in tprof's format: the prefix changes "
                             "the bytes, or the target has another program of the tool's name");
        if (download->kind == CONTAINER_TRC)
            TRY(output_publish(&download->file, OUTPUT_KEEP_OLD));
        download->begun = true;
    }
    TRY(output_write(&download->file, pending->data, pending->size));
    pending->size = 0;
    return NULL;
}

/* A signal does not cross most prefixes, so it is sent over a second connection. */
static bool ask_to_stop(struct remote *remote, struct download *download)
{
    if (download->kind != CONTAINER_TRC || !download->pid || download->stopping)
        return false;
    download->stopping = true;
    report_note("stopping the collector; interrupt again to drop the connection");
    const char *script = arena_format(arena_of(remote), "kill -TERM %" PRIu64, download->pid);
    return !error_discard(prefix_run(&remote->prefix, script, (struct bytes){0}));
}

static struct error *receive(struct remote *remote, struct child *child, int fd,
                             struct download *download)
{
    for (enum child_event event; (event = child_next_event(child, fd)) != CHILD_ENDED;) {
        if (event == CHILD_SIGNALLED) {
            if (!ask_to_stop(remote, download) && !child->ended)
                kill(child->pid, SIGTERM);
            continue;
        }
        ssize_t got = read(fd, buffer_reserve(&download->pending, READ_SIZE), READ_SIZE);
        if (got < 0)
            return error_errno(errno, "cannot read from the target");
        if (got == 0)
            break;
        download->pending.size += (size_t)got;
        TRY(store_pending(download));
    }
    return NULL;
}

static struct error *download_output(struct remote *remote, const char *command, int input,
                                     const char *path, struct download *download)
{
    TRY(output_open(path, &download->file));
    AUTO_VECTOR string_vector words = {0};
    prefix_command(&remote->prefix,
                   arena_format(arena_of(remote), "echo " START_LABEL "$$; %sexec %s%s",
                                buffer_text(&download->exports), command,
                                remote->prefix.merges_streams ? " 2>/dev/null" : ""),
                   &words);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_errno(errno, "cannot make a pipe");
    AUTO_CLOSE int from_tool = ends[0], to_here = ends[1];
    struct child child;
    TRY(child_start(&child, &words, (struct child_streams){input, to_here, 2}));
    memory_close_at(&to_here);

    struct error *error = receive(remote, &child, from_tool, download);
    memory_close_at(&from_tool);
    if (error && !child.ended && !ask_to_stop(remote, download))
        kill(child.pid, SIGTERM);
    child_finish(&child, CHILD_TERMINATE);
    download->status = child.status;
    return error;
}

struct error *remote_collect(struct remote *remote, const string_vector *variables,
                             const string_vector *arguments, const char *trace, int *status)
{
    CLEANUP(download_free) struct download download = {.kind = CONTAINER_TRC};
    for (size_t i = 0; i < variables->count; i += 2)
        buffer_printf(&download.exports, "export %s=%s; ", variables->items[i],
                      prefix_quote(&remote->prefix, variables->items[i + 1]));
    TRY(download_output(remote, command_line(remote, remote->tcollect, arguments), STDIN_FILENO,
                        trace, &download));
    *status = download.status;
    return NULL;
}

struct error *remote_snapshot(struct remote *remote, const string_vector *arguments,
                              const char *trace, const char *snapshot)
{
    const char *source = "-";
    if (!remote->prefix.passes_input) {
        TRY(make_directory(remote));
        source = arena_format(arena_of(remote), "%s/run.trc", remote->directory);
        TRY(prefix_upload(&remote->prefix, trace, source));
    }
    const char *command = arena_format(arena_of(remote), "%s -o - -t %s",
                                       command_line(remote, remote->gensyms, arguments),
                                       prefix_quote(&remote->prefix, source));

    AUTO_CLOSE int input = -1;
    TRY(input_open_regular(trace, 0, &input, NULL));
    CLEANUP(download_free) struct download download = {.kind = CONTAINER_SYMS};
    TRY(download_output(remote, command, input, snapshot, &download));
    if (download.status || !download.begun)
        return error_new("gensyms ended with status %d through '%s'", download.status,
                         remote->prefix.text);
    return output_publish(&download.file, OUTPUT_KEEP_OLD);
}
