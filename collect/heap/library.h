/* The library that the command preloads. tcollect carries it inside. */
#pragma once

#include "common/base/error.h"

/*
 * Sees to it that the library is in a folder of this user's, and gives its path. The file stays,
 * since the command's children may go on starting programs after the recording.
 */
struct error *heap_library_install(char **path) MUST_CHECK;
