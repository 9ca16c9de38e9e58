/*
 * Code that several functions were folded into. Where the caller's debug information says which
 * one it calls, the location is that function's; elsewhere it stays shared, and says so.
 */
#pragma once

#include "postproc/profile/profile.h"

/* Gives each call that decides a location of its own, whose `epoch` numbers the name from 1. */
void shared_code_split(struct profile *profile);
/* All the symbols of the function at a location, its main one first; none if it has only one. */
void shared_code_names(const struct profile *profile, const struct profile_location *location,
                       string_vector *names);
/* Adds " (or NAME)" to the labels of the functions that stayed shared. */
void shared_code_label(struct profile *profile);
