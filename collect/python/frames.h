/* A thread's Python frames, as a sample carries them. */
#pragma once

#include "common/base/vector.h"

#define PYTHON_DEPTH_MAX 2048

struct python_frame {
    uint64_t address; /* interpreted_address() */
    /* An address in the native frame of the interpreter's loop that runs it; 0 before 3.10. */
    uint64_t anchor;
};

enum python_reading {
    PYTHON_NOT_READ, /* the process has no interpreter, or nobody looked */
    PYTHON_UNCONFIRMED,
    PYTHON_READ,
};

struct python_stack {
    enum python_reading reading;
    uint32_t count;
    const struct python_frame *frames; /* innermost first */
    uint64_t loop_start, loop_size;    /* the loop's code, which without anchors runs one frame */
};
