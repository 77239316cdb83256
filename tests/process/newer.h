#ifndef TESTS_PROCESS_NEWER_H
#define TESTS_PROCESS_NEWER_H

#define NEWER_PARAMETERS                                                                             \
    int a, int b, int c, int d, int e, int f, int g, int h, long long i, float q, double r, float s, \
        double t, float u, double v, float w, double x, float y, double z

double glWeighNEWER(NEWER_PARAMETERS);

#endif
