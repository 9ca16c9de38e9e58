/* The values of --tag, which tcollect records and tprof selects by. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/vector.h"

#define TRC_TAGS_MAX 64
#define TRC_TAG_SIZE_MAX 1024

/* Appends KEY=VALUE without the white space around either, or gives a usage error. */
struct error *trc_tags_add(string_vector *tags, const char *typed, struct arena *arena) MUST_CHECK;
