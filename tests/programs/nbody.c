/*
 * nbody [SECONDS]: gravity by direct summation, with the forces given three quarters of the CPU
 * time and the energy one. Tests find its loops by the comments that end their lines. Build it with
 * -fno-math-errno.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "spin.h"

#define COUNT 300
#define SOFTENING 0.01

struct body {
    double x, y, z, vx, vy, vz, mass;
};

static struct body bodies[COUNT];

static inline double distance(const struct body *a, const struct body *b)
{
    double dx = a->x - b->x, dy = a->y - b->y, dz = a->z - b->z;
    return sqrt(dx * dx + dy * dy + dz * dz + SOFTENING);
}

KEEP static void advance(struct body *all, int count, double step)
{
    for (int i = 0; i < count; i++) { /* pulled */
        double ax = 0, ay = 0, az = 0;
        for (int j = 0; j < count; j++) { /* pulling */
            double r = distance(&all[i], &all[j]);
            double pull = all[j].mass / (r * r * r);
            ax += pull * (all[j].x - all[i].x);
            ay += pull * (all[j].y - all[i].y);
            az += pull * (all[j].z - all[i].z);
        }
        all[i].vx += step * ax;
        all[i].vy += step * ay;
        all[i].vz += step * az;
    }
    for (int i = 0; i < count; i++) { /* move */
        all[i].x += step * all[i].vx;
        all[i].y += step * all[i].vy;
        all[i].z += step * all[i].vz;
    }
}

KEEP static double energy(const struct body *all, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)     /* first */
        for (int j = 0; j < count; j++) /* second */
            sum -= all[i].mass * all[j].mass / distance(&all[i], &all[j]);
    return sum;
}

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? strtod(argv[1], NULL) : 0.4, start = cpu_seconds(), last = 0;
    for (int i = 0; i < COUNT; i++)
        bodies[i] = (struct body){i % 7, i % 11, i % 13, .mass = 1 + i % 3};
    while (cpu_seconds() < start + 0.75 * seconds)
        advance(bodies, COUNT, 1e-3);
    while (cpu_seconds() < start + seconds)
        last = energy(bodies, COUNT);
    printf("%g\n", last);
    return 0;
}
