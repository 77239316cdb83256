/* A driver with a function that gl.xml lacks. It takes more arguments of each kind than there are registers.
 */
#include "tests/process/newer.h"

double glWeighNEWER(NEWER_PARAMETERS)
{
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * (double)i + 10 * q + 11 * r +
           12 * s + 13 * t + 14 * u + 15 * v + 16 * w + 17 * x + 18 * y + 19 * z;
}
