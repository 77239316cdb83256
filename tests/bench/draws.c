/* The workloads that draw. All are correct unless race=1. */
#include "tests/bench/bench.h"
#include <err.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define POSITION "layout(location = 0) in vec4 position;"
enum { UNIFORM_SIZE = 64, INDICES_PER_VERTEX = 3, VERTEX_ARRAYS = 64 };

static size_t draw_size(void)
{
    return settings.vertices * VERTEX_SIZE;
}

static size_t frame_size(void)
{
    return settings.draws * draw_size();
}

static void vertices_create(struct scene *scene, size_t slot_size, GLboolean persistent)
{
    scene->vertices = ring_create(scene, GL_ARRAY_BUFFER, slot_size, persistent);
    vertex_array_create();
    scene->program = program_use(POSITION, "position", NULL);
}

/* Appends one draw's vertices to this frame's slot, and returns the number of the first. */
static GLint vertices_append(struct scene *scene, size_t slot, size_t draw)
{
    size_t offset = slot + draw * draw_size();
    ring_write(&scene->vertices, offset, scene_payload(scene, draw), draw_size());
    return offset / VERTEX_SIZE;
}

void append_create(struct scene *scene)
{
    GLint alignment;
    glGetIntegerv(GL_UNIFORM_BUFFER_OFFSET_ALIGNMENT, &alignment);
    size_t uniforms = settings.draws * roundup(MAX(settings.alignment, UNIFORM_SIZE), (size_t)alignment);
    scene_plan(scene, frame_size() + uniforms, MAX(draw_size(), UNIFORM_SIZE));
    vertices_create(scene, frame_size(), GL_TRUE);
    scene->extra = ring_create(scene, GL_UNIFORM_BUFFER, uniforms, GL_TRUE);
    scene->program = program_use(POSITION "layout(std140, binding = 0) uniform Object { mat4 transform; };",
                                 "transform * position", NULL);
}

void append_draw(struct scene *scene, size_t draws)
{
    size_t slot = ring_offset(scene, &scene->vertices), uniform = ring_offset(scene, &scene->extra);
    size_t uniform_stride = scene->extra.slot_size / settings.draws;
    for (size_t draw = 0; draw < draws; draw++, uniform += uniform_stride) {
        GLint first = vertices_append(scene, slot, draw);
        ring_write(&scene->extra, uniform, scene_payload(scene, draw), UNIFORM_SIZE);
        glBindBufferRange(GL_UNIFORM_BUFFER, 0, scene->extra.buffer, uniform, UNIFORM_SIZE);
        glDrawArrays(GL_TRIANGLES, first, settings.vertices);
    }
}

static void append_frame(struct scene *scene)
{
    frame_begin(scene);
    append_draw(scene, settings.draws);
    frame_end(scene);
}

static void large_create(struct scene *scene)
{
    scene_plan(scene, frame_size(), draw_size());
    vertices_create(scene, frame_size(), GL_TRUE);
}

static void large_frame(struct scene *scene)
{
    frame_begin(scene);
    size_t slot = ring_offset(scene, &scene->vertices);
    for (size_t draw = 0; draw < settings.draws; draw++)
        glDrawArrays(GL_POINTS, vertices_append(scene, slot, draw), settings.vertices);
    frame_end(scene);
}

static size_t index_count(void)
{
    return settings.vertices * INDICES_PER_VERTEX;
}

/* Triangles of a strip that names every vertex, followed by more of the same so that a draw can start
 * anywhere in the first `vertices` triangles. */
static __thread uint16_t *strip;

static void indices_create(struct scene *scene, size_t draws)
{
    if (settings.vertices > UINT16_MAX + 1)
        errx(EXIT_FAILURE, "16-bit indices reach 65536 vertices");
    strip = checked(calloc(2 * index_count(), sizeof *strip), "calloc");
    for (size_t i = 0; i < 2 * index_count(); i++)
        strip[i] = (i / 3 + i % 3) % settings.vertices;
    size_t size = draws * index_count() * sizeof *strip;
    scene->extra = ring_create(scene, GL_ELEMENT_ARRAY_BUFFER, size, GL_TRUE);
    scene->used_bytes += 2 * scene->slots * size;
}

static void indexed_create(struct scene *scene)
{
    large_create(scene);
    indices_create(scene, settings.draws);
}

static void indexed_frame(struct scene *scene)
{
    frame_begin(scene);
    size_t slot = ring_offset(scene, &scene->vertices), offset = ring_offset(scene, &scene->extra);
    size_t size = index_count() * sizeof *strip;
    for (size_t draw = 0; draw < settings.draws; draw++, offset += size) {
        GLint first = vertices_append(scene, slot, draw);
        ring_write(&scene->extra, offset, strip + (scene->frame + draw) % settings.vertices * 3, size);
        glDrawElementsBaseVertex(GL_TRIANGLES, index_count(), GL_UNSIGNED_SHORT, (void *)offset, first);
    }
    frame_end(scene);
}

static void unmapped_create(struct scene *scene)
{
    scene_plan(scene, draw_size(), draw_size());
    scene->used_bytes = 0;
    scene->vertex_arrays = checked(calloc(VERTEX_ARRAYS, sizeof(GLuint)), "calloc");
    for (size_t i = 0; i < VERTEX_ARRAYS; i++) {
        static_buffer(GL_ARRAY_BUFFER, draw_size(), scene_payload(scene, i));
        scene->vertex_arrays[i] = vertex_array_create();
    }
    program_use(POSITION, "position", NULL);
}

static void unmapped_frame(struct scene *scene)
{
    frame_begin(scene);
    for (size_t draw = 0; draw < settings.draws; draw++) {
        glBindVertexArray(scene->vertex_arrays[draw % VERTEX_ARRAYS]);
        glDrawArrays(GL_TRIANGLES, 0, settings.vertices);
    }
    frame_end(scene);
}

static void remap_create(struct scene *scene)
{
    scene_plan(scene, frame_size(), draw_size());
    vertices_create(scene, frame_size(), GL_FALSE);
}

/* Each draw maps its own bytes, or the whole buffer, without synchronization. */
static void remap_draws(struct scene *scene, GLboolean whole)
{
    GLbitfield access = GL_MAP_WRITE_BIT | GL_MAP_UNSYNCHRONIZED_BIT;
    if (settings.explicit_flush)
        access |= GL_MAP_FLUSH_EXPLICIT_BIT;
    struct ring mapped = scene->vertices;
    size_t offset = ring_offset(scene, &mapped);
    size_t length = whole ? scene->slots * mapped.slot_size : draw_size();
    frame_begin(scene);
    for (size_t draw = 0; draw < settings.draws; draw++, offset += draw_size()) {
        size_t start = whole ? 0 : offset;
        mapped.mapping =
            checked(glMapBufferRange(GL_ARRAY_BUFFER, start, length, access), "glMapBufferRange");
        ring_write(&mapped, offset - start, scene_payload(scene, draw), draw_size());
        glUnmapBuffer(GL_ARRAY_BUFFER);
        glDrawArrays(GL_TRIANGLE_STRIP, offset / VERTEX_SIZE, settings.vertices);
    }
    frame_end(scene);
}

static void remap_frame(struct scene *scene)
{
    remap_draws(scene, GL_FALSE);
}

static void remap_whole_frame(struct scene *scene)
{
    remap_draws(scene, GL_TRUE);
}

static void storage_create_slots(struct scene *scene, size_t slot_size)
{
    scene_plan(scene, slot_size, draw_size());
    scene->vertices = ring_create(scene, GL_SHADER_STORAGE_BUFFER, slot_size, GL_TRUE);
    scene->vertices.written = frame_size();
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, scene->vertices.buffer);
    GLuint vertex_array;
    glGenVertexArrays(1, &vertex_array);
    glBindVertexArray(vertex_array);
    program_use("layout(std430, binding = 0) readonly buffer Ring { vec4 positions[]; };",
                "positions[gl_VertexID]", NULL);
}

static void storage_create(struct scene *scene)
{
    size_t share = settings.ring_kib / settings.fences * KIB;
    storage_create_slots(scene, MAX(share, frame_size()));
}

static void storage_lap_create(struct scene *scene)
{
    storage_create_slots(scene, frame_size());
}

static void mesh_create(struct scene *scene)
{
    scene_plan(scene, draw_size(), draw_size());
    scene->slots = 1;
    scene->used_bytes = draw_size();
    vertices_create(scene, draw_size(), GL_TRUE);
    vertices_append(scene, 0, 0);
    indices_create(scene, 1);
    ring_write(&scene->extra, 0, strip, scene->extra.slot_size);
}

static void mesh_frame(struct scene *scene)
{
    frame_begin(scene);
    for (size_t draw = 0; draw < settings.draws; draw++)
        glDrawElements(GL_TRIANGLES, index_count(), GL_UNSIGNED_SHORT, NULL);
    frame_end(scene);
}

static void unfenced_frame(struct scene *scene)
{
    for (size_t draw = 0; draw < settings.draws; draw++) {
        size_t first = (scene->frame * 7 + draw * 131) % settings.vertices;
        glDrawArrays(GL_POINTS, first, MIN(1 + scene->frame % 61, settings.vertices - first));
    }
    context_swap();
}

const struct workload draw_workloads[] = {
    {"append", "each draw appends vertices and binds 64 fresh uniform bytes", 5000, 6, 0, append_create,
     .frame = append_frame},
    {"large", "each draw streams many vertices", 8, MIB / VERTEX_SIZE, 0, large_create, .frame = large_frame},
    {"indexed", "each draw streams vertices and three times as many indices", 1000, 200, 0, indexed_create,
     .frame = indexed_frame},
    {"unmapped", "draws from unmapped buffers, changing vertex array each time", 5000, 36, 0, unmapped_create,
     .frame = unmapped_frame},
    {"remap", "an unsynchronized map, an unmap and a draw", 1000, 60, 0, remap_create, .frame = remap_frame},
    {"storage", "draws index a storage buffer that is bound whole", 1000, 16, 64 * KIB, storage_create,
     .frame = large_frame},
    {"storage-lap", "as storage, but each frame follows the last through the whole buffer", 1000, 16,
     64 * KIB, storage_lap_create, .frame = large_frame},
    {"remap-whole", "as remap, but each map covers the buffer", 1000, 4, 64 * KIB, remap_create,
     .frame = remap_whole_frame},
    {"mesh", "one mapped, indexed mesh is drawn again and again", 1000, 6000, 0, mesh_create,
     .frame = mesh_frame},
    {"unfenced", "changing parts of a mapped mesh are drawn, with no fence", 4, 60000, 0, mesh_create,
     .frame = unfenced_frame},
    {0}};
