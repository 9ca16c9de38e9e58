/* Usage: stack_machine ROUNDS. A small interpreter, with inlined calls and lines of several blocks.
 */
#include <stdio.h>
#include <stdlib.h>

enum {
    PUSH,
    ADD,
    MIX,
    STEP,
    DROP
};

static long stack[16], *top = stack;

static inline void push(long value)
{
    *top++ = value;
}

static inline long pop(void)
{
    return *--top;
}

static inline long collatz(long value)
{
    int steps = 0;
    for (value = (value & 255) + 1; value != 1; steps++)
        value = value & 1 ? 3 * value + 1 : value / 2;
    return steps;
}

__attribute__((noinline)) void never_called(void)
{
    puts("never");
}

__attribute__((noinline)) long scramble(unsigned long value)
{
    for (int i = 0; i < 30; i++)
        value = (value ^ value >> 9) * 0x2545f4914f6cdd1d;
    return (long)(value >> 8);
}

__attribute__((noinline)) long interpret(const char *code, int size, long input)
{
    for (int at = 0; at < size; at++) {
        switch (code[at]) {
        case PUSH:
            push(input + at);
            break;
        case ADD:
            push(pop() + pop());
            break;
        case MIX:
            push(scramble((unsigned long)pop()));
            break;
        case STEP:
            push(collatz(pop()));
            break;
        case DROP:
            pop();
            break;
        default:
            never_called();
        }
    }
    return pop();
}

int main(int count, char **words)
{
    static char code[] = {PUSH, PUSH, ADD, MIX, STEP, PUSH, STEP, ADD, PUSH, DROP};
    long sum = 0;
    for (long i = count > 1 ? atol(words[1]) : 0; i > 0; i--)
        sum += interpret(code, sizeof code, i);
    return sum < 0;
}
