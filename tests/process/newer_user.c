/* A library that was built against a newer GL than glsan. */
#include "tests/process/newer.h"

double weigh(NEWER_PARAMETERS)
{
    return glWeighNEWER(a, b, c, d, e, f, g, h, i, q, r, s, t, u, v, w, x, y, z);
}
