/* What a shader stores, and each way in which a later command can use it. */
#include "tests/twins/streaming.h"

#define NO_BARRIER .rule = "missing-shader-barrier"
#define ITEMS \
    "layout(location = 0) uniform uint first; layout(std430, binding = 0) buffer Items { uvec4 items[]; };"
#define IMAGE "layout(binding = 1, rgba8) uniform image2D image;"
#define PAINT "uvec4 paint() { imageStore(image, ivec2(0), vec4(0.5)); return uvec4(0); }"

static GLuint buffer, texture;

static void items_new(void)
{
    buffer = buffer_with(GL_SHADER_STORAGE_BUFFER, PAGE, NULL);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
}

/* Each item is good for an indirect command, and as four indices. */
static __attribute__((noinline)) void store_items(GLuint first, GLuint count)
{
    use_shader(GL_COMPUTE_SHADER, ITEMS, "(items[first + gl_WorkGroupID.x] = uvec4(1))");
    glUniform1ui(0, first);
    glDispatchCompute(count, 1, 1);
    __asm__ volatile(""); /* so that the call is no jump, and this function stays on the stack */
}

static void texture_new(GLenum target, GLsizei levels)
{
    glCreateTextures(target, 1, &texture);
    if (target == GL_TEXTURE_2D)
        glTextureStorage2D(texture, levels, GL_RGBA8, 4, 4);
    else
        glTextureStorage3D(texture, levels, GL_RGBA8, 4, 4, 4);
    for (GLint level = 0; level < levels; level++)
        glClearTexImage(texture, level, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
}

static void store_image(GLint level, GLint layer)
{
    glBindImageTexture(1, texture, level, GL_FALSE, layer, GL_READ_WRITE, GL_RGBA8);
    use_shader(GL_COMPUTE_SHADER, IMAGE PAINT, "paint()");
    glDispatchCompute(1, 1, 1);
}

static void run(const char *declarations, const char *value)
{
    use_shader(GL_VERTEX_SHADER, declarations, value);
    glDrawArrays(GL_POINTS, 0, 1);
}

static void sample(GLuint name)
{
    glBindTextureUnit(0, name);
    run("uniform sampler2D picture;", "uvec4(textureLod(picture, vec2(0), 0))");
}

static void load_image(GLint level, GLint layer)
{
    glBindImageTexture(1, texture, level, GL_FALSE, layer, GL_READ_ONLY, GL_RGBA8);
    run(IMAGE, "uvec4(imageLoad(image, ivec2(0)))");
}

/* The correct twin's barrier has only `bit`, and the buggy twin's has every other. */
#define ROW(id, store, bit, ...)                                                          \
    TWIN(id, NO_BARRIER)                                                                  \
    {                                                                                     \
        expect("fix", "add glMemoryBarrier\\(GL_" #bit "_BARRIER_BIT\\) between them");   \
        store;                                                                            \
        glMemoryBarrier(bug ? 0xffef & ~GL_##bit##_BARRIER_BIT : GL_##bit##_BARRIER_BIT); \
        __VA_ARGS__;                                                                      \
    }                                                                                     \
    struct twin
#define BUFFER_ROW(id, ...) \
    ROW(id, (items_new(), store_items(0, 16), expect("stacks.related", "store_items .*")), __VA_ARGS__)
#define IMAGE_ROW(id, ...) ROW(id, (texture_new(GL_TEXTURE_2D, 1), store_image(0, 0)), __VA_ARGS__)

static GLuint buffer_texture(void)
{
    glCreateTextures(GL_TEXTURE_BUFFER, 1, &texture);
    glTextureBuffer(texture, GL_RGBA32UI, buffer);
    return texture;
}

static void capture_feedback(GLsizei count)
{
    GLuint program = program_new(GL_VERTEX_SHADER, "flat out uvec4 result;", "(result = uvec4(2))");
    glTransformFeedbackVaryings(program, 1, (const char *[]){"result"}, GL_INTERLEAVED_ATTRIBS);
    program_link(program);
    glUseProgram(program);
    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, buffer);
    glBeginTransformFeedback(GL_POINTS);
    glDrawArrays(GL_POINTS, 0, count);
    glEndTransformFeedback();
}

static void write_query_result(void)
{
    GLuint query;
    glCreateQueries(GL_SAMPLES_PASSED, 1, &query);
    glBeginQuery(GL_SAMPLES_PASSED, query);
    glEndQuery(GL_SAMPLES_PASSED);
    glGetQueryBufferObjectuiv(query, buffer, GL_QUERY_RESULT, 0);
}

static void attach_texture(void)
{
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    glDisable(GL_RASTERIZER_DISCARD);
}

#define NO_INPUT use_shader(GL_VERTEX_SHADER, "", "uvec4(1)")
#define PIXEL GL_RGBA, GL_UNSIGNED_BYTE

// clang-format off
BUFFER_ROW(stored_vertices, VERTEX_ATTRIB_ARRAY, vertices_from(buffer), glDrawArrays(GL_POINTS, 15, 2));
BUFFER_ROW(stored_indices, ELEMENT_ARRAY, NO_INPUT, glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffer),
           glDrawElements(GL_POINTS, 4, GL_UNSIGNED_INT, NULL));
BUFFER_ROW(stored_draw_arguments, COMMAND, NO_INPUT, glBindBuffer(GL_DRAW_INDIRECT_BUFFER, buffer), glDrawArraysIndirect(GL_POINTS, NULL));
BUFFER_ROW(stored_dispatch_arguments, COMMAND, use_shader(GL_COMPUTE_SHADER, "", "uvec4(1)"),
           glBindBuffer(GL_DISPATCH_INDIRECT_BUFFER, buffer), glDispatchComputeIndirect(0));
BUFFER_ROW(stored_uniforms, UNIFORM, glBindBufferBase(GL_UNIFORM_BUFFER, 0, buffer), run("uniform Block { uvec4 value; };", "value"));
BUFFER_ROW(stored_storage, SHADER_STORAGE, run(ITEMS, "items[first + 15u]"));
BUFFER_ROW(stored_counter, ATOMIC_COUNTER, glBindBufferBase(GL_ATOMIC_COUNTER_BUFFER, 0, buffer),
           run("layout(binding = 0) uniform atomic_uint counter;", "uvec4(atomicCounterIncrement(counter))"));
BUFFER_ROW(stored_buffer_texture, TEXTURE_FETCH, glBindTextureUnit(0, buffer_texture()),
           run("uniform usamplerBuffer texels;", "texelFetch(texels, gl_VertexID)"));
BUFFER_ROW(stored_buffer_image, SHADER_IMAGE_ACCESS, glBindImageTexture(0, buffer_texture(), 0, GL_FALSE, 0, GL_READ_ONLY, GL_RGBA32UI),
           run("layout(rgba32ui) uniform uimageBuffer texels;", "imageLoad(texels, gl_VertexID)"));
BUFFER_ROW(stored_then_updated, BUFFER_UPDATE, glNamedBufferSubData(buffer, 0, 4, "abc"));
BUFFER_ROW(stored_then_copied, BUFFER_UPDATE, glCopyNamedBufferSubData(buffer, buffer, 0, PAGE / 2, 4));
BUFFER_ROW(stored_then_cleared, BUFFER_UPDATE, gpu_clear(buffer, 0, 4, 0));
BUFFER_ROW(stored_then_mapped, BUFFER_UPDATE, checksum_add(peek(glMapNamedBuffer(buffer, GL_READ_ONLY))));
BUFFER_ROW(stored_then_read_back, BUFFER_UPDATE, glGetNamedBufferSubData(buffer, 0, 4, (char[4]){0}));
BUFFER_ROW(stored_then_unpacked, PIXEL_BUFFER, texture_new(GL_TEXTURE_2D, 1), glBindBuffer(GL_PIXEL_UNPACK_BUFFER, buffer),
           glTextureSubImage2D(texture, 0, 0, 0, 1, 1, PIXEL, NULL));
BUFFER_ROW(stored_then_packed_over, PIXEL_BUFFER, render_target_new(), glBindBuffer(GL_PIXEL_PACK_BUFFER, buffer), glReadPixels(0, 0, 1, 1, PIXEL, NULL));
BUFFER_ROW(stored_then_fed_back_over, TRANSFORM_FEEDBACK, capture_feedback(1));
BUFFER_ROW(stored_then_queried_over, QUERY_BUFFER, write_query_result());
IMAGE_ROW(image_sampled, TEXTURE_FETCH, sample(texture));
IMAGE_ROW(image_loaded, SHADER_IMAGE_ACCESS, load_image(0, 0));
IMAGE_ROW(image_updated, TEXTURE_UPDATE, glTextureSubImage2D(texture, 0, 0, 0, 1, 1, PIXEL, "abc"));
IMAGE_ROW(image_copied, TEXTURE_UPDATE, glCopyImageSubData(texture, GL_TEXTURE_2D, 0, 0, 0, 0, texture, GL_TEXTURE_2D, 0, 1, 1, 0, 1, 1, 1));
IMAGE_ROW(image_read_back, TEXTURE_UPDATE, glGetTextureImage(texture, 0, PIXEL, 64, (char[64]){0}));
IMAGE_ROW(image_drawn_to, FRAMEBUFFER, attach_texture(), use_shader(GL_FRAGMENT_SHADER, "", "uvec4(1)"), draw_screen());
IMAGE_ROW(image_read_as_pixels, FRAMEBUFFER, attach_texture(), glReadPixels(0, 0, 1, 1, PIXEL, (char[4]){0}));
// clang-format on

/* The stored image is attachment 0, and attachment 1 is another. */
static void attach_two(void)
{
    texture_new(GL_TEXTURE_2D, 1);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT1, GL_TEXTURE_2D, texture, 0);
    texture_new(GL_TEXTURE_2D, 1);
    attach_texture();
    store_image(0, 0);
}

TWIN(attachment_that_is_no_draw_buffer, NO_BARRIER)
{
    attach_two();
    glDrawBuffer(bug ? GL_COLOR_ATTACHMENT0 : GL_COLOR_ATTACHMENT1);
    use_shader(GL_FRAGMENT_SHADER, "", "uvec4(1)");
    draw_screen();
}

TWIN(attachment_that_is_not_the_read_buffer, NO_BARRIER)
{
    attach_two();
    glReadBuffer(bug ? GL_COLOR_ATTACHMENT0 : GL_COLOR_ATTACHMENT1);
    glReadPixels(0, 0, 1, 1, PIXEL, (char[4]){0});
}

TWIN(clear_of_another_draw_buffer, NO_BARRIER)
{
    attach_two();
    glDrawBuffers(2, (GLenum[]){GL_COLOR_ATTACHMENT1, GL_COLOR_ATTACHMENT0});
    glClearBufferfv(GL_COLOR, bug, (GLfloat[4]){0});
}

TWIN(clear_of_depth_alone, NO_BARRIER)
{
    attach_two();
    glClear(GL_DEPTH_BUFFER_BIT | (bug ? GL_COLOR_BUFFER_BIT : 0));
}

TWIN(barrier_came_before_the_store, NO_BARRIER)
{
    expect("why", "byte 0 was stored by a shader, and no barrier came since");
    expect("coverage.storing_commands", "2");
    items_new();
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
    store_items(0, 1);
    if (!bug)
        glMemoryBarrier(GL_ALL_BARRIER_BITS);
    run(ITEMS, "items[first]");
}

TWIN(one_finding_names_every_missing_bit, NO_BARRIER)
{
    expect("why", ".*the barriers since had only GL_UNIFORM_BARRIER_BIT \\| GL_SHADER_STORAGE_BARRIER_BIT");
    expect("fix",
           "add glMemoryBarrier\\(GL_VERTEX_ATTRIB_ARRAY_BARRIER_BIT \\| GL_COMMAND_BARRIER_BIT\\) .*");
    items_new();
    store_items(0, 16);
    glMemoryBarrier(GL_UNIFORM_BARRIER_BIT);
    glMemoryBarrier(bug ? GL_SHADER_STORAGE_BARRIER_BIT : GL_ALL_BARRIER_BITS);
    vertices_from(buffer);
    glBindBuffer(GL_DRAW_INDIRECT_BUFFER, buffer);
    glDrawArraysIndirect(GL_POINTS, NULL);
}

TWIN(stores_that_are_proven_need_no_barrier, NO_BARRIER)
{
    items_new();
    store_items(0, 1);
    GLsync stored = fence();
    if (!bug)
        wait_and_delete(&stored);
    run(ITEMS, "items[first]");
}

TWIN(atomics_after_atomics, NO_BARRIER)
{
    items_new();
    run(ITEMS, "uvec4(atomicAdd(items[first].x, 1u) * 0u)");
    run(ITEMS, bug ? "items[first]" : "uvec4(atomicMax(items[first].x, 1u) * 0u)");
}

TWIN(other_member_of_the_same_elements, NO_BARRIER)
{
    items_new();
    use_shader(GL_COMPUTE_SHADER,
               "struct Item { uvec4 drawn, hidden; }; layout(binding = 0) buffer Items { Item items[]; };",
               bug ? "(items[gl_WorkGroupID.x].drawn = uvec4(1))"
                   : "(items[gl_WorkGroupID.x].hidden = uvec4(1))");
    glDispatchCompute(8, 1, 1);
    vertices_from(buffer);
    glVertexAttribIPointer(0, 4, GL_UNSIGNED_INT, 2 * VERTEX, NULL);
    glDrawArrays(GL_POINTS, 0, 8);
}

/* Well past the commands that are always watched. */
TWIN(disjoint_halves_for_many_frames, NO_BARRIER)
{
    items_new();
    GLuint program = use_shader(GL_COMPUTE_SHADER, ITEMS, "(items[first + gl_WorkGroupID.x] += 1u)");
    for (int frame = 0; frame < 200; frame++) {
        glProgramUniform1ui(program, 0, 0);
        glDispatchCompute(8, 1, 1);
        glProgramUniform1ui(program, 0, 8 - bug);
        glDispatchCompute(8, 1, 1);
        glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
    }
}

/* Two dispatches with no barrier between them, whose shaders' indices begin to meet in frame 9,000. */
TWIN(halves_that_meet_late, NO_BARRIER)
{
    items_new();
    GLuint program = use_shader(GL_COMPUTE_SHADER, ITEMS, "(items[first] += 1u)");
    for (volatile int frame = 0; frame < 16000; frame++) {
        glProgramUniform1ui(program, 0, 0);
        glDispatchCompute(1, 1, 1);
        glProgramUniform1ui(program, 0, !bug || frame < 9000);
        glDispatchCompute(frame > 0, 1, 1); /* so that the two are not sampled in step */
        glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
    }
}

/* A dispatch stores item 8, and a draw of the first 8 follows with no barrier. In frames 300 to 302, which no
 * sample falls into, the draw grows. */
TWIN(draw_that_grows_into_the_stores, NO_BARRIER)
{
    items_new();
    GLuint store = use_shader(GL_COMPUTE_SHADER, ITEMS, "(items[first + 8u] = uvec4(1))");
    vertices_from(buffer);
    GLuint draw = use_shader(GL_VERTEX_SHADER, "layout(location = 0) in uvec4 position;", "position");
    for (volatile int frame = 0; frame < 310; frame++) {
        glUseProgram(store);
        glDispatchCompute(1, 1, 1);
        glUseProgram(draw);
        glDrawArrays(GL_POINTS, 0, 8 + (bug && frame >= 300 && frame < 303));
        glMemoryBarrier(GL_ALL_BARRIER_BITS);
    }
}

/* The use goes through the same calls as one that was cleared, but with another program, and only once. */
TWIN(other_program_at_a_cleared_place, .rule = "maybe-missing-shader-barrier")
{
    items_new();
    GLuint store = use_shader(GL_COMPUTE_SHADER, ITEMS, "(items[first] = uvec4(1))"),
           uses[] = {use_shader(GL_COMPUTE_SHADER, ITEMS, "items[first + 1u]"),
                     use_shader(GL_COMPUTE_SHADER, ITEMS, "items[first]")};
    for (volatile int frame = 0; frame < 310; frame++) {
        glUseProgram(store);
        glDispatchCompute(1, 1, 1);
        glUseProgram(uses[bug && frame == 300]);
        glDispatchCompute(1, 1, 1);
        glMemoryBarrier(GL_ALL_BARRIER_BITS);
    }
}

/* The mistake begins when the store is no longer watched, so it is first suspected and then proven. */
static void forget_the_barrier(int from, int until)
{
    items_new();
    GLuint store = use_shader(GL_COMPUTE_SHADER, ITEMS, "(items[first + gl_WorkGroupID.x] = uvec4(1))");
    vertices_from(buffer);
    GLuint draw = use_shader(GL_VERTEX_SHADER, "layout(location = 0) in uvec4 position;", "position");
    for (volatile int frame = 0; frame < 100; frame++) {
        glUseProgram(store);
        glDispatchCompute(4, 1, 1);
        glMemoryBarrier(frame >= from && frame < until ? GL_SHADER_STORAGE_BARRIER_BIT : GL_ALL_BARRIER_BITS);
        glUseProgram(draw);
        glDrawArrays(GL_POINTS, 0, 4);
    }
}

TWIN(barrier_forgotten_late, NO_BARRIER)
{
    forget_the_barrier(80, bug ? 100 : 0);
}

TWIN(barrier_forgotten_once, .rule = "maybe-missing-shader-barrier")
{
    forget_the_barrier(80, bug ? 81 : 0);
}
TWIN(barrier_forgotten_once_when_thorough, NO_BARRIER, .options = "--thorough")
{
    forget_the_barrier(80, bug ? 81 : 0);
}

TWIN(other_level, NO_BARRIER)
{
    expect("why", "level 1 of texture .*");
    texture_new(GL_TEXTURE_2D, 2);
    store_image(1, 0);
    load_image(bug, 0);
}

TWIN(other_layer, NO_BARRIER)
{
    expect("why", "layer 2 of level 0 of texture .*");
    texture_new(GL_TEXTURE_2D_ARRAY, 1);
    store_image(0, 2);
    load_image(0, bug ? 2 : 3);
}

TWIN(other_level_through_a_view, NO_BARRIER)
{
    GLuint view;
    expect("why", "layer 2 of level 1 of texture \\d+ \\(through view \\d+\\) .*");
    texture_new(GL_TEXTURE_2D_ARRAY, 3);
    glGenTextures(1, &view);
    glTextureView(view, GL_TEXTURE_2D, texture, GL_RGBA8, bug ? 1 : 2, 1, 2, 1);
    store_image(1, 2);
    sample(view);
}

TWIN(level_that_may_be_sampled, .rule = "maybe-missing-shader-barrier")
{
    texture_new(GL_TEXTURE_2D, 2);
    glTextureParameteri(texture, GL_TEXTURE_MAX_LEVEL, bug);
    store_image(1, 0);
    sample(texture);
}

TWIN(level_stored_in_a_branch_may_be_sampled, .rule = "maybe-missing-shader-barrier")
{
    texture_new(GL_TEXTURE_2D, 2);
    glTextureParameteri(texture, GL_TEXTURE_MAX_LEVEL, bug);
    glBindImageTexture(1, texture, 1, GL_FALSE, 0, GL_WRITE_ONLY, GL_RGBA8);
    GLuint store = use_shader(GL_COMPUTE_SHADER, IMAGE PAINT, "gl_WorkGroupID.x == 0u ? paint() : uvec4(0)");
    for (volatile int frame = 0; frame < 2; frame++) {
        glUseProgram(store);
        glDispatchCompute(2, 1, 1);
        sample(texture);
    }
}

TWIN(by_region_covers_only_fragments, NO_BARRIER)
{
    expect("why", ".*glMemoryBarrierByRegion orders only fragment shaders");
    items_new();
    render_target_new();
    use_shader(GL_FRAGMENT_SHADER, ITEMS, "(items[first] = uvec4(1))");
    draw_screen();
    glMemoryBarrierByRegion(GL_SHADER_STORAGE_BARRIER_BIT);
    use_shader(bug ? GL_VERTEX_SHADER : GL_FRAGMENT_SHADER, ITEMS, "items[first]");
    draw_screen();
}

TWIN(whole_structs_ping_pong, NO_BARRIER)
{
    items_new();
    use_shader(GL_COMPUTE_SHADER,
               "layout(location = 0) uniform uint from; struct Item { uvec4 a, b; };"
               "layout(binding = 0) buffer Items { Item items[]; };"
               "uvec4 move() { Item item = items[from]; items[1u - from] = item; return item.a; }",
               "move()");
    for (GLuint frame = 0; frame < FRAMES; frame++) {
        glUniform1ui(0, frame % 2);
        glDispatchCompute(1, 1, 1);
        glMemoryBarrier(bug ? GL_UNIFORM_BARRIER_BIT : GL_SHADER_STORAGE_BARRIER_BIT);
    }
}

TWIN(counter_read_after_it_was_stepped, NO_BARRIER)
{
#define COUNTER "layout(binding = 0) uniform atomic_uint counter;"
    glBindBufferBase(GL_ATOMIC_COUNTER_BUFFER, 0, buffer_with(GL_ATOMIC_COUNTER_BUFFER, 4, (GLuint[]){0}));
    for (volatile int i = 0; i < 2; i++)
        run(COUNTER, "uvec4(atomicCounter(counter) < 9u ? atomicCounterIncrement(counter) & 0u : 0u)");
    if (!bug)
        glMemoryBarrier(GL_ATOMIC_COUNTER_BARRIER_BIT);
    run(COUNTER, "uvec4(atomicCounter(counter))");
}

TWIN(stores_that_were_captured_over, NO_BARRIER)
{
    items_new();
    store_items(0, 4);
    glMemoryBarrier(GL_TRANSFORM_FEEDBACK_BARRIER_BIT);
    capture_feedback(4 - bug);
    vertices_from(buffer);
    glDrawArrays(GL_POINTS, 0, 4);
}

TWIN(image_resized_with_no_pixels, NO_BARRIER)
{
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 2, 2, 0, PIXEL, NULL);
    store_image(0, 0);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 1, 1, 0, PIXEL, bug ? "abc" : NULL);
}

TWIN(base_level_set_in_other_ways, NO_BARRIER)
{
    texture_new(GL_TEXTURE_2D, 2);
    glTextureParameteriv(texture, GL_TEXTURE_BASE_LEVEL, (GLint[]){1});
    if (bug)
        glTextureParameterf(texture, GL_TEXTURE_BASE_LEVEL, 0);
    glTextureParameterfv(texture, GL_TEXTURE_MAX_LEVEL, (GLfloat[]){bug ? 0 : 1});
    store_image(0, 0);
    sample(texture);
}

/* The shader samples level 1 alone, which the calls do not show. */
TWIN(first_level_that_may_be_sampled, .rule = "maybe-missing-shader-barrier")
{
    texture_new(GL_TEXTURE_2D, 2);
    store_image(0, 0);
    if (!bug)
        glMemoryBarrier(GL_TEXTURE_FETCH_BARRIER_BIT);
    glBindTextureUnit(0, texture);
    run("uniform sampler2D picture;", "uvec4(textureLod(picture, vec2(0), 1))");
}

TWIN(every_level_that_can_be_sampled, NO_BARRIER)
{
    expect("findings", "1");
    texture_new(GL_TEXTURE_2D, 2);
    store_image(0, 0);
    store_image(1, 0);
    glMemoryBarrier(bug ? GL_SHADER_IMAGE_ACCESS_BARRIER_BIT : GL_TEXTURE_FETCH_BARRIER_BIT);
    sample(texture);
}

TWIN(attachment_while_the_rasterizer_discards, NO_BARRIER)
{
    texture_new(GL_TEXTURE_2D, 1);
    attach_texture();
    store_image(0, 0);
    if (!bug)
        glEnable(GL_RASTERIZER_DISCARD);
    run("", "uvec4(1)");
}

TWIN(image_sampled_by_the_fixed_pipeline, NO_BARRIER, .context = COMPAT)
{
    texture_new(GL_TEXTURE_2D, 1);
    store_image(0, 0);
    glUseProgram(0);
    glDisable(GL_RASTERIZER_DISCARD);
    glActiveTexture(GL_TEXTURE1);
    glBindTexture(GL_TEXTURE_2D, texture);
    if (bug)
        glEnable(GL_TEXTURE_2D);
    glRectf(0, 0, 1, 1);
}

TWIN(sampler_that_a_branch_may_pass_by, .rule = "maybe-missing-shader-barrier")
{
    texture_new(GL_TEXTURE_2D, 1);
    store_image(0, 0);
    if (!bug)
        glMemoryBarrier(GL_TEXTURE_FETCH_BARRIER_BIT);
    glBindTextureUnit(0, texture);
    glUseProgram(
        glCreateShaderProgramv(GL_VERTEX_SHADER, 1,
                               (const char *[]){"#version 450\nuniform sampler2D picture; uniform bool on; "
                                                "out gl_PerVertex { vec4 gl_Position; };"
                                                "void main() { gl_Position = vec4(0); if (on) gl_Position = "
                                                "textureLod(picture, vec2(0), 0); }"}));
    glDrawArrays(GL_POINTS, 0, 1);
}
