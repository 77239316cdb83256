/* Workloads in the manner of real renderers, where state changes between draws and sizes vary. */
#include "tests/bench/bench.h"
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>

#define INPUTS                                                                    \
    "layout(location = 0) in vec4 position; layout(location = 1) in vec2 normal;" \
    "layout(location = 2) in vec2 uv;"
#define ALL_INPUTS "position + vec4(normal, uv)"
#define PLAIN_UNIFORM "layout(location = 0) uniform vec4 shift;"
#define UNIFORM_BLOCK "layout(std140, binding = 0) uniform Object { vec4 shift; };"
enum { STRIDE = 2 * VERTEX_SIZE, QUAD_INDICES = 6, BLOCK_SIZE = 16, BLOCK_ALIGNMENT = 256, TILE = 64 };

static size_t mesh_size(void)
{
    return settings.vertices * STRIDE;
}

static size_t quad_indices(size_t vertices)
{
    return vertices / 4 * QUAD_INDICES;
}

/* From 4 up to `vertices`, and not the same from lap to lap. */
static size_t some_vertices(const struct scene *scene, size_t draw)
{
    return 4 + (scene->frame * 5 + draw * 7) % (settings.vertices / 4) * 4;
}

static void inputs_point(size_t offset)
{
    glVertexAttribPointer(0, 4, GL_FLOAT, GL_FALSE, STRIDE, (void *)offset);
    glVertexAttribPointer(1, 2, GL_FLOAT, GL_FALSE, STRIDE, (void *)(offset + 16));
    glVertexAttribPointer(2, 2, GL_FLOAT, GL_FALSE, STRIDE, (void *)(offset + 24));
}

static GLuint inputs_create(void)
{
    GLuint vertex_array = vertex_array_create();
    inputs_point(0);
    glEnableVertexAttribArray(1);
    glEnableVertexAttribArray(2);
    return vertex_array;
}

static __thread uint16_t *quads;

static void mix_create(struct scene *scene, size_t frame_bytes, const char *declarations)
{
    scene_plan(scene, MAX(frame_bytes, 1), MAX(mesh_size(), (size_t)TILE * TILE * 4));
    quads = checked(calloc(quad_indices(settings.vertices), sizeof *quads), "calloc");
    for (size_t i = 0; i < quad_indices(settings.vertices); i++)
        quads[i] = i / QUAD_INDICES * 4 + "012213"[i % QUAD_INDICES] - '0';
    scene->names = checked(calloc(settings.draws * (settings.fences + 1), sizeof(GLuint)), "calloc");
    scene->program = program_use(declarations, ALL_INPUTS " + shift", NULL);
}

static GLuint quads_create(void)
{
    return static_buffer(GL_ELEMENT_ARRAY_BUFFER, quad_indices(settings.vertices) * sizeof *quads, quads);
}

static void quads_draw(size_t vertices, size_t offset, size_t first)
{
    glDrawElementsBaseVertex(GL_TRIANGLES, quad_indices(vertices), GL_UNSIGNED_SHORT, (void *)offset, first);
}

static void meshes_create(struct scene *scene)
{
    mix_create(scene, 0, INPUTS PLAIN_UNIFORM);
    scene->other_program = program_use(INPUTS PLAIN_UNIFORM, "position + shift", NULL);
    scene->vertex_arrays = checked(calloc(settings.draws, sizeof(GLuint)), "calloc");
    for (size_t mesh = 0; mesh < settings.draws / 2; mesh++) {
        scene->names[2 * mesh] = static_buffer(GL_ARRAY_BUFFER, mesh_size(), scene_payload(scene, mesh));
        scene->vertex_arrays[mesh] = inputs_create();
        scene->names[2 * mesh + 1] = quads_create();
    }
}

static void passes_draw(struct scene *scene, size_t draw)
{
    size_t mesh = draw % (settings.draws / 2);
    if (!mesh)
        glUseProgram(draw ? scene->program : scene->other_program);
    glBindVertexArray(scene->vertex_arrays[mesh]);
    glUniform4fv(0, 1, (const GLfloat *)scene_payload(scene, draw));
    quads_draw(settings.vertices, 0, 0);
}

static void pointers_draw(struct scene *scene, size_t draw)
{
    size_t mesh = draw % (settings.draws / 2);
    if (draw % 8 == 0)
        glUseProgram(draw % 16 ? scene->program : scene->other_program);
    glBindBuffer(GL_ARRAY_BUFFER, scene->names[2 * mesh]);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, scene->names[2 * mesh + 1]);
    inputs_point(0);
    quads_draw(settings.vertices, 0, 0);
}

static void submeshes_create(struct scene *scene)
{
    mix_create(scene, 0, INPUTS UNIFORM_BLOCK);
    static_buffer(GL_ARRAY_BUFFER, settings.draws * mesh_size(), NULL);
    inputs_create();
    quads_create();
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, static_buffer(GL_UNIFORM_BUFFER, BLOCK_SIZE, NULL));
}

static void submeshes_draw(struct scene *scene, size_t draw)
{
    glBufferSubData(GL_UNIFORM_BUFFER, 0, BLOCK_SIZE, scene_payload(scene, draw));
    quads_draw(settings.vertices, 0, draw * settings.vertices);
}

static void ring_mix_create(struct scene *scene, size_t draw_bytes, const char *declarations)
{
    mix_create(scene, settings.draws * draw_bytes, declarations);
    scene->vertices = ring_create(scene, GL_ARRAY_BUFFER, settings.draws * draw_bytes, GL_TRUE);
    inputs_create();
}

/* Appends to this frame's slot, and returns where. */
static size_t ring_push(struct scene *scene, const void *bytes, size_t size, size_t alignment)
{
    size_t offset = roundup(ring_offset(scene, &scene->vertices) + scene->cursor, alignment);
    ring_write(&scene->vertices, offset, bytes, size);
    scene->cursor = offset + size - ring_offset(scene, &scene->vertices);
    return offset;
}

static void sprites_create(struct scene *scene)
{
    ring_mix_create(scene, mesh_size(), INPUTS PLAIN_UNIFORM);
    quads_create();
}

static void sprites_draw(struct scene *scene, size_t draw)
{
    size_t vertices = some_vertices(scene, draw);
    inputs_point(ring_push(scene, scene_payload(scene, draw), vertices * STRIDE, STRIDE));
    quads_draw(vertices, 0, 0);
}

static void one_ring_create(struct scene *scene)
{
    ring_mix_create(scene, roundup(2 * mesh_size(), BLOCK_ALIGNMENT) + BLOCK_ALIGNMENT, INPUTS UNIFORM_BLOCK);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, scene->vertices.buffer);
}

static void one_ring_draw(struct scene *scene, size_t draw)
{
    size_t vertices = some_vertices(scene, draw);
    size_t block = ring_push(scene, scene_payload(scene, draw), BLOCK_SIZE, BLOCK_ALIGNMENT);
    size_t first = ring_push(scene, scene_payload(scene, draw), vertices * STRIDE, STRIDE) / STRIDE;
    size_t indices = ring_push(scene, quads, quad_indices(vertices) * sizeof *quads, sizeof *quads);
    glBindBufferRange(GL_UNIFORM_BUFFER, 0, scene->vertices.buffer, block, BLOCK_SIZE);
    quads_draw(vertices, indices, first);
}

static void queries_create(struct scene *scene)
{
    ring_mix_create(scene, mesh_size(), INPUTS PLAIN_UNIFORM);
    glGenQueries(settings.draws * settings.fences, scene->names);
}

static void queries_draw(struct scene *scene, size_t draw)
{
    size_t first = ring_push(scene, scene_payload(scene, draw), mesh_size(), STRIDE) / STRIDE;
    glBeginQuery(GL_SAMPLES_PASSED, scene->names[scene->frame % settings.fences * settings.draws + draw]);
    glDrawArrays(GL_POINTS, first, settings.vertices);
    glEndQuery(GL_SAMPLES_PASSED);
}

enum { COMMAND_WORDS = 5, COMMAND_SIZE = COMMAND_WORDS * sizeof(GLuint), COMMANDS = 16 };

static void indirect_create(struct scene *scene)
{
    ring_mix_create(scene, (size_t)COMMANDS * (COMMAND_SIZE + STRIDE), INPUTS PLAIN_UNIFORM);
    glBindBuffer(GL_DRAW_INDIRECT_BUFFER, scene->vertices.buffer);
    glVertexAttribDivisor(1, 1);
    glVertexAttribDivisor(2, 1);
    static_buffer(GL_ARRAY_BUFFER, COMMANDS * mesh_size(), NULL);
    glVertexAttribPointer(0, 4, GL_FLOAT, GL_FALSE, STRIDE, NULL);
    quads_create();
}

static void indirect_draw(struct scene *scene, size_t draw)
{
    GLuint commands[COMMANDS][COMMAND_WORDS] = {0};
    for (size_t i = 0; i < COMMANDS; i++) {
        commands[i][0] = quad_indices(settings.vertices);
        commands[i][1] = 1;
        commands[i][3] = i * settings.vertices;
        commands[i][4] = ring_push(scene, scene_payload(scene, draw + i), STRIDE, STRIDE) / STRIDE;
    }
    size_t offset = ring_push(scene, commands, sizeof commands, sizeof(GLuint));
    glMultiDrawElementsIndirect(GL_TRIANGLES, GL_UNSIGNED_SHORT, (void *)offset, COMMANDS, 0);
}

static void tiles_create(struct scene *scene)
{
    ring_mix_create(scene, (size_t)TILE * TILE * 4, INPUTS PLAIN_UNIFORM);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, scene->vertices.buffer);
    glCreateTextures(GL_TEXTURE_2D, 1, scene->names);
    glTextureStorage2D(scene->names[0], 1, GL_RGBA8, 8 * TILE, TILE);
}

static void tiles_draw(struct scene *scene, size_t draw)
{
    size_t offset = ring_push(scene, scene_payload(scene, draw), (size_t)TILE * TILE * 4, 4);
    glTextureSubImage2D(scene->names[0], 0, draw % 8 * TILE, 0, TILE, TILE, GL_RGBA, GL_UNSIGNED_BYTE,
                        (void *)offset);
}

static void orphans_create(struct scene *scene)
{
    mix_create(scene, 0, INPUTS PLAIN_UNIFORM);
    static_buffer(GL_ARRAY_BUFFER, mesh_size(), NULL);
    inputs_create();
}

static void map_and_draw(struct scene *scene, size_t draw, GLbitfield access)
{
    struct ring mapped = {.target = GL_ARRAY_BUFFER};
    mapped.mapping = checked(glMapBufferRange(GL_ARRAY_BUFFER, 0, mesh_size(), access), "glMapBufferRange");
    ring_write(&mapped, 0, scene_payload(scene, draw), mesh_size());
    if (!(access & GL_MAP_PERSISTENT_BIT))
        glUnmapBuffer(GL_ARRAY_BUFFER);
    glDrawArrays(GL_POINTS, 0, settings.vertices);
}

static void orphans_draw(struct scene *scene, size_t draw)
{
    glBufferData(GL_ARRAY_BUFFER, mesh_size(), NULL, GL_STREAM_DRAW);
    map_and_draw(scene, draw, GL_MAP_WRITE_BIT | GL_MAP_UNSYNCHRONIZED_BIT);
}

static void churn_draw(struct scene *scene, size_t draw)
{
    const GLbitfield flags = GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
    glDeleteBuffers(1, &scene->names[draw]);
    glGenBuffers(1, &scene->names[draw]);
    glBindBuffer(GL_ARRAY_BUFFER, scene->names[draw]);
    glBufferStorage(GL_ARRAY_BUFFER, mesh_size(), NULL, flags);
    inputs_point(0);
    map_and_draw(scene, draw, flags);
}

enum { BONES_SIZE = 2 * KIB };

static void bones_create(struct scene *scene)
{
    ring_mix_create(scene, BONES_SIZE,
                    INPUTS "layout(std140, binding = 0) uniform Skeleton { vec4 bones[128]; };\n#define "
                           "shift bones[gl_VertexID]");
    static_buffer(GL_ARRAY_BUFFER, mesh_size(), NULL);
    inputs_point(0);
}

static void bones_draw(struct scene *scene, size_t draw)
{
    size_t offset = ring_push(scene, scene_payload(scene, draw), BONES_SIZE, BLOCK_ALIGNMENT);
    glBindBufferRange(GL_UNIFORM_BUFFER, 0, scene->vertices.buffer, offset, BONES_SIZE);
    glDrawArrays(GL_POINTS, 0, settings.vertices);
}

static void small_rings_create(struct scene *scene)
{
    mix_create(scene, settings.draws * mesh_size(), INPUTS PLAIN_UNIFORM);
    scene->rings = checked(calloc(settings.draws, sizeof *scene->rings), "calloc");
    scene->vertex_arrays = checked(calloc(settings.draws, sizeof(GLuint)), "calloc");
    for (size_t i = 0; i < settings.draws; i++) {
        scene->rings[i] = ring_create(scene, GL_ARRAY_BUFFER, mesh_size(), GL_TRUE);
        scene->vertex_arrays[i] = inputs_create();
    }
}

static void small_rings_draw(struct scene *scene, size_t draw)
{
    size_t offset = ring_offset(scene, &scene->rings[draw]);
    ring_write(&scene->rings[draw], offset, scene_payload(scene, draw), mesh_size());
    glBindVertexArray(scene->vertex_arrays[draw]);
    glDrawArrays(GL_POINTS, offset / STRIDE, settings.vertices);
}

static void pool_create(struct scene *scene)
{
    sprites_create(scene);
    for (size_t mesh = 0; mesh < settings.draws; mesh++)
        ring_push(scene, scene_payload(scene, mesh), mesh_size(), STRIDE);
}

static void pool_draw(struct scene *scene, size_t draw)
{
    enum { PRIME = 7919 };
    quads_draw(settings.vertices, 0, (scene->frame + draw) * PRIME % settings.draws * settings.vertices);
}

static void new_indices_draw(struct scene *scene, size_t draw)
{
    glBufferSubData(GL_ELEMENT_ARRAY_BUFFER, 0, quad_indices(settings.vertices) * sizeof *quads, quads);
    sprites_draw(scene, draw);
}

enum { STORED_RANGE = 256 };

static void stores_create(struct scene *scene)
{
    mix_create(scene, 0, INPUTS UNIFORM_BLOCK);
    vertex_array_create();
    program_use("layout(binding = 0) buffer Particle { vec4 particle; };", "(particle += 1)", NULL);
    scene->vertices.buffer = static_buffer(GL_SHADER_STORAGE_BUFFER, settings.draws * STORED_RANGE, NULL);
}

static void stores_draw(struct scene *scene, size_t draw)
{
    glBindBufferRange(GL_SHADER_STORAGE_BUFFER, 0, scene->vertices.buffer, draw * STORED_RANGE, STORED_RANGE);
    glDrawArrays(GL_POINTS, 0, 1);
    glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
}

#define MIX(name, meaning, draws, vertices, create, step)       \
    {                                                           \
        name, meaning, draws, vertices, 0, create, .draw = step \
    }

const struct workload mix_workloads[] = {
    MIX("passes", "static meshes, each with its own buffers, in two passes", 4000, 96, meshes_create,
        passes_draw),
    MIX("pointers", "the same with one vertex array, pointed anew for each draw", 4000, 96, meshes_create,
        pointers_draw),
    MIX("submeshes", "parts of one static buffer, with a glBufferSubData for each", 2000, 96,
        submeshes_create, submeshes_draw),
    MIX("sprites", "batches of any size, with static indices and moving pointers", 2000, 64, sprites_create,
        sprites_draw),
    MIX("one-ring", "uniforms, vertices and indices of any size share a ring", 2000, 64, one_ring_create,
        one_ring_draw),
    MIX("queries", "a query around each streamed draw", 200, 256, queries_create, queries_draw),
    MIX("indirect", "16 indirect commands a draw, each with a streamed instance", 200, 96, indirect_create,
        indirect_draw),
    MIX("tiles", "texture uploads of 16 KiB from a ring", 100, 4, tiles_create, tiles_draw),
    MIX("bones", "a uniform block with an array, streamed for each draw", 1000, 96, bones_create, bones_draw),
    MIX("small-rings", "each draw has a ring of its own", 10000, 256, small_rings_create, small_rings_draw),
    MIX("pool", "static meshes in one mapped buffer, drawn out of order", 2000, 96, pool_create, pool_draw),
    MIX("new-indices", "as sprites, with a glBufferSubData of indices for each", 2000, 64, sprites_create,
        new_indices_draw),
    MIX("stores", "each draw stores to a range of its own, before a barrier", 1000, 4, stores_create,
        stores_draw),
    MIX("orphans", "glBufferData, a map, an unmap and a draw", 1000, 64, orphans_create, orphans_draw),
    MIX("churn", "a new persistent buffer for each draw", 200, 256, orphans_create, churn_draw),
    {0}};
