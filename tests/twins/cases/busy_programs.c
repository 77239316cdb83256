/* Programs that have made many calls in a row, after which glsan takes shortcuts. */
#include "tests/twins/streaming.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static void keep_busy(void)
{
    enum { CALLS = 10000 };
    for (int i = 0; i < CALLS; i++)
        glBindBuffer(GL_COPY_READ_BUFFER, 0);
}

enum { BLOCK = 1024, FAR = 2048 };
static GLuint buffer, arrays[2];
static EGLContext sharer;

static __attribute__((noinline)) void draw_thrice(GLint first)
{
    for (volatile int i = 0; i < 3; i++)
        glDrawArrays(GL_POINTS, first, 10);
}

/* Draws vertices 10 to 19 and a uniform block from a buffer that was never mapped. The shader writes no
 * buffer, so each draw after the first is a plain repeat. */
static struct mapped drawn_around(void (*between)(void), GLint first)
{
    const char *source = "#version 450\n"
                         "layout(location = 0) in vec4 position; layout(location = 1) in vec4 extra;"
                         "layout(std140, binding = 1) uniform Object { vec4 shift; };"
                         "out gl_PerVertex { vec4 gl_Position; };"
                         "void main() { gl_Position = position + extra + shift; }";
    buffer = buffer_with(GL_ARRAY_BUFFER, PAGE, NULL);
    glUseProgram(glCreateShaderProgramv(GL_VERTEX_SHADER, 1, &source));
    glBindBufferRange(GL_UNIFORM_BUFFER, 1, buffer, BLOCK, VERTEX);
    glGenVertexArrays(LENGTH(arrays), arrays);
    for (size_t i = LENGTH(arrays); i--;) {
        glBindVertexArray(arrays[i]);
        glVertexAttribPointer(0, 4, GL_FLOAT, GL_FALSE, VERTEX, AT(i * FAR));
        glVertexAttribPointer(1, 4, GL_FLOAT, GL_FALSE, VERTEX, AT(FAR));
        glEnableVertexAttribArray(0);
    }
    sharer = context_create(eglGetCurrentContext());
    keep_busy();
    draw_thrice(10);
    between();
    draw_thrice(first);
    expect("coverage.gpu_commands", "6");
    return (struct mapped){buffer, glMapBufferRange(GL_ARRAY_BUFFER, 0, PAGE, UNSYNCHRONIZED), PAGE};
}

static void do_nothing(void)
{
}

static void enable_attribute(void)
{
    glEnableVertexAttribArray(1);
}

static void slide_uniforms(void)
{
    glBindBufferRange(GL_UNIFORM_BUFFER, 1, buffer, FAR, VERTEX);
}

static void change_array(void)
{
    glBindVertexArray(arrays[1]);
}

static void *map_synchronized(void *context)
{
    context_enter(context);
    require(glMapNamedBufferRange(buffer, 0, PAGE, GL_MAP_READ_BIT));
    glUnmapNamedBuffer(buffer);
    context_switch(EGL_NO_CONTEXT);
    return NULL;
}

static void map_on_another_thread(void)
{
    run_in_thread(map_synchronized, sharer);
}

#define REPEAT(id, between, first, ...)                                        \
    TWIN(id, RACE)                                                             \
    {                                                                          \
        struct mapped whole = drawn_around(between, first);                    \
        PROVOKE(whole, VERTICES(10, 10), BYTES(BLOCK, VERTEX), ##__VA_ARGS__); \
        glUnmapBuffer(GL_ARRAY_BUFFER);                                        \
    }                                                                          \
    struct twin

REPEAT(draw_repeated_after_a_proof, glFinish, 10);
REPEAT(draw_repeated_after_another_thread_mapped, map_on_another_thread, 10);
REPEAT(draw_repeated_with_other_vertices, do_nothing, 200, VERTICES(200, 10));
REPEAT(draw_repeated_with_another_attribute, enable_attribute, 10, BYTES(FAR + 10 * VERTEX, 10 * VERTEX));
REPEAT(draw_repeated_with_other_uniforms, slide_uniforms, 10, BYTES(FAR, VERTEX));
REPEAT(draw_repeated_with_another_array, change_array, 10, BYTES(FAR + 10 * VERTEX, 10 * VERTEX));

/* Eight draws in rhythm, and then one that differs from the next in the rhythm by the variant alone. */
enum { RUN = 8, PERIOD = 256 };
enum { IN_RHYTHM, SKIPS_VERTICES, SKIPS_UNIFORMS };
TWIN(draws_in_rhythm, RACE, .variant = IN_RHYTHM)
{
    enum { VERTICES_AT = 0, UNIFORMS_AT = PAGE };
    const char *source = "#version 450\n"
                         "layout(location = 0) in vec4 position; out gl_PerVertex { vec4 gl_Position; };"
                         "layout(std140, binding = 1) uniform Object { vec4 shift; };"
                         "void main() { gl_Position = position + shift; }";
    struct mapped ring = map_filled(GL_ARRAY_BUFFER, 2 * PAGE);
    glUseProgram(glCreateShaderProgramv(GL_VERTEX_SHADER, 1, &source));
    glVertexAttribPointer(0, 4, GL_FLOAT, GL_FALSE, VERTEX, NULL);
    glEnableVertexAttribArray(0);
    keep_busy();
    size_t vertices = 0, uniforms = 0;
    for (volatile size_t draw = 0; draw <= RUN; draw++) {
        vertices = VERTICES_AT + (draw + (draw == RUN && twin->variant == SKIPS_VERTICES)) * PERIOD;
        uniforms = UNIFORMS_AT + (draw + (draw == RUN && twin->variant == SKIPS_UNIFORMS)) * PERIOD;
        glBindBufferRange(GL_UNIFORM_BUFFER, 1, ring.id, uniforms, VERTEX);
        glDrawArrays(GL_POINTS, vertices / VERTEX, 3);
    }
    expect("coverage.gpu_commands", "%d", RUN + 1);
    PROVOKE(ring, ROWS(VERTICES_AT, 3 * VERTEX, PERIOD, RUN), BYTES(vertices, 3 * VERTEX),
            ROWS(UNIFORMS_AT, VERTEX, PERIOD, RUN), BYTES(uniforms, VERTEX));
}
VARIANT(vertices_break_the_rhythm, draws_in_rhythm, RACE, .variant = SKIPS_VERTICES);
VARIANT(uniforms_break_the_rhythm, draws_in_rhythm, RACE, .variant = SKIPS_UNIFORMS);

static void *scribble_region(void *bytes)
{
    scribble(bytes, REGION);
    return NULL;
}

static void kill_on_unusual_calls(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_prctl, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PR_GET_SECCOMP, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    need_filter(steps, LENGTH(steps));
}

/* The fault handler on another thread has to win the lock back. */
TWIN(worker_races_a_busy_renderer, TRAPPED_RACE)
{
    struct mapped vertices = map_vertices(REGION);
    keep_busy();
    run_shader_once();
    if (twin->variant)
        kill_on_unusual_calls();
    draw_slot(0);
    if (!bug)
        glFinish();
    run_in_thread(scribble_region, vertices.bytes);
}
VARIANT(worker_races_a_sandboxed_renderer, worker_races_a_busy_renderer, TRAPPED_RACE, .variant = 1);

/* Large draws make glsan advise the kernel on their pages, but not under a filter. */
TWIN(large_draw_in_a_sandbox, TRAPPED_RACE)
{
    enum { SIZE = 4 << 20 };
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_madvise, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, MADV_RANDOM, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, MADV_NOHUGEPAGE, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct mapped vertices = map_vertices(SIZE);
    run_shader_once();
    need_filter(steps, LENGTH(steps));
    glDrawArrays(GL_POINTS, 0, SIZE / VERTEX);
    if (!bug)
        glFinish();
    scribble(vertices.bytes + SIZE / 2, 1);
}
