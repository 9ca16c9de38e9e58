/*
 * --live. One process runs the collector, and its parent takes snapshots. Both have left the
 * terminal, and they end the recording when tprof's end of their socket closes, however tprof went.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/report.h"
#include "common/base/text.h"
#include "postproc/drive/session.h"

#define LOOK_MS 100
/* Snapshots and reports together rest for this many times as long as they take. */
#define REST_FACTOR 3
#define LAST_OUTPUT 4096

struct drive_live {
    struct session session;
    pid_t keeper;
    int socket, output;
    bool has_ended;
};

static void run_collector(struct session *session)
{
    struct error *failure = session_collect(session);
    if (failure)
        report_error(failure);
    _exit(0);
}

/* Returns false once tprof has gone. */
static bool rest(int socket, int milliseconds)
{
    return poll(&(struct pollfd){socket, POLLRDHUP}, 1, milliseconds) <= 0;
}

static void keep(struct session *session, int socket)
{
    struct stat old = {0}, now;
    stat(session->trace, &old);
    pid_t collector = fork();
    if (!collector) {
        close(socket);
        run_collector(session);
    }
    dup2(STDIN_FILENO, STDERR_FILENO);
    /* The first write is only the head of the trace. */
    off_t seen = -1;
    bool has_ended = collector < 0;
    while (!has_ended && rest(socket, LOOK_MS)) {
        has_ended = waitpid(collector, NULL, WNOHANG) == collector;
        if (has_ended || stat(session->trace, &now) || now.st_ino == old.st_ino ||
            now.st_size == seen)
            continue;
        old.st_ino = 0;
        bool is_head = seen < 0;
        seen = now.st_size;
        uint64_t began = monotonic_ns();
        char byte;
        if (is_head)
            continue;
        error_discard(session_take_snapshot(session));
        if (send(socket, "", 1, MSG_NOSIGNAL) == 1 && recv(socket, &byte, 1, 0) == 1)
            rest(socket, (int)((monotonic_ns() - began) / 1000000 * REST_FACTOR));
    }
    if (!has_ended && !kill(collector, SIGTERM))
        waitpid(collector, NULL, 0);
    if (has_ended || session->request->keep)
        error_discard(session_take_snapshot(session));
    _exit(0);
}

static void leave_terminal(int output)
{
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGTERM);
    sigprocmask(SIG_BLOCK, &held, NULL);
    setsid();
    AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(null, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
}

struct error *drive_live_start(struct drive *drive, const struct drive_recording *recording,
                               struct drive_recorded *recorded, struct drive_live **made)
{
    struct drive_live *live = *made = must_calloc(1, sizeof *live);
    *live = (struct drive_live){{drive, recording}, .socket = -1, .output = -1};
    const char *path;
    int ends[2];
    TRY(session_open(&live->session, recorded));
    TRY(scratch_path(drive, ".out", &path));
    live->output = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (live->output < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return error_errno(errno, "cannot start the recording");
    AUTO_CLOSE int theirs = ends[1];
    live->socket = ends[0];
    live->keeper = fork();
    if (live->keeper)
        return live->keeper < 0 ? error_errno(errno, "cannot start the recording") : NULL;
    close(live->socket);
    leave_terminal(live->output);
    keep(&live->session, theirs);
    return NULL;
}

void drive_live_stop(struct drive_live *live)
{
    if (!live)
        return;
    AUTO_BUFFER struct buffer text = {0};
    memory_close_at(&live->socket);
    if (live->keeper > 0)
        waitpid(live->keeper, NULL, 0);
    drive_live_output(live, LAST_OUTPUT, &text);
    fputs(buffer_text(&text), stderr);
    memory_close_at(&live->output);
    session_close(&live->session);
    free(live);
}

int drive_live_descriptor(const struct drive_live *live)
{
    return live->has_ended ? -1 : live->socket;
}

void drive_live_take_news(struct drive_live *live)
{
    char byte;
    live->has_ended = recv(live->socket, &byte, 1, 0) <= 0;
}

void drive_live_ask_for_more(const struct drive_live *live)
{
    send(live->socket, "", 1, MSG_NOSIGNAL);
}

bool drive_live_has_ended(const struct drive_live *live)
{
    return live->has_ended;
}

void drive_live_output(const struct drive_live *live, size_t most, struct buffer *text)
{
    AUTO_FREE char *raw = must_calloc(most + 1, 1);
    off_t size = lseek(live->output, 0, SEEK_END), start = MAX_OF(size - (off_t)most, 0);
    ssize_t got = pread(live->output, raw, most, start);
    struct text_lines lines =
        text_lines_over((struct bytes){(const uint8_t *)raw, (size_t)MAX_OF(got, 0)});
    for (struct bytes line; text_next_line(&lines, &line); start = 0) {
        AUTO_FREE char *whole = must_strndup((const char *)line.data, line.size);
        text_append_printable(text, start ? "..." : whole);
        buffer_put_u8(text, '\n');
    }
}
