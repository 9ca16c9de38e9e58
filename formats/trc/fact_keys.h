/* The keys of the facts that tcollect states and tprof reads. docs/trc-format.md describes them. */
#pragma once

/* Of a run or a process. FACT_CPU is also of a thread. */
#define FACT_CPU "cpu"
#define FACT_EXIT "exit"
#define FACT_SIGNAL "signal"

#define FACT_ARGUMENTS "arguments"

#define FACT_CPU_SYSTEM "cpu.system"
#define FACT_THREADS "threads"
#define FACT_CHILDREN "children"
#define FACT_CPU_CHILDREN "cpu.children"
#define FACT_UNFOLLOWED "unfollowed"
#define FACT_CPU_UNFOLLOWED "cpu.unfollowed"
#define FACT_PAUSED "paused"
#define FACT_OUTLIVED "outlived"
#define FACT_INVOCATION "invocation"
#define FACT_INVOCATION_TAIL "invocation.tail"
#define FACT_INCOMPLETE "incomplete"

/* Samples of Python processes, and those of them whose frames could not be confirmed. */
#define FACT_PYTHON "python"
#define FACT_PYTHON_UNCONFIRMED "python.unconfirmed"

#define FACT_ENDING "ending"
#define ENDING_EXIT "exit"
#define ENDING_DURATION "duration"
#define ENDING_REQUEST "request"
#define ENDING_SIZE "size"
#define ENDING_ROTATION "rotation"

/* Through these, tprof tells the collector how it was itself started. */
#define INVOCATION_MAX 8192
#define INVOCATION_VARIABLE "TPROF_INVOCATION"
#define INVOCATION_TAIL_VARIABLE "TPROF_INVOCATION_TAIL"
