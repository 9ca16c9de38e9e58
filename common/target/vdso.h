/* The vDSO, which is in no file. */
#pragma once

#include "common/base/buffer.h"

/* Fills an empty `image` from the memory of a process. False if it has none or forbids it. */
bool vdso_read(uint32_t pid, struct buffer *image);
