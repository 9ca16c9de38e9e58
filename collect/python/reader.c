#include "collect/python/reader.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "collect/python/code.h"

enum {
    WINDOW_SIZE = 2048,
    WINDOWS = 8,
    STATES_MAX = 4096,
    THREADS_KNOWN_MAX = 8192,
    /* The C library keeps a thread's list of robust locks this near to its pthread_t. */
    PTHREAD_SIZE = 2048,
    /* This owner and those above it mark the frame that a call of the loop makes for itself. */
    OWNED_BY_LOOP = 3,
    REFERENCE_TAGS = 3,
};

struct raw_frame {
    struct python_code *code;
    uint64_t position, anchor;
    bool is_entry;
};

struct known_thread {
    uint64_t robust_list, state;
};

struct python_reader {
    struct python_finder finder;
    struct python_codes codes;
    struct map by_tid;
    VECTOR(struct known_thread) threads;
    VECTOR(struct raw_frame) raw;
    u64_vector calls;
    VECTOR(struct python_frame) frames;

    /* Of the reading at hand. */
    const struct python_interpreter *interpreter;
    uint32_t pid, tid;
    bool failed;
    uint64_t noted_state; /* or 0, when the thread itself is read */
    struct map noted;     /* an address, to the index of its pair */
    const uint64_t *pairs;
    unsigned windows_used;
    uint64_t window_starts[WINDOWS];
    uint8_t windows[WINDOWS][WINDOW_SIZE];
};

struct python_reader *python_reader_new(struct python_names *names)
{
    struct python_reader *reader = names ? must_calloc(1, sizeof *reader) : NULL;
    if (reader)
        reader->finder.names = names;
    return reader;
}

void python_reader_free(struct python_reader *reader)
{
    if (!reader)
        return;
    python_finder_free(&reader->finder);
    python_codes_free(&reader->codes);
    map_free(&reader->by_tid);
    map_free(&reader->noted);
    vector_free(&reader->threads);
    vector_free(&reader->raw);
    vector_free(&reader->calls);
    vector_free(&reader->frames);
    free(reader);
}

static uint64_t peek_noted(struct python_reader *reader, uint64_t address, size_t size)
{
    uint64_t value = 0, offset = address % sizeof value;
    uint32_t pair = map_get(&reader->noted, address - offset, 0);
    reader->failed |= pair == MAP_NONE || address % size;
    if (!reader->failed)
        memcpy(&value, (const uint8_t *)&reader->pairs[2 * pair + 1] + offset, size);
    return value;
}

/* An aligned field. After a failure, every one is 0. */
static uint64_t peek(struct python_reader *reader, uint64_t address, size_t size)
{
    if (reader->noted_state)
        return peek_noted(reader, address, size);
    uint64_t start = address - address % WINDOW_SIZE, value = 0;
    unsigned at = 0, held = MIN_OF(reader->windows_used, WINDOWS);
    while (at < held && reader->window_starts[at] != start)
        at++;
    reader->failed |= address % size != 0;
    if (at == held && !reader->failed) {
        at = reader->windows_used++ % WINDOWS;
        reader->window_starts[at] = start;
        reader->failed =
            task_read_memory(reader->tid, start, reader->windows[at], WINDOW_SIZE) != WINDOW_SIZE;
    }
    if (!reader->failed)
        memcpy(&value, reader->windows[at] + address % WINDOW_SIZE, size);
    return value;
}

static uint64_t pointer(struct python_reader *reader, uint64_t address)
{
    return peek(reader, address, sizeof address);
}

/* The state's own tid is missing before 3.11, and is of the process's pid namespace. */
static bool is_state_of(struct python_reader *reader, uint64_t state,
                        const struct known_thread *thread)
{
    const struct python_lists *lists = &reader->interpreter->layout.lists;
    return thread->robust_list
               ? thread->robust_list - pointer(reader, state + lists->pthread) < PTHREAD_SIZE
               : lists->tid && pointer(reader, state + lists->tid) == reader->tid;
}

static uint64_t innermost_frame(struct python_reader *reader, uint64_t state)
{
    const struct python_layout *layout = &reader->interpreter->layout;
    if (layout->lists.frame)
        return pointer(reader, state + layout->lists.frame);
    uint64_t call = pointer(reader, state + layout->call.innermost);
    return call ? pointer(reader, call + layout->call.frame) : 0;
}

/* A thread has a state in each interpreter that it has entered. Gives one with frames, or 0. */
static uint64_t search_states(struct python_reader *reader, const struct known_thread *thread)
{
    const struct python_lists *lists = &reader->interpreter->layout.lists;
    unsigned left = STATES_MAX;
    for (uint64_t at =
             pointer(reader, reader->interpreter->image.runtime + lists->first_interpreter);
         at && left; at = pointer(reader, at + lists->next_interpreter), left -= !!left)
        for (uint64_t state = pointer(reader, at + lists->first_thread); state && left;
             state = pointer(reader, state + lists->next_thread), left--)
            if (is_state_of(reader, state, thread) && innermost_frame(reader, state))
                return state;
    return 0;
}

static uint64_t find_state(struct python_reader *reader)
{
    if (reader->threads.count == THREADS_KNOWN_MAX) {
        map_clear(&reader->by_tid);
        reader->threads.count = 0;
    }
    uint32_t at =
        map_intern(&reader->by_tid, reader->tid, reader->pid, (uint32_t)reader->threads.count);
    struct known_thread *thread =
        at == reader->threads.count ? vector_add(&reader->threads) : &reader->threads.items[at];
    if (thread->state && is_state_of(reader, thread->state, thread) &&
        innermost_frame(reader, thread->state))
        return thread->state;
    void *head = NULL;
    size_t size;
    syscall(SYS_get_robust_list, (pid_t)reader->tid, &head, &size);
    thread->robust_list = (uintptr_t)head;
    reader->failed = false;
    return thread->state = search_states(reader, thread);
}

/* Since 3.12 each call of the loop starts with a frame that lies on the native stack. */
static void read_frames(struct python_reader *reader, uint64_t at)
{
    const struct python_layout *layout = &reader->interpreter->layout;
    size_t anchored = 0, steps = 0;
    for (; at && steps++ < PYTHON_DEPTH_MAX; at = pointer(reader, at + layout->frame.caller)) {
        if (layout->frame.owner && peek(reader, at + layout->frame.owner, 1) >= OWNED_BY_LOOP) {
            while (anchored < reader->raw.count)
                reader->raw.items[anchored++].anchor = at;
            continue;
        }
        uint64_t code = pointer(reader, at + layout->frame.code) & ~(uint64_t)REFERENCE_TAGS;
        uint64_t position =
            layout->code.instructions
                ? pointer(reader, at + layout->frame.position) - code - layout->code.instructions
                : peek(reader, at + layout->frame.position, 4) << (layout->minor == 10);
        vector_push(&reader->raw, (struct raw_frame){
                                      python_codes_ask(&reader->codes, reader->pid, code), position,
                                      .is_entry = !layout->frame.is_entry ||
                                                  peek(reader, at + layout->frame.is_entry, 1)});
    }
    reader->failed |= at || (layout->frame.owner && anchored < reader->raw.count);
}

/* 3.10 and 3.11 list the calls apart. The last is the thread's own, and the first may be frameless.
 */
static void anchor_by_calls(struct python_reader *reader, uint64_t state)
{
    const struct python_layout *layout = &reader->interpreter->layout;
    u64_vector *calls = &reader->calls;
    calls->count = 0;
    for (uint64_t at = pointer(reader, state + layout->call.innermost);
         at && calls->count <= PYTHON_DEPTH_MAX; at = pointer(reader, at + layout->call.outer))
        vector_push(calls, at);
    size_t left = calls->count - !!calls->count;
    for (size_t i = reader->raw.count; i-- > 0 && !reader->failed;) {
        reader->failed = reader->raw.items[i].is_entry && !left--;
        reader->raw.items[i].anchor = reader->failed ? 0 : calls->items[left];
    }
    reader->failed |= left > 1;
}

/* Since its frames were noted, another code object may have taken the place of one. */
static bool has_same_codes(struct python_reader *reader)
{
    const struct python_layout *layout = &reader->interpreter->layout;
    vector_each (frame, &reader->raw) {
        const struct python_code *code = frame->code;
        if (pointer(reader, code->address + layout->code.name) != code->objects[PYTHON_CODE_NAME] ||
            pointer(reader, code->address + layout->code.lines) != code->objects[PYTHON_CODE_LINES])
            return false;
    }
    return true;
}

static bool read_stack(struct python_reader *reader)
{
    const struct python_layout *layout = &reader->interpreter->layout;
    reader->failed = false;
    reader->windows_used = 0;
    reader->raw.count = reader->frames.count = 0;
    python_codes_start(&reader->codes);
    uint64_t state = reader->noted_state ? reader->noted_state : find_state(reader);
    if (state)
        read_frames(reader, innermost_frame(reader, state));
    if (state && layout->call.innermost && !layout->frame.owner)
        anchor_by_calls(reader, state);
    if (reader->failed ||
        !python_codes_check(&reader->codes, reader->interpreter, reader->tid,
                            reader->finder.names) ||
        (reader->noted_state && !has_same_codes(reader)))
        return false;
    vector_each (frame, &reader->raw) {
        /* A frame that has not begun is just before its first instruction. */
        uint32_t line = frame->position > INT32_MAX
                            ? 0
                            : python_code_line(frame->code, layout->minor, frame->position);
        if (!frame->code->is_shim || layout->minor < 13)
            vector_push(&reader->frames,
                        (struct python_frame){
                            interpreted_address(frame->code->function, frame->position > INT32_MAX
                                                                           ? frame->code->first_line
                                                                           : line),
                            frame->anchor});
    }
    return true;
}

struct python_stack python_read(struct python_reader *reader, uint32_t pid, uint32_t tid)
{
    if (!python_is_in(reader, pid, tid))
        return (struct python_stack){PYTHON_NOT_READ};
    reader->pid = pid;
    reader->tid = tid;
    struct python_image image = reader->interpreter->image;
    if (!read_stack(reader))
        return (struct python_stack){
            python_find(&reader->finder, pid, tid, true) ? PYTHON_UNCONFIRMED : PYTHON_NOT_READ};
    /* Another program may have no frames where this one had its lists. */
    if (!reader->frames.count)
        python_find(&reader->finder, pid, tid, true);
    return (struct python_stack){PYTHON_READ, (uint32_t)reader->frames.count, reader->frames.items,
                                 image.loop, image.loop_size};
}

struct python_stack python_read_noted(struct python_reader *reader, uint32_t pid, uint64_t state,
                                      const uint64_t *pairs, uint32_t count)
{
    if (!reader)
        return (struct python_stack){PYTHON_NOT_READ};
    map_clear(&reader->noted);
    for (uint32_t i = 0; i < count; i++)
        *map_at(&reader->noted, pairs[(size_t)2 * i], 0) = i;
    reader->pairs = pairs;
    reader->noted_state = state;
    struct python_stack stack = python_read(reader, pid, pid);
    reader->noted_state = 0;
    return stack;
}

bool python_is_in(struct python_reader *reader, uint32_t pid, uint32_t tid)
{
    return reader && (reader->interpreter = python_find(&reader->finder, pid, tid, false));
}

/* The interpreter's other locks are on the heap, or on the stacks of those that wait. */
bool python_is_gil(struct python_reader *reader, uint32_t pid, uint32_t tid, uint64_t futex)
{
    return python_is_in(reader, pid, tid) &&
           futex - reader->interpreter->image.runtime < reader->interpreter->image.runtime_size;
}
