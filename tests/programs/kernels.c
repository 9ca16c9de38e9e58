/* Loops whose work for each element is easy to count. They are compiled and never run. */
#include <math.h>

double outside(double);

void axpy(long n, float a, const float *restrict x, float *restrict y)
{
    for (long i = 0; i < n; i++) /* axpy */
        y[i] += a * x[i];
}

void may_overlap(long n, const double *x, double *y)
{
    for (long i = 0; i < n; i++) /* overlap */
        y[i] += x[i];
}

void norm(long n, const double *restrict x, double *restrict y)
{
    for (long i = 0; i < n; i++)
        y[i] = y[i] / sqrt(x[i]);
}

void recurrence(long n, double a, double *x)
{
    double last = 0;
    for (long i = 0; i < n; i++) /* recurrence */
        x[i] = last = last * a + x[i];
}

void pick(long n, const int *restrict index, const float *restrict x, float *restrict y)
{
    for (long i = 0; i < n; i++)
        y[i] = x[index[i]];
}

void calling(long n, double *x)
{
    for (long i = 0; i < n; i++) /* calling */
        x[i] = outside(x[i]);
}

void integers(long n, const int *restrict x, int *restrict y)
{
    for (long i = 0; i < n; i++)
        y[i] += x[i];
}
