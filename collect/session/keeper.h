/*
 * Looks after the folder of --rotate: runs gensyms on each finished trace, and removes the oldest.
 * The work is done by a process of its own, which is no child of the collector, so that neither its
 * time nor its end is taken for the program's.
 */
#pragma once

#include "collect/options/options.h"

/* The part of -L that the trace being written may take. */
#define KEEPER_TRACES_IN_LIMIT 4

/* Call it before anything is opened or forked. `*keeper` is a socket. */
struct error *keeper_start(const struct options *options, int *keeper) MUST_CHECK;
/* Never waits. False when the keeper is gone or far behind. */
bool keeper_hand_over(int keeper, const struct options *options, const char *trace);
/* Waits for the last snapshot. Accepts -1. */
void keeper_finish(int *keeper);
