/*
 * What a source tells the tracker, in time order. Perf events, ptrace and perf.data all speak in
 * these records. Pointers are borrowed for the call, and fields that are unknown are zero.
 */
#pragma once

#include "collect/python/frames.h"
#include "formats/trc/trc.h"

#define RECORD_BUILD_ID_MAX 20
#define RECORD_REGISTERS_MAX 64

enum record_type {
    RECORD_NONE, /* of no interest to the tracker */
    RECORD_SAMPLE,
    RECORD_MMAP,
    RECORD_COMM,
    RECORD_FORK,
    RECORD_EXIT,
    RECORD_LOSS,
    RECORD_SWITCH,
};

/* As the kernel's PERF_SAMPLE_REGS_ABI values. */
enum register_abi {
    REGISTERS_NONE,
    REGISTERS_32,
    REGISTERS_64,
};

/* A thread's user state, for the unwinder. */
struct user_state {
    enum register_abi abi;
    uint64_t register_mask;    /* which of perf's register numbers are present */
    const uint64_t *registers; /* one for each bit of the mask, lowest first */
    struct bytes stack;        /* memory from the stack pointer up, in the target's byte order */
};

struct record_sample {
    uint64_t ip;
    bool in_kernel;
    bool in_guest; /* in a virtual machine or hypervisor, whose addresses are not ours to name */
    uint64_t period;
    uint64_t count; /* of the samples that it stands for, whose periods are summed; 0 means 1 */
    /* The kernel's call chain, innermost first, with its PERF_CONTEXT markers. */
    const uint64_t *chain;
    size_t chain_count;
    struct user_state user;
    struct python_stack python;
    struct trc_labels labels;
};

/* An executable mapping. It replaces whatever it overlaps. */
struct record_mmap {
    uint64_t start, size, offset;
    const char *path; /* as the kernel gives it: "//anon", "[vdso]", "/a/b (deleted)" */
    bool in_kernel;   /* imports only: "[kernel.kallsyms]_text", "[NAME]" or a path to NAME.ko */
    bool is_data;     /* not executable, so the tracker passes over it */
    bool preexisting; /* read from /proc, so `time` is not when it was made */
    uint32_t major, minor;
    uint64_t inode;
    uint8_t build_id[RECORD_BUILD_ID_MAX];
    uint8_t build_id_size;
    struct module *module; /* from tracker_open_early(), or NULL */
};

enum comm_cause {
    COMM_RENAME,
    COMM_EXEC,   /* a new program: the old mappings and the other threads are gone */
    COMM_EITHER, /* kernels before 3.16 do not say, so the tracker judges by what follows */
};

struct record_comm {
    const char *name;
    enum comm_cause cause;
};

/* A new thread when pid equals parent_pid, otherwise a new process. */
struct record_fork {
    uint32_t parent_pid, parent_tid;
    bool preexisting; /* perf's account of a process that was already there: it inherits nothing */
};

struct record_loss {
    enum trc_loss_kind kind;
    uint64_t count;
};

/* A thread gets a CPU, or leaves it. */
struct record_switch {
    bool out, preempted;
};

struct record {
    enum record_type type;
    uint64_t time; /* nanoseconds on the run's clock */
    uint32_t pid, tid;
    uint32_t cpu;   /* or TRC_NO_CPU */
    uint32_t event; /* samples and losses: an index into the run's events */
    union {
        struct record_sample sample;
        struct record_mmap mmap;
        struct record_comm comm;
        struct record_fork fork;
        struct record_loss loss;
        struct record_switch switched;
    };
};
