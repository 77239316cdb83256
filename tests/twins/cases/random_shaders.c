/* Seeded blocks and expressions. The driver itself says which words a shader reads: those that change its
 * result. SHADER_SEED in the environment replaces a case's seed. */
#include "tests/twins/cases/sources.h"
#include <stdarg.h>

enum { STRUCTS = 3, MEMBERS = 3, EXPRESSIONS = 4, MOST_BYTES = 16 * PAGE, VERTEX_COUNT = 3 };

struct member {
    int lengths[2];    /* of the arrays that it is; 0 for none */
    int inner;         /* the number of its struct, or -1 */
    int columns, rows; /* one column is a uint or uvec, and more are a matrix */
};

/* The last is the block. */
static struct member structs[STRUCTS][MEMBERS];
static unsigned short generator[3];
static char source[8192];

static int below(int limit)
{
    return nrand48(generator) % limit;
}

__attribute__((format(printf, 1, 2))) static void emit(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(source + strlen(source), sizeof source - strlen(source), format, arguments);
    va_end(arguments);
}

static void declare_members(int number)
{
    for (int i = 0; i < MEMBERS; i++) {
        struct member *member = &structs[number][i];
        *member = (struct member){.inner = number && i == number ? number - 1 : -1, .columns = 1};
        member->columns = below(3) ? 1 : 2 + below(3);
        member->rows = member->columns > 1 ? 2 + below(3) : 1 + below(4);
        if (member->inner >= 0)
            emit("S%d m%d", member->inner, i);
        else if (member->columns > 1)
            emit("mat%dx%d m%d", member->columns, member->rows, i);
        else
            emit(member->rows > 1 ? "uvec%2$d m%1$d" : "uint m%1$d /* %2$d */", i, member->rows);
        for (int depth = 0; depth < (member->inner < 0 ? 2 : 1) && below(2); depth++)
            emit("[%d]", member->lengths[depth] = 2 + below(2));
        emit("; ");
    }
}

static void emit_index(int length)
{
    if (below(3))
        emit("[(gl_VertexID * %d + %d) %% %d]", below(3), below(5), length);
    else
        emit("[%d]", below(length));
}

static void emit_expression(void)
{
    const struct member *member = NULL;
    emit(" + bits(block");
    for (int number = STRUCTS - 1; number >= 0; number = member->inner) {
        int i = below(2) ? number : below(MEMBERS);
        member = &structs[number][i];
        emit(".m%d", i);
        for (int depth = 0; depth < 2 && member->lengths[depth]; depth++)
            emit_index(member->lengths[depth]);
    }
    if (member->columns > 1)
        emit_index(member->columns);
    int first = below(member->rows), second = below(member->rows);
    if (member->rows > 1 && below(2))
        emit_index(member->rows);
    else if (member->rows > 1 && below(2))
        emit(".%c%c", "xyzw"[first], "xyzw"[second]);
    emit(")");
}

static void generate(void)
{
    static const char *const layouts[] = {"std140) uniform", "std140) buffer", "std430) buffer"};
    emit("#version 450\n");
    for (int number = 0; number < STRUCTS - 1; number++) {
        emit("struct S%d { ", number);
        declare_members(number);
        emit("};\n");
    }
    emit("layout(binding = 0, %s, ", below(2) ? "row_major" : "column_major");
    emit("%s Block { ", layouts[below(LENGTH(layouts))]);
    declare_members(STRUCTS - 1);
    emit("} block;\nuint bits(uint v) { return v; } uint bits(float v) { return floatBitsToUint(v); }\n");
    for (int rows = 2; rows <= 4; rows++)
        emit(
            "uint bits(uvec%1$d v) { uint all = 0u; for (int i = 0; i < %1$d; i++) all += v[i]; return all; }"
            "uint bits(vec%1$d v) { return bits(floatBitsToUint(v)); }\n",
            rows);
    emit(SUM_BLOCK "void main() { atomicAdd(sum, 0u");
    for (int i = 0; i < EXPRESSIONS; i++)
        emit_expression();
    emit("); }\n");
}

static uint32_t sum_so_far(void)
{
    GLint buffer;
    uint32_t sum;
    glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    glFinish();
    glGetIntegeri_v(GL_SHADER_STORAGE_BUFFER_BINDING, CHECKSUM_BINDING, &buffer);
    glGetNamedBufferSubData(buffer, 0, sizeof sum, &sum);
    return sum;
}

/* Sets some words to 1 and sees whether that counts, halving down to single words. */
// NOLINTNEXTLINE(misc-no-recursion)
static void find_read_words(uint32_t *words, size_t first, size_t count, struct span **end)
{
    uint32_t before = sum_so_far();
    for (size_t i = first; i < first + count; i++)
        words[i] = 1;
    DRAW_POINTS(VERTEX_COUNT);
    bool counts = sum_so_far() != before;
    memset(words + first, 0, count * sizeof *words);
    if (counts && count == 1) {
        *(*end)++ = (struct span)BYTES(first * sizeof *words, sizeof *words);
    } else if (counts) {
        find_read_words(words, first, count / 2, end);
        find_read_words(words, first + count / 2, count / 2, end);
    }
}

static void random_shader(bool bug)
{
    static struct span spans[EXPRESSIONS * VERTEX_COUNT * 4 + 1];
    struct span *end = spans;
    const char *seed = getenv("SHADER_SEED");
    generator[2] = seed ? strtol(seed, NULL, 10) : twin->variant;
    generate();
    fputs(source, stdout);
    USE_SHADERS(twin->variant % 2 ? spirv_shader(GL_VERTEX_SHADER, source, -1)
                                  : source_shader(GL_VERTEX_SHADER, source));
    struct mapped buffer = map_filled(GL_UNIFORM_BUFFER, MOST_BYTES);
    memset(buffer.bytes, 0, buffer.size);
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, buffer.id);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer.id);
    find_read_words((uint32_t *)buffer.bytes, 0, MOST_BYTES / sizeof(uint32_t), &end);
    for (const struct span *span = spans; span < end; span++)
        printf("reads %zu\n", span->offset);
    DRAW_POINTS(VERTEX_COUNT);
    provoke(buffer, bug, spans);
}

/* Odd seeds come as SPIR-V. */
#define SEED(number)                                                                         \
    VARIANT(random_shader_##number, random_shader, RACE, .options = "--thorough --no-traps", \
            .variant = number)
SEED(1);
SEED(2);
SEED(4);
SEED(6);
SEED(8);
SEED(9);
