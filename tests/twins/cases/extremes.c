/* Absurd arguments, which the driver survives. Whatever glsan reports about them, the program prints the
 * same errors and debug messages as it does bare. */
#include "tests/twins/streaming.h"
#include <limits.h>

#define TRY(call) (call, printf("%s: %#x\n", #call, glGetError()))
#define EXTREME(id, ...) TWIN(id, .context = COMPAT, __VA_ARGS__)

static const GLintptr far_offsets[] = {-1, INTPTR_MIN, INT_MAX, (GLintptr)UINT_MAX + 1, INTPTR_MAX / 2};

static void print_message(GLenum source, GLenum type, GLuint id, GLenum severity, GLsizei length,
                          const char *text, const void *unused)
{
    (void)source, (void)id, (void)unused;
    printf("message %#x %#x %.*s\n", type, severity, length, text);
}

static struct mapped listen_and_map(void)
{
    need_extension("GL_MESA_pack_invert"); /* other drivers may not survive these calls */
    glEnable(GL_DEBUG_OUTPUT);
    glEnable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
    glDebugMessageCallback(print_message, NULL);
    struct mapped vertices = map_vertices(REGION);
    draw_slot(0);
    return vertices;
}

EXTREME(extreme_ranges)
{
    GLuint buffer = listen_and_map().id, other = buffer_with(GL_COPY_READ_BUFFER, PAGE, NULL);
    for (size_t i = 0; i < LENGTH(far_offsets); i++) {
        GLintptr far = far_offsets[i];
        TRY(glNamedBufferSubData(buffer, far, far, ""));
        TRY(glGetNamedBufferSubData(buffer, 1, far, NULL));
        TRY(glMapNamedBufferRange(other, far, far, GL_MAP_WRITE_BIT));
        TRY(glFlushMappedNamedBufferRange(buffer, far, far));
        TRY(glCopyNamedBufferSubData(buffer, other, far, far, far));
        TRY(gpu_clear(buffer, far, 4, 0));
        TRY(glInvalidateBufferSubData(buffer, 1, far));
        TRY(glBindBufferRange(GL_UNIFORM_BUFFER, 0, buffer, far, far));
        TRY(glTexBufferRange(GL_TEXTURE_BUFFER, GL_R8, buffer, far, far));
    }
    TRY(glNamedBufferData(other, INTPTR_MAX, NULL, GL_STREAM_DRAW));
    TRY(glMapNamedBufferRange(other, 0, 64, GL_MAP_WRITE_BIT));
}

EXTREME(null_pointers_and_negative_counts)
{
    GLuint buffer = listen_and_map().id;
    TRY(glNamedBufferSubData(buffer, 0, 16, NULL));
    TRY(glClearNamedBufferData(buffer, GL_R8, GL_RED, GL_UNSIGNED_BYTE, NULL));
    TRY(glGenBuffers(1, NULL));
    TRY(glCreateBuffers(-1, NULL));
    TRY(glDeleteBuffers(-1, NULL));
    TRY(glDeleteVertexArrays(-1, NULL));
    TRY(glCreateVertexArrays(1, NULL));
    TRY(glDeleteTextures(1, NULL));
    TRY(glBindBuffersBase(GL_UNIFORM_BUFFER, 0, 4, NULL));
    TRY(glBindBuffersRange(GL_UNIFORM_BUFFER, 0, 4, NULL, NULL, NULL));
    TRY(glBindBuffersBase(GL_UNIFORM_BUFFER, 0, INT_MAX, &buffer));
    TRY(glBindVertexBuffers(1, 4, NULL, NULL, NULL));
    TRY(glBindVertexBuffers(1, INT_MAX - 1, &buffer, NULL, NULL));
    TRY(glBindTextures(0, 4, NULL));
    TRY(glBindTextures(0, INT_MAX, &buffer));
    TRY(glBindImageTextures(0, 4, NULL));
    TRY(glMultiDrawArrays(GL_POINTS, NULL, NULL, 0));
    TRY(glMultiDrawArrays(GL_POINTS, NULL, NULL, -1));
    TRY(glMultiDrawElements(GL_POINTS, NULL, GL_UNSIGNED_INT, NULL, -1));
    TRY(glDrawArrays(GL_POINTS, 0, -1));
    TRY(glDrawArraysInstanced(GL_POINTS, 0, 1, INT_MIN));
    TRY(glDrawElements(GL_POINTS, -1, GL_UNSIGNED_INT, NULL));
    TRY(glObjectLabel(GL_BUFFER, buffer, 5, NULL));
    TRY(glUniform1iv(-1, 1, NULL));
    TRY(glGetSynciv(fence(), GL_SYNC_STATUS, 0, NULL, NULL));
    TRY(glClientWaitSync(AT(1), 0, 0));
    TRY(glDeleteSync(AT(-1)));
    TRY(glPopDebugGroup());
    TRY(glPopClientAttrib());
    TRY(eglClientWaitSync(display, AT(1), 0, 0));
    TRY(eglDestroyContext(display, AT(1)));
    TRY(eglMakeCurrent(display, NULL, NULL, AT(1)));
    printf("%#x\n", eglGetError());
    TRY(draw_slot(0));
}

EXTREME(names_and_indices_out_of_range)
{
    GLuint buffer = listen_and_map().id;
    for (GLuint wild = 1000; wild; wild = wild == 1000 ? UINT_MAX : 0) {
        TRY(glVertexAttribPointer(wild, 4, GL_FLOAT, GL_FALSE, 0, NULL));
        TRY(glVertexAttribPointer(0, wild, GL_FLOAT, GL_FALSE, 0, NULL));
        TRY(glVertexAttribPointer(0, 4, wild, GL_FALSE, 0, NULL));
        TRY(glEnableVertexAttribArray(wild));
        TRY(glVertexAttribBinding(0, wild));
        TRY(glVertexAttribDivisor(wild, 1));
        TRY(glBindVertexBuffer(wild, buffer, 0, 16));
        TRY(glBindVertexArray(wild));
        TRY(glVertexArrayElementBuffer(wild, buffer));
        TRY(glBindBuffer(wild, buffer));
        TRY(glBindBufferBase(GL_UNIFORM_BUFFER, wild, buffer));
        TRY(glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, wild, buffer));
        TRY(glBindImageTexture(wild, 0, 0, GL_FALSE, 0, GL_READ_ONLY, GL_R8));
        TRY(glActiveTexture(wild));
        TRY(glClientActiveTexture(wild));
        TRY(glBindTextureUnit(wild, 0));
        TRY(glUseProgram(wild));
        TRY(glLinkProgram(wild));
        TRY(glUniformBlockBinding(wild, wild, wild));
        TRY(glBindProgramPipeline(wild));
        TRY(glMapBuffer(wild, GL_WRITE_ONLY));
        TRY(glDrawArrays(wild, 0, 1));
        TRY(glDrawElements(GL_POINTS, 1, wild, NULL));
        TRY(glGetQueryObjectuiv(wild, GL_QUERY_RESULT, &(GLuint){0}));
        TRY(draw_slot(0));
    }
    TRY(glBindBuffer(GL_COPY_READ_BUFFER, 1 << 24));
    TRY(glBufferData(GL_COPY_READ_BUFFER, 4, NULL, GL_STREAM_DRAW));
}

EXTREME(huge_draws, .options = "GALLIUM_NOOP=1")
{
    if (strcmp((const char *)glGetString(GL_RENDERER), "NOOP") != 0)
        skip("a driver that fetches nothing");
    GLuint buffer = listen_and_map().id;
    TRY(glDrawArrays(GL_POINTS, INT_MAX, INT_MAX));
    TRY(glDrawArraysInstancedBaseInstance(GL_POINTS, 0, INT_MAX, INT_MAX, UINT_MAX));
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffer);
    glBindBuffer(GL_DRAW_INDIRECT_BUFFER, buffer);
    TRY(glDrawElements(GL_POINTS, INT_MAX, GL_UNSIGNED_INT, NULL));
    TRY(glDrawElementsBaseVertex(GL_POINTS, 64, GL_UNSIGNED_INT, NULL, INT_MIN));
    TRY(glMultiDrawElementsIndirect(GL_POINTS, GL_UNSIGNED_INT, NULL, 8, 0));
    TRY(glMultiDrawArraysIndirect(GL_POINTS, NULL, INT_MAX, 16));
    for (size_t i = 0; i < LENGTH(far_offsets); i++) {
        void *far = AT(far_offsets[i] & ~3);
        TRY(glDrawElements(GL_POINTS, 64, GL_UNSIGNED_INT, far));
        TRY(glDrawArraysIndirect(GL_POINTS, far));
        TRY(glVertexAttribIPointer(0, 4, GL_UNSIGNED_INT, 2048, far));
        TRY(glDrawArrays(GL_POINTS, INT_MAX - 64, 64));
    }
}

EXTREME(huge_images)
{
    GLuint buffer = listen_and_map().id;
    render_target_new();
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, buffer);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, buffer);
    TRY(glTexImage3D(GL_TEXTURE_3D, 0, GL_RGBA8, INT_MAX, INT_MAX, INT_MAX, 0, GL_RGBA, GL_FLOAT, NULL));
    TRY(glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, -1, 4, 0, GL_RGBA, GL_FLOAT, NULL));
    TRY(glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 4, 4, 0, 0, 0, NULL));
    TRY(glCompressedTexImage2D(GL_TEXTURE_2D, 0, GL_COMPRESSED_RED_RGTC1, 4, 4, 0, INT_MAX, NULL));
    TRY(glReadPixels(0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, AT(INT_MAX)));
    TRY(glGetTexImage(GL_TEXTURE_2D, 999, GL_RGBA, GL_FLOAT, NULL));
    TRY(glGetTextureImage(999, 0, GL_RGBA, GL_FLOAT, PAGE, NULL));
    TRY(glGetCompressedTexImage(GL_TEXTURE_2D, 0, NULL));
    TRY(glPixelStorei(GL_UNPACK_ALIGNMENT, 0));
    TRY(glPixelStorei(GL_UNPACK_ROW_LENGTH, 1 << 20));
    TRY(glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 4, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL));
}

/* glsan's own queries must neither raise an error nor swallow one. */
EXTREME(pending_error_survives)
{
    listen_and_map();
    glEnable(0);
    race_once(true);
    gpu_clear(map_filled(GL_COPY_WRITE_BUFFER, REGION).id, 0, REGION, 7);
    TRY(glFinish());
    TRY(glFinish());
}

static void call_gl_again(GLenum source, GLenum type, GLuint id, GLenum severity, GLsizei length,
                          const char *text, const void *unused)
{
    print_message(source, type, id, severity, length, text, unused);
    glBindBuffer(GL_COPY_READ_BUFFER, 0);
    wait_and_delete(&(GLsync){fence()});
}

EXTREME(debug_callback_calls_gl)
{
    GLuint buffer = listen_and_map().id;
    glDebugMessageCallback(call_gl_again, NULL);
    TRY(glNamedBufferData(buffer, PAGE, NULL, GL_STREAM_DRAW));
    TRY(glMapNamedBuffer(buffer, GL_WRITE_ONLY));
    TRY(glDrawArrays(GL_POINTS, 0, -1));
    TRY(glDeleteSync(AT(1)));
}

EXTREME(calls_without_a_context)
{
    listen_and_map();
    context_switch(EGL_NO_CONTEXT);
    TRY(glBindBuffer(GL_ARRAY_BUFFER, 1));
    TRY(glBufferStorage(GL_ARRAY_BUFFER, PAGE, NULL, COHERENT));
    TRY(glMapBufferRange(GL_ARRAY_BUFFER, 0, PAGE, COHERENT));
    TRY(draw_slot(0));
    TRY(glClientWaitSync(fence(), 0, 0));
    TRY(glFinish());
}
