/*
 * The memory that tcollect shares with every process under --heap. Both sides have the same ABI.
 *
 * A writer takes any free slot and never waits, so one that dies midway spoils only that slot. The
 * collector empties the slots, and puts their records in order of time.
 */
#pragma once

#include <stdint.h>

/* "SEGMENT:TOKEN", in decimal. The segment is of System V, which needs no file or descriptor. */
#define HEAP_VARIABLE "TPROF_HEAP"

#define HEAP_SAMPLES_MAX 8192
#define HEAP_NOTICES 16384
#define HEAP_PYTHON_RELEASES 16
#define HEAP_PYTHON_WORDS 1024
#define HEAP_NAMESPACE_SIZE 32

enum heap_slot_state {
    HEAP_FREE,
    HEAP_WRITING,
    HEAP_READY,
};

enum heap_record_kind {
    HEAP_STARTED, /* a program has loaded the library */
    HEAP_ALLOCATED,
    HEAP_FREED,
};

struct heap_notice {
    uint64_t time, address; /* on CLOCK_MONOTONIC */
    uint32_t kind, pid;
    uint32_t sequence; /* decides between equal times */
};

/* Followed by `python_count` pairs of an address and the word there, and then by the stack. */
struct heap_sample {
    struct heap_notice notice;
    uint64_t size;
    uint64_t mean;   /* of the gap that it ended */
    uint64_t pc, sp; /* in a frame that has saved every register */
    uint64_t python_state;
    uint32_t tid, python_count, stack_size;
};

/* Offsets, as in collect/python/layout.h. */
struct heap_python_layout {
    uint32_t frame, frame_in_table, innermost_call, outer_call, call_frame;
    uint32_t caller, code, position, flag;
    uint32_t code_name, code_lines;
};

struct heap_ring {
    uint64_t token, mean;
    uint32_t sample_count, sample_size, stack_size;
    uint32_t is_paused, wants_python;
    char pid_namespace[HEAP_NAMESPACE_SIZE];
    struct heap_python_layout python[HEAP_PYTHON_RELEASES]; /* by minor version */

    uint32_t sequence;
    uint32_t next_sample, next_notice; /* the collector winds these back */
    uint32_t lost_samples, lost_notices;
    uint32_t sample_states[HEAP_SAMPLES_MAX], notice_states[HEAP_NOTICES];
    struct heap_notice notices[HEAP_NOTICES];
    uint64_t samples[];
};
