#include "collect/ptrace/remainder.h"

#include <errno.h>
#include <sys/socket.h>

#include "collect/proc/descriptor.h"

#define NS_PER_SECOND 1000000000
#define NS_PER_MS 1000000
/* The kernel ends every transfer about here, depending on its page size. */
#define TRANSFER_MAX 0x7fff0000
#define VECTORS_MAX 1024

/* The words of a struct msghdr. */
enum {
    MESSAGE_VECTORS = 2,
    MESSAGE_VECTOR_COUNT,
    MESSAGE_CONTROL,
    MESSAGE_WORDS = 7,
};

enum direction {
    NO_DIRECTION,
    INWARD,
    OUTWARD
};

enum shape {
    NO_TRANSFER,
    BUFFER,  /* the argument before the count points to it */
    COUNTED, /* the kernel keeps the position */
    VECTORS,
    MESSAGE
};

/* Arguments are given by index. No call has flags or a timeout as its first, so 0 means none. */
static const struct traits {
    enum direction direction; /* of the descriptor in the first argument */
    enum shape shape;
    uint8_t count, flags;
    uint8_t timespec;
    bool timeout_fails;
    bool always_64; /* the timespec's fields are 64 bits wide in every ABI */
} traits_of[CALL_SOCKETCALL + 1] = {
    [CALL_READ] = {INWARD, BUFFER, .count = 2},
    [CALL_WRITE] = {OUTWARD, BUFFER, .count = 2},
    [CALL_READV] = {INWARD, VECTORS},
    [CALL_WRITEV] = {OUTWARD, VECTORS},
    [CALL_RECEIVE] = {INWARD, BUFFER, .count = 2, .flags = 3},
    [CALL_SEND] = {OUTWARD, BUFFER, .count = 2, .flags = 3},
    [CALL_RECVMSG] = {INWARD, MESSAGE, .flags = 2},
    [CALL_SENDMSG] = {OUTWARD, MESSAGE, .flags = 2},
    [CALL_SENDFILE] = {OUTWARD, COUNTED, .count = 3},
    [CALL_COPY_RANGE] = {NO_DIRECTION, COUNTED, .count = 4},
    [CALL_GETRANDOM] = {NO_DIRECTION, BUFFER, .count = 1},
    [CALL_ACCEPT] = {INWARD},
    [CALL_CONNECT] = {OUTWARD},
    [CALL_EPOLL_PWAIT2] = {.timespec = 3, .always_64 = true},
    [CALL_SIGTIMEDWAIT] = {.timespec = 2, .timeout_fails = true},
    [CALL_SIGTIMEDWAIT_64] = {.timespec = 2, .timeout_fails = true, .always_64 = true},
    [CALL_SEMTIMEDOP] = {.timespec = 3, .timeout_fails = true},
    [CALL_SEMTIMEDOP_64] = {.timespec = 3, .timeout_fails = true, .always_64 = true},
    [CALL_GETEVENTS] = {.timespec = 4},
};

bool remainder_is_possible(const struct call *call)
{
    const struct traits *traits = &traits_of[call->kind];
    return call->result > 0 && call->result < TRANSFER_MAX &&
           (traits->shape != NO_TRANSFER || call->kind == CALL_SOCKETCALL) &&
           (!traits->count || (uint64_t)call->result < call->arguments[traits->count]);
}

/* Whether the call goes on until it has everything, unless a signal, an error or the end comes. */
static bool waits_for_all(const struct cut_call *cut)
{
    const struct call *call = &cut->call;
    const struct traits *traits = &traits_of[call->kind];
    uint64_t flags = traits->flags ? call->arguments[traits->flags] : 0;
    int fd = (int)call->arguments[0];
    if (traits->direction == NO_DIRECTION)
        return true;
    if (flags & (MSG_DONTWAIT | MSG_PEEK | MSG_OOB | MSG_ERRQUEUE))
        return false;
    struct descriptor descriptor = descriptor_examine(cut->tid, fd);
    if (descriptor.kind == DESCRIPTOR_ENDLESS)
        return true;
    if (!descriptor.blocks)
        return false;
    if (traits->direction == INWARD)
        return (flags & MSG_WAITALL) && descriptor_examine_socket(cut->pid, cut->tid, fd).is_stream;
    if (call->kind == CALL_SENDFILE)
        return descriptor.kind != DESCRIPTOR_PIPE &&
               descriptor_examine(cut->tid, (int)call->arguments[1]).kind == DESCRIPTOR_FILE;
    /* A write to a file is cut only by a fatal signal. */
    return descriptor.kind != DESCRIPTOR_FILE && descriptor.kind != DESCRIPTOR_OTHER;
}

static struct detour_step *add_step(struct detour_plan *plan, const struct call *call)
{
    struct detour_step *step = &plan->steps[plan->step_count++];
    for (size_t i = 0; i < CALL_ARGUMENTS; i++)
        step->arguments[i].value = call->arguments[i];
    return step;
}

/* A message goes on without its address and control data, which went with its first byte. */
static void add_vector_step(struct detour_plan *plan, const struct call *call,
                            struct detour_word vectors, uint64_t count, uint64_t expected)
{
    struct detour_step *step = add_step(plan, call);
    struct detour_word message[MESSAGE_WORDS] = {[MESSAGE_VECTORS] = vectors, {count}};
    step->expected = expected;
    if (traits_of[call->kind].shape == MESSAGE) {
        step->arguments[1] = detour_add_data(plan, message, MESSAGE_WORDS);
    } else {
        step->arguments[1] = vectors;
        step->arguments[2].value = count;
    }
}

/* The program's array cannot be changed, so the buffer that was cut gets a step of its own. */
static bool plan_vectors(const struct cut_call *cut, uint64_t vectors, uint64_t count,
                         struct detour_plan *plan)
{
    uint64_t done = plan->done, vector[2];
    for (count = MIN_OF(count, VECTORS_MAX); count--; done -= vector[1]) {
        if (!call_read_words(cut->memory, vectors, cut->word, vector, 2))
            return false;
        vectors += UINT64_C(2) * cut->word;
        if (done >= vector[1])
            continue;
        struct detour_word rest[] = {{vector[0] + done}, {vector[1] - done}};
        add_vector_step(plan, &cut->call, detour_add_data(plan, rest, 2), 1, rest[1].value);
        if (count)
            add_vector_step(plan, &cut->call, (struct detour_word){vectors}, count, 0);
        return true;
    }
    return false;
}

static bool plan_transfer(const struct cut_call *cut, struct detour_plan *plan)
{
    const struct call *call = &cut->call;
    const struct traits *traits = &traits_of[call->kind];
    uint64_t message[MESSAGE_WORDS];
    if (traits->shape == VECTORS)
        return plan_vectors(cut, call->arguments[1], call->arguments[2], plan);
    /* The size of the room for control data is overwritten by now, and none may be dropped. */
    if (traits->shape == MESSAGE)
        return call_read_words(cut->memory, call->arguments[1], cut->word, message,
                               MESSAGE_WORDS) &&
               !(call->kind == CALL_RECVMSG && message[MESSAGE_CONTROL]) &&
               plan_vectors(cut, message[MESSAGE_VECTORS], message[MESSAGE_VECTOR_COUNT], plan);
    struct detour_word *count = &add_step(plan, call)->arguments[traits->count];
    count->value = MIN_OF(count->value, TRANSFER_MAX) - plan->done;
    if (traits->shape == BUFFER)
        count[-1].value += plan->done;
    return true;
}

bool remainder_of_transfer(const struct cut_call *cut, struct detour_plan *plan)
{
    *plan = (struct detour_plan){.done = (uint64_t)cut->call.result};
    return remainder_is_possible(&cut->call) && plan_transfer(cut, plan) && waits_for_all(cut);
}

static uint64_t read_timespec(const struct cut_call *cut, uint64_t address)
{
    unsigned size = traits_of[cut->call.kind].always_64 ? 8 : cut->word;
    uint64_t time[2];
    if (!address || !call_read_words(cut->memory, address, size, time, 2) || time[0] > INT32_MAX)
        return 0;
    return time[0] * NS_PER_SECOND + (uint32_t)time[1];
}

static struct call_timeout timeout_of_socket(const struct cut_call *cut)
{
    int fd = (int)cut->call.arguments[0];
    enum direction direction = traits_of[cut->call.kind].direction;
    if (direction == NO_DIRECTION || descriptor_examine(cut->tid, fd).kind != DESCRIPTOR_SOCKET)
        return (struct call_timeout){0};
    struct socket_facts socket = descriptor_examine_socket(cut->pid, cut->tid, fd);
    return (struct call_timeout){direction == INWARD ? socket.receive_timeout : socket.send_timeout,
                                 cut->call.kind == CALL_CONNECT && !socket.is_local ? -EINPROGRESS
                                                                                    : -EAGAIN};
}

struct call_timeout remainder_timeout(const struct cut_call *cut)
{
    const struct call *call = &cut->call;
    const struct traits *traits = &traits_of[call->kind];
    if (traits->timespec)
        return (struct call_timeout){read_timespec(cut, call->arguments[traits->timespec]),
                                     traits->timeout_fails ? -EAGAIN : 0};
    if (call->kind != CALL_EPOLL_WAIT)
        return timeout_of_socket(cut);
    return (struct call_timeout){(uint64_t)MAX_OF((int32_t)call->arguments[3], 0) * NS_PER_MS};
}
