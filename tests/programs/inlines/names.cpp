// Functions that gcc gives no linkage name. Built twice, once with -DSECOND_UNIT.
#define ALWAYS inline __attribute__((always_inline))

extern volatile int sink;

namespace outer
{
static ALWAYS void shared(int value)
{
    sink = value;
}
} // namespace outer

#ifdef SECOND_UNIT
void second_unit(int value)
{
    outer::shared(value);
}
#else
volatile int sink;
void (*volatile out_of_line)(int) = outer::shared;

namespace outer
{
namespace
{
struct Hidden {
    ALWAYS void method(int value)
    {
        sink = value + 1;
    }
};
} // namespace

extern "C" ALWAYS void plain(int value)
{
    sink = value + 2;
}

template <typename T> ALWAYS void generic(T value)
{
    sink = value + 3;
}
} // namespace outer

int main(int argc, char **)
{
    auto lambda = [](int value) __attribute__((always_inline))
    {
        sink = value + 4;
    };
    outer::shared(argc);
    outer::Hidden().method(argc);
    outer::plain(argc);
    outer::generic(argc);
    lambda(argc);
    return 0;
}
#endif
