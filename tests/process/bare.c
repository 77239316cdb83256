/* A constructor that calls GL before glsan has seen its library. */
#include <GL/gl.h>

__attribute__((constructor)) static void flush_early(void)
{
    glFlush();
}
