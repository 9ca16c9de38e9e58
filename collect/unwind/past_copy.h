/*
 * Frames that the copy of the stack does not hold: beyond its end, or on another stack. They come
 * from frame pointers, for as long as each function is known to keep one.
 */
#pragma once

#include "collect/unwind/walk.h"

/* After a step within the copy, keeps the walk's place in the kernel's chain. */
void past_copy_keep_up(struct walk *walk);
/* A failure changes nothing. */
enum step past_copy_step(struct walk *walk);
