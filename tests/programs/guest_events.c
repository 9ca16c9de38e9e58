/* One function that takes 2,000 page faults, and one that takes none and computes. */
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

enum {
    PAGES = 2000
};

KEEP static int touch_pages(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = PAGES * page;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return 1;
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += page)
        memory[at] = 1;
    return 0;
}

KEEP static void compute(void)
{
    SPIN(0.5);
}

int main(void)
{
    int status = touch_pages();
    compute();
    return status;
}
