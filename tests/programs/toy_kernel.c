/* Linked as a vmlinux with toy_kernel.ld, or left relocatable as a .ko. It is never run. */
#define KEEP __attribute__((noinline))

volatile int ticks;

static inline __attribute__((always_inline)) void count_tick(void)
{
    ticks += 3;
}

void handle_tick(void);
KEEP void handle_tick(void)
{
    count_tick();
}

void rare_work(void);
KEEP __attribute__((section(".text.unlikely"))) void rare_work(void)
{
    ticks = 0;
}

#ifdef TEXT_SYMBOLS
/* A kernel whose kallsyms lists nothing but code. */
const unsigned kallsyms_num_syms = TEXT_SYMBOLS;
#endif
