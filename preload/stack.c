/* Copies the top of the thread's stack, without ever reading past its end. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "preload/preload.h"

#define SMALLEST_PAGE 4096
/* A stack pointer that is further from the thread's base is on some other stack. */
#define DEPTH_MAX (4 << 20)
#define KERNEL_SIGSET_SIZE 8
#ifdef __s390x__
#define CFA_ABOVE_SP 160
#else
#define CFA_ABOVE_SP 0
#endif
#ifdef __arm__
#define THUMB_BIT 1
#else
#define THUMB_BIT 0
#endif

static uintptr_t main_base;
/* The thread's own stack is known to reach from `reach` up to `base`, and to end above `hole`. */
static PER_THREAD uintptr_t base, reach, hole;

void stack_start(void)
{
    main_base = (uintptr_t)environ;
}

size_t read_safely(uint32_t tid, uintptr_t from, void *out, size_t size)
{
#ifdef SYS_process_vm_readv
    struct iovec here = {out, size}, there = {(void *)from, size};
    long count = syscall(SYS_process_vm_readv, (long)tid, &here, 1L, &there, 1L, 0L);
    return count < 0 ? 0 : (size_t)count;
#else
    return (void)tid, (void)from, (void)out, (void)size, 0;
#endif
}

/* The kernel reads the set before it rejects the request. Every sandbox allows this call. */
static bool is_readable(uintptr_t address)
{
    return syscall(SYS_rt_sigprocmask, -1L, address, NULL, (long)KERNEL_SIGSET_SIZE) < 0 &&
           errno == EINVAL;
}

/* A thread's variables lie above its stack, and a page that cannot be read lies below it. */
static bool is_on_own_stack(const struct heap_sample *sample, uintptr_t sp)
{
    if (!base)
        base = reach = sample->tid == sample->notice.pid ? main_base : (uintptr_t)&base;
    if (sp >= base || base - sp > DEPTH_MAX)
        return false;
    while (sp < reach && !hole) {
        uintptr_t page = (reach - 1) & ~(uintptr_t)(SMALLEST_PAGE - 1);
        *(is_readable(page) ? &reach : &hole) = page;
    }
    return sp >= reach;
}

__attribute__((noinline)) static void copy(struct heap_sample *sample, void *out, size_t room)
{
    void *caller = __builtin_extract_return_addr(__builtin_return_address(0));
    sample->pc = (uintptr_t)caller & ~(uintptr_t)THUMB_BIT;
    uintptr_t sp = sample->sp = (uintptr_t)__builtin_dwarf_cfa() - CFA_ABOVE_SP;
    if (is_on_own_stack(sample, sp)) {
        sample->stack_size = (uint32_t)(base - sp < room ? base - sp : room);
        memcpy(out, (const void *)sp, sample->stack_size);
    } else {
        sample->stack_size = (uint32_t)read_safely(sample->tid, sp, out, room);
    }
}

/* This frame saves every register, and its unwind table says where. */
__attribute__((noinline)) void stack_capture(struct heap_sample *sample, void *out, size_t room)
{
    __builtin_unwind_init();
    copy(sample, out, room);
    __asm__ volatile("" ::: "memory");
}
