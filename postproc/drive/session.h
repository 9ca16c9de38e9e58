/* The steps of one recording, here or through --via. Private to this folder. */
#pragma once

#include "postproc/drive/remote.h"

/* It must not move once it is open. */
struct session {
    struct drive *drive;
    const struct drive_recording *request;
    struct remote remote;           /* zeroed when recording here */
    const char *tcollect, *gensyms; /* when recording here */
    const char *trace, *snapshot;
};

/* Chooses the files, and finds the tools. */
struct error *session_open(struct session *session, struct drive_recorded *recorded) MUST_CHECK;
static inline void session_close(struct session *session)
{
    remote_close(&session->remote);
}

struct error *session_collect(struct session *session) MUST_CHECK;
struct error *session_take_snapshot(struct session *session) MUST_CHECK;
