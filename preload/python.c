/* Notes the words of the thread's Python frames, which are gone when the collector looks. */
#include "preload/preload.h"

#define WINDOW_WORDS 32
#define REFERENCE_TAGS 3

#define OPTIONAL __attribute__((weak, visibility("default")))
OPTIONAL int Py_IsInitialized(void);
OPTIONAL const char *Py_GetVersion(void);
OPTIONAL void *PyGILState_GetThisThreadState(void);
OPTIONAL extern const char runtime[] __asm__("_PyRuntime");

struct walk {
    struct heap_sample *sample;
    uintptr_t start;
    uint64_t window[WINDOW_WORDS];
};

/* 0 when the word cannot be read, or there is no room to note it. */
static uintptr_t note(struct walk *walk, uintptr_t address)
{
    struct heap_sample *sample = walk->sample;
    uintptr_t start = address - address % sizeof walk->window;
    if (sample->python_count == HEAP_PYTHON_WORDS || !start ||
        (start != walk->start &&
         !read_safely(sample->tid, start, walk->window, sizeof walk->window)))
        return 0;
    walk->start = start;
    uint64_t *pair = (uint64_t *)(sample + 1) + (size_t)2 * sample->python_count++;
    pair[0] = address - address % sizeof *pair;
    pair[1] = walk->window[(address - start) / sizeof *pair];
    return (uintptr_t)pair[1];
}

static unsigned minor_version(void)
{
    static unsigned known;
    unsigned minor = 0;
    for (const char *at = known ? "" : Py_GetVersion() + 2; *at >= '0' && *at <= '9'; at++)
        minor = minor * 10 + (unsigned)(*at - '0');
    return known = known ? known : minor;
}

void python_capture(const struct heap_ring *ring, struct heap_sample *sample)
{
    if (!Py_IsInitialized || !Py_GetVersion || !PyGILState_GetThisThreadState ||
        !Py_IsInitialized())
        return;
    uintptr_t state = (uintptr_t)PyGILState_GetThisThreadState();
    if (!state || minor_version() >= HEAP_PYTHON_RELEASES)
        return;
    struct heap_python_layout at = ring->python[minor_version()];
    struct walk walk = {sample};
    sample->python_state = state;
    if (at.frame_in_table)
        at.frame = (uint32_t)note(&walk, (uintptr_t)runtime + at.frame_in_table);
    uintptr_t call = at.innermost_call ? note(&walk, state + at.innermost_call) : 0;
    uintptr_t frame = at.frame ? note(&walk, state + at.frame) : note(&walk, call + at.call_frame);
    while (call)
        call = note(&walk, call + at.outer_call);
    while (frame) {
        uintptr_t code = note(&walk, frame + at.code) & ~(uintptr_t)REFERENCE_TAGS;
        note(&walk, frame + at.position);
        if (at.flag)
            note(&walk, frame + at.flag);
        frame = note(&walk, frame + at.caller);
        note(&walk, code + at.code_name);
        note(&walk, code + at.code_lines);
    }
}
