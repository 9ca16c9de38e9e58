/* What another process's descriptor is, without disturbing it. */
#pragma once

#include <sys/types.h>

#include "common/base/memory.h"

enum descriptor_kind {
    DESCRIPTOR_OTHER, /* or unknown */
    DESCRIPTOR_FILE,
    DESCRIPTOR_PIPE,
    DESCRIPTOR_SOCKET,
    DESCRIPTOR_DEVICE,
    DESCRIPTOR_ENDLESS, /* /dev/zero and its like, which fill every read */
};

struct descriptor {
    enum descriptor_kind kind;
    bool blocks;
};

struct socket_facts {
    bool is_stream, is_local;
    uint64_t receive_timeout, send_timeout; /* nanoseconds; 0 for none, and before Linux 5.6 */
};

struct descriptor descriptor_examine(pid_t tid, int fd);
struct socket_facts descriptor_examine_socket(pid_t pid, pid_t tid, int fd);
/* Without asking a file system's server, where the kernel can do that. */
enum descriptor_kind descriptor_kind_as_cached(pid_t tid, int fd);
/* The peer's address, or else the socket's own, for the caller to free. NULL before Linux 5.6. */
char *descriptor_socket_address(pid_t pid, int fd);
