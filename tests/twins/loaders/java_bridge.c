/* The native methods of Scenario.java. JNI's first two arguments are pointers that these do not need. */
#include "tests/twins/loaders/loader.h"
#include <stdint.h>

int64_t Java_Scenario_open(void *environment, void *class)
{
    (void)environment, (void)class;
    return (intptr_t)scenario_open("egl");
}

void Java_Scenario_draw(void *environment, void *class, uint8_t wait)
{
    (void)environment, (void)class;
    scenario_draw(wait);
}
