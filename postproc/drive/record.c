/* One recording, here or through --via: choose the scope and the files, collect, then snapshot. */
#include <assert.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/base/output_file.h"
#include "common/base/report.h"
#include "common/base/text.h"
#include "formats/syms/store.h"
#include "formats/trc/fact_keys.h"
#include "postproc/drive/child.h"
#include "postproc/drive/session.h"
#include "postproc/drive/tools.h"
#include "postproc/profile/advice.h"

static const char *choose_root(struct arena *arena, const struct drive_recording *request)
{
    const char *root = request->root;
    if (root && text_ends_with(root, ".trc"))
        return arena_copy(arena, root, strlen(root) - strlen(".trc"));
    if (root)
        return root;
    if (request->attach)
        return arena_format(arena, "pid%.*s", (int)strcspn(request->attach, ","), request->attach);
    root = text_base_name(request->command[0]);
    return *root ? root : "tprof";
}

static struct error *choose_files(struct session *session, const char *root)
{
    struct arena *arena = &session->drive->arena;
    const char *folder = session->request->folder;
    if (folder)
        TRY(output_make_folders(folder));
    if (folder && !session->request->via) {
        session->trace = folder;
        return NULL;
    }
    /* One connection makes one file, which holds the runs one after another. */
    if (folder)
        root = arena_format(arena, "%s/%s-%lld-%d", folder, text_base_name(root),
                            (long long)time(NULL), getpid());
    else if (!session->request->keep)
        TRY(scratch_path(session->drive, "", &root));
    else if (*root == '-')
        root = arena_format(arena, "./%s", root);
    session->trace = arena_format(arena, "%s.trc", root);
    session->snapshot = arena_format(arena, "%s.syms", root);
    return NULL;
}

/* The tools' closing lines are about their files, and so only of use when those are kept. */
static void add_options(const struct session *session, const string_vector *options,
                        string_vector *words)
{
    if (!session->request->keep)
        vector_push(words, "-q");
    tools_add_words(words, options);
}

static void add_collector_arguments(const struct session *session, string_vector *words)
{
    const struct drive_recording *request = session->request;
    vector_push(words, "-o");
    vector_push(words, session->request->via ? "-" : session->trace);
    add_options(session, &request->collect, words);
    if (request->rotate) {
        vector_push(words, "--rotate");
        vector_push(words, request->rotate);
    }
    if (request->attach) {
        vector_push(words, "-p");
        vector_push(words, request->attach);
    } else if (request->whole_machine) {
        vector_push(words, "-a");
        vector_push(words, "--or-command");
    }
    if (request->command && request->command[0]) {
        vector_push(words, "--");
        for (char *const *word = request->command; *word; word++)
            vector_push(words, *word);
    }
}

/* Names and values in turn. Unlike options, they mean nothing to an older collector. */
static void list_variables(const struct session *session, string_vector *variables)
{
    const char *head = session->request->typed_head, *tail = session->request->typed_tail;
    const char *pairs[] = {INVOCATION_VARIABLE, head, INVOCATION_TAIL_VARIABLE, tail};
    if (head && strlen(head) + strlen(tail) <= INVOCATION_MAX)
        tools_add_words(variables, &(string_vector){pairs, COUNT_OF(pairs)});
}

static struct error *run_collector(struct session *session, int *status)
{
    AUTO_VECTOR string_vector words = {0};
    /* Nobody could end a command that outlived its connection. */
    vector_push(&words, session->request->via ? "--hang-up" : session->tcollect);
    add_collector_arguments(session, &words);
    AUTO_VECTOR string_vector variables = {0};
    list_variables(session, &variables);
    if (session->request->via)
        return remote_collect(&session->remote, &variables, &words, session->trace, status);

    struct child child;
    struct child_streams streams = {0, session->request->stdout_is_taken ? 2 : 1, 2};
    for (size_t i = 0; i < variables.count; i += 2)
        setenv(variables.items[i], variables.items[i + 1], 1);
    if (session->request->rotate && session->request->store)
        setenv(STORE_VARIABLE, session->request->store, 1);
    TRY(child_start(&child, &words, streams));
    child_finish(&child, CHILD_PASS_SIGNALS);
    *status = child.status;
    return NULL;
}

/* A new recording is always a new file, so that an earlier one is never reported in its place. */
struct error *session_collect(struct session *session)
{
    assert(session->trace);
    struct stat before, after;
    bool existed = lstat(session->trace, &before) == 0;
    int status;
    TRY(run_collector(session, &status));
    if (lstat(session->trace, &after) != 0 ||
        (existed && after.st_ino == before.st_ino &&
         (!S_ISDIR(after.st_mode) ||
          !memcmp(&after.st_mtim, &before.st_mtim, sizeof after.st_mtim))))
        return error_new("nothing was recorded: tcollect ended with status %d", status);
    if (status && session->request->via)
        report_note("the command or '%s' ended with status %d", session->request->via, status);
    else if (status)
        report_note("the command ended with status %d", status);
    return NULL;
}

struct error *session_take_snapshot(struct session *session)
{
    const string_vector *options = &session->request->gensyms;
    AUTO_VECTOR string_vector words = {0};
    if (session->request->via) {
        add_options(session, options, &words);
        return remote_snapshot(&session->remote, &words, session->trace, session->snapshot);
    }

    /* A collector that rotates takes the snapshots itself. */
    if (!session->snapshot)
        return NULL;
    vector_push(&words, session->gensyms);
    if (session->request->store) {
        vector_push(&words, "--store");
        vector_push(&words, session->request->store);
    }
    vector_push(&words, "-t");
    vector_push(&words, session->trace);
    add_options(session, options, &words);
    int status;
    TRY(child_run(&words, (struct child_streams){0, 2, 2}, &status));
    return status ? error_new("gensyms ended with status %d", status) : NULL;
}

struct error *session_open(struct session *session, struct drive_recorded *recorded)
{
    const struct drive_recording *recording = session->request;
    if (!recording->attach && !(recording->command && recording->command[0]))
        return error_usage("there is no command to record");
    recorded->root = choose_root(&session->drive->arena, recording);
    TRY(choose_files(session, recorded->root));
    recorded->trace = session->trace;
    if (recording->via)
        return remote_open(session->drive, recording->via, &session->remote);
    TRY(tools_find(session->drive, "tcollect", &session->tcollect));
    return tools_find(session->drive, "gensyms", &session->gensyms);
}

struct error *drive_record(struct drive *drive, const struct drive_recording *recording,
                           struct drive_recorded *recorded)
{
    CLEANUP(session_close) struct session session = {.drive = drive, .request = recording};
    TRY(session_open(&session, recorded));
    TRY(session_collect(&session));

    AUTO(error) struct error *error = session_take_snapshot(&session);
    AUTO_BUFFER struct buffer word = {0};
    advice_append_file(&word, session.trace);
    if (error && recording->keep)
        report_warning("no snapshot was taken (%s); to add the names, run `gensyms -t %s`%s",
                       error->message, buffer_text(&word),
                       recording->via ? " on the target, with a copy of the trace" : "");
    else if (error)
        report_warning("no snapshot was taken (%s); -A would keep the trace for another try",
                       error->message);
    return NULL;
}
