/* matmul [SECONDS]: a matrix multiply. Tests find its loops by the comments that end their lines.
 */
#include <stdio.h>
#include <stdlib.h>

#include "spin.h"

#define SIZE 160

static double a[SIZE * SIZE], b[SIZE * SIZE], c[SIZE * SIZE];

KEEP static void multiply(int n, const double *left, const double *right, double *product)
{
    for (int i = 0; i < n; i++) {     /* rows */
        for (int j = 0; j < n; j++) { /* columns */
            double sum = 0;
            for (int k = 0; k < n; k++)                    /* terms */
                sum += left[i * n + k] * right[k * n + j]; /* hot */
            product[i * n + j] = sum;
        }
    }
}

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? strtod(argv[1], NULL) : 0.3;
    for (int i = 0; i < SIZE * SIZE; i++) {
        a[i] = i % 7;
        b[i] = i % 5;
    }
    while (cpu_seconds() < seconds) /* repeat */
        multiply(SIZE, a, b, c);
    printf("%g\n", c[SIZE + 1]);
    return 0;
}
