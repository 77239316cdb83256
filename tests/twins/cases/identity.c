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

#define THRICE(statement) \
    statement;            \
    statement;            \
    statement

TWIN(one_store_races_with_many_draws, RACE)
{
    expect("findings", "9");
    struct mapped vertices = map_vertices(PAGE);
    GLint first = 0;
    THRICE(THRICE(glDrawArrays(GL_POINTS, first++, 1)));
    if (!bug)
        glFinish();
    scribble(vertices.bytes, PAGE);
}
