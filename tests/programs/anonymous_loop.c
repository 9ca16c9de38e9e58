/*
 * Runs a hand-assembled x86-64 loop nest in an anonymous buffer, and prints the buffer's address.
 * With an argument it then runs another loop at the same address. -DANNOUNCE writes a jitdump.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "spin.h"
#ifdef ANNOUNCE
#include "tprof_jit.h"
#endif

static const unsigned char nest[] = {
    0x31, 0xc0,                   /* 00  xor eax, eax */
    0xb9, 0xe8, 0x03, 0x00, 0x00, /* 02  mov ecx, 1000 */
    0x48, 0x0f, 0xaf, 0xc1,       /* 07  imul rax, rcx */
    0xff, 0xc9,                   /* 0b  dec ecx */
    0x75, 0xf8,                   /* 0d  jnz 07 */
    0x48, 0xff, 0xcf,             /* 0f  dec rdi */
    0x75, 0xee,                   /* 12  jnz 02 */
    0xc3,                         /* 14  ret */
};

static const unsigned char single[] = {
    0x48, 0xc1, 0xe7, 0x0a, /* 00  shl rdi, 10 */
    0x48, 0xd1, 0xc0,       /* 04  rol rax, 1 */
    0x48, 0xff, 0xcf,       /* 07  dec rdi */
    0x75, 0xf8,             /* 0a  jnz 04 */
    0xc3,                   /* 0c  ret */
};

static void run(void *buffer, const unsigned char *code, size_t size, double seconds)
{
    memset(buffer, 0, sizeof nest);
    memcpy(buffer, code, size);
#ifdef ANNOUNCE
    const struct tprof_jit_line lines[] = {{0, "a.src", 1}, {7, "a.src", 2}, {15, "a.src", 1}};
    tprof_jit_announce("nest", buffer, size, lines, 3);
#endif
    for (double until = cpu_seconds() + seconds; cpu_seconds() < until;)
        ((void (*)(long))buffer)(2000);
}

int main(int argc, char **argv)
{
    (void)argv;
    void *buffer =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer == MAP_FAILED)
        return 1;
    printf("%p\n", buffer);
    run(buffer, nest, sizeof nest, 0.3);
    if (argc > 1)
        run(buffer, single, sizeof single, 1.3);
    return 0;
}
