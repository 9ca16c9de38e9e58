/*
 * Code objects, by process and address. Another may take the place of one that is freed, so each is
 * compared with the process's memory whenever it is used.
 */
#pragma once

#include "collect/proc/task.h"
#include "collect/python/interpreter.h"

enum {
    PYTHON_CODE_NAME,
    PYTHON_CODE_PATH,
    PYTHON_CODE_LINES,
};

struct python_code {
    uint64_t address;
    uint32_t function; /* its number; 0 until it has been read */
    bool is_shim;      /* the interpreter's own */
    uint32_t first_line;
    uint64_t objects[3];
    struct python_text {
        uint64_t address;
        struct buffer bytes; /* as they are there, with the terminator */
    } name, path;
    struct buffer lines;
    uint64_t checked;
    uint64_t last_offset; /* plus one, of the last question for a line */
    uint32_t last_line;
};

/* Zeroed is ready. */
struct python_codes {
    struct map known;
    VECTOR(struct python_code *) all, asked;
    uint64_t round;
    VECTOR(struct task_piece) pieces;
    struct buffer copies;
};

void python_codes_free(struct python_codes *codes);

/* A round is a start, the objects of one stack, and a check, after which they are filled in. */
void python_codes_start(struct python_codes *codes);
struct python_code *python_codes_ask(struct python_codes *codes, uint32_t pid, uint64_t address)
    NEVER_NULL;
bool python_codes_check(struct python_codes *codes, const struct python_interpreter *interpreter,
                        uint32_t tid, struct python_names *names);

uint32_t python_code_line(struct python_code *code, unsigned minor, uint64_t offset);
