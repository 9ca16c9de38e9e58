/* Makes the samples of `--wall` like any others. */
#pragma once

#include "postproc/profile/profile.h"

/*
 * Moves marks out of the tallies, cuts long waits into pieces of their own times, and puts an event
 * "wall" first, as the sum of CPU time and waiting.
 */
void wall_derive(struct profile *profile);
/*
 * A wait's sample stands for the time just before it. Cuts it down to the window, and returns
 * whether anything is left.
 */
bool wall_clip(struct profile_sample *wait, struct time_window window, const struct trc_run *run);
