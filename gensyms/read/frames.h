/* Function bounds from unwind tables, which `strip` leaves in place. */
#pragma once

#include "common/target/eh_frame.h"
#include "gensyms/read/elf_object.h"

/* Fills `ranges` from .eh_frame and .ARM.exidx, even after an error: sorted, apart, inside code. */
struct error *frames_read(const struct elf_object *object, range_vector *ranges) MUST_CHECK;
