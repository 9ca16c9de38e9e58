/* Two nested loops around an inlined function, for the HTML report and the exports. */
#include <time.h>

#define SIDE 256

static unsigned image[SIDE][SIDE];

unsigned blend(int rows, int columns, unsigned sum);

static inline __attribute__((always_inline)) unsigned mix(unsigned value, unsigned divisor)
{
    value = value * 2654435761u + 1;
    value += value / divisor;
    return value ^ value % (divisor + 2);
}

__attribute__((noinline)) unsigned blend(int rows, int columns, unsigned sum)
{
    for (int row = 0; row < rows; row++) {
        for (int column = 0; column < columns; column++) {
            sum += mix(sum, image[row][column] | 3);
            image[row][column] = sum % (unsigned)(columns + row);
        }
    }
    return sum;
}

int main(void)
{
    unsigned sum = 1;
    while (clock() < CLOCKS_PER_SEC / 2)
        sum = blend(SIDE, SIDE, sum);
    return 0;
}
