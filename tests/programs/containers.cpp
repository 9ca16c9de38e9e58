// Templates and inlined library code, in two threads of two processes. Usage: containers SECONDS
#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <map>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

namespace shelf
{
template <typename Key> struct Tally {
    std::map<Key, int> counts;

    __attribute__((noinline)) void add(std::vector<Key> keys)
    {
        std::sort(keys.begin(), keys.end(), [](const Key &a, const Key &b) { return b < a; });
        for (const Key &key : keys)
            counts[key]++;
    }
};

template <typename Make> void fill(double seconds, Make make)
{
    Tally<decltype(make(0))> tally;
    for (unsigned state = 1; std::clock() < seconds * CLOCKS_PER_SEC;) {
        std::vector<decltype(make(0))> keys;
        while (keys.size() < 2000)
            keys.push_back(make((state = state * 1664525 + 1013904223) >> 20));
        tally.add(keys);
    }
}
} // namespace shelf

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? std::strtod(argv[1], nullptr) : 0.2;
    pid_t child = fork();
    std::thread words([=] { shelf::fill(seconds, [](unsigned n) { return std::to_string(n); }); });
    shelf::fill(seconds, [](unsigned n) { return n; });
    words.join();
    return child < 0 || (child && waitpid(child, nullptr, 0) != child);
}
