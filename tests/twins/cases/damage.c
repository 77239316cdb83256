/* What a finding says about the bytes, in the draw's own terms, and about when and where it happened. */
#include "tests/twins/streaming.h"
#include <pthread.h>

/* Stores `value` at once in the buggy twin, and after a finish in the correct one. */
static void store(void *place, const void *value, size_t size, bool bug)
{
    if (!bug)
        glFinish();
    memcpy(place, value, size);
    glFinish();
}

/* The variant is the number of vertices: few are compared, many are trapped. */
TWIN(damaged_vertex, RACE, .variant = 16)
{
    struct vertex {
        float position[3];
        uint8_t color[4];
    };
    int guilty = twin->variant / 2 + 4;
    expect("damage", ".*vertex %d, attribute position: \\(0.5, 0.5, 0\\) became \\(9, 9, 0\\).*", guilty);
    struct vertex *vertices = (void *)map_filled(GL_ARRAY_BUFFER, twin->variant * VERTEX).bytes;
    for (int i = 0; i < twin->variant; i++)
        vertices[i] = (struct vertex){{0.5F, 0.5F, 0}, {1, 2, 3, 4}};
    glVertexAttribPointer(0, 3, GL_FLOAT, GL_FALSE, VERTEX, NULL);
    glEnableVertexAttribArray(0);
    use_shader(GL_VERTEX_SHADER, "layout(location = 0) in vec3 position;", "uvec4(position, 1)");
    glDrawArrays(GL_POINTS, 2, twin->variant - 2);
    store(vertices[guilty].position, (float[]){9, 9}, 8, bug);
}
VARIANT(damaged_vertex_on_trapped_page, damaged_vertex, RACE, .variant = COUNT);

TWIN(damaged_second_attribute, RACE)
{
    expect("damage", ".*vertex 3, attribute bones: \\(0, 0\\) became \\(-7, 300\\).*");
    struct mapped vertices = map_vertices(PAGE);
    memset(vertices.bytes, 0, PAGE);
    glVertexAttribIPointer(0, 1, GL_UNSIGNED_INT, 8, NULL);
    glVertexAttribIPointer(1, 2, GL_SHORT, 8, AT(4));
    glEnableVertexAttribArray(1);
    use_shader(GL_VERTEX_SHADER, "layout(location = 0) in uint id; layout(location = 1) in ivec2 bones;",
               "uvec4(bones, id, 0)");
    glDrawArrays(GL_POINTS, 0, 8);
    store(vertices.bytes + 3 * 8 + 4, (int16_t[]){-7, 300}, 4, bug);
}

TWIN(damaged_index, RACE)
{
    expect("damage", ".*index 2\\b.*\\b17 became 99\\b.*");
    plain_vertices(PAGE);
    uint16_t *indices = (void *)map_filled(GL_ELEMENT_ARRAY_BUFFER, PAGE).bytes;
    memcpy(indices, (uint16_t[]){15, 16, 17, 18}, 8);
    glDrawElements(GL_POINTS, 4, GL_UNSIGNED_SHORT, NULL);
    store(&indices[2], &(uint16_t){99}, 2, bug);
}

TWIN(damaged_uniform_member, RACE)
{
    expect("damage", ".*\\bglow\\b.*\\(0, 0\\) became \\(2.5, 0\\).*");
    struct mapped uniforms = map_filled(GL_UNIFORM_BUFFER, PAGE);
    memset(uniforms.bytes, 0, PAGE);
    use_shader(GL_VERTEX_SHADER, "layout(std140, binding = 1) uniform Object { vec4 tint; vec2 glow; };",
               "uvec4(tint + glow.xyxy)");
    glBindBufferRange(GL_UNIFORM_BUFFER, 1, uniforms.id, 512, 32);
    glDrawArrays(GL_POINTS, 0, 1);
    store(uniforms.bytes + 512 + 16, &(float){2.5F}, 4, bug);
}

TWIN(damaged_indirect_field, RACE)
{
    expect("damage", "(?i).*instance_? ?count\\b.*\\b1 became 5\\b.*");
    plain_vertices(PAGE);
    uint32_t *command = (void *)map_filled(GL_DRAW_INDIRECT_BUFFER, PAGE).bytes;
    memcpy(command, (uint32_t[]){8, 1, 0, 0}, 16);
    glDrawArraysIndirect(GL_POINTS, NULL);
    store(&command[1], &(uint32_t){5}, 4, bug);
}

static void push(const char *name, GLsizei length)
{
    glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, length, name);
}

TWIN(debug_group_of_the_command, RACE)
{
    expect("debug_group", "frame/particles");
    struct mapped vertices = map_vertices(PAGE);
    push("frame", -1);
    push("sky", -1);
    glPopDebugGroup();
    push("particles and more", 9);
    glDrawArrays(GL_POINTS, 0, 4);
    glPopDebugGroup();
    push("interface", -1);
    store(vertices.bytes, "\x80", 1, bug);
}

TWIN(debug_group_of_an_invalid_call, .rule = "not-mapped")
{
    expect("debug_group", "upload");
    push("upload", -1);
    map_filled(GL_ARRAY_BUFFER, PAGE);
    for (int i = 0; i <= bug; i++)
        glUnmapBuffer(GL_ARRAY_BUFFER);
    require_gl_error(bug ? GL_INVALID_OPERATION : GL_NO_ERROR);
}

TWIN(frame_thread_and_label, TRAPPED_RACE)
{
    EGLSurface surface = surface_attach();
    pthread_setname_np(pthread_self(), "renderer");
    struct mapped vertices = map_vertices(REGION);
    glObjectLabel(GL_BUFFER, vertices.id, -1, "first name");
    glObjectLabel(GL_BUFFER, vertices.id, 13, "<\"particles\"> and more");
    for (int frame = 0; frame < 8; frame++) {
        draw_then_overwrite(vertices, bug && frame == 5);
        eglSwapBuffers(display, surface);
    }
    expect("frame", "5");
    expect("thread", ".*renderer.*");
    expect("buffer.name", "%u", vertices.id);
    expect("buffer.label", "<\"particles\">");
}

TWIN(ext_debug_label, TRAPPED_RACE)
{
    expect("buffer.label", "particles");
    struct mapped vertices = map_vertices(REGION);
    EXT(GL_EXT_debug_label, glLabelObjectEXT)(GL_BUFFER_OBJECT_EXT, vertices.id, 0, "particles");
    draw_then_overwrite(vertices, bug);
}

TWIN(waited_and_needed_fence, TRAPPED_RACE)
{
    expect("stacks.waited_fence", "fence.*");
    expect("stacks.fence", "waited_and_needed_fence.*");
    expect("stacks.wait", "wait_and_delete.*");
    struct mapped vertices = map_vertices(REGION);
    GLsync older = fence();
    draw_slot(0);
    GLsync needed = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    wait_and_delete(bug ? &older : &needed);
    scribble(vertices.bytes, REGION);
}
