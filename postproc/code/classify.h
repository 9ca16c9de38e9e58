/*
 * The size and control flow of instructions on the machines with regular encodings, read from
 * their bits. Flow graphs therefore stay right around instructions that Capstone does not know.
 */
#pragma once

#include "postproc/code/disassemble.h"

enum instruction_set {
    SET_X86,
    SET_ARM64,
    SET_ARM,
    SET_THUMB,
    SET_POWERPC,
    SET_S390,
};

struct classifier {
    enum instruction_set set; /* any but SET_X86 */
    bool big_endian;          /* of instructions, which on ARM is not that of data */
    unsigned predicated;      /* Thumb instructions left in an IT block */
};

/* Fills in an instruction whose address is set. False when `code` ends inside it. */
bool classify(struct classifier *classifier, struct bytes code, struct instruction *instruction);
