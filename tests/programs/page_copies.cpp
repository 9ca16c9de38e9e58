// One loop in two copies, at the bottom of a deep stack. Usage: page_copies MILLISECONDS [WORD]
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <vector>

namespace files
{
template <class Bytes> struct Hasher {
    static inline __attribute__((always_inline)) unsigned long digest(const unsigned char *bytes,
                                                                      long count)
    {
        unsigned long hash = 5381;
        for (long i = 0; i < count; i++)
            hash = hash * 33 ^ bytes[i];
        return hash;
    }
};
} // namespace files

using Hasher = files::Hasher<std::vector<unsigned char>>;

static unsigned char block[1 << 20];
static volatile long size = sizeof block;
static volatile unsigned long total;
static unsigned long (*volatile hook)(const unsigned char *, long) = Hasher::digest;

__attribute__((noinline)) void save()
{
    total = Hasher::digest(block, size) +
            static_cast<unsigned long>(size) * static_cast<unsigned long>(size) +
            static_cast<unsigned long>(size);
}

__attribute__((noinline)) void descend(int levels)
{
    if (levels) {
        descend(levels - 1);
    } else {
        save();
        total = hook(block, size / 3);
        for (int i = 0; i < 8; i++)
            memset(block, i + total, size);
    }
    total = levels;
}

int main(int, char **argv)
{
    while (clock() < atol(argv[1]) * (CLOCKS_PER_SEC / 1000))
        descend(70);
}
