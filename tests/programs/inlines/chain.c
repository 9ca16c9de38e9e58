/* Two levels of inlining. It needs no C library, so that any cross compiler can link it. */
#include "chain.h"

volatile unsigned chain_sink;

unsigned unused(unsigned value);
unsigned holder(unsigned value);

/* When the linker discards it, its ranges start at 0 and are long enough to cover real code. */
unsigned unused(unsigned value)
{
    __asm__ volatile(".skip 16384");
    return value;
}

__attribute__((noinline)) unsigned holder(unsigned value)
{
    return middle(value) + 5; /* calls-middle */
}

int main(void)
{
    return holder(chain_sink) == chain_other(chain_sink);
}
