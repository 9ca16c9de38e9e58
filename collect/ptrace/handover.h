/*
 * Carries records from the tracing thread to the session's. The program may be waiting for the
 * former, which therefore does not wait for room: samples that find none are counted as lost.
 */
#pragma once

#include <pthread.h>

#include "collect/session/session.h"

struct handover {
    pthread_mutex_t lock;
    struct buffer filling, emptying;
    uint64_t lost; /* samples that found no room */
    bool eager;    /* a sample wakes the session too */
    bool woken;
    uint64_t swaps, deliveries;
    uint64_t awaited; /* the delivery that was last waited for */
    pthread_cond_t delivered;
    int wake_fd; /* readable when the session should take over what is waiting */
};

struct error *handover_init(struct handover *handover) MUST_CHECK;
void handover_free(struct handover *handover);

/* For the tracing thread. Each copies what it is given. */
bool handover_has_room(struct handover *handover);
void handover_record(struct handover *handover, const struct record *record);
/* A sample that counts `copies` times. */
void handover_sample(struct handover *handover, const struct record *record, uint64_t copies);
void handover_loss(struct handover *handover, uint64_t samples);
/* The text of /proc/PID/maps, for the process and the time of `about`. */
void handover_mappings(struct handover *handover, const struct record *about, struct bytes text);
void handover_warning(struct handover *handover, const char *format, ...) PRINTF_LIKE(2, 3);
void handover_process_ended(struct handover *handover, pid_t pid, int wait_status);
/* Gives the session a moment to catch up, unless it missed the last such chance. */
void handover_await(struct handover *handover);

/* For the session's thread: gives it all that is waiting. */
struct error *handover_deliver(struct handover *handover, struct session *session) MUST_CHECK;
