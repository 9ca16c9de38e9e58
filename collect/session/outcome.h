/* What is said at the end of a recording: in the trace, and on standard error. */
#pragma once

#include "collect/output/trace_output.h"
#include "collect/session/command.h"
#include "collect/session/ledger.h"

struct outcome {
    const struct options *options;
    const struct trc_run *run;
    const struct trc_end *end;
    const struct command *command;
    bool has_ended; /* the command, or every process of -p */
    bool timed_out;
};

/* States how the run ended and what it used, and warns of the processes that it left running. */
void outcome_state(const struct outcome *outcome, struct ledger *ledger,
                   struct trace_output *output);
/* The same for an interval of --rotate, after which the ledger counts anew. */
void outcome_state_interval(const struct trc_run *run, const struct trc_end *end,
                            struct ledger *ledger, struct trace_output *output);
/* The closing line. */
void outcome_print(const struct trace_output *output, const char *path);
