/* Recognises the stubs that linkers write for calls through the GOT, on each architecture. */
#pragma once

#include "common/base/cursor.h"

struct plt_stub {
    size_t size;
    uint64_t slot; /* the address of the GOT entry that it jumps through */
    bool by_index; /* a lazy stub that only names its relocation, in `slot` */
};

struct plt_place {
    uint16_t machine;
    uint64_t address; /* of the first byte of `code` */
    uint64_t base;    /* what the GOT register holds: i386's %ebx, ppc64's r2 */
};

/* How far apart stubs may start; 0 when the machine is not known. */
size_t plt_stub_step(uint16_t machine);
/* Whether a stub starts at the cursor's position. */
bool plt_stub_decode(const struct plt_place *place, struct cursor code, struct plt_stub *stub);
