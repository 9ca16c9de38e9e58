/* Why a stack lacks its outer frames. A cut sample has the name as its label TRC_LABEL_CUT. */
#pragma once

#define TRC_LABEL_CUT "cut"
/* The run's fact of how many bytes of each stack were copied, and the most that can be. */
#define TRC_FACT_STACK_SIZE "stack-size"
#define TRC_STACK_COPY_MAX 65528

enum trc_cut {
    TRC_CUT_NONE,
    TRC_CUT_UNKNOWN,
    TRC_CUT_COPY,      /* the stack is larger than its copy */
    TRC_CUT_TABLES,    /* code with neither tables nor a frame pointer */
    TRC_CUT_GENERATED, /* generated code that keeps no frame pointer */
    TRC_CUT_CHAIN,     /* frame pointers were followed, and some code keeps none */
    TRC_CUT_SWITCH,    /* the callers are on another stack */
    TRC_CUT_FILE,      /* the module's file was not at hand */
    TRC_CUT_DEPTH,     /* more frames than a trace or the kernel's chain holds */
    TRC_CUT_INVALID,   /* the tables led to something that is no caller */
    TRC_CUT_REGISTERS, /* the sample has no user registers, as during exec and exit */
    TRC_CUT_BRIEF,     /* the wait was over before its stack was read */
    TRC_CUTS,
};

const char *trc_cut_name(enum trc_cut cut);
/* TRC_CUT_NONE for NULL, and TRC_CUT_UNKNOWN for a name from a later release. */
enum trc_cut trc_cut_named(const char *name);
