/* Shaders that choose their bytes at run time, in each form that an expression can take. */
#include "tests/twins/cases/sources.h"

#define STORAGE(members) "layout(std430, binding = 0) buffer Block { " members " };\n"
#define UNIFORMS(members) "layout(std140, binding = 0) uniform Block { " members " };\n"
#define ITEMS STORAGE("uvec4 items[];")
#define BONE "struct Bone { uvec4 pose, scratch; };\n"
/* The draw has the vertices 2, 3 and 4. */
#define I "gl_VertexID"
#define DRAW_THREE glDrawArrays(GL_POINTS, 2, 3)
#define THREE_ITEMS BYTES(32, 48)

#define TOUCHES_IN(kind, id, program, ...) \
    FOOTPRINT_IN(kind, id, (program, bound_everywhere()), DRAW_THREE, __VA_ARGS__)
#define TOUCHES(id, declarations, value, ...) \
    TOUCHES_IN(CORE, id, use_shader(GL_VERTEX_SHADER, declarations, value), __VA_ARGS__)
#define SOURCE(text) USE_SHADERS(source_shader(GL_VERTEX_SHADER, text))
#define MODULE(text) USE_SHADERS(spirv_shader(GL_VERTEX_SHADER, "#version 450\n" text, -1))

TOUCHES(indexed_items, ITEMS, "items[" I "]", THREE_ITEMS);
TOUCHES(scattered_items, ITEMS, "items[" I " * 37]", ROWS(74 * 16, 16, 37 * 16, 3));
TOUCHES(indexed_member, BONE UNIFORMS("Bone bones[8];"), "bones[" I "].pose", ROWS(64, 16, 32, 3));
TOUCHES(indexed_through_parentheses, BONE UNIFORMS("Bone bones[8];") "#define BONE(i) ((bones)[i])\n",
        "(BONE(" I ").scratch).wzzw.xyyx", ROWS(88, 8, 32, 3));
TOUCHES(indexed_struct_copied, BONE STORAGE("Bone bones[];") "uvec4 get(Bone bone) { return bone.pose; }",
        "get(bones[" I "])", BYTES(64, 96));
TOUCHES(nested_indices, "struct Row { uint head; uvec2 cells[5]; };" STORAGE("Row rows[];"),
        "rows[" I "].cells[" I " - 2].xyxy", ROWS(104, 8, 56, 3));
TOUCHES(members_wider_than_the_step,
        "struct Cell { uint a[3]; }; struct Row { uint head; Cell cells[2]; };" STORAGE(
            "Row rows[];") "uvec4 get(Cell cell) { return uvec4(cell.a[0], cell.a[1], cell.a[2], 0); }",
        "get(rows[" I "].cells[" I " & 1])", BYTES(60, 12), BYTES(100, 12), BYTES(116, 12));
TOUCHES(indexed_component, STORAGE("uvec4 first, second;"), "uvec4(second[" I " - 2])", BYTES(16, 12));
TOUCHES(indexed_column_of_row_major_matrix, UNIFORMS("layout(row_major) mat4 turn;"),
        "floatBitsToUint(turn[" I " & 1])", ROWS(0, 8, 16, 4));
TOUCHES(index_inside_an_index, STORAGE("uvec4 keys[8], items[8];"), "items[(keys[" I "].x & 0u) + 7u]",
        ROWS(32, 4, 16, 3), BYTES(240, 16));
TOUCHES(index_with_a_side_effect, ITEMS "int next = 0;", "items[next++] + items[next++]", BYTES(0, 32));
TOUCHES(branch_that_is_not_taken,
        STORAGE("uvec4 first, second;") "uvec4 get() { if (" I " > 9) return first; return second; }",
        "get()", BYTES(16, 16));
TOUCHES(member_hidden_in_inner_scopes,
        STORAGE("uvec4 first, items[8];") "uvec4 get(int i) { uvec4 total = uvec4(0);"
                                          " { uvec4 other = total, first = other; total += first; }"
                                          " for (uvec4 first = total; first.x < 2u; first.x++) if (i > 0) "
                                          "total += first; else total -= first;"
                                          " uvec4 items = items[i]; return total + items; }",
        "get(" I ")", BYTES(48, 48));
TOUCHES(
    member_seen_again_after_its_scope,
    STORAGE("uvec4 first, items[8];") "uvec4 get(int i) { for (int first = 0; first < 2; first++) i += first;"
                                      " return first + items[i]; }",
    "get(" I ")", BYTES(0, 16), BYTES(64, 48));
TOUCHES_IN(GLES, gles_indexed_items, use_shader(GL_VERTEX_SHADER, ITEMS, "items[" I "]"), THREE_ITEMS);
TOUCHES_IN(GLES, indexed_in_essl_300,
           USE_SHADERS(source_shader(GL_VERTEX_SHADER, "#version 300 es\nuniform Block { vec4 items[8]; };"
                                                       "void main() { gl_Position = items[" I "]; }"),
                       source_shader(GL_FRAGMENT_SHADER, "#version 300 es\nvoid main() {}")),
           THREE_ITEMS);
TOUCHES_IN(COMPAT, indexed_in_glsl_140,
           SOURCE("#version 140\nuniform Block { vec4 items[8]; }; void main() { gl_Position = items[" I
                  "]; }"),
           THREE_ITEMS);
TOUCHES_IN(COMPAT, indexed_in_glsl_130,
           SOURCE("#version 130\n#extension GL_ARB_shader_storage_buffer_object : require\n"
                  "buffer Block { vec4 items[8]; }; void main() { gl_Position = items[" I "]; }"),
           THREE_ITEMS);
TOUCHES_IN(
    COMPAT, indexed_in_glsl_110,
    SOURCE(
        "#extension GL_ARB_uniform_buffer_object : require\n"
        "uniform Block { vec4 items[8]; }; uniform int none; void main() { gl_Position = items[none + 2]; }"),
    BYTES(32, 16));
TOUCHES_IN(
    CORE, indexed_in_a_geometry_shader,
    USE_SHADERS(source_shader(GL_VERTEX_SHADER, "#version 450\nvoid main() { gl_Position = vec4(1); }"),
                source_shader(GL_GEOMETRY_SHADER,
                              "#version 450\n" UNIFORMS(
                                  "vec4 items[8];") "layout(points) in; layout(points, max_vertices = 1) out;"
                                                    "void main() { gl_Position = items[2 + "
                                                    "gl_PrimitiveIDIn]; EmitVertex(); }")),
    THREE_ITEMS);
TOUCHES(indexed_through_pasted_macros,
        ITEMS "\r\n#define JOIN(a, b) a##b\r\n#define GET(i) JOIN(it, ems) \\\r\n [i]\r\n", "GET(\n" I ")",
        THREE_ITEMS);
TOUCHES_IN(CORE, indexed_in_two_shader_objects,
           USE_SHADERS(source_shader(GL_VERTEX_SHADER,
                                     "#version 450\n" UNIFORMS("uvec4 items[9];") "uvec4 get();" SUM_OF(
                                         "get() + items[" I " + 4]")),
                       source_shader(GL_VERTEX_SHADER,
                                     "#version 450\n" UNIFORMS(
                                         "uvec4 items[9];") "uvec4 get() { return items[" I "]; }")),
           THREE_ITEMS, BYTES(96, 48));
TOUCHES_IN(CORE, spirv_indexed_member, MODULE(BONE STORAGE("Bone bones[];") SUM_OF("bones[" I "].scratch")),
           ROWS(80, 16, 32, 3));

TWIN(block_chosen_at_run_time, RACE)
{
    use_shader(GL_VERTEX_SHADER,
               "layout(std140, binding = 0) uniform Light { uvec4 colour; } lights[3]; layout(location = 0) "
               "uniform int which;",
               "lights[which].colour");
    struct mapped buffer = map_filled(GL_UNIFORM_BUFFER, PAGE);
    for (GLuint binding = 0; binding < 3; binding++)
        glBindBufferRange(GL_UNIFORM_BUFFER, binding, buffer.id, 256 * binding, 256);
    glUniform1i(0, 1);
    DRAW_THREE;
    PROVOKE(buffer, BYTES(256, 16));
}

TWIN(indexed_while_fetching_the_framebuffer, RACE, .context = GLES)
{
    need_extension("GL_EXT_shader_framebuffer_fetch");
    struct mapped buffer = bound_everywhere();
    USE_SHADERS(
        source_shader(GL_VERTEX_SHADER, "#version 300 es\nvoid main() { gl_Position = vec4(" I
                                        " == 1 ? 3 : -1, " I " == 2 ? 3 : -1, 0, 1); }"),
        source_shader(
            GL_FRAGMENT_SHADER,
            "#version 300 es\n#extension GL_EXT_shader_framebuffer_fetch : require\nprecision highp float;"
            "uniform Block { vec4 items[8]; }; inout vec4 colour; void main() { colour += items[2 + "
            "int(gl_FragCoord.x) % 3]; }"));
    render_target_new();
    draw_screen();
    PROVOKE(buffer, THREE_ITEMS);
}

/* The binding goes on after the array. */
TWIN(array_sized_by_a_specialized_product, .rule = "shader-out-of-bounds")
{
    bound_everywhere();
    USE_SHADERS(spirv_shader(GL_VERTEX_SHADER,
                             "#version 450\nlayout(constant_id = 0) const int HALF = 9;" STORAGE(
                                 "uvec4 items[2 * HALF];") SUM_OF("items[" I "]"),
                             2));
    expect("why", "the shader used index 4, and the length is 4");
    glDrawArrays(GL_POINTS, 0, 4 + bug);
}

/* Two textures lie over one buffer, with texels of different sizes. */
static struct mapped two_textures(void)
{
    struct mapped buffer = map_filled(GL_TEXTURE_BUFFER, PAGE);
    texture_over(GL_RG32UI, buffer.id);
    glActiveTexture(GL_TEXTURE1);
    glBindImageTexture(0, texture_over(GL_RGBA32UI, buffer.id), 0, GL_FALSE, 0, GL_READ_ONLY, GL_RGBA32UI);
    glTexBufferRange(GL_TEXTURE_BUFFER, GL_RGBA32UI, buffer.id, 1024, 1024);
    return buffer;
}

#define SAMPLERS "layout(binding = 0) uniform highp usamplerBuffer textures[2];\n"
#define FETCHES(id, program, ...) FOOTPRINT(id, (program, two_textures()), DRAW_THREE, __VA_ARGS__)

FETCHES(texels_through_two_functions,
        use_shader(GL_VERTEX_SHADER,
                   SAMPLERS
                   "uvec4 inner(int, usamplerBuffer); uvec4 outer(usamplerBuffer from) { return inner(" I
                   ", from); }"
                   "uvec4 inner(int i, usamplerBuffer from) { return texelFetch(from, i); }",
                   "outer(textures[0]) + outer(textures[1])"),
        BYTES(16, 24), BYTES(1024 + 32, 48));
FETCHES(texels_of_an_image,
        use_shader(GL_VERTEX_SHADER, "layout(rgba32ui, binding = 0) readonly uniform uimageBuffer image;",
                   "imageLoad(image, " I ") + imageLoad(image, -1) + uint(imageSize(image))"),
        BYTES(1024 + 32, 48));
FOOTPRINT_IN(GLES, gles_texels_of_an_image,
             (use_shader(GL_VERTEX_SHADER,
                         "layout(rgba32ui, binding = 0) readonly uniform highp uimageBuffer image;",
                         "imageLoad(image, " I ")"),
              two_textures()),
             DRAW_THREE, BYTES(1024 + 32, 48));
FOOTPRINT_IN(COMPAT, texels_of_gpu_shader4,
             (need_extension("GL_EXT_gpu_shader4"),
              SOURCE("#version 120\n#extension GL_EXT_gpu_shader4 : require\nuniform usamplerBuffer from;"
                     "void main() { unsigned int x = texelFetchBuffer(from, " I
                     ").x; gl_Position = vec4(x); }"),
              two_textures()),
             DRAW_THREE, BYTES(16, 24));
FETCHES(spirv_texels, MODULE(SAMPLERS SUM_OF("texelFetch(textures[1], " I ")")), BYTES(1024 + 32, 48));

/* Each way to store. A later draw fetches stored vertices, or only their neighbours, with no barrier. */
static const char *const stores[] = {
    "items[" I "] = uvec4(1)",
    "items[" I "] += 1u",
    "++items[" I "]",
    "set(items[" I "])",
    "uaddCarry(uvec4(1), uvec4(~0u), items[" I "])",
    "uvec4(atomicAdd(items[" I "].x, 1u))",
    "(" I " > 9 ? items[0] = uvec4(2) : items[" I "] = " I " > 2 ? uvec4(3) : uvec4(4))",
};

#define NO_BARRIER .rule = "missing-shader-barrier"

TWIN(stored_by_assignment, NO_BARRIER)
{
    GLuint buffer = buffer_with(GL_SHADER_STORAGE_BUFFER, PAGE, NULL);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    use_shader(GL_VERTEX_SHADER, ITEMS "uvec4 set(out uvec4 item) { return item = uvec4(1); }",
               stores[twin->variant]);
    DRAW_THREE;
    vertices_from(buffer);
    glDrawArrays(GL_POINTS, 0, 2);
    glDrawArrays(GL_POINTS, 5 - bug, 2);
}
#define STORED(id, number) VARIANT(id, stored_by_assignment, NO_BARRIER, .variant = number)
STORED(stored_by_addition, 1);
STORED(stored_by_increment, 2);
STORED(stored_by_out_parameter, 3);
STORED(stored_by_built_in, 4);
STORED(stored_atomically, 5);
STORED(stored_inside_a_choice, 6);

TWIN(stored_by_spirv, NO_BARRIER)
{
    GLuint buffer = buffer_with(GL_SHADER_STORAGE_BUFFER, PAGE, NULL);
    glBindImageTexture(0, texture_over(GL_RGBA32UI, buffer), 0, GL_FALSE, 0, GL_WRITE_ONLY, GL_RGBA32UI);
    MODULE("layout(binding = 0, rgba32ui) writeonly uniform uimageBuffer image;"
           "void main() { imageStore(image, " I ", uvec4(1)); }");
    DRAW_THREE;
    vertices_from(buffer);
    glDrawArrays(GL_POINTS, 5 - bug, 2);
}

/* The counters lie in the first and the second vertex. */
TWIN(counter_chosen_by_a_branch, NO_BARRIER)
{
    GLuint buffer = buffer_with(GL_ATOMIC_COUNTER_BUFFER, PAGE, NULL);
    glBindBufferBase(GL_ATOMIC_COUNTER_BUFFER, 0, buffer);
    use_shader(GL_VERTEX_SHADER,
               "layout(binding = 0) uniform atomic_uint counters[5];"
               "uint count(atomic_uint counter) { return atomicCounterIncrement(counter) & 0u; }",
               "uvec4(" I " > 9 ? count(counters[0]) : count(counters[4]))");
    DRAW_THREE;
    vertices_from(buffer);
    glDrawArrays(GL_POINTS, bug, 1);
}

TWIN(race_names_the_expression_and_the_element, RACE)
{
    struct mapped buffer = bound_everywhere();
    use_shader(GL_VERTEX_SHADER, BONE STORAGE("uvec4 header[5]; Bone bones[];"), "bones[" I " + 1].scratch");
    DRAW_THREE;
    expect("shader", "vertex shader, line 6: bones.gl_VertexID . 1..scratch");
    expect("damage", "element 4, member bones...scratch: .* became .*");
    scribble(buffer.bytes + 80 + 4 * 32 + 16 * bug, 16);
    glFinish();
}

/* Long after the first commands, only inference is on duty. It suspects both twins, since each slot changes
 * twice between its uses; watching then clears the one and convicts the other. */
TWIN(suspicion_is_settled_by_watching, RACE, .faults = true)
{
    enum { RING = 6, SLOT = 64, CALM = 200 };
    struct mapped ring = map_filled(GL_SHADER_STORAGE_BUFFER, RING * SLOT * VERTEX);
    GLsync fences[SLOTS] = {0};
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, ring.id);
    use_shader(GL_VERTEX_SHADER, ITEMS, "items[" I "]");
    for (int frame = 0; frame < CALM + 40; frame++) {
        wait_and_delete(&fences[frame % SLOTS]);
        if (frame >= CALM)
            scribble(ring.bytes + (frame + (bug ? RING - 1 : 1)) % RING * SLOT * VERTEX, SLOT * VERTEX);
        fill(ring.bytes + frame % RING * SLOT * VERTEX, SLOT * VERTEX);
        glDrawArrays(GL_POINTS, frame % RING * SLOT, SLOT);
        fences[frame % SLOTS] = fence();
    }
}

TWIN(immediate_mode_is_not_watched, .lists = "unwatched-shader", .context = COMPAT)
{
    bound_everywhere();
    use_shader(GL_VERTEX_SHADER, ITEMS "layout(location = 0) uniform int which;", "items[which]");
    DRAW_THREE;
    if (bug) {
        glBegin(GL_POINTS);
        glVertex2f(0, 0);
        glEnd();
    }
}

/* The vertex between those that the indices name reads nothing. */
TWIN(vertices_that_no_index_names, RACE)
{
    static const GLushort indices[] = {2, 4, 4, 2, 2, 4, 2, 4, 4};
    struct mapped buffer = bound_everywhere();
    SOURCE("#version 450\n" UNIFORMS("vec4 items[8];") "void main() { gl_Position = items[" I "]; }");
    buffer_with(GL_ELEMENT_ARRAY_BUFFER, sizeof indices, indices);
    glDrawElements(GL_TRIANGLES, LENGTH(indices), GL_UNSIGNED_SHORT, NULL);
    glFinish();
    glDrawRangeElements(GL_TRIANGLES, 2, 4, LENGTH(indices), GL_UNSIGNED_SHORT, NULL);
    PROVOKE(buffer, BYTES(32, 16), BYTES(64, 16));
}

/* Five expressions over 32 million words each are more than a record holds exactly. */
TWIN(coarse_record_only_warns, .rule = "maybe-missing-shader-barrier")
{
    GLuint buffer = buffer_new(GL_SHADER_STORAGE_BUFFER);
    glBufferData(GL_SHADER_STORAGE_BUFFER, 128 << 20, NULL, GL_DYNAMIC_COPY);
    glClearBufferSubData(GL_SHADER_STORAGE_BUFFER, GL_R8, 0, PAGE, GL_RED, GL_UNSIGNED_BYTE, NULL);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    use_shader(GL_VERTEX_SHADER, STORAGE("uint words[];") "#define SET(n) (words[" I " + n] = 1u)\n",
               "uvec4(SET(0), SET(1), SET(2), SET(3) + SET(4))");
    DRAW_THREE;
    vertices_from(buffer);
    glDrawArrays(GL_POINTS, bug ? 1 : 8, 1);
}

/* Long after the first commands, one item far from any flush is written, drawn, and only then flushed. The
 * variant is the size of the binding. */
static void flush_one_item_late(bool bug, int frames)
{
    size_t far = twin->variant / 2;
    struct mapped ring =
        map_new(GL_SHADER_STORAGE_BUFFER, twin->variant, PERSISTENT, PERSISTENT | GL_MAP_FLUSH_EXPLICIT_BIT);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, ring.id);
    use_shader(GL_VERTEX_SHADER, ITEMS, "items[" I "]");
    for (int frame = 0; frame < 100 + frames; frame++) {
        bool late = frame >= 100;
        fill(ring.bytes, VERTEX);
        glFlushMappedBufferRange(GL_SHADER_STORAGE_BUFFER, 0, VERTEX);
        if (late)
            scribble(ring.bytes + far, VERTEX);
        if (late && !bug)
            glFlushMappedBufferRange(GL_SHADER_STORAGE_BUFFER, far, VERTEX);
        glDrawArrays(GL_POINTS, late ? far / VERTEX : 0, 1);
        wait_and_delete(&(GLsync){fence()});
    }
    glFlushMappedBufferRange(GL_SHADER_STORAGE_BUFFER, far, VERTEX);
}

TWIN(one_late_flush_in_a_large_binding, .rule = "missing-flush", .variant = 1 << 20)
{
    flush_one_item_late(bug, 1);
}

/* It is too large to be compared in each frame. The run says so, and a sweep comes upon the item. */
TWIN(flush_left_out_in_a_huge_binding, .rule = "missing-flush", .lists = "partial-sweep",
     .gaps = "partial-sweep", .variant = 16 << 20)
{
    flush_one_item_late(bug, 260);
}
