/* What the samples of `--wall` say besides their stacks. docs/waiting.md has the meanings. */
#pragma once

#include "formats/trc/trc.h"

#define TRC_LABEL_REASON "reason"
#define TRC_LABEL_CALL "call"
#define TRC_LABEL_OBJECT "object"
/* A lock in a module's data: trc_variable_label(). */
#define TRC_LABEL_VARIABLE "variable"
/* A sample with either of these is a mark: it stands for no time. */
#define TRC_LABEL_ENDED "ended"
#define TRC_LABEL_HOLDS "holds"

/* The call of a wait for a mutex, which the kernel knows only as a futex. */
#define TRC_CALL_MUTEX "mutex"

enum trc_reason {
    TRC_REASON_OTHER,
    TRC_REASON_SLEEP,
    TRC_REASON_LOCK,
    TRC_REASON_POLL,
    TRC_REASON_PIPE,
    TRC_REASON_SOCKET,
    TRC_REASON_DISK,
    TRC_REASON_CHILD,
    TRC_REASON_FAULT,
    TRC_REASON_PREEMPTED,
    TRC_REASONS,
};

extern const char *const trc_reason_names[TRC_REASONS];
/* TRC_REASON_OTHER for NULL, and for a name from a later release. */
enum trc_reason trc_reason_named(const char *name);

/* Time that got no stack has one frame, in no mapping, at TRC_UNSEEN_BASE plus one of these. */
enum trc_unseen {
    TRC_UNSEEN_BRIEF,
    TRC_UNSEEN_MISSED,
    TRC_UNSEEN_FORBIDDEN,
    TRC_UNSEEN_PREEMPTED,
    TRC_UNSEEN_RUNNING,
    TRC_UNSEEN_KINDS,
};

#define TRC_UNSEEN_BASE UINT64_C(0xfffffffffffff000)

/* What reports call that address, or NULL for any other. */
const char *trc_unseen_name(uint64_t address);

#define TRC_VARIABLE_LABEL_SIZE 40

/* `address` is the link-time one. */
void trc_variable_label(const struct identity *module, uint64_t address,
                        char label[TRC_VARIABLE_LABEL_SIZE]);
/* False unless the label, which may be NULL, is of this module. */
bool trc_variable_of(const char *label, const struct identity *module, uint64_t *address);
