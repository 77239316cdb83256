/* Watching leaves no trace. A correct twin prints what it can observe, which must be as in a bare run; the
 * race that ends each case is an error only if its last command was watched. */
#include "tests/twins/cases/sources.h"

#define WATCHED RACE, .options = "--thorough", .faults = true
#define UNWATCHED .lists = "unwatched-shader", .options = "--thorough", .faults = true
#define ITEMS "layout(std430, binding = 0) readonly buffer Ring { uvec4 items[]; };\n"
#define SCREEN                                              \
    "#version 450\nout gl_PerVertex { vec4 gl_Position; };" \
    "void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }"

static void checksum_bytes(const void *bytes, size_t size)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < size; i++)
        hash = hash * 31 + ((const uint8_t *)bytes)[i];
    printf("saw %08x\n", hash);
}

static void checksum_pixels(void)
{
    static uint32_t pixels[SIDE * SIDE];
    glReadPixels(0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    require(pixels[0] != pixels[1]);
    checksum_bytes(pixels, sizeof pixels);
}

static GLuint use_items(void)
{
    return use_shader(GL_VERTEX_SHADER, ITEMS, "items[gl_VertexID]");
}

static void race_on_first_item(struct mapped buffer, bool bug)
{
    DRAW_POINTS(1);
    PROVOKE(buffer, BYTES(0, 16));
}

TWIN(uniforms_reach_the_replica, WATCHED)
{
    struct mapped buffer = bound_everywhere();
    GLuint program = use_shader(
        GL_VERTEX_SHADER,
        ITEMS "struct Pair { bool on; uvec2 bits[2]; }; uniform Pair pairs[2]; uniform mat2x3 turn; uniform "
              "dvec2 wide;"
              "uniform dmat2 big; uniform ivec3 untouched = ivec3(5, 6, 7); uniform Extra { uvec4 extra; };",
        "items[gl_VertexID] + uvec4(pairs[1].on, pairs[1].bits[1], wide.y + big[1][0]) + uvec4(turn[1] + "
        "untouched, 0) + extra");
    for (int round = 1; round <= 2; round++) {
        glUniform1i(glGetUniformLocation(program, "pairs[1].on"), round - 1);
        glUniform2ui(glGetUniformLocation(program, "pairs[1].bits[1]"), 10 * round, 100 * round);
        glUniformMatrix2x3fv(glGetUniformLocation(program, "turn"), 1, round - 1,
                             (GLfloat[]){1, 20, 300, 4e3F, 5e4F, 6e5F});
        glUniform2d(glGetUniformLocation(program, "wide"), 1, 7e6 * round);
        glUniformMatrix2dv(glGetUniformLocation(program, "big"), 1, round - 1, (GLdouble[]){1, 2e7, 3e7, 4});
        glBindBufferBase(GL_UNIFORM_BUFFER, round, buffer_with(GL_UNIFORM_BUFFER, 16, NULL));
        glUniformBlockBinding(program, 0, round);
        DRAW_POINTS(4);
    }
    glFinish();
    race_on_first_item(buffer, bug);
}

/* The attributes and outputs have no locations in the source, and the second output feeds the blending. */
TWIN(pixels_are_the_same, WATCHED)
{
    static const float corners[] = {-1, -1, 3, -1, -1, 3};
    struct mapped buffer = bound_everywhere();
    GLuint program = glCreateProgram(), query, samples;
    glAttachShader(program, source_shader(GL_VERTEX_SHADER,
                                          "#version 420\n#pragma STDGL invariant(all)\n"
                                          "in vec2 corner; in vec4 tint; out vec4 shade; void main() { "
                                          "gl_Position = vec4(corner, 0, 1); shade = tint * corner.x; }"));
    glAttachShader(
        program,
        source_shader(
            GL_FRAGMENT_SHADER,
            "#version 420\nuniform Palette { uvec4 entries[4]; };"
            "in vec4 shade; out vec4 weight, colour; void main() { if (gl_FragCoord.y > 50.0) discard;"
            " colour = vec4(entries[int(gl_FragCoord.x) & 1] & 255u) / 255.0 + dFdx(shade); weight = "
            "sin(shade * (1.0 / 3.0)); }"));
    glBindAttribLocation(program, 5, "corner");
    glBindAttribLocation(program, 2, "tint");
    glBindFragDataLocationIndexed(program, 0, 0, "colour");
    glBindFragDataLocationIndexed(program, 0, 1, "weight");
    program_link(program);
    glUseProgram(program);
    buffer_with(GL_ARRAY_BUFFER, sizeof corners, corners);
    glVertexAttribPointer(5, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(5);
    glVertexAttrib4f(2, 1, 2, 3, 4);
    render_target_new();
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_SRC1_COLOR);
    glGenQueries(1, &query);
    glBeginQuery(GL_SAMPLES_PASSED, query);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    glEndQuery(GL_SAMPLES_PASSED);
    glGetQueryObjectuiv(query, GL_QUERY_RESULT, &samples);
    require(samples == 50 * SIDE);
    checksum_pixels();
    glDrawArrays(GL_TRIANGLES, 0, 3);
    PROVOKE(buffer, BYTES(0, 32));
}

static void checksum_program(GLuint program)
{
    static char bytes[1 << 20];
    GLint facts[5];
    GLsizei size = 0;
    glGetProgramInterfaceiv(program, GL_SHADER_STORAGE_BLOCK, GL_ACTIVE_RESOURCES, &facts[0]);
    glGetProgramInterfaceiv(program, GL_BUFFER_VARIABLE, GL_ACTIVE_RESOURCES, &facts[1]);
    glGetProgramiv(program, GL_ATTACHED_SHADERS, &facts[2]);
    glGetProgramiv(program, GL_INFO_LOG_LENGTH, &facts[3]);
    glGetProgramiv(program, GL_VALIDATE_STATUS, &facts[4]);
    checksum_bytes(facts, sizeof facts);
    glGetProgramBinary(program, sizeof bytes, &size, &(GLenum){0}, bytes);
    require(!memmem(bytes, size, "glsan", strlen("glsan")));
    printf("binary of %d bytes\n", size);
}

/* The program has buffers at the highest bindings, where the record goes. */
TWIN(state_is_the_same, WATCHED)
{
    struct mapped buffer = bound_everywhere();
    GLuint program = use_items(), other = buffer_with(GL_SHADER_STORAGE_BUFFER, PAGE, NULL);
    GLint bindings, bound;
    GLint64 start, size;
    glGetIntegerv(GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS, &bindings);
    if (bindings - 1 == CHECKSUM_BINDING)
        skip("spare storage bindings");
    glBindBufferRange(GL_SHADER_STORAGE_BUFFER, bindings - 1, other, 256, 512);
    glBindBuffer(GL_SHADER_STORAGE_BUFFER, buffer.id);
    glValidateProgram(program);
    DRAW_POINTS(3);
    require(program_in_use() == program);
    glGetIntegerv(GL_SHADER_STORAGE_BUFFER_BINDING, &bound);
    require((GLuint)bound == buffer.id);
    glGetIntegeri_v(GL_SHADER_STORAGE_BUFFER_BINDING, bindings - 1, &bound);
    glGetInteger64i_v(GL_SHADER_STORAGE_BUFFER_START, bindings - 1, &start);
    glGetInteger64i_v(GL_SHADER_STORAGE_BUFFER_SIZE, bindings - 1, &size);
    require((GLuint)bound == other && start == 256 && size == 512);
    checksum_program(program);
    glFinish();
    /* Now a block of its own moves there. */
    glShaderStorageBlockBinding(program, glGetProgramResourceIndex(program, GL_SHADER_STORAGE_BLOCK, "Ring"),
                                bindings - 1);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, bindings - 1, buffer.id);
    race_on_first_item(buffer, bug);
}
VARIANT(state_is_the_same_with_glthread, state_is_the_same, RACE, .options = "--thorough mesa_glthread=true",
        .faults = true);

static void print_message(GLenum source, GLenum type, GLuint id, GLenum severity, GLsizei length,
                          const GLchar *text, const void *data)
{
    (void)id, (void)severity, (void)length, (void)data;
    if (type == GL_DEBUG_TYPE_ERROR || strstr(text, "warning"))
        printf("message from %x: %s\n", source, text);
}

/* The driver warns of the variable that is never set, and an error is pending during the draw. */
TWIN(errors_and_messages_are_the_same, RACE, .options = "--thorough MESA_SHADER_CACHE_DISABLE=true",
     .faults = true)
{
    struct mapped buffer = bound_everywhere();
    glEnable(GL_DEBUG_OUTPUT);
    glEnable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
    glDebugMessageCallback(print_message, NULL);
    use_shader(GL_VERTEX_SHADER, ITEMS "uint noise() { uint never; return never & 0u; }",
               "items[gl_VertexID] + noise()");
    glLineWidth(-1);
    DRAW_POINTS(2);
    require_gl_error(GL_INVALID_VALUE);
    require_gl_error(GL_NO_ERROR);
    require(glIsEnabled(GL_DEBUG_OUTPUT));
    glFinish();
    race_on_first_item(buffer, bug);
}

TWIN(pipeline_is_the_same, WATCHED)
{
    const char *vertex = SCREEN,
               *fragment = "#version 450\n" ITEMS "out vec4 colour;"
                           "void main() { colour = vec4(items[int(gl_FragCoord.x) & 1] & 255u) / 255.0; }";
    struct mapped buffer = bound_everywhere();
    GLuint pipeline, program = glCreateShaderProgramv(GL_FRAGMENT_SHADER, 1, &fragment);
    GLint seen[3];
    glGenProgramPipelines(1, &pipeline);
    glUseProgramStages(pipeline, GL_VERTEX_SHADER_BIT, glCreateShaderProgramv(GL_VERTEX_SHADER, 1, &vertex));
    glUseProgramStages(pipeline, GL_FRAGMENT_SHADER_BIT | GL_GEOMETRY_SHADER_BIT, program);
    glBindProgramPipeline(pipeline);
    glValidateProgramPipeline(pipeline);
    render_target_new();
    draw_screen();
    checksum_pixels();
    glGetIntegerv(GL_PROGRAM_PIPELINE_BINDING, &seen[0]);
    glGetProgramPipelineiv(pipeline, GL_FRAGMENT_SHADER, &seen[1]);
    glGetProgramPipelineiv(pipeline, GL_VALIDATE_STATUS, &seen[2]);
    require((GLuint)seen[0] == pipeline && (GLuint)seen[1] == program && seen[2] && !program_in_use());
    draw_screen();
    PROVOKE(buffer, BYTES(0, 32));
}

TWIN(watched_again_after_a_link, WATCHED)
{
    struct mapped buffer = bound_everywhere();
    GLuint program = use_shader(GL_VERTEX_SHADER, ITEMS, "items[gl_VertexID + 9]"), shader;
    DRAW_POINTS(1);
    glFinish();
    glGetAttachedShaders(program, 1, NULL, &shader);
    glDetachShader(program, shader);
    glAttachShader(program,
                   source_shader(GL_VERTEX_SHADER, "#version 450\n" ITEMS SUM_OF("items[gl_VertexID]")));
    program_link(program);
    race_on_first_item(buffer, bug);
}

TWIN(watched_from_a_binary, WATCHED)
{
    static char binary[1 << 20];
    struct mapped buffer = bound_everywhere();
    GLuint first = use_items(), second = glCreateProgram();
    GLsizei size = 0;
    GLenum format;
    glGetProgramBinary(first, sizeof binary, &size, &format, binary);
    if (!size)
        skip("program binaries");
    glDeleteProgram(first);
    glProgramBinary(second, format, binary, size);
    glUseProgram(second);
    race_on_first_item(buffer, bug);
}

/* A program cannot be swapped while it captures; it can once that is paused. */
TWIN(capturing_is_not_watched, UNWATCHED)
{
    const char *varying = "captured";
    uint32_t words[8];
    bound_everywhere();
    GLuint program =
        program_new(GL_VERTEX_SHADER, ITEMS "flat out uvec4 captured;", "captured = items[gl_VertexID]");
    glTransformFeedbackVaryings(program, 1, &varying, GL_INTERLEAVED_ATTRIBS);
    program_link(program);
    glUseProgram(program);
    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, buffer_with(GL_TRANSFORM_FEEDBACK_BUFFER, PAGE, NULL));
    GLuint query, written;
    glGenQueries(1, &query);
    glBeginQuery(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN, query);
    glBeginTransformFeedback(GL_POINTS);
    glPauseTransformFeedback();
    DRAW_POINTS(2);
    glResumeTransformFeedback();
    if (bug)
        DRAW_POINTS(2);
    glEndTransformFeedback();
    glEndQuery(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN);
    glGetQueryObjectuiv(query, GL_QUERY_RESULT, &written);
    require(written == (bug ? 2 : 0));
    glGetBufferSubData(GL_TRANSFORM_FEEDBACK_BUFFER, 0, sizeof words, words);
    checksum_bytes(words, sizeof words);
}

/* Taking it out of use would destroy it. */
TWIN(deleted_program_is_not_watched, UNWATCHED)
{
    bound_everywhere();
    GLuint program = use_items();
    DRAW_POINTS(2);
    if (bug)
        glDeleteProgram(program);
    DRAW_POINTS(2);
    require(program_in_use() == program && glIsProgram(program));
}

/* The driver drops the attribute with the unused value. Recording would fetch it, from an array that the
 * program never meant to be read. */
TWIN(dead_attribute_is_not_revived, UNWATCHED)
{
    bound_everywhere();
    use_shader(GL_VERTEX_SHADER, ITEMS "layout(location = 3) in int which; uvec4 unused;",
               bug ? "(unused = items[which], items[gl_VertexID])" : "items[gl_VertexID]");
    DRAW_POINTS(2);
}

/* A sampler may then hold a handle, which no query returns. */
TWIN(bindless_shader_is_not_watched, UNWATCHED)
{
    bound_everywhere();
    USE_SHADERS(source_shader(
        GL_VERTEX_SHADER,
        bug ? "#version 450\n#extension GL_ARB_bindless_texture : enable\n" ITEMS SUM_OF("items[gl_VertexID]")
            : "#version 450\n" ITEMS SUM_OF("items[gl_VertexID]")));
    DRAW_POINTS(2);
}

/* Both stages record, and a near wall hides the left half of the second draw. The variant is a query's
 * target. */
TWIN(samples_are_the_same, WATCHED, .variant = GL_SAMPLES_PASSED)
{
    struct mapped buffer = bound_everywhere();
    GLuint query, depth, count;
    need_extension("GL_ARB_pipeline_statistics_query");
    USE_SHADERS(
        source_shader(GL_VERTEX_SHADER,
                      "#version 450\n" ITEMS
                      "void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : "
                      "-1, 0, min(items[gl_VertexID / 3].x, 1u)); }"),
        source_shader(GL_FRAGMENT_SHADER,
                      "#version 450\n" ITEMS
                      "out vec4 colour; void main() { colour = vec4(items[int(gl_FragCoord.x) & 1]); }"));
    render_target_new();
    glCreateRenderbuffers(1, &depth);
    glNamedRenderbufferStorage(depth, GL_DEPTH_COMPONENT24, SIDE, SIDE);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, depth);
    glClearBufferfv(GL_DEPTH, 0, &(GLfloat){1});
    glEnable(GL_SCISSOR_TEST);
    glScissor(0, 0, SIDE / 2, SIDE);
    glClearBufferfv(GL_DEPTH, 0, &(GLfloat){0});
    glDisable(GL_SCISSOR_TEST);
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_LEQUAL);
    glGenQueries(1, &query);
    glBeginQuery(twin->variant, query);
    draw_screen();
    glEndQuery(twin->variant);
    glGetQueryObjectuiv(query, GL_QUERY_RESULT, &count);
    require(count);
    printf("counted %u\n", count);
    expect("coverage.watched_commands", twin->gaps ? "1" : "2");
    glFinish();
    draw_screen();
    PROVOKE(buffer, BYTES(0, 32));
}
#define SAME_COUNT(id, target, ...) VARIANT(id, samples_are_the_same, WATCHED, .variant = target, __VA_ARGS__)
SAME_COUNT(primitives_are_the_same, GL_PRIMITIVES_GENERATED, );
SAME_COUNT(submitted_vertices_are_the_same, GL_VERTICES_SUBMITTED, );
SAME_COUNT(clipped_primitives_are_the_same, GL_CLIPPING_OUTPUT_PRIMITIVES, );
SAME_COUNT(vertex_invocations_are_the_same, GL_VERTEX_SHADER_INVOCATIONS, .gaps = "unwatched-shader");
SAME_COUNT(fragment_invocations_are_the_same, GL_FRAGMENT_SHADER_INVOCATIONS, .gaps = "unwatched-shader");

/* The names that it takes are the ones that the driver would give out next. */
TWIN(names_of_the_programs_own_choice, WATCHED, .context = COMPAT)
{
    struct mapped buffer = bound_everywhere();
    use_items();
    for (GLuint name = buffer.id + 1; name < buffer.id + 9; name++) {
        GLint size;
        DRAW_POINTS(1);
        require(!glIsBuffer(name));
        glBindBuffer(GL_COPY_READ_BUFFER, name);
        glGetBufferParameteriv(GL_COPY_READ_BUFFER, GL_BUFFER_SIZE, &size);
        require(!size);
        glBufferData(GL_COPY_READ_BUFFER, sizeof name, &name, GL_STATIC_DRAW);
    }
    for (GLuint name = buffer.id + 1, stored; name < buffer.id + 9; name++) {
        glGetNamedBufferSubData(name, 0, sizeof stored, &stored);
        require(stored == name);
    }
    glFinish();
    race_on_first_item(buffer, bug);
}

/* No shader runs there, so a record would be empty whatever they read. */
TWIN(idle_driver_clears_no_race, MAYBE_RACE, .options = "GALLIUM_NOOP=1", .gaps = "unwatched-shader")
{
    struct mapped ring = map_filled(GL_SHADER_STORAGE_BUFFER, SLOTS * REGION);
    if (strcmp((const char *)glGetString(GL_RENDERER), "NOOP") != 0)
        skip("GALLIUM_NOOP");
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, ring.id);
    use_items();
    expect("coverage.watched_commands", "0");
    stream_ring(ring, draw_slot, bug);
}

/* The stage that has them uses no buffer, so the compiler is never asked about it. */
TWIN(subroutines_keep_their_choice, WATCHED, .gaps = "unwatched-shader")
{
    const char
        *vertex =
            "#version 450\nout gl_PerVertex { vec4 gl_Position; }; subroutine float Side();"
            "layout(index = 0) subroutine(Side) float small() { return 0.0; }"
            "layout(index = 1) subroutine(Side) float large() { return 3.0; } subroutine uniform Side side;"
            "void main() { gl_Position = vec4(gl_VertexID == 1 ? side() : -1, gl_VertexID == 2 ? side() : "
            "-1, 0, 1); }",
        *fragment = "#version 450\n" ITEMS "out vec4 colour;"
                    "void main() { colour = vec4(items[int(gl_FragCoord.x) & 1] & 255u) / 255.0; }";
    struct mapped buffer = bound_everywhere();
    GLuint pipeline, chosen;
    glGenProgramPipelines(1, &pipeline);
    glUseProgramStages(pipeline, GL_VERTEX_SHADER_BIT, glCreateShaderProgramv(GL_VERTEX_SHADER, 1, &vertex));
    glUseProgramStages(pipeline, GL_FRAGMENT_SHADER_BIT,
                       glCreateShaderProgramv(GL_FRAGMENT_SHADER, 1, &fragment));
    glBindProgramPipeline(pipeline);
    render_target_new();
    glUniformSubroutinesuiv(GL_VERTEX_SHADER, 1, &(GLuint){1});
    draw_screen();
    glGetUniformSubroutineuiv(GL_VERTEX_SHADER, 0, &chosen);
    require(chosen == 1);
    checksum_pixels();
    glFinish();
    glEnable(GL_RASTERIZER_DISCARD);
    use_items();
    race_on_first_item(buffer, bug);
}
