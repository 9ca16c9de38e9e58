/* What is known about one address of code. */
#pragma once

#include "collect/unwind/rule.h"

enum site_flags {
    SITE_FOLLOWS_CALL = 1,
    /* That call is a direct one, to a function that has tables and keeps a frame pointer. */
    SITE_CALLS_FRAMED = 2,
    /* It has no tables, and no code between it and the last tables sets a frame pointer. */
    SITE_FRAMELESS = 4,
    SITE_IN_STARTER = 8,    /* see layout.starters */
    SITE_CHAINED = 16,      /* the frame pointer addresses this frame's own record */
    SITE_SPARE_RECORD = 32, /* or a second one, with no return address, that leads to it */
    SITE_TRAMPOLINED = 64,  /* generated code that calls it is a stub with a frame of two words */
};

struct site {
    uint8_t flags;
    /* The low bits of link-time addresses, or 0 when they are not known. */
    uint32_t address;  /* its own */
    uint32_t function; /* where the function starts */
    uint32_t callee;   /* where the direct call that it follows goes */
    struct rule rule;
};
