/* What the ledger knows of one pid, from its fork until it is reaped, and the facts it states. */
#pragma once

#include "collect/output/trace_output.h"
#include "collect/session/process_usage.h"

enum account_kind {
    ACCOUNT_FOLLOWED,
    ACCOUNT_BYSTANDER,  /* a descendant that was there before, and is not sampled */
    ACCOUNT_UNFOLLOWED, /* the kernel took its events away, as at the exec of a set-ID program */
};

struct account {
    uint32_t pid;
    enum account_kind kind;
    bool is_target; /* of -p */
    bool has_threads;

    struct process_usage usage; /* at the last look that found it */
    bool is_gone;               /* the last look did not */
    bool is_final;              /* `usage` was read at its end */
    bool is_inherited;          /* by a parent whose count will hold it */
    uint64_t leaving_since;     /* when its first thread ended, on CLOCK_MONOTONIC; or 0 */

    /* Its program image. */
    uint64_t serial; /* or 0 before its first sample */
    bool has_base, follows_image;
    uint64_t base; /* what `usage.own` was when the image, or the recording, began */
    char *arguments;
    uint64_t arguments_read_at; /* 0 when they are its parent's */

    int watch; /* or -1 */
    bool has_status;
    int wait_status;
};

/* Reads the usage again. False when the process is gone. */
bool account_look(struct account *account);
/* Keeps the old arguments when there are none to read. */
void account_read_arguments(struct account *account, size_t limit);
/* States the CPU time and the status of a sampled image, as far as they are known. */
void account_state(struct account *account, struct trace_output *output, bool with_time);
/* States how the run or a process ended. */
void account_state_status(struct trace_output *output, uint64_t process, int wait_status);
