/* Transform feedback defines what it captures. Each case asks the driver how much that was, and draws just so
 * many vertices; the buggy twin draws one more. */
#include "tests/twins/streaming.h"

#define UNDEFINED .rule = "undefined-contents"
#define OUTPUTS "flat out uvec4 a, b; flat out uvec2 pair[2]; out mat2 turn;"
#define VALUES "(turn = mat2(1), pair[0] = pair[1] = uvec2(3), a = b = uvec4(2))"
#define VARYINGS(...)                                         \
    LENGTH(((const char *[]){__VA_ARGS__})), (const char *[]) \
    {                                                         \
        __VA_ARGS__                                           \
    }

static GLuint buffers[3], query;

static void link_with(GLuint program, GLenum layout, GLsizei count, const char **varyings)
{
    glTransformFeedbackVaryings(program, count, varyings, layout);
    program_link(program);
    glUseProgram(program);
}

static void use_varyings(GLenum layout, GLsizei count, const char **varyings)
{
    link_with(program_new(GL_VERTEX_SHADER, OUTPUTS, VALUES), layout, count, varyings);
}

static void bind_unwritten(GLuint index)
{
    buffers[index] = buffer_new(GL_TRANSFORM_FEEDBACK_BUFFER);
    glBufferData(GL_TRANSFORM_FEEDBACK_BUFFER, PAGE, NULL, GL_DYNAMIC_COPY);
    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, index, buffers[index]);
}

static void begin(GLenum primitive)
{
    glGenQueries(1, &query);
    glBeginQuery(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN, query);
    glBeginTransformFeedback(primitive);
}

static void begin_plain(GLenum primitive)
{
    use_varyings(GL_INTERLEAVED_ATTRIBS, VARYINGS("a"));
    bind_unwritten(0);
    begin(primitive);
}

/* Each captured primitive holds `size` of the vertices that are drawn from the buffer. */
static void end_and_draw(GLuint index, GLuint size, bool bug)
{
    GLuint primitives;
    glEndTransformFeedback();
    glEndQuery(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN);
    glGetQueryObjectuiv(query, GL_QUERY_RESULT, &primitives);
    require(primitives);
    expect("why", "vertex %u, attribute position was never written since it was allocated",
           primitives * size);
    vertices_from(buffers[index]);
    glDrawArrays(GL_POINTS, 0, primitives * size + bug);
}

static void draw_in_mode(bool bug)
{
    GLenum mode = twin->variant;
    GLuint corners = mode == GL_POINTS ? 1 : mode < GL_TRIANGLES ? 2 : 3;
    begin_plain((GLenum[]){GL_POINTS, GL_LINES, GL_TRIANGLES}[corners - 1]);
    glDrawArraysInstanced(mode, 0, mode == GL_QUAD_STRIP ? 10 : 11, 2);
    end_and_draw(0, corners, bug);
}
VARIANT(captured_points, draw_in_mode, UNDEFINED, .variant = GL_POINTS);
VARIANT(captured_lines, draw_in_mode, UNDEFINED, .variant = GL_LINES);
VARIANT(captured_line_strip, draw_in_mode, UNDEFINED, .variant = GL_LINE_STRIP);
VARIANT(captured_line_loop, draw_in_mode, UNDEFINED, .variant = GL_LINE_LOOP);
VARIANT(captured_triangles, draw_in_mode, UNDEFINED, .variant = GL_TRIANGLES);
VARIANT(captured_triangle_strip, draw_in_mode, UNDEFINED, .variant = GL_TRIANGLE_STRIP);
VARIANT(captured_triangle_fan, draw_in_mode, UNDEFINED, .variant = GL_TRIANGLE_FAN);
VARIANT(captured_quads, draw_in_mode, UNDEFINED, .variant = GL_QUADS, .context = COMPAT);
VARIANT(captured_quad_strip, draw_in_mode, UNDEFINED, .variant = GL_QUAD_STRIP, .context = COMPAT);
VARIANT(captured_polygon, draw_in_mode, UNDEFINED, .variant = GL_POLYGON, .context = COMPAT);

TWIN(captured_by_several_draws, UNDEFINED)
{
    begin_plain(GL_POINTS);
    glMultiDrawArrays(GL_POINTS, (GLint[]){0, 0}, (GLsizei[]){2, 3}, 2);
    glPauseTransformFeedback();
    glDrawArrays(GL_POINTS, 0, 7);
    glResumeTransformFeedback();
    buffer_with(GL_DRAW_INDIRECT_BUFFER, 16, (GLuint[]){4, 2, 0, 0});
    glDrawArraysIndirect(GL_POINTS, NULL);
    buffer_with(GL_ELEMENT_ARRAY_BUFFER, 3, "abc");
    glDrawElements(GL_POINTS, 3, GL_UNSIGNED_BYTE, NULL);
    end_and_draw(0, 1, bug);
}

TWIN(each_capture_begins_at_the_start, UNDEFINED)
{
    begin_plain(GL_POINTS);
    glDrawArrays(GL_POINTS, 0, 2);
    glEndTransformFeedback();
    glEndQuery(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN);
    begin(GL_POINTS);
    glDrawArrays(GL_POINTS, 0, 3);
    end_and_draw(0, 1, bug);
}

TWIN(captured_interleaved, UNDEFINED)
{
    use_varyings(GL_INTERLEAVED_ATTRIBS, VARYINGS("a", "pair", "turn"));
    bind_unwritten(0);
    begin(GL_POINTS);
    glDrawArrays(GL_POINTS, 0, 5);
    end_and_draw(0, 3, bug);
}
VARIANT(gles_captured_interleaved, captured_interleaved, UNDEFINED, .context = GLES);

TWIN(captured_separately, UNDEFINED)
{
    use_varyings(GL_SEPARATE_ATTRIBS, VARYINGS("pair[1]", "b"));
    bind_unwritten(0);
    bind_unwritten(1);
    begin(GL_POINTS);
    glDrawArrays(GL_POINTS, 0, 5);
    end_and_draw(1, 1, bug);
}
VARIANT(gles_captured_separately, captured_separately, UNDEFINED, .context = GLES);

TWIN(captured_with_skipped_components, UNDEFINED)
{
    use_varyings(GL_INTERLEAVED_ATTRIBS,
                 VARYINGS("a", "gl_NextBuffer", "gl_SkipComponents2", "pair[0]", "b"));
    bind_unwritten(0);
    bind_unwritten(1);
    begin(GL_POINTS);
    glDrawArrays(GL_POINTS, 0, 5);
    end_and_draw(1, 2, bug);
}

TWIN(captured_by_the_layout_of_the_shader, UNDEFINED)
{
    use_shader(GL_VERTEX_SHADER,
               "layout(xfb_buffer = 2, xfb_offset = 0) out uvec4 a; layout(xfb_buffer = 2, xfb_offset = 16) "
               "out uvec4 b;",
               "(a = b = uvec4(2))");
    bind_unwritten(2);
    begin(GL_POINTS);
    glDrawArrays(GL_POINTS, 0, 5);
    end_and_draw(2, 2, bug);
}

TWIN(feedback_buffer_that_gets_no_varying, UNDEFINED)
{
    bind_unwritten(1);
    begin_plain(GL_POINTS);
    glDrawArrays(GL_POINTS, 0, 1);
    glEndTransformFeedback();
    vertices_from(buffers[bug]);
    glDrawArrays(GL_POINTS, 0, 1);
}

/* Where the count is not known, the whole binding is defined. These fill theirs, which is a quarter of the
 * buffer, from one vertex or call. */
static void begin_quarter(void)
{
    bind_unwritten(0);
    glBindBufferRange(GL_TRANSFORM_FEEDBACK_BUFFER, 0, buffers[0], 0, PAGE / 4);
    begin(GL_POINTS);
}

TWIN(captured_from_a_geometry_shader, UNDEFINED)
{
    const char *source = "#version 450\nlayout(points) in; layout(points, max_vertices = 64) out;"
                         "layout(xfb_offset = 0) out uvec4 made;"
                         "void main() { for (int i = 0; i < 64; i++) { made = uvec4(1); EmitVertex(); } }";
    GLuint pipeline,
        program = program_new(GL_VERTEX_SHADER, "layout(xfb_offset = 0) out uvec4 a;", "(a = uvec4(1))");
    if (twin->variant) {
        glProgramParameteri(program, GL_PROGRAM_SEPARABLE, GL_TRUE);
        program_link(program);
        glCreateProgramPipelines(1, &pipeline);
        glUseProgramStages(pipeline, GL_VERTEX_SHADER_BIT, program);
        glUseProgramStages(pipeline, GL_GEOMETRY_SHADER_BIT,
                           glCreateShaderProgramv(GL_GEOMETRY_SHADER, 1, &source));
        glBindProgramPipeline(pipeline);
    } else {
        GLuint shader = glCreateShader(GL_GEOMETRY_SHADER);
        glShaderSource(shader, 1, &source, NULL);
        glCompileShader(shader);
        glAttachShader(program, shader);
        program_link(program);
        glUseProgram(program);
    }
    begin_quarter();
    glDrawArrays(GL_POINTS, 0, 1);
    end_and_draw(0, 1, bug);
}
VARIANT(captured_from_a_separate_geometry_shader, captured_from_a_geometry_shader, UNDEFINED, .variant = 1);

TWIN(captured_in_immediate_mode, UNDEFINED, .context = COMPAT)
{
    use_varyings(GL_INTERLEAVED_ATTRIBS, VARYINGS("a"));
    begin_quarter();
    glBegin(GL_POINTS);
    for (int i = 0; i < PAGE / 4 / VERTEX; i++)
        glVertex2i(i, 0);
    glEnd();
    end_and_draw(0, 1, bug);
}
