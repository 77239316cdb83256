/* Never run: the tests of reports take addresses from the marked calls. */
#include <stdio.h>

#define APART __attribute__((noinline))

APART void create_ring(void)
{
    puts("storage"); /* @create */
}

APART void create_other(void)
{
    puts("other storage"); /* @create_other */
}

APART void fill_particles(void)
{
    puts("store"); /* @fill */
}

APART void fill_sparks(void)
{
    puts("other store"); /* @fill_other */
}

APART void draw_particles(void)
{
    puts("first draw");  /* @draw */
    puts("second draw"); /* @draw_again */
}

static inline __attribute__((always_inline)) void draw_inner(void)
{
    puts("inlined draw"); /* @inlined */
}

APART void render_frame(void)
{
    puts("wait");  /* @wait */
    draw_inner();  /* @inliner */
    puts("fence"); /* @fence */
}

int main(void)
{
    puts("frame"); /* @main */
    return 0;
}
