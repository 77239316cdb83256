/* Which occurrences are one finding, and that none is dropped. */
#include "tests/twins/streaming.h"

#define NO_JUMP __asm__ volatile("") /* keeps the function on the stack */

static __attribute__((noinline)) void engine_race(bool bug)
{
    race_once(bug);
    NO_JUMP;
}

TWIN(one_wrapper_with_two_callers, RACE)
{
    expect("findings", "2");
    engine_race(bug);
    engine_race(bug);
    NO_JUMP;
}

TWIN(one_store_races_with_many_draws, RACE)
{
    expect("findings", "9");
    struct mapped vertices = map_vertices(PAGE);
    glDrawArrays(GL_POINTS, 0, 1);
    glDrawArrays(GL_POINTS, 1, 1);
    glDrawArrays(GL_POINTS, 2, 1);
    glDrawArrays(GL_POINTS, 3, 1);
    glDrawArrays(GL_POINTS, 4, 1);
    glDrawArrays(GL_POINTS, 5, 1);
    glDrawArrays(GL_POINTS, 6, 1);
    glDrawArrays(GL_POINTS, 7, 1);
    glDrawArrays(GL_POINTS, 8, 1);
    if (!bug)
        glFinish();
    scribble(vertices.bytes, PAGE);
}
