/* A second unit with the same inline functions, for dwz and LTO to share. */
#include "chain.h"

__attribute__((noinline)) unsigned chain_other(unsigned seed)
{
    return middle(seed) * 7; /* calls-middle */
}
