/* Telling a trace from a snapshot by its first bytes. */
#pragma once

#include "common/base/buffer.h"

#define CONTAINER_HEADER_SIZE 20

enum container_kind {
    CONTAINER_OTHER,
    CONTAINER_TRC,
    CONTAINER_SYMS,
};

enum container_kind container_kind_of(struct bytes start);
/* Leaves the descriptor's position alone. A pipe gives CONTAINER_OTHER. */
enum container_kind container_kind_of_file(int fd);
