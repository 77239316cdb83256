/* What one context changes and another uses. */
#include "tests/twins/streaming.h"

#define UNSYNCHRONIZED_USE .rule = "unsynchronized-contexts"

static EGLContext loader, renderer;
static GLuint buffer;

/* Leaves the loader current. */
static void begin(void)
{
    renderer = eglGetCurrentContext();
    loader = context_create(renderer);
    buffer = plain_vertices(PAGE);
    glFinish();
    context_enter(loader);
}

static void upload(GLint vertex)
{
    glNamedBufferSubData(buffer, (GLintptr)vertex * VERTEX, 4, "abc");
}

static void hand_over(bool waits)
{
    GLsync done = fence();
    context_switch(renderer);
    if (waits)
        glWaitSync(done, 0, GL_TIMEOUT_IGNORED);
}

TWIN(upload_that_was_only_flushed, UNSYNCHRONIZED_USE)
{
    expect("why", "byte 16 was changed by another context, which has flushed since.*");
    expect("related", "written by glNamedBufferSubData in frame 0 of the other context");
    expect("coverage.shared_uses", "[12]");
    begin();
    upload(1);
    hand_over(!bug);
    glDrawArrays(GL_POINTS, 0, 2);
}

static void *draw_in_renderer(void *unused)
{
    context_switch(renderer);
    glDrawArrays(GL_POINTS, 0, 2);
    glFinish();
    context_switch(EGL_NO_CONTEXT);
    return unused;
}

TWIN(upload_that_was_not_flushed, UNSYNCHRONIZED_USE)
{
    expect("why", ".*which has not even flushed since");
    begin();
    upload(1);
    if (!bug)
        glFinish();
    run_in_thread(draw_in_renderer, NULL);
}

TWIN(loader_works_ahead_in_one_buffer, UNSYNCHRONIZED_USE)
{
    begin();
    upload(0);
    glFinish();
    upload(1);
    hand_over(false);
    glDrawArrays(GL_POINTS, 0, 1 + bug);
}

TWIN(fence_came_before_the_unmap, UNSYNCHRONIZED_USE)
{
    begin();
    fill(glMapNamedBufferRange(buffer, 0, VERTEX, GL_MAP_WRITE_BIT), VERTEX);
    if (bug)
        glFinish();
    glUnmapNamedBuffer(buffer);
    hand_over(!bug);
    glDrawArrays(GL_POINTS, 0, 1);
}

TWIN(texture_from_the_loader, UNSYNCHRONIZED_USE)
{
    GLuint texture;
    expect("why", "level 0 of texture .*");
    begin();
    glCreateTextures(GL_TEXTURE_2D, 1, &texture);
    glTextureStorage2D(texture, 1, GL_RGBA8, 1, 1);
    glTextureSubImage2D(texture, 0, 0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, "abc");
    hand_over(!bug);
    glBindTextureUnit(0, texture);
    use_shader(GL_VERTEX_SHADER, "uniform sampler2D picture;", "uvec4(texelFetch(picture, ivec2(0), 0))");
    glDrawArrays(GL_POINTS, 0, 1);
}

/* The loader's shaders have added to the checksum, which the renderer reads in the end. */
static void finish_loader(void)
{
    context_switch(loader);
    glFinish();
    context_switch(renderer);
}

TWIN(captured_by_the_loader, UNSYNCHRONIZED_USE)
{
    begin();
    use_shader(GL_VERTEX_SHADER, "layout(xfb_offset = 0) out uvec4 result;", "(result = uvec4(1))");
    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, buffer);
    glBeginTransformFeedback(GL_POINTS);
    glDrawArrays(GL_POINTS, 0, 1);
    glEndTransformFeedback();
    hand_over(!bug);
    glDrawArrays(GL_POINTS, 0, 1);
    finish_loader();
}

TWIN(depth_from_the_loader, UNSYNCHRONIZED_USE)
{
    GLuint texture;
    begin();
    glCreateTextures(GL_TEXTURE_2D, 1, &texture);
    glTextureStorage2D(texture, 1, GL_DEPTH_COMPONENT24, 1, 1);
    glFramebufferTexture(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, texture, 0);
    glDisable(GL_RASTERIZER_DISCARD);
    glClear(GL_DEPTH_BUFFER_BIT);
    hand_over(!bug);
    glBindTextureUnit(0, texture);
    use_shader(GL_VERTEX_SHADER, "uniform sampler2D picture;", "uvec4(texelFetch(picture, ivec2(0), 0))");
    glDrawArrays(GL_POINTS, 0, 1);
}

/* The mistake begins when the store is no longer watched. */
TWIN(wait_for_a_dispatch_forgotten_late, UNSYNCHRONIZED_USE)
{
    begin();
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    use_shader(GL_COMPUTE_SHADER, "layout(binding = 0) buffer Out { uvec4 items[]; };",
               "(items[gl_WorkGroupID.x] = uvec4(1))");
    for (volatile int frame = 0; frame < 50; frame++) {
        context_switch(loader);
        glDispatchCompute(1, 1, 1);
        glMemoryBarrier(GL_ALL_BARRIER_BITS);
        hand_over(!bug || frame < 45);
        glDrawArrays(GL_POINTS, 0, 1);
        glFinish();
    }
    finish_loader();
}
