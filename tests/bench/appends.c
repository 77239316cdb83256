/* The appends of draws.c, as other renderers would lay them out and draw them. */
#include "tests/bench/bench.h"
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>

#define POSITION "layout(location = 0) in vec4 position;"
#define BLOCK(members) POSITION "layout(std140, binding = 0) uniform Object { " members " };"
enum { UNIFORM_SIZE = 64, ALIGNMENT = 256 };

static size_t draw_size(void)
{
    return settings.vertices * VERTEX_SIZE;
}

static size_t period(void)
{
    return roundup(UNIFORM_SIZE + draw_size(), ALIGNMENT);
}

static void shared_create(struct scene *scene)
{
    scene_plan(scene, settings.draws * period(), period());
    scene->vertices = ring_create(scene, GL_ARRAY_BUFFER, settings.draws * period(), GL_TRUE);
    vertex_array_create();
    program_use(BLOCK("mat4 transform;"), "transform * position", NULL);
}

static void shared_draw(struct scene *scene, size_t draw)
{
    size_t offset = ring_offset(scene, &scene->vertices) + draw * period();
    ring_write(&scene->vertices, offset, scene_payload(scene, draw), UNIFORM_SIZE + draw_size());
    glBindBufferRange(GL_UNIFORM_BUFFER, 0, scene->vertices.buffer, offset, UNIFORM_SIZE);
    glDrawArrays(GL_TRIANGLES, (offset + UNIFORM_SIZE) / VERTEX_SIZE, settings.vertices);
}

static void array_create(struct scene *scene)
{
    append_create(scene);
    program_use(BLOCK("vec4 rows[4];"), "mat4(rows[0], rows[1], rows[2], rows[3]) * position", NULL);
}

static void indices_create(struct scene *scene)
{
    append_create(scene);
    uint32_t *indices = checked(calloc(settings.vertices, sizeof *indices), "calloc");
    for (size_t i = 0; i < settings.vertices; i++)
        indices[i] = i;
    static_buffer(GL_ELEMENT_ARRAY_BUFFER, settings.vertices * sizeof *indices, indices);
    free(indices);
}

/* Writes and binds one draw's bytes, and returns the number of its first vertex. */
static GLint push(struct scene *scene, size_t draw, size_t vertices)
{
    size_t offset = ring_offset(scene, &scene->vertices) + scene->cursor;
    size_t uniform = ring_offset(scene, &scene->extra) + draw * (scene->extra.slot_size / settings.draws);
    scene->cursor += vertices * VERTEX_SIZE;
    ring_write(&scene->vertices, offset, scene_payload(scene, draw), vertices * VERTEX_SIZE);
    ring_write(&scene->extra, uniform, scene_payload(scene, draw), UNIFORM_SIZE);
    glBindBufferRange(GL_UNIFORM_BUFFER, 0, scene->extra.buffer, uniform, UNIFORM_SIZE);
    return offset / VERTEX_SIZE;
}

static void equal_draw(struct scene *scene, size_t draw)
{
    glDrawArrays(GL_TRIANGLES, push(scene, draw, settings.vertices), settings.vertices);
}

static void indices_draw(struct scene *scene, size_t draw)
{
    GLint first = push(scene, draw, settings.vertices);
    glDrawElementsBaseVertex(GL_TRIANGLES, settings.vertices, GL_UNSIGNED_INT, NULL, first);
}

static void uneven_draw(struct scene *scene, size_t draw)
{
    size_t vertices = draw % 3 ? settings.vertices : settings.vertices / 2;
    glDrawArrays(GL_TRIANGLES, push(scene, draw, vertices), vertices);
}

static void rebound_draw(struct scene *scene, size_t draw)
{
    GLintptr first = push(scene, draw, settings.vertices);
    glBindVertexBuffer(0, scene->vertices.buffer, first * VERTEX_SIZE, VERTEX_SIZE);
    glDrawArrays(GL_TRIANGLES, 0, settings.vertices);
}

const struct workload append_workloads[] = {
    {"append-shared", "uniforms and vertices take turns in one ring", 5000, 6, 0, shared_create,
     .draw = shared_draw},
    {"append-array", "the uniform block is an array", 5000, 6, 0, array_create, .draw = equal_draw},
    {"append-indexed", "static indices and a base vertex", 5000, 6, 0, indices_create, .draw = indices_draw},
    {"append-uneven", "every third draw is half as large", 5000, 6, 0, append_create, .draw = uneven_draw},
    {"append-rebound", "the vertex buffer is bound anew for each draw", 5000, 6, 0, append_create,
     .draw = rebound_draw},
    {0}};
