#include "collect/proc/descriptor.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/time.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "collect/proc/task.h"
#include "common/base/text.h"

#define MEMORY_DEVICES 1
/* The same on every architecture that has this back end. */
#define CALL_PIDFD_OPEN 434
#define CALL_PIDFD_GETFD 438

static enum descriptor_kind kind_of(const struct stat *status)
{
    unsigned device = minor(status->st_rdev);
    /* zero, full, random and urandom */
    bool is_endless =
        major(status->st_rdev) == MEMORY_DEVICES && (device == 5 || (device >= 7 && device <= 9));
    if (S_ISCHR(status->st_mode))
        return is_endless ? DESCRIPTOR_ENDLESS : DESCRIPTOR_DEVICE;
    return S_ISREG(status->st_mode)    ? DESCRIPTOR_FILE
           : S_ISFIFO(status->st_mode) ? DESCRIPTOR_PIPE
           : S_ISSOCK(status->st_mode) ? DESCRIPTOR_SOCKET
                                       : DESCRIPTOR_OTHER;
}

struct descriptor descriptor_examine(pid_t tid, int fd)
{
    char path[64], text[256];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, fd);
    if (stat(path, &status) != 0)
        return (struct descriptor){DESCRIPTOR_OTHER};
    snprintf(path, sizeof path, "fdinfo/%d", fd);
    AUTO_CLOSE int info = task_open(tid, 0, path);
    task_read_text(info, text, sizeof text);
    return (struct descriptor){kind_of(&status), !(task_field(text, "\nflags:", 8) & O_NONBLOCK)};
}

enum descriptor_kind descriptor_kind_as_cached(pid_t tid, int fd)
{
    char path[64];
    struct stat status = {0};
    snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, fd);
#ifdef AT_STATX_DONT_SYNC
    struct statx cached;
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &cached) == 0)
        status.st_mode = cached.stx_mode;
#else
    stat(path, &status);
#endif
    return kind_of(&status);
}

static int borrow(pid_t pid, int fd)
{
    AUTO_CLOSE int process = (int)syscall(CALL_PIDFD_OPEN, pid, 0);
    return (int)syscall(CALL_PIDFD_GETFD, process, fd, 0);
}

static char *format_address(int socket, bool of_peer)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    } address = {0};
    socklen_t size = sizeof address;
    char text[INET6_ADDRSTRLEN];
    if ((of_peer ? getpeername(socket, &address.any, &size)
                 : getsockname(socket, &address.any, &size)) != 0)
        return NULL;
    if (address.any.sa_family == AF_INET)
        return must_format("%s:%u", inet_ntop(AF_INET, &address.v4.sin_addr, text, sizeof text),
                           ntohs(address.v4.sin_port));
    if (address.any.sa_family == AF_INET6)
        return must_format("[%s]:%u", inet_ntop(AF_INET6, &address.v6.sin6_addr, text, sizeof text),
                           ntohs(address.v6.sin6_port));
    char *path = address.local.sun_path;
    if (address.any.sa_family != AF_UNIX || !(path[0] || path[1]))
        return NULL;
    path[0] = path[0] ? path[0] : '@';
    return must_strndup(path, sizeof address.local.sun_path);
}

char *descriptor_socket_address(pid_t pid, int fd)
{
    AUTO_CLOSE int socket = borrow(pid, fd);
    char *peer = format_address(socket, true);
    return peer ? peer : format_address(socket, false);
}

static int number_option(int socket, int name)
{
    int value = 0;
    getsockopt(socket, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
    return value;
}

static uint64_t time_option(int socket, int name)
{
    struct timeval value = {0};
    getsockopt(socket, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
    return MIN_OF((uint64_t)value.tv_sec, UINT32_MAX) * 1000000000 + (uint64_t)value.tv_usec * 1000;
}

struct socket_facts descriptor_examine_socket(pid_t pid, pid_t tid, int fd)
{
    AUTO_CLOSE int socket = borrow(pid, fd);
    if (socket >= 0)
        return (struct socket_facts){number_option(socket, SO_TYPE) == SOCK_STREAM,
                                     number_option(socket, SO_DOMAIN) == AF_UNIX,
                                     time_option(socket, SO_RCVTIMEO),
                                     time_option(socket, SO_SNDTIMEO)};
    char path[64], protocol[32] = "";
    snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, fd);
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return (struct socket_facts){.is_stream = text_starts_with(protocol, "TCP") ||
                                              text_equal(protocol, "UNIX-STREAM")};
}
