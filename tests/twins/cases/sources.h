/* Programs that are made from whole sources, for the cases about shaders. */
#ifndef TWINS_CASES_SOURCES_H
#define TWINS_CASES_SOURCES_H

#include "tests/twins/streaming.h"

/* A `main` that adds a uvec4 to the checksum, as use_shader makes it. */
#define SUM_BLOCK "layout(std430, binding = 7) buffer Sum { uint sum; };\n"
#define SUM_OF(value) \
    SUM_BLOCK "void main() { uvec4 v = " value "; atomicAdd(sum, v.x + v.y + v.z + v.w); }\n"
#define DRAW_POINTS(count) glDrawArrays(GL_POINTS, 0, count)

GLuint source_shader(GLenum stage, const char *source);
/* By glslangValidator. Specialization constant 0 gets that value, unless it is negative.
 */
GLuint spirv_shader(GLenum stage, const char *source, int constant);
/* Links and binds the shaders up to the first 0, and deletes them. */
GLuint use_shaders(const GLuint *shaders);
#define USE_SHADERS(...) use_shaders((const GLuint[]){__VA_ARGS__, 0})
GLuint program_in_use(void);
/* A filled, coherent buffer of PAGE bytes at the first 8 uniform bindings and at storage binding 0. */
struct mapped bound_everywhere(void);
GLuint texture_over(GLenum format, GLuint buffer);

#endif
