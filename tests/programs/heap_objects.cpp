// Allocates 32 MiB by each form of new, and deletes half. Also a plug-in, through run().
#include <cstddef>
#include <new>

struct Plain {
    char bytes[32768];
};
struct alignas(128) Aligned {
    char bytes[32768];
};

static void *volatile escaped;

#define FORM(name, make, destroy)                                                                  \
    extern "C" __attribute__((noinline)) void by_##name()                                          \
    {                                                                                              \
        for (int i = 0; i < 1024; i++) {                                                           \
            auto *object = make;                                                                   \
            escaped = object;                                                                      \
            if (i % 2)                                                                             \
                destroy object;                                                                    \
        }                                                                                          \
    }
FORM(new, new Plain, delete)
FORM(array, new char[32768], delete[])
FORM(nothrow, new (std::nothrow) Plain, delete)
FORM(aligned, new Aligned, delete)

extern "C" int run()
{
    volatile std::size_t huge = static_cast<std::size_t>(-1) / 4;
    try {
        escaped = new char[huge];
        return 1;
    } catch (const std::bad_alloc &) {
        by_new();
        by_array();
        by_nothrow();
        by_aligned();
    }
    return (escaped = new (std::nothrow) char[huge]) != nullptr;
}

int main()
{
    return run();
}
