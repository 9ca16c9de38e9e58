#include "collect/session/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/session/trace_name.h"
#include "common/base/input_file.h"
#include "common/base/report.h"
#include "common/base/text.h"
#include "common/target/host.h"

#define NICENESS 10

static size_t root_length(const char *path)
{
    return (size_t)(strrchr(path, '.') - path);
}

/* Only this host's rotated traces and their snapshots count, and the newest pair always stays. */
static void prune(const struct options *options)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR string_vector paths = {0};
    struct host_facts host = host_facts_read("");
    uint64_t limit = options->folder_limit, size = 0;
    if (!limit || error_discard(input_list_directory(options->output, "", &arena, &paths)))
        return;
    const char *kept = NULL;
    for (size_t i = paths.count, roots = 0; i-- > 0;) {
        const char *path = paths.items[i];
        struct stat status;
        if (!trace_name_is_rotated(text_base_name(path), host.name))
            continue;
        if (!kept || strncmp(path, kept, root_length(path) + 1) != 0) {
            roots++;
            kept = path;
            AUTO_FREE char *other = must_format("%.*s.syms", (int)root_length(path), path);
            size +=
                strcmp(other, path) != 0 && !lstat(other, &status) ? (uint64_t)status.st_size : 0;
            size += !lstat(path, &status) ? (uint64_t)status.st_size : 0;
            /* The newest may still be growing. */
            size = MAX_OF(size, limit / KEEPER_TRACES_IN_LIMIT);
        }
        if (roots > 2 && size > limit)
            unlink(path);
    }
}

static void run_gensyms(const char *trace)
{
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    if (self) {
        AUTO_FREE char *beside =
            must_format("%.*sgensyms", (int)(text_base_name(self) - self), self);
        execl(beside, "gensyms", "-q", "-t", trace, NULL);
    }
    execlp("gensyms", "gensyms", "-q", "-t", trace, NULL);
    report_warning("%s gets no snapshot, since gensyms is neither beside tcollect nor on PATH",
                   trace);
    _exit(EXIT_FAILURE);
}

static void keep(const struct options *options, int socket)
{
    AUTO_CLOSE int null = open("/dev/null", O_RDWR);
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    setsid();
    signal(SIGCHLD, SIG_DFL);
    setpriority(PRIO_PROCESS, 0, NICENESS);
    char trace[PATH_MAX + 1];
    for (ssize_t size; (size = recv(socket, trace, PATH_MAX, 0)) > 0;) {
        trace[size] = '\0';
        pid_t child = access(trace, F_OK) == 0 ? fork() : -1;
        if (!child)
            run_gensyms(trace);
        if (child > 0)
            waitpid(child, NULL, 0);
        prune(options);
    }
}

struct error *keeper_start(const struct options *options, int *keeper)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(errno, "cannot start taking snapshots");
    AUTO_CLOSE int ours = ends[0], theirs = ends[1];
    pid_t child = fork();
    if (child < 0)
        return error_errno(errno, "cannot start taking snapshots");
    if (!child) {
        close(ours);
        if (!fork())
            keep(options, theirs);
        _exit(EXIT_SUCCESS);
    }
    waitpid(child, NULL, 0);
    *keeper = take_fd(&ours);
    return NULL;
}

bool keeper_hand_over(int keeper, const struct options *options, const char *trace)
{
    prune(options);
    return send(keeper, trace, strlen(trace), MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

void keeper_finish(int *keeper)
{
    char byte;
    if (*keeper >= 0 && shutdown(*keeper, SHUT_WR) == 0)
        while (recv(*keeper, &byte, 1, 0) < 0 && errno == EINTR)
            continue;
    memory_close_at(keeper);
}
