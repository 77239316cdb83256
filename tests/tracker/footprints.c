/* Which bytes a command uses, found by racing it once for each byte of the buffer. */
#include "tests/tracker/suites.h"
#include "tracker/command/indirect.h"
#include "tracker/command/pixels.h"
#include "tracker/state/program.h"
#include <stdio.h>

enum { SIZE = 256 };

static uint8_t *ring;

static void begin(void)
{
    ring = gl_ring(SIZE, STREAMING);
}

/* `wanted` lists the first and last byte of each run, as in "0-11 16-27". */
static void expect_footprint(void (*command)(size_t row), size_t row, const char *wanted)
{
    bool used[SIZE + 1] = {0};
    for (size_t byte = 0; byte < SIZE; byte++) {
        uint64_t before = fake.occurrences;
        COMMAND(command(row));
        fake_change(ring + byte, 1);
        gl_finish();
        used[byte] = fake.occurrences > before;
    }
    char text[4 * SIZE] = "";
    for (size_t byte = 0, begin = 0, length = 0; byte < SIZE; byte++) {
        if (!used[byte])
            begin = byte + 1;
        else if (!used[byte + 1])
            length +=
                snprintf(text + length, sizeof text - length, "%s%zu-%zu", length ? " " : "", begin, byte);
    }
    ck_assert_str_eq(text, wanted);
    for (uint32_t i = 0; i < fake.finding_count; i++)
        ck_assert_uint_eq(fake.findings[i].rule, RULE_WRITE_IN_FLIGHT);
}

static const uint8_t byte_indices[] = {5, 1, 5, 2}, restarting[] = {0xff, 3, 0xff, 1};
static const uint16_t short_indices[] = {1002, 1000};
static const uint32_t int_indices[] = {0, 15};

/* Attribute 0 has `floats` floats. */
static const struct {
    const char *footprint;
    GLint floats;
    GLsizei stride;
    GLuint offset, divisor;
    struct draw draw;
    const void *indices;
} draws[] = {
    {"32-79", 4, 0, 0, 0, {2, 3, .instances = 1}, NULL},
    {"24-35 44-55", 3, 20, 4, 0, {1, 2, .instances = 1}, NULL},
    {"8-31", 4, 8, 0, 0, {1, 2, .instances = 1}, NULL},
    {"228-231 252-255", 1, 24, 12, 0, {9, 2, .instances = 1}, NULL},
    {"", 4, 0, 0, 0, {2, 0, .instances = 1}, NULL},
    {"", 4, 0, 0, 0, {2, 3, .instances = 0}, NULL},
    {"48-95", 4, 0, 0, 2, {9, 100, .instances = 5, .base_instance = 3}, NULL},
    {"16-47 80-95", 4, 0, 0, 0, {0, 4, 1, .index_type = GL_UNSIGNED_BYTE}, byte_indices},
    {"8-31 40-55", 4, 8, 0, 0, {0, 4, 1, .index_type = GL_UNSIGNED_BYTE}, byte_indices},
    {"16-31 48-63", 4, 0, 0, 0, {0, 4, 1, .index_type = GL_UNSIGNED_BYTE}, restarting},
    {"", 4, 0, 0, 0, {0, 1, 1, .index_type = GL_UNSIGNED_BYTE}, restarting},
    {"16-23 48-55", 2, 16, 0, 0, {-999, 2, 1, .index_type = GL_UNSIGNED_SHORT}, short_indices},
    {"0-15 240-255", 4, 0, 0, 0, {0, 2, 1, .index_type = GL_UNSIGNED_INT}, int_indices},
};

/* The indices lie in the program's own memory, unless a buffer is bound for them. */
static void draw_row(size_t row)
{
    struct draw draw = draws[row].draw;
    draw.indices = context->vertex_array->elements ? 0 : (uintptr_t)draws[row].indices;
    draw_direct(context, GL_POINTS, &draw, HERE);
}

START_TEST(vertices)
{
    size_t row = _i / 2;
    context->client->fixed_restart = true;
    gl_array(0, RING, draws[row].floats, draws[row].stride, draws[row].offset);
    vertex_array_divisor(context->vertex_array, 0, draws[row].divisor);
    if (_i % 2 && draws[row].indices) {
        size_t size = (size_t)draws[row].draw.count << (draws[row].draw.index_type - GL_UNSIGNED_BYTE) / 2;
        gl_buffer(SECOND, size, 0, 0);
        gl_upload(SECOND, 0, draws[row].indices, size);
        gl_bind(GL_ELEMENT_ARRAY_BUFFER, SECOND);
    }
    expect_footprint(draw_row, row, draws[row].footprint);
}

static void draw_two_vertices(size_t first)
{
    draw_direct(context, GL_POINTS, &(struct draw){first, 2, .instances = 1}, HERE);
}

/* Reads attribute 1 alone, and a uniform block with a gap. */
static void describe_program(struct group *group, struct program *program)
{
    const struct field members[] = {{group_intern_text(group, "scale"), 0, 4, GL_FLOAT, 0, 1},
                                    {group_intern_text(group, "tint"), 16, 12, GL_FLOAT, 0, 3}};
    program_add_input(group, program, "normal", 1, 1);
    program_add_resource(group, program,
                         (struct resource){ROLE_UNIFORM, GL_VERTEX_SHADER_BIT, .binding = 3, .size = 32},
                         "Look", members, COUNT_OF(members));
}

START_TEST(only_what_the_program_reads)
{
    fake.inspect = describe_program;
    gl_array(0, RING, 2, 16, 0);
    gl_array(1, RING, 2, 16, 8);
    TRACK(program_use(context, 7));
    TRACK(buffer_bind_range(context, GL_UNIFORM_BUFFER, 2, RING, 64, 64, HERE));
    TRACK(buffer_bind_range(context, GL_UNIFORM_BUFFER, 3, RING, 128, 64, HERE));
    expect_footprint(draw_two_vertices, 0, "8-15 24-31 128-131 144-155");
}

static void draw_several(size_t count)
{
    static const GLint firsts[] = {8, 1, 4};
    static const GLsizei counts[] = {1, 2, 0};
    draw_multi(context, GL_POINTS, &(struct multi_draw){count, firsts, .counts = counts}, HERE);
}

START_TEST(multi_draw)
{
    expect_footprint(draw_several, 3, "16-47 128-143");
}

static void draw_commands(size_t count)
{
    indirect_draw(context, GL_POINTS, &(struct indirect_draw){.count = count, .stride = 20}, HERE);
}

START_TEST(indirect_commands)
{
    static const uint32_t commands[][5] = {{2, 1, 3}, {1, 0, 7}, {1, 1, 9}, {1, 1, 12}};
    gl_buffer(SECOND, sizeof commands, 0, 0);
    gl_upload(SECOND, 0, commands, sizeof commands);
    gl_bind(GL_DRAW_INDIRECT_BUFFER, SECOND);
    expect_footprint(draw_commands, 3, "48-79 144-159");
}

static const struct {
    const char *footprint;
    struct pixel_store store;
    unsigned dimensions;
    GLsizei width, height, depth;
    GLenum format, type;
} images[] = {
    {"8-31", {.alignment = 4}, 2, 3, 2, 1, GL_RGBA, GL_UNSIGNED_BYTE},
    {"8-16 20-28", {.alignment = 4}, 2, 3, 2, 1, GL_RGB, GL_UNSIGNED_BYTE},
    {"8-25", {.alignment = 1}, 2, 3, 2, 1, GL_RGB, GL_UNSIGNED_BYTE},
    {"8-13 16-21", {.alignment = 8}, 2, 3, 2, 1, GL_RGB, GL_UNSIGNED_SHORT_5_6_5},
    {"52-59 92-99", {4, .row_length = 10, .skip_pixels = 1, .skip_rows = 1}, 2, 2, 2, 1, GL_RED, GL_FLOAT},
    {"8-15", {4, .image_height = 3, .skip_images = 1}, 2, 1, 2, 1, GL_RED, GL_FLOAT},
    {"20-27 32-39", {4, .image_height = 3, .skip_images = 1}, 3, 1, 2, 2, GL_RED, GL_FLOAT},
    {"8-10 12-14 20-22 24-26", {4, .image_height = 3}, 3, 1, 2, 2, GL_RGB, GL_UNSIGNED_BYTE},
    {"8-9 12-13", {4, .row_length = 32, .skip_pixels = 7}, 2, 2, 2, 1, GL_COLOR_INDEX, GL_BITMAP},
    {"", {.alignment = 4}, 2, 3, 0, 1, GL_RGBA, GL_UNSIGNED_BYTE},
};

static void transfer_image(size_t row_and_direction)
{
    size_t row = row_and_direction / 2;
    bool pack = row_and_direction % 2;
    *(pack ? &context->client->pack : &context->client->unpack) = images[row].store;
    pixels_transfer(context,
                    &(struct pixels){pack, images[row].dimensions, images[row].width, images[row].height,
                                     images[row].depth, images[row].format, images[row].type,
                                     .offset = (const void *)8},
                    HERE);
}

START_TEST(pixel_rows)
{
    gl_bind(_i % 2 ? GL_PIXEL_PACK_BUFFER : GL_PIXEL_UNPACK_BUFFER, RING);
    expect_footprint(transfer_image, _i, images[_i / 2].footprint);
}

void add_footprint_tests(Suite *suite)
{
    TCase *tests = gl_test_case(suite, "footprints");
    tcase_add_checked_fixture(tests, begin, NULL);
    tcase_add_loop_test(tests, vertices, 0, 2 * COUNT_OF(draws));
    tcase_add_test(tests, only_what_the_program_reads);
    tcase_add_test(tests, multi_draw);
    tcase_add_test(tests, indirect_commands);
    tcase_add_loop_test(tests, pixel_rows, 0, 2 * COUNT_OF(images));
}
