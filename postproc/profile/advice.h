/* Commands for the reader to run. Each is one line and one command, whatever a name holds. */
#pragma once

#include "common/base/buffer.h"
#include "postproc/profile/profile.h"

/* Appends shell words that are already quoted, with what cannot be printed spelled as $'\NNN'. */
void advice_append_words(struct buffer *out, const char *words);
/* Quotes one word, and appends it likewise. */
void advice_append_word(struct buffer *out, const char *word);
/* The same for a file that must not be taken for an option. */
void advice_append_file(struct buffer *out, const char *path);

/*
 * Appends the command that made the run, with `options` added; both tools must know them. Appends
 * nothing and returns false when the trace does not say, or a launcher would have to start it.
 */
bool advice_append_rerun(struct buffer *out, const struct profile_run *run, const char *options);
/* Appends "record again with OPTIONS", and the whole command where that is known and short. */
void advice_append_again(struct buffer *out, const struct profile_run *run, const char *options);
/* Whether it was recorded through --via, so that the trace is not on the target. */
bool advice_is_remote(const struct profile_run *run);
