#include "collect/session/control.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/base/hash.h"
#include "common/base/input_file.h"
#include "common/base/text.h"

enum {
    BACKLOG = 64,
    REQUEST_WAIT_MS = 1000,
    /* A script may send a request right after starting the collector in the background. */
    CONNECT_TRIES = 40,
    CONNECT_PAUSE_MS = 50,
    ANSWER_DONE = 'y',
    ANSWER_REFUSED = 'n',
};

static bool address_of(const char *path, struct sockaddr_un *address)
{
    const char *name = text_base_name(path);
    AUTO_FREE char *directory = must_format("%.*s.", (int)(name - path), path);
    struct stat status;
    if (stat(directory, &status) < 0)
        return false;
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(address->sun_path + 1, sizeof address->sun_path - 1,
             "tcollect/%" PRIx64 "/%" PRIx64 "/%" PRIx64, (uint64_t)status.st_dev,
             (uint64_t)status.st_ino, hash_bytes(name, strlen(name), 0));
    return true;
}

char *control_name_of_folder(const char *folder)
{
    return must_format("%s/rotating traces", folder);
}

struct error *control_listen(struct control *control, const char *trace_path)
{
    struct sockaddr_un address;
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || !address_of(trace_path, &address) ||
        bind(fd, (struct sockaddr *)&address, sizeof address) < 0 || listen(fd, BACKLOG) < 0)
        return errno == EADDRINUSE ? error_new("another collector is writing %s", trace_path)
                                   : error_errno(errno, "cannot listen for requests");
    control->listener = take_fd(&fd);
    return NULL;
}

static bool peer_of(int fd, uid_t *uid)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
        return false;
    *uid = peer.uid;
    return true;
}

static void send_byte(int fd, char byte)
{
    send(fd, &byte, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool control_accept(struct control *control, enum control_request *request)
{
    AUTO_CLOSE int client = accept4(control->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    uid_t uid;
    if (client < 0 || !peer_of(client, &uid))
        return false;
    if (uid && uid != geteuid()) {
        send_byte(client, ANSWER_REFUSED);
        return false;
    }
    uint8_t byte;
    poll(&(struct pollfd){.fd = client, .events = POLLIN}, 1, REQUEST_WAIT_MS);
    if (read(client, &byte, 1) != 1 || byte > CONTROL_STOP)
        return false;
    control_acknowledge(control);
    control->client = take_fd(&client);
    *request = byte;
    return true;
}

void control_acknowledge(struct control *control)
{
    if (control->client >= 0)
        send_byte(control->client, ANSWER_DONE);
    memory_close_at(&control->client);
}

void control_close(struct control *control)
{
    memory_close_at(&control->listener);
    control_acknowledge(control);
}

/* *found stays false when no collector is writing the file. */
static struct error *send_to(const char *path, enum control_request request, bool *found)
{
    struct sockaddr_un address;
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return error_errno(errno, "cannot open a socket");
    if (!address_of(path, &address) || connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        return NULL;
    *found = true;
    send_byte(fd, (char)request);
    char answer = 0;
    while (read(fd, &answer, 1) < 0 && errno == EINTR)
        continue;
    if (answer == ANSWER_REFUSED)
        return error_new("the collector that is writing %s belongs to another user", path);
    if (answer != ANSWER_DONE && request != CONTROL_STOP)
        return error_new("the collector that was writing %s has ended", path);
    return NULL;
}

static struct error *send_to_all(const char *path, enum control_request request, bool *found)
{
    if (!input_is_directory(path))
        return send_to(path, request, found);
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR string_vector traces = {0};
    TRY(input_list_directory(path, ".trc", &arena, &traces));
    AUTO_FREE char *rotating = control_name_of_folder(path);
    vector_push(&traces, rotating);
    vector_each (trace, &traces)
        TRY(send_to(*trace, request, found));
    return NULL;
}

struct error *control_send(const char *path, enum control_request request)
{
    bool found = false;
    for (int i = 0; i < CONNECT_TRIES; i++) {
        TRY(send_to_all(path, request, &found));
        if (found)
            return NULL;
        poll(NULL, 0, CONNECT_PAUSE_MS);
    }
    return error_new("no collector on this host is writing %s", path);
}
