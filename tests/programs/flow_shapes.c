/*
 * One function for each shape of control flow that the loops view must get right. The tests only
 * compile it, for every machine, and find lines by the comments that end them.
 */
#include <stdio.h>
#include <stdlib.h>

#include "spin.h"

static volatile long sink;

KEEP static long opaque(long value)
{
    return sink += value;
}

KEEP __attribute__((cold)) static long rarely(long value)
{
    return sink -= value;
}

KEEP __attribute__((noreturn)) static void give_up(long value)
{
    printf("%ld\n", value);
    exit(1);
}

/* The loop closes only through the table, and one case holds a loop of its own. */
KEEP static long switch_in_loop(const unsigned char *code, long sum)
{
    for (;;) {
        switch (*code++) { /* switch */
        case 0:
            sum += opaque(1);
            break;
        case 1:
            sum *= opaque(sum);
            break;
        case 2:
            sum -= sink;
            break;
        case 3:
            for (long left = sink; left > 0; left--) /* case loop */
                sum ^= opaque(left);
            break;
        case 4:
            sum <<= 1;
            break;
        case 5:
            sink = sum;
            break;
        case 6:
            sum = opaque(sum) >> 3;
            break;
        case 7:
            sum |= opaque(7);
            break;
        case 8:
            sum &= opaque(8);
            break;
        case 9:
            sum = ~sum;
            break;
        case 10:
            sum += rarely(sum);
            break;
        case 11:
            sum -= opaque(11);
            break;
        default:
            return sum;
        }
    }
}

KEEP static long computed_goto(const unsigned char *code, long sum)
{
    static void *const labels[] = {&&add, &&twice, &&store, &&halt};
    goto *labels[*code++];
add:
    sum += opaque(sum);
    goto *labels[*code++];
twice:
    sum *= 2;
    goto *labels[*code++];
store:
    sink = sum;
    goto *labels[*code++];
halt:
    return sum;
}

KEEP static long unknown_jump(const unsigned char *code, long sum)
{
    void *volatile next[2];
    next[0] = &&again;
    next[1] = &&done;
    for (long i = 0; i < sink; i++)
        sum += opaque(i);
again:
    sum += opaque(sum);
    goto *next[*code++];
done:
    return sum;
}

KEEP static long tail_call(long (*then)(long), long count)
{
    long sum = 0;
    for (long i = 0; i < count; i++)
        sum += opaque(i);
    return then(sum);
}

KEEP static long two_ways_in(long count, long sum)
{
    if (sink)
        goto second;
first:
    sum += opaque(count) + opaque(sum) + opaque(1) + opaque(2);
    if (--count < 0)
        return sum;
second:
    sum ^= opaque(sum) + opaque(count) + opaque(3) + opaque(4);
    if (--count >= 0)
        goto first;
    return -sum;
}

KEEP static long cold_in_loop(const long *values, long count)
{
    long sum = 0;
    for (long i = 0; i < count; i++) { /* cold loop */
        if (values[i] < 0)
            sum += rarely(i) * rarely(sum);
        sum += values[i];
    }
    return sum;
}

/* What follows each fatal call in memory jumps back above it. */
KEEP static long no_loop(long a, long b)
{
    if (__builtin_expect(a == 3, 0))
        a = opaque(b);
    if (opaque(a) == 1)
        give_up(a);
    if (__builtin_expect(b == 5, 0))
        b = opaque(a);
    if (opaque(b) == 2)
        abort();
    return a + b;
}

static inline long sum_row(const long *row, long count)
{
    long sum = 0;
    for (long i = 0; i < count; i++) /* inlined loop */
        sum += opaque(row[i]);
    return sum;
}

KEEP static long holds_inlined(const long *const *rows, long count)
{
    long sum = 0;
    for (long i = 0; i < count; i++) /* holding loop */
        sum += sum_row(rows[i], sink);
    return sum;
}

/* At -O3 gcc jams, vectorises and threads this into several irreducible copies. */
KEEP static void multiply_by_rows(int n, const double *restrict a, const double *restrict b,
                                  double *restrict c)
{
    for (int i = 0; i < n; i++)         /* rows */
        for (int k = 0; k < n; k++)     /* terms */
            for (int j = 0; j < n; j++) /* columns */
                c[i * n + j] += a[i * n + k] * b[k * n + j];
}

int main(int argc, char **argv)
{
    const unsigned char *code = (const unsigned char *)argv[0];
    const long values[] = {argc};
    if (argc < 100)
        return 0;
    multiply_by_rows(0, NULL, NULL, NULL);
    return (int)(switch_in_loop(code, argc) + computed_goto(code, argc) + unknown_jump(code, argc) +
                 tail_call(opaque, argc) + two_ways_in(argc, 1) + cold_in_loop(values, 1) +
                 no_loop(argc, 2) + holds_inlined((const long *const *)argv, 1));
}
