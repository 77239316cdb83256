#include "tests/twins/streaming.h"

GLuint buffer_new(GLenum target)
{
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(target, buffer);
    return buffer;
}

GLuint buffer_with(GLenum target, size_t size, const void *data)
{
    char *filled = malloc(size);
    require(filled);
    fill(filled, size);
    GLuint buffer = buffer_new(target);
    glBufferData(target, size, data ? data : filled, GL_STREAM_DRAW);
    free(filled);
    return buffer;
}

struct mapped map_new(GLenum target, size_t size, GLbitfield storage, GLbitfield access)
{
    struct mapped buffer = {.id = buffer_new(target), .size = size};
    if (twin->context == GLES) {
        need_extension("GL_EXT_buffer_storage");
        LOOKUP(glBufferStorage, "glBufferStorageEXT")(target, size, NULL, storage);
    } else {
        glBufferStorage(target, size, NULL, storage);
    }
    buffer.bytes = glMapBufferRange(target, 0, size, access);
    require(buffer.bytes);
    return buffer;
}

struct mapped map_filled(GLenum target, size_t size)
{
    struct mapped buffer = map_new(target, size, COHERENT | GL_DYNAMIC_STORAGE_BIT, COHERENT);
    fill(buffer.bytes, size);
    return buffer;
}

void vertices_from(GLuint buffer)
{
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glVertexAttribIPointer(0, 4, GL_UNSIGNED_INT, VERTEX, NULL);
    glEnableVertexAttribArray(0);
    use_shader(GL_VERTEX_SHADER, "layout(location = 0) in uvec4 position;", "position");
}

GLuint plain_vertices(size_t size)
{
    GLuint buffer = buffer_with(GL_ARRAY_BUFFER, size, NULL);
    vertices_from(buffer);
    return buffer;
}

struct mapped map_vertices(size_t size)
{
    struct mapped buffer = map_filled(GL_ARRAY_BUFFER, size);
    vertices_from(buffer.id);
    return buffer;
}

static void attach(GLuint program, GLenum stage, const char *text)
{
    const char *source[] = {twin->context == GLES     ? "#version 320 es\nprecision highp float;\n"
                            : twin->context == COMPAT ? "#version 450 compatibility\n"
                                                      : "#version 450\n",
                            text};
    GLuint shader = glCreateShader(stage);
    glShaderSource(shader, LENGTH(source), source, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
}

GLuint program_new(GLenum stage, const char *declarations, const char *value)
{
    char text[2048];
    snprintf(text, sizeof text,
             "%s layout(std430, binding = %d) buffer Sum { uint sum; };\n%s\n"
             "void main() { uvec4 v = %s; atomicAdd(sum, v.x + v.y + v.z + v.w); }",
             stage == GL_COMPUTE_SHADER ? "layout(local_size_x = 1) in;" : "", CHECKSUM_BINDING, declarations,
             value);
    GLuint program = glCreateProgram();
    attach(program, stage, text);
    if (stage == GL_FRAGMENT_SHADER)
        attach(program, GL_VERTEX_SHADER,
               "void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, "
               "1); }");
    if (stage == GL_VERTEX_SHADER && twin->context == GLES)
        attach(program, GL_FRAGMENT_SHADER, "void main() {}");
    return program;
}

void program_link(GLuint program)
{
    GLint linked;
    glLinkProgram(program);
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    require(linked);
}

GLuint use_shader(GLenum stage, const char *declarations, const char *value)
{
    GLuint program = program_new(stage, declarations, value);
    program_link(program);
    glUseProgram(program);
    return program;
}

void render_target_new(void)
{
    GLuint color;
    glGenRenderbuffers(1, &color);
    glBindRenderbuffer(GL_RENDERBUFFER, color);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, SIDE, SIDE);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, color);
    glViewport(0, 0, SIDE, SIDE);
    glDisable(GL_RASTERIZER_DISCARD);
    glClearColor(0.2F, 0.2F, 0.2F, 0.2F);
    glClear(GL_COLOR_BUFFER_BIT);
}

void draw_screen(void)
{
    glDrawArrays(GL_TRIANGLES, 0, 3);
}

static uint8_t next_byte(void)
{
    static _Thread_local uint32_t state = 1;
    state = state * 1664525U + 1013904223U;
    return state >> 25;
}

__attribute__((noinline)) void fill(void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile uint8_t *)bytes)[i] = next_byte();
}

__attribute__((noinline)) void scribble(void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile uint8_t *)bytes)[i] = next_byte() | 0x80;
}

__attribute__((noinline)) uint32_t peek(const void *bytes)
{
    return *(const volatile uint32_t *)bytes;
}

GLsync fence(void)
{
    return glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
}

void wait_and_delete(GLsync *sync)
{
    if (!*sync)
        return;
    GLenum result;
    do
        result = glClientWaitSync(*sync, GL_SYNC_FLUSH_COMMANDS_BIT, 1000000000);
    while (result == GL_TIMEOUT_EXPIRED);
    require(result != GL_WAIT_FAILED);
    glDeleteSync(*sync);
    *sync = NULL;
}

void run_shader_once(void)
{
    glDrawArrays(GL_POINTS, 0, 1);
    glFinish();
}

void draw_slot(int slot)
{
    glDrawArrays(GL_POINTS, slot * COUNT, COUNT);
}

void gpu_clear(GLuint buffer, size_t offset, size_t size, uint32_t value)
{
    glClearNamedBufferSubData(buffer, GL_R32UI, offset, size, GL_RED_INTEGER, GL_UNSIGNED_INT, &value);
}

void draw_then_overwrite(struct mapped vertices, bool bug)
{
    fill(vertices.bytes, REGION);
    draw_slot(0);
    GLsync sync = fence();
    if (!bug)
        wait_and_delete(&sync);
    scribble(vertices.bytes, REGION);
    wait_and_delete(&sync);
}

void race_once(bool bug)
{
    draw_then_overwrite(map_vertices(REGION), bug);
}

void stream_ring(struct mapped ring, void (*draw)(int slot), bool bug)
{
    GLsync fences[SLOTS] = {0};
    for (int frame = 0; frame < FRAMES; frame++) {
        int slot = frame % SLOTS;
        if (bug)
            glDeleteSync(fences[slot]);
        else
            wait_and_delete(&fences[slot]);
        fill(ring.bytes + slot * REGION, REGION);
        draw(slot);
        fences[slot] = fence();
    }
}

void provoke(struct mapped buffer, bool bug, const struct span *spans)
{
    char *used = calloc(buffer.size, 1);
    require(used);
    for (; spans->length; spans++)
        for (size_t row = 0; row < spans->rows; row++)
            memset(used + spans->offset + row * spans->stride, 1, spans->length);
    const char *edge = low_edge ? memchr(used, 1, buffer.size) : memrchr(used, 1, buffer.size);
    expect("edges", "2");
    expect_bytes(edge - used, 1);
    for (size_t i = 0; i < buffer.size; i++)
        if (!used[i] || (bug && used + i == edge))
            scribble(buffer.bytes + i, 1);
    free(used);
    glFinish();
}
