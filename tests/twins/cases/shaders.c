/* Buffers of which the calls show only a bound: storage blocks, counters, buffer textures, images and
 * transform feedback. */
#include "tests/twins/cases/sources.h"

#define DRAW_ONE glDrawArrays(GL_POINTS, 0, 1)

/* The whole ring stays bound and the shader picks the slot, so the calls do not show the range. */
#define RING_BLOCK(qualifier) "layout(std430, binding = 0) " qualifier " buffer Ring { uvec4 items[]; };"
#define RING_SAMPLER "uniform highp usamplerBuffer ring;"

static struct mapped storage_of(size_t size, GLenum stage, const char *declarations, const char *value)
{
    struct mapped buffer = map_filled(GL_SHADER_STORAGE_BUFFER, size);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer.id);
    use_shader(stage, declarations, value);
    return buffer;
}

TWIN(shader_indexed_ring, RACE)
{
    stream_ring(storage_of(SLOTS * REGION, GL_VERTEX_SHADER, RING_BLOCK("readonly"), "items[gl_VertexID]"),
                draw_slot, bug);
}
VARIANT(gles_shader_indexed_ring, shader_indexed_ring, RACE, .context = GLES);
VARIANT(shader_indexed_ring_without_traps, shader_indexed_ring, RACE, .options = "--no-traps");

/* A deleted program cannot be watched, so its races are only inferred. */
TWIN(unwatched_ring, MAYBE_RACE, .gaps = "unwatched-shader")
{
    struct mapped ring =
        storage_of(SLOTS * REGION, GL_VERTEX_SHADER, RING_BLOCK("readonly"), "items[gl_VertexID]");
    glDeleteProgram(program_in_use());
    stream_ring(ring, draw_slot, bug);
}

TWIN(large_shader_indexed_ring, RACE, .gaps = "partial-sweep|gpu-write")
{
    stream_ring(storage_of(16 << 20, GL_VERTEX_SHADER, RING_BLOCK(""), "items[gl_VertexID]"), draw_slot, bug);
}

static void dispatch_slot(int slot)
{
    glUniform1ui(0, slot * COUNT);
    glDispatchCompute(COUNT, 1, 1);
}

TWIN(compute_indexed_ring, RACE)
{
    stream_ring(storage_of(SLOTS * REGION, GL_COMPUTE_SHADER,
                           RING_BLOCK("") "layout(location = 0) uniform uint first;",
                           "items[first + gl_WorkGroupID.x]"),
                dispatch_slot, bug);
}

TWIN(storage_block_rebound, RACE)
{
    struct mapped ring = map_filled(GL_SHADER_STORAGE_BUFFER, SLOTS * REGION);
    GLuint program = use_shader(GL_VERTEX_SHADER, RING_BLOCK("readonly"), "items[gl_VertexID]");
    glShaderStorageBlockBinding(program, glGetProgramResourceIndex(program, GL_SHADER_STORAGE_BLOCK, "Ring"),
                                3);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 3, ring.id);
    stream_ring(ring, draw_slot, bug);
}

TWIN(uniform_array_ring, RACE)
{
    struct mapped ring = map_filled(GL_UNIFORM_BUFFER, SLOTS * REGION);
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, ring.id);
    use_shader(GL_VERTEX_SHADER, "layout(std140, binding = 0) uniform Ring { uvec4 items[3072]; };",
               "items[gl_VertexID]");
    stream_ring(ring, draw_slot, bug);
}

/* Each draw binds a window that reaches far into the bytes that later draws will fill. */
TWIN(sliding_uniform_window, RACE)
{
    enum { DRAWS = 16, STEP = 256 };
    struct mapped ring = map_filled(GL_UNIFORM_BUFFER, 2 * REGION);
    use_shader(GL_VERTEX_SHADER, "layout(std140, binding = 0) uniform Bones { uvec4 bones[1024]; };",
               "bones[gl_VertexID]");
    GLsync fences[SLOTS] = {0};
    for (int frame = 0; frame < FRAMES; frame++) {
        int slot = frame % SLOTS;
        if (!bug)
            wait_and_delete(&fences[slot]);
        for (int offset = slot * DRAWS * STEP; offset < (slot + 1) * DRAWS * STEP; offset += STEP) {
            fill(ring.bytes + offset, STEP);
            glBindBufferRange(GL_UNIFORM_BUFFER, 0, ring.id, offset, REGION);
            glDrawArrays(GL_POINTS, 0, STEP / VERTEX);
        }
        fences[slot] = fence();
    }
}

/* Each draw of a frame appends to the slot, in pages that the draws before it have used. */
static void append_and_draw(struct mapped ring, bool bug)
{
    enum { BATCH = 40, BATCHES = 25 };
    GLsync fences[SLOTS] = {0};
    for (int frame = 0; frame < 2 * FRAMES; frame++) {
        int slot = frame % SLOTS;
        if (!bug || frame < FRAMES)
            wait_and_delete(&fences[slot]);
        for (int batch = slot * BATCHES; batch < (slot + 1) * BATCHES; batch++) {
            fill(ring.bytes + batch * BATCH * VERTEX, BATCH * VERTEX);
            glDrawArrays(GL_POINTS, batch * BATCH, BATCH);
        }
        fences[slot] = fence();
    }
}

/* The variant is the size of the binding. */
TWIN(appends_to_storage_ring, RACE, .variant = SLOTS * REGION)
{
    append_and_draw(storage_of(twin->variant, GL_VERTEX_SHADER, RING_BLOCK("readonly"), "items[gl_VertexID]"),
                    bug);
}
VARIANT(appends_to_large_storage_ring, appends_to_storage_ring, RACE, .variant = 8 << 20,
        .gaps = "partial-sweep");

TWIN(buffer_texture_ring, RACE)
{
    struct mapped ring = map_filled(GL_TEXTURE_BUFFER, SLOTS * REGION);
    glActiveTexture(GL_TEXTURE5);
    texture_over(GL_RGBA32UI, ring.id);
    glActiveTexture(GL_TEXTURE0);
    GLuint program = use_shader(GL_VERTEX_SHADER, RING_SAMPLER, "texelFetch(ring, gl_VertexID)");
    glUniform1i(glGetUniformLocation(program, "ring"), 5);
    stream_ring(ring, draw_slot, bug);
}
VARIANT(gles_buffer_texture_ring, buffer_texture_ring, RACE, .context = GLES);

TWIN(sampler_moved_to_another_unit, RACE)
{
    struct mapped ring = map_filled(GL_TEXTURE_BUFFER, SLOTS * REGION);
    GLuint texture, program = use_shader(GL_VERTEX_SHADER, RING_SAMPLER, "texelFetch(ring, gl_VertexID)");
    texture_over(GL_RGBA32UI, buffer_with(GL_TEXTURE_BUFFER, PAGE, NULL));
    glCreateTextures(GL_TEXTURE_BUFFER, 1, &texture);
    glTextureBuffer(texture, GL_RGBA32UI, ring.id);
    glBindTextures(4, 1, &texture);
    DRAW_ONE;
    glFinish();
    glProgramUniform1i(program, glGetUniformLocation(program, "ring"), 4);
    stream_ring(ring, draw_slot, bug);
}

TWIN(image_buffer_ring, RACE)
{
    struct mapped ring = map_filled(GL_TEXTURE_BUFFER, SLOTS * REGION);
    glBindImageTexture(2, texture_over(GL_RGBA32UI, ring.id), 0, GL_FALSE, 0, GL_READ_ONLY, GL_RGBA32UI);
    use_shader(GL_VERTEX_SHADER, "layout(rgba32ui, binding = 2) readonly uniform uimageBuffer ring;",
               "imageLoad(ring, gl_VertexID)");
    stream_ring(ring, draw_slot, bug);
}

/* Only bytes 1024 to 1279 are within the shader's reach; the rest may change at any time. */
static void rewrite_around_binding(struct mapped buffer, bool bug)
{
    expect_bytes(1279, 1);
    scribble(buffer.bytes, PAGE);
    DRAW_ONE;
    glFinish();
    fill(buffer.bytes, PAGE);
    DRAW_ONE;
    GLsync sync = fence();
    scribble(buffer.bytes, 1024);
    scribble(buffer.bytes + 1280 - bug, 1024);
    wait_and_delete(&sync);
}

TWIN(storage_range_and_unused_binding, RACE)
{
    struct mapped buffer =
        storage_of(PAGE, GL_VERTEX_SHADER, RING_BLOCK("readonly"), "items[15 - gl_VertexID]");
    glBindBufferRange(GL_SHADER_STORAGE_BUFFER, 0, buffer.id, 1024, 256);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 1, buffer.id);
    rewrite_around_binding(buffer, bug);
}

TWIN(texture_range_and_unused_unit, RACE)
{
    struct mapped buffer = map_filled(GL_TEXTURE_BUFFER, PAGE);
    texture_over(GL_RGBA32UI, buffer.id);
    glTexBufferRange(GL_TEXTURE_BUFFER, GL_RGBA32UI, buffer.id, 1024, 256);
    glActiveTexture(GL_TEXTURE1);
    texture_over(GL_RGBA32UI, buffer.id);
    use_shader(GL_VERTEX_SHADER, RING_SAMPLER, "texelFetch(ring, 15)");
    rewrite_around_binding(buffer, bug);
}

/* The program has just made the GPU write the first word of `buffer`, which is not the CPU's doing. */
#define SHADER_WRITE .rule = "write-maybe-in-flight|write-in-flight", .gaps = "readback"

static void reset_after(struct mapped buffer, void (*command)(void), bool bug)
{
    for (int frame = 0; frame < 4; frame++) {
        memset(buffer.bytes, 0, 4);
        command();
        GLsync sync = fence();
        if (!bug)
            wait_and_delete(&sync);
        scribble(buffer.bytes, 4);
        wait_and_delete(&sync);
    }
    expect("offset", "0");
}

static void draw_five(void)
{
    glDrawArrays(GL_POINTS, 0, 5);
}

TWIN(storage_written_by_shader, SHADER_WRITE)
{
    reset_after(storage_of(PAGE, GL_VERTEX_SHADER, RING_BLOCK(""), "uvec4(atomicAdd(items[0].x, 1u))"),
                draw_five, bug);
}

TWIN(atomic_counter, SHADER_WRITE)
{
    struct mapped counter = map_filled(GL_ATOMIC_COUNTER_BUFFER, PAGE);
    glBindBufferRange(GL_ATOMIC_COUNTER_BUFFER, 1, counter.id, 0, 4);
    use_shader(GL_VERTEX_SHADER, "layout(binding = 1) uniform atomic_uint drawn;",
               "uvec4(atomicCounterIncrement(drawn))");
    reset_after(counter, draw_five, bug);
}

TWIN(image_written_by_shader, SHADER_WRITE)
{
    struct mapped image = map_filled(GL_TEXTURE_BUFFER, PAGE);
    glBindImageTextures(0, 1, (GLuint[]){texture_over(GL_R32UI, image.id)});
    use_shader(GL_VERTEX_SHADER, "layout(r32ui, binding = 0) uniform uimageBuffer image;",
               "uvec4(imageAtomicAdd(image, 0, 1u))");
    reset_after(image, draw_five, bug);
}

static void use_capturing_shader(void)
{
    const char *varying = "captured";
    GLuint program =
        program_new(GL_VERTEX_SHADER, "flat out uvec4 captured;", "captured = uvec4(gl_VertexID + 1)");
    glTransformFeedbackVaryings(program, 1, &varying, GL_INTERLEAVED_ATTRIBS);
    program_link(program);
    glUseProgram(program);
}

static void capture_five(void)
{
    glBeginTransformFeedback(GL_POINTS);
    draw_five();
    glEndTransformFeedback();
}

TWIN(transform_feedback, SHADER_WRITE)
{
    struct mapped output = map_filled(GL_TRANSFORM_FEEDBACK_BUFFER, PAGE);
    use_capturing_shader();
    if (twin->variant) {
        GLuint feedback;
        glCreateTransformFeedbacks(1, &feedback);
        glTransformFeedbackBufferRange(feedback, 0, output.id, 0, 256);
        glBindTransformFeedback(GL_TRANSFORM_FEEDBACK, feedback);
    } else {
        glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, output.id);
    }
    reset_after(output, capture_five, bug);
}
VARIANT(transform_feedback_object, transform_feedback, SHADER_WRITE, .variant = 1);
VARIANT(gles_transform_feedback, transform_feedback, SHADER_WRITE, .context = GLES);

TWIN(paused_transform_feedback, SHADER_WRITE)
{
    struct mapped output = map_filled(GL_TRANSFORM_FEEDBACK_BUFFER, PAGE);
    use_capturing_shader();
    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, output.id);
    draw_five();
    glBeginTransformFeedback(GL_POINTS);
    glPauseTransformFeedback();
    if (bug)
        glResumeTransformFeedback();
    draw_five();
    glEndTransformFeedback();
    GLsync sync = fence();
    scribble(output.bytes, 4);
    wait_and_delete(&sync);
}

/* Where the GPU decides what is drawn, the vertices that the CPU last wrote are taken to be meant. */
static void draw_captured(int slot)
{
    glVertexAttribIPointer(0, 4, GL_UNSIGNED_INT, VERTEX, AT(slot * REGION));
    glDrawTransformFeedback(GL_POINTS, 0);
}

TWIN(draw_transform_feedback, MAYBE_RACE, .gaps = "unknown-range")
{
    use_capturing_shader();
    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, buffer_with(GL_TRANSFORM_FEEDBACK_BUFFER, PAGE, NULL));
    capture_five();
    stream_ring(map_vertices(SLOTS * REGION), draw_captured, bug);
}

static void draw_commanded(int slot)
{
    glDrawArraysIndirect(GL_POINTS, AT(slot * 16));
}

TWIN(commands_written_by_gpu, .rule = "write-maybe-in-flight|write-in-flight", .gaps = "unknown-range")
{
    const uint32_t stale[SLOTS][4] = {{SLOTS * COUNT, 1}, {SLOTS * COUNT, 1}, {SLOTS * COUNT, 1}};
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer_with(GL_DRAW_INDIRECT_BUFFER, sizeof stale, stale));
    use_shader(GL_COMPUTE_SHADER, RING_BLOCK(""),
               "items[gl_WorkGroupID.x] = uvec4(1024, 1, 1024u * gl_WorkGroupID.x, 0)");
    glDispatchCompute(SLOTS, 1, 1);
    glMemoryBarrier(GL_COMMAND_BARRIER_BIT);
    stream_ring(map_vertices(SLOTS * REGION), draw_commanded, bug);
}

TWIN(shader_result_read_early, EARLY_READ, .writer = "peek")
{
    struct mapped results = map_new(GL_SHADER_STORAGE_BUFFER, REGION, READBACK, READBACK);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, results.id);
    use_shader(GL_COMPUTE_SHADER, RING_BLOCK(""), "items[gl_WorkGroupID.x] = uvec4(0x01020304)");
    glDispatchCompute(COUNT, 1, 1);
    GLsync sync = fence();
    if (!bug)
        wait_and_delete(&sync);
    checksum_add(peek(results.bytes + REGION / 2));
    wait_and_delete(&sync);
}

/* llvmpipe runs fragment shaders on its own threads, after the draw has returned. */
#define PIXEL "int(gl_FragCoord.y) * 64 + int(gl_FragCoord.x)"

TWIN(fragments_write_mapped_memory, EARLY_READ, .writer = "peek")
{
    struct mapped results = map_new(GL_SHADER_STORAGE_BUFFER, SIDE * SIDE * VERTEX, READBACK, READBACK);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, results.id);
    render_target_new();
    use_shader(GL_FRAGMENT_SHADER, RING_BLOCK("") "layout(location = 0) uniform uint frame;",
               "items[" PIXEL "] = uvec4(frame)");
    for (uint32_t frame = 0x01010101; frame < 0x05000000; frame += 0x01010101) {
        glUniform1ui(0, frame);
        draw_screen();
        GLsync sync = fence();
        glFlush();
        if (bug)
            peek(results.bytes + results.size / 2);
        wait_and_delete(&sync);
        require(peek(results.bytes + results.size / 2) == frame);
    }
}

static void shade_slot(int slot)
{
    glUniform1i(0, slot * COUNT);
    draw_screen();
    glFlush();
}

static struct mapped sampled_by_fragments(void)
{
    struct mapped ring = map_filled(GL_TEXTURE_BUFFER, SLOTS * REGION);
    texture_over(GL_RGBA8, ring.id);
    render_target_new();
    use_shader(GL_FRAGMENT_SHADER,
               "uniform samplerBuffer ring; layout(location = 0) uniform int first; out vec4 color;",
               "uvec4(255.0 * (color = texelFetch(ring, 4 * first + " PIXEL ")))");
    return ring;
}

TWIN(fragments_read_mapped_memory, RACE)
{
    stream_ring(sampled_by_fragments(), shade_slot, bug);
}

/* Even llvmpipe shows this glitch, since it shades nothing before a flush. */
TWIN(serialize_hides_the_glitch, RACE, .options = "--serialize")
{
    struct mapped ring = sampled_by_fragments();
    uint32_t pixel;
    expect("findings", "2");
    memset(ring.bytes, 0x11, REGION);
    draw_screen();
    if (!bug)
        glFinish();
    memset(ring.bytes, 0x22, REGION);
    glReadPixels(9, 9, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &pixel);
    require(pixel == 0x11111111);
    draw_screen();
    GLsync sync = fence();
    if (!bug)
        wait_and_delete(&sync);
    memset(ring.bytes, 0x33, REGION);
    wait_and_delete(&sync);
}
