/* Facts about the machine that this program runs on. */
#pragma once

#include "common/base/memory.h"

#define HOST_TEXT_SIZE 65

/* A plain value. Text that is unknown is empty. */
struct host_facts {
    char name[HOST_TEXT_SIZE], release[HOST_TEXT_SIZE], architecture[HOST_TEXT_SIZE]; /* uname's */
    char boot_id[HOST_TEXT_SIZE];
    /* The kernel's, which may be wider than this program's. */
    uint16_t machine; /* ELF's e_machine, or 0 */
    uint8_t bits;
    bool big_endian;
};

/* `root` is put before /proc: "" for this machine. */
struct host_facts host_facts_read(const char *root);
