/* Chooses allocations by bytes, remembers the chosen, and tells the collector of them. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "preload/preload.h"

#define BUCKET_SIZE 32
#define NO_SLOT UINT32_MAX
#define FRACTION_BITS 24
#define LN_2_BY_65536 45426

PER_THREAD size_t bytes_left;
uint32_t bucket_masks[1 << BUCKET_BITS];

/* Each bucket's first place comes first, so a small heap touches few pages. */
static void *places[BUCKET_SIZE][1 << BUCKET_BITS];
static struct heap_ring *ring;
static uint32_t checked_pid;
static bool is_ready;

static PER_THREAD uint64_t random_state, gap_mean;
static PER_THREAD bool is_busy;

/* In another pid namespace, the collector would take this process for some other. */
static uint32_t own_pid(void)
{
    uint32_t pid = (uint32_t)syscall(SYS_getpid);
    char name[HEAP_NAMESPACE_SIZE] = "";
    if (pid != checked_pid && readlink("/proc/self/ns/pid", name, sizeof name - 1) > 0 &&
        ring->pid_namespace[0] && strcmp(name, ring->pid_namespace) != 0)
        return 0;
    return checked_pid = pid;
}

static struct heap_notice notice_of(enum heap_record_kind kind, const void *block)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (struct heap_notice){(uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec,
                                (uintptr_t)block, kind, own_pid(),
                                __atomic_fetch_add(&ring->sequence, 1, __ATOMIC_RELAXED)};
}

static uint32_t claim_slot(uint32_t *next, uint32_t *states, uint32_t count)
{
    while (__atomic_load_n(next, __ATOMIC_RELAXED) < count) {
        uint32_t slot = __atomic_fetch_add(next, 1, __ATOMIC_RELAXED), state = HEAP_FREE;
        if (slot < count && __atomic_compare_exchange_n(&states[slot], &state, HEAP_WRITING, false,
                                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            return slot;
    }
    return NO_SLOT;
}

void sampler_send(const struct heap_notice *notice)
{
    uint32_t slot = claim_slot(&ring->next_notice, ring->notice_states, HEAP_NOTICES);
    if (slot == NO_SLOT) {
        __atomic_fetch_add(&ring->lost_notices, 1, __ATOMIC_RELAXED);
        return;
    }
    ring->notices[slot] = *notice;
    __atomic_store_n(&ring->notice_states[slot], HEAP_READY, __ATOMIC_RELEASE);
}

static uint64_t take_number(const char **text)
{
    uint64_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number * 10 + (uint64_t)(**text - '0');
    *text += **text == ':';
    return number;
}

void sampler_start(void)
{
    const char *text = getenv(HEAP_VARIABLE);
    struct heap_ring *shared = text ? shmat((int)take_number(&text), NULL, 0) : (void *)-1;
    is_ready = true;
    if (shared == (void *)-1)
        return;
    /* The collector is gone, and another segment has got its number. */
    if (shared->token != take_number(&text)) {
        shmdt(shared);
        return;
    }
    stack_start();
    ring = shared;
    struct heap_notice started = notice_of(HEAP_STARTED, NULL);
    sampler_send(&started);
}

bool sampler_remember(void *block)
{
    uint32_t bucket = bucket_of(block), *mask = &bucket_masks[bucket];
    for (uint32_t i = 0; i < BUCKET_SIZE; i++) {
        if (!(__atomic_fetch_or(mask, UINT32_C(1) << i, __ATOMIC_ACQUIRE) >> i & 1)) {
            __atomic_store_n(&places[i][bucket], block, __ATOMIC_RELAXED);
            return true;
        }
    }
    return false;
}

static bool remove_block(void *block)
{
    uint32_t bucket = bucket_of(block), *mask = &bucket_masks[bucket];
    for (uint32_t i = 0, taken = __atomic_load_n(mask, __ATOMIC_RELAXED); taken; i++, taken >>= 1) {
        if (taken & 1 && __atomic_load_n(&places[i][bucket], __ATOMIC_RELAXED) == block) {
            __atomic_store_n(&places[i][bucket], NULL, __ATOMIC_RELAXED);
            __atomic_fetch_and(mask, ~(UINT32_C(1) << i), __ATOMIC_RELEASE);
            return true;
        }
    }
    return false;
}

bool sampler_withdraw(void *block, struct heap_notice *freed)
{
    if (!block || !remove_block(block))
        return false;
    int saved = errno;
    *freed = notice_of(HEAP_FREED, block);
    errno = saved;
    return true;
}

/* -ln(u) for a uniform u, in fixed point: the program may trap floating-point operations. */
static uint64_t exponential(uint64_t entropy)
{
    uint64_t mixed = random_state += UINT64_C(0x9e3779b97f4a7c15) + entropy;
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    uint32_t value = (uint32_t)(mixed >> 32) | 1;
    uint64_t logarithm = 1 << FRACTION_BITS;
    for (; !(value >> 31); value <<= 1)
        logarithm += 1 << FRACTION_BITS;
    for (uint32_t bit = 1 << (FRACTION_BITS - 1); bit; bit >>= 1) {
        uint64_t square = (uint64_t)value * value;
        value = (uint32_t)(square >> 63 ? square >> 32 : square >> 31);
        logarithm -= square >> 63 ? bit : 0;
    }
    return logarithm * LN_2_BY_65536 >> 16;
}

/* Once half of the slots are full the gaps widen, up to 16 times. Each weight allows for its gap.
 */
static void draw_gap(uint64_t entropy)
{
    uint32_t used = __atomic_load_n(&ring->next_sample, __ATOMIC_RELAXED);
    gap_mean = ring->mean;
    for (uint32_t eighths = 4; eighths < 8 && used * 8 >= ring->sample_count * eighths; eighths++)
        gap_mean *= 2;
    uint64_t gap = (exponential(entropy) * gap_mean >> FRACTION_BITS) + 1;
    bytes_left = gap < SIZE_MAX ? (size_t)gap : SIZE_MAX;
}

static void record(const struct heap_notice *notice, void *block, size_t size)
{
    uint32_t slot = NO_SLOT;
    if (sampler_remember(block) &&
        (slot = claim_slot(&ring->next_sample, ring->sample_states, ring->sample_count)) == NO_SLOT)
        remove_block(block);
    if (slot == NO_SLOT) {
        __atomic_fetch_add(&ring->lost_samples, 1, __ATOMIC_RELAXED);
        return;
    }
    struct heap_sample *sample = (void *)(ring->samples + (size_t)slot * (ring->sample_size / 8));
    *sample = (struct heap_sample){*notice, size, gap_mean, .tid = (uint32_t)syscall(SYS_gettid)};
    if (ring->wants_python)
        python_capture(ring, sample);
    stack_capture(sample, (uint64_t *)(sample + 1) + (size_t)2 * sample->python_count,
                  ring->stack_size);
    __atomic_store_n(&ring->sample_states[slot], HEAP_READY, __ATOMIC_RELEASE);
}

void sampler_take(void *block, size_t size)
{
    if (!ring || is_busy) {
        bytes_left = is_ready && !ring ? SIZE_MAX : bytes_left;
        return;
    }
    int saved = errno;
    is_busy = true;
    struct heap_notice notice = notice_of(HEAP_ALLOCATED, block);
    uint64_t entropy = notice.time ^ (uint64_t)notice.sequence << 32;
    if (!gap_mean)
        draw_gap(entropy);
    if (size < bytes_left) {
        bytes_left -= size;
    } else {
        if (notice.pid && !__atomic_load_n(&ring->is_paused, __ATOMIC_RELAXED))
            record(&notice, block, size);
        size_t before = bytes_left;
        draw_gap(entropy);
        /* A caller tells by the change that the block has been counted. */
        bytes_left += bytes_left == before;
    }
    is_busy = false;
    errno = saved;
}
