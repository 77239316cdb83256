/* Seeded random streaming programs, kept correct by a byte-by-byte model. The buggy twin overwrites one
 * byte in flight. TWIN_SEED replaces the case's seed. */
#include "tests/twins/streaming.h"

enum { SIZE = 4 * REGION, STEPS = 600, MOST_FENCES = 8 };

static struct {
    struct mapped ring;
    bool coherent;
    unsigned seed;
    unsigned issued, proven; /* command numbers */
    unsigned last_use[SIZE];
    struct {
        GLsync sync;
        unsigned covers;
    } fences[MOST_FENCES];
    GLuint vertex_program, uniform_program, scratch;
} model;

static unsigned below(unsigned limit)
{
    return rand_r(&model.seed) % limit;
}

/* Mostly a few, sometimes up to `most`. */
static unsigned some(unsigned most)
{
    return 1 + below(below(4) && most > 12 ? 12 : most);
}

static bool in_flight(size_t byte)
{
    return model.last_use[byte] > model.proven;
}

static void use(size_t offset, size_t length)
{
    for (size_t byte = offset; byte < offset + length; byte++)
        model.last_use[byte] = model.issued;
}

static void publish(size_t offset, size_t length)
{
    if (!model.coherent)
        glFlushMappedNamedBufferRange(model.ring.id, offset, length);
}

static void write_free_bytes(void)
{
    size_t length = some(SIZE / VERTEX) * VERTEX - below(VERTEX), offset = below(SIZE - length + 1);
    for (size_t start = offset, end; start < offset + length; start = end + 1) {
        for (end = start; end < offset + length && !in_flight(end); end++)
            fill(model.ring.bytes + end, 1);
        if (end > start)
            publish(start, end - start);
    }
}

struct layout {
    unsigned offset, size, stride, vertices;
};

static struct layout point_attribute(void)
{
    struct layout layout = {.offset = 4 * below(SIZE / 8), .size = 4 * (1 + below(4))};
    layout.stride = layout.size + (below(2) ? 0 : 4 * below(9));
    layout.vertices = (SIZE - layout.offset) / layout.stride;
    glUseProgram(model.vertex_program);
    glVertexAttribIPointer(0, layout.size / 4, GL_UNSIGNED_INT, layout.stride, AT(layout.offset));
    return layout;
}

static void draw_arrays(void)
{
    struct layout layout = point_attribute();
    unsigned count = some(layout.vertices), first = below(layout.vertices - count + 1);
    glDrawArrays(GL_POINTS, first, count);
    for (unsigned vertex = first; vertex < first + count; vertex++)
        use(layout.offset + vertex * layout.stride, layout.size);
}

static void draw_elements(void)
{
    struct layout layout = point_attribute();
    uint16_t indices[64];
    unsigned count = some(LENGTH(indices)), reach = some(layout.vertices),
             base = below(layout.vertices - reach + 1);
    for (unsigned i = 0; i < count; i++) {
        indices[i] = below(reach);
        use(layout.offset + (base + indices[i]) * layout.stride, layout.size);
    }
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, count * sizeof *indices, indices, GL_STREAM_DRAW);
    glDrawElementsBaseVertex(GL_POINTS, count, GL_UNSIGNED_SHORT, NULL, base);
}

static void draw_with_uniforms(void)
{
    unsigned offset = 256 * below(SIZE / 256);
    glUseProgram(model.uniform_program);
    glBindBufferRange(GL_UNIFORM_BUFFER, 0, model.ring.id, offset, 256);
    glDrawArrays(GL_POINTS, 0, 1);
    use(offset, 2 * VERTEX);
}

static void copy_out(void)
{
    unsigned length = some(SIZE / 2), offset = below(SIZE - length + 1);
    glCopyNamedBufferSubData(model.ring.id, model.scratch, offset, 0, length);
    use(offset, length);
}

static void replace_fence(void)
{
    unsigned slot = below(MOST_FENCES);
    glDeleteSync(model.fences[slot].sync);
    model.fences[slot].sync = fence();
    model.fences[slot].covers = model.issued;
}

static void wait_on_fence(void)
{
    unsigned slot = below(MOST_FENCES);
    wait_and_delete(&model.fences[slot].sync);
    if (model.fences[slot].covers > model.proven)
        model.proven = model.fences[slot].covers;
}

static bool inject_race(void)
{
    size_t start = below(SIZE);
    for (size_t i = 0; i < SIZE; i++) {
        size_t byte = (start + i) % SIZE;
        if (in_flight(byte)) {
            scribble(model.ring.bytes + byte, 1);
            publish(byte, 1);
            expect_bytes(byte, 1);
            return true;
        }
    }
    return false;
}

static void random_stream(bool bug)
{
    static void (*const steps[])(void) = {
        write_free_bytes,   write_free_bytes, write_free_bytes, draw_arrays,   draw_arrays,   draw_elements,
        draw_with_uniforms, copy_out,         replace_fence,    replace_fence, wait_on_fence, glFlush,
    };
    const char *seed = getenv("TWIN_SEED");
    model.seed = seed ? strtoul(seed, NULL, 10) : (unsigned)twin->variant;
    model.coherent = model.seed % 3;
    GLbitfield access = model.coherent ? COHERENT : PERSISTENT | GL_MAP_FLUSH_EXPLICIT_BIT;
    model.scratch = buffer_with(GL_COPY_WRITE_BUFFER, SIZE, NULL);
    model.ring = map_new(GL_ARRAY_BUFFER, SIZE, access & COHERENT, access);
    fill(model.ring.bytes, SIZE);
    publish(0, SIZE);
    buffer_new(GL_ELEMENT_ARRAY_BUFFER);
    glEnableVertexAttribArray(0);
    model.vertex_program =
        use_shader(GL_VERTEX_SHADER, "layout(location = 0) in uvec4 position;", "position");
    model.uniform_program =
        use_shader(GL_VERTEX_SHADER, "layout(std140) uniform Object { uvec4 a, b; };", "a + b");

    expect("findings", "[1-4]"); /* one for each kind of command that uses the byte */
    unsigned race_step = below(STEPS - 50);
    for (unsigned step = 0; step < STEPS; step++) {
        model.issued++;
        steps[below(LENGTH(steps))]();
        if (bug && step >= race_step)
            bug = !inject_race();
    }
}

#define SEED(number) VARIANT(random_stream_##number, random_stream, RACE, .variant = number, .faults = true)
SEED(1);
SEED(2);
SEED(3);
SEED(4);
SEED(5);
SEED(6);
SEED(7);
SEED(8);
SEED(9);
