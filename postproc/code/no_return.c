#include "postproc/code/no_return.h"

#include <fnmatch.h>

#include "common/base/map.h"

enum {
    CALLEE_SIZE_MAX = 1024
};

/* Shell patterns, grouped by runtime. */
static const char *const never_return[] = {
    "abort",
    "exit",
    "_exit",
    "_Exit",
    "quick_exit",
    "thrd_exit",
    "pthread_exit",
    "err",
    "errx",
    "verr",
    "verrx",
    "longjmp",
    "_longjmp",
    "siglongjmp",
    "__longjmp_chk",
    "__assert",
    "__assert_fail",
    "__assert_perror_fail",
    "__stack_chk_fail*",
    "__chk_fail",
    "__fortify_fail",
    "__libc_fatal",
    "__libc_assert_fail",
    "malloc_printerr",
    "__ubsan_handle_*_abort",
    /* C++ */
    "_Unwind_Resume",
    "__cxa_throw*",
    "__cxa_rethrow",
    "__cxa_bad_cast",
    "__cxa_bad_typeid",
    "__cxa_pure_virtual",
    "__cxa_call_unexpected",
    "__cxa_end_cleanup",
    "__clang_call_terminate",
    "_ZSt9terminatev",
    "_ZSt[0-9][0-9]__throw_*",
    "_ZSt21__glibcxx_assert_fail*",
    "_ZSt17rethrow_exception*",
    /* Rust */
    "_ZN4core9panicking*[0-9]panic*",
    "_ZN4core9panicking*assert_failed*",
    "_ZN4core5slice*_fail17h*",
    "_ZN4core3str*_fail17h*",
    "_ZN4core*[0-9]unwrap_failed17h*",
    "_ZN4core*[0-9]expect_failed17h*",
    "_ZN5alloc*handle_alloc_error17h*",
    "_ZN5alloc*capacity_overflow17h*",
    "_ZN3std9panicking11begin_panic17h*",
    "rust_begin_unwind",
    /* Go */
    "runtime.gopanic",
    "runtime.goPanic*",
    "runtime.panicIndex*",
    "runtime.panicSlice*",
    "runtime.panicdivide",
    "runtime.panicshift",
    "runtime.panicdottype?",
    "runtime.throw",
    "runtime.fatal",
    /* Fortran */
    "_gfortran_stop_*",
    "_gfortran_error_stop_*",
    "_gfortran_runtime_error*",
    "_gfortran_os_error*",
    /* CPython and Linux */
    "Py_FatalError",
    "_Py_FatalError*",
    "Py_Exit",
    "panic",
    "do_exit",
    "fortify_panic",
    "make_task_dead",
};

bool no_return_by_name(const char *symbol)
{
    AUTO_FREE char *name = must_strndup(symbol, strcspn(symbol, "@"));
    for (size_t i = 0; i < COUNT_OF(never_return); i++)
        if (never_return[i][0] == name[0] && fnmatch(never_return[i], name, 0) == 0)
            return true;
    return false;
}

/* Nothing in the code returns or jumps out, and it does not run into the next function. */
static bool has_no_way_out(const struct code_source *source, uint64_t address)
{
    struct code_part callee;
    AUTO_BUFFER struct buffer code = {0};
    if (!code_source_find(source, address, &callee) ||
        callee.end - callee.start > CALLEE_SIZE_MAX ||
        code_source_read(source, callee.start, callee.end - callee.start, &code) !=
            callee.end - callee.start)
        return false;
    disassembler_start(source->disassembler, callee.thumb);
    struct instruction decoded;
    bool closed = false;
    for (size_t at = 0; at < code.size; at += decoded.size) {
        disassembler_next(source->disassembler, (struct bytes){code.data + at, code.size - at},
                          callee.start + at, &decoded, NULL);
        if (decoded.flow == FLOW_LEAVE || decoded.flow == FLOW_INDIRECT || decoded.undecoded ||
            (decoded.flow == FLOW_JUMP && decoded.target - callee.start >= code.size))
            return false;
        if (!decoded.padding)
            closed = decoded.flow != FLOW_NEXT && !decoded.conditional;
    }
    return closed;
}

static bool never_returns(const struct code_source *source, uint64_t address)
{
    struct syms_function callee;
    if (!syms_find_function(source->syms, address, source->time, &callee))
        return false;
    if (callee.name && no_return_by_name(callee.name))
        return true;
    return source->module.kind != MODULE_GENERATED && has_no_way_out(source, address);
}

/* A compiler ends a function with a call only when it knows that the call is the end. */
static void note_last_calls(const struct routine *routine, struct map *verdicts)
{
    for (size_t i = 0; i < routine->outline.parts.count; i++) {
        uint32_t last = routine_find(routine, routine->outline.parts.items[i].end - 1);
        while (last != ROUTINE_NONE && (routine->instructions.items[last].padding ||
                                        routine->instructions.items[last].flow == FLOW_DATA))
            last--;
        if (last == ROUTINE_NONE)
            continue;
        const struct instruction *call = &routine->instructions.items[last];
        if (call->flow == FLOW_CALL && call->has_target && !call->conditional)
            *map_at(verdicts, call->target, 0) = true;
    }
}

void no_return_mark_calls(struct routine *routine, const struct code_source *source)
{
    AUTO_MAP struct map verdicts = {0};
    if (!routine->guessed && source->module.kind != MODULE_GENERATED)
        note_last_calls(routine, &verdicts);
    vector_each (call, &routine->instructions) {
        if (call->flow != FLOW_CALL || !call->has_target ||
            routine_find(routine, call->target) != ROUTINE_NONE)
            continue;
        uint32_t *verdict = map_at(&verdicts, call->target, 0);
        if (*verdict == MAP_NONE)
            *verdict = never_returns(source, call->target);
        if (*verdict)
            call->flow = FLOW_STOP;
    }
}
