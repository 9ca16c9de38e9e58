/* The records of a jitdump, decoded. Everything points into the file's bytes. */
#pragma once

#include "common/base/cursor.h"

/*
 * V8 and LLVM add this to the address of each line, to suit the ELF files that `perf inject` once
 * made. Other writers follow the specification.
 */
#define JITDUMP_LINE_BIAS 0x40

struct jitdump_file {
    struct cursor in; /* at the next record */
    uint32_t machine, pid;
    bool own_clock; /* its times come from a processor's counter */
    bool from_v8;
};

enum jitdump_kind {
    JITDUMP_LOAD,
    JITDUMP_MOVE,
    JITDUMP_LINES,
    JITDUMP_OTHER,
};

struct jitdump_record {
    enum jitdump_kind kind;
    size_t offset;
    const char *damage; /* why the rest of this record cannot be used, or NULL */
    uint64_t time;      /* in nanoseconds */
    uint32_t pid;       /* of a load or a move */
    uint64_t address, size, index;
    uint64_t old_address; /* of a move */
    const char *name;     /* of a load */
    /* A load's code, which may be left out, or the entries for jitdump_next_line(). */
    struct bytes data;
    uint64_t line_count;
};

bool jitdump_has_magic(struct bytes contents);
struct error *jitdump_open(struct bytes contents, struct jitdump_file *file) MUST_CHECK;
/* False at the end. file->in has failed if that came early. */
bool jitdump_next(struct jitdump_file *file, struct jitdump_record *record);

struct jitdump_line {
    uint64_t address;
    uint32_t line;
    struct bytes path; /* empty when it is not known */
};

/* Reads the entries of a JITDUMP_LINES record. Copy it to read them again. */
struct jitdump_lines {
    struct cursor in;
    uint64_t left;
    bool from_v8;
    uint64_t address, size; /* of the code */
    const char *name;
    struct jitdump_line line;
};

/* The load that the lines belong to comes later, and jitdump_lines_attach() must be told of it. */
struct jitdump_lines jitdump_lines_open(const struct jitdump_file *file,
                                        const struct jitdump_record *record);
void jitdump_lines_attach(struct jitdump_lines *lines, const struct jitdump_record *load);
/* Moves lines->line on. False at the end; lines->in has failed if that came early. */
bool jitdump_next_line(struct jitdump_lines *lines);
