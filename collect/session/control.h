/*
 * --control. A collector listens on an abstract socket named after its trace's directory and file
 * name, which needs no disk and vanishes with it. It obeys only its own user and root, and answers
 * once a request has taken effect.
 */
#pragma once

#include "collect/options/options.h"

struct control {
    int listener; /* or -1 */
    int client;   /* one that waits for its answer, or -1 */
};

#define CONTROL_CLOSED ((struct control){-1, -1})

/* Stands for the trace of a collector that rotates in that folder. The caller frees it. */
char *control_name_of_folder(const char *folder) NEVER_NULL;
/* Fails when another collector is listening for that path. */
struct error *control_listen(struct control *control, const char *trace_path) MUST_CHECK;
/* Call when the listener is readable. False when no valid request came. */
bool control_accept(struct control *control, enum control_request *request);
/* Answers the waiting client, if there is one. */
void control_acknowledge(struct control *control);
/* Acknowledges, and stops listening. */
void control_close(struct control *control);

/* The other end. A directory stands for every trace in it that is being written on this host. */
struct error *control_send(const char *path, enum control_request request) MUST_CHECK;
