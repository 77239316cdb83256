/* Long runs of small draws in random geometry. One byte changes afterwards, and that must be a finding
 * exactly if a draw has used it. */
#include "tests/tracker/suites.h"
#include "tracker/state/program.h"

enum { SEEDS = 300, DRAWS = 40, SIZE = 512 * 1024, QUAD = 4 };

static bool used[SIZE];
static uint8_t *ring;
static uint32_t block_size;

static void describe_block(struct group *group, struct program *program, const struct field *member)
{
    struct resource block = {.role = ROLE_UNIFORM, .stages = ALL_STAGES, .size = block_size};
    program_add_input(group, program, "position", 0, 1);
    program_add_resource(group, program, block, "Object", member, 1);
}

static void describe_plain_block(struct group *group, struct program *program)
{
    describe_block(group, program, &(struct field){"shift", 0, block_size, GL_FLOAT, 0, block_size / 4});
}

static void describe_array_block(struct group *group, struct program *program)
{
    describe_block(group, program, NULL);
}

static void begin_stream(unsigned seed, void (*describe)(struct group *, struct program *))
{
    gl_end();
    gl_begin();
    random_seed(seed);
    memset(used, 0, sizeof used);
    block_size = 4 * (1 + random_below(random_below(8) ? 40 : 1200));
    context->traits.uniform_alignment = 4;
    gl_buffer(RING, SIZE, STREAMING, 0);
    ring = gl_map(RING, 0, SIZE, STREAMING, HERE);
    fake.inspect = describe;
    TRACK(program_linked(context, 1, GL_VERTEX_SHADER_BIT));
    TRACK(program_use(context, 1));
}

static void write_used(size_t offset, size_t size)
{
    fake_change(ring + offset, size);
    memset(used + offset, true, size);
}

static void bind_block(size_t offset)
{
    if (!bindings_slide_uniforms(context, 0, RING, offset, block_size))
        TRACK(buffer_bind_range(context, GL_UNIFORM_BUFFER, 0, RING, offset, block_size, HERE));
}

/* With an attribute enabled, another draw takes the byte afterwards, which must hide nothing. */
static void change_and_judge(unsigned seed, size_t victim, enum rule rule)
{
    REQUIRE(!fake.finding_count, "seed %u: a correct program was accused", seed);
    fake_change(ring + victim, 1);
    gl_draw((struct draw){victim / VERTEX, .count = 1}, SITE(2));
    gl_finish();
    REQUIRE(fake.finding_count == used[victim], "seed %u: %u findings for byte %zu", seed, fake.finding_count,
            victim);
    REQUIRE(!used[victim] || (fake.findings[0].offset == victim && fake.findings[0].rule == rule),
            "seed %u: the wrong finding", seed);
}

/* The two move by the same distance, or else by different ones: then one overtakes the other. */
START_TEST(vertices_and_uniforms_take_turns_in_one_ring)
{
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        begin_stream(seed, describe_plain_block);
        gl_array(0, RING, 4, VERTEX, 0);
        uint32_t count = 1 + random_below(6), size = count * VERTEX;
        size_t block_room = (block_size / VERTEX + 1 + random_below(2)) * VERTEX;
        size_t period = size + block_room + (size_t)VERTEX * random_below(3), drift = _i ? 4 : 0;
        size_t vertices = random_below(2) ? 0 : block_room, block = vertices ? 0 : size;
        for (int draw = 0; draw < DRAWS; draw++, vertices += period, block += period + drift) {
            if (memchr(used + vertices, true, size))
                break;
            write_used(vertices, size);
            for (size_t at = block; at < block + block_size; at++)
                if (!used[at])
                    write_used(at, 1);
            bind_block(block);
            gl_draw((struct draw){vertices / VERTEX, .count = count}, SITE(1));
        }
        change_and_judge(seed, vertices + period - 1 - random_below(seed % 2 ? vertices : 3 * period),
                         RULE_WRITE_IN_FLIGHT);
    }
}

/* Each draw must be noted for the map that comes later, though only its uniforms are tracked yet. */
START_TEST(appends_pass_over_no_unmapped_vertices)
{
    enum { VICTIM = DRAWS / 2 * VERTEX };
    begin_stream(1, describe_plain_block);
    gl_buffer(SECOND, PAGE, 0, 0);
    gl_array(0, SECOND, 4, VERTEX, 0);
    for (GLint draw = 0; draw < DRAWS; draw++) {
        bind_block((size_t)draw * block_size);
        gl_draw((struct draw){draw, .count = 1}, SITE(1));
    }
    fake_change(gl_map(SECOND, VICTIM, VERTEX, WRITE | UNSYNCHRONIZED, HERE), 1);
    gl_unmap(SECOND);
    ck_assert_uint_eq(expect_finding(RULE_WRITE_IN_FLIGHT)->offset, VICTIM);
}

START_TEST(one_forgotten_flush_shows_among_appends)
{
    enum { VICTIM = DRAWS / 2 * VERTEX };
    ring = gl_ring(PAGE, WRITE | PERSISTENT | EXPLICIT);
    for (int64_t at = 0; at < (int64_t)DRAWS * VERTEX; at += VERTEX) {
        fake_change(ring + at, VERTEX);
        if (at != VICTIM)
            gl_flush_range(RING, at, VERTEX);
        gl_draw_bytes(at, VERTEX);
    }
    ck_assert_uint_eq(expect_finding(RULE_MISSING_FLUSH)->offset, VICTIM);
}

/* Half way, another caller takes over the one line that draws. The victim is a draw before or after that. */
START_TEST(no_draw_is_given_the_caller_of_another)
{
    enum { EXACT, FLUSHED, INFERRED };
    bool later = _i % 2;
    size_t kind = _i / 2, victim = (size_t)(later ? 6 : 2) * VERTEX;
    if (kind == INFERRED) {
        begin_stream(1, describe_array_block);
        block_size = VERTEX;
        bind_block(0);
        gl_draw((struct draw){.count = 1}, SITE(1));
    } else {
        ring = gl_ring(PAGE, kind == EXACT ? STREAMING : WRITE | PERSISTENT | EXPLICIT);
    }
    for (size_t at = 0; at < (size_t)8 * VERTEX; at += VERTEX) {
        fake.other_caller = at >= (size_t)4 * VERTEX;
        fake_change(ring + at, VERTEX);
        if (kind == FLUSHED && at != victim)
            gl_flush_range(RING, at, VERTEX);
        if (kind == INFERRED)
            bind_block(at);
        gl_draw_bytes(at, VERTEX);
    }
    fake_change(ring + victim, kind != FLUSHED);
    gl_finish();
    ck_assert_uint_eq(fake.finding_count, 1);
    const struct stack *stack = &fake.findings[0].stacks[STACK_GPU_USE];
    ck_assert_uint_eq(stack->depth, 2);
    ck_assert_uint_eq(stack->frames[1].address, later);
}

/* Each draw moves the source, the first vertex, or both. */
START_TEST(vertices_keep_the_numbers_of_their_draw)
{
    const char *const expected[] = {"vertices 0..3", "vertices 80..83", "vertices 40..43"};
    const GLint step = (GLint[]){0, QUAD, QUAD / 2}[_i];
    ring = gl_ring(PAGE, STREAMING);
    for (GLint draw = 0; draw < DRAWS; draw++) {
        gl_array(SLOT_POSITION, RING, 4, VERTEX, (size_t)draw * (QUAD - step) * VERTEX);
        gl_draw((struct draw){draw * step, .count = QUAD}, SITE(1));
    }
    fake_change(ring + (size_t)DRAWS / 2 * QUAD * VERTEX, 1);
    gl_finish();
    ck_assert_ptr_nonnull(strstr(expect_finding(RULE_WRITE_IN_FLIGHT)->role, expected[_i]));
}

static void draw_quads(const uint16_t *indices, uintptr_t offset, GLint *base)
{
    for (int draw = 0; draw < DRAWS; draw++, *base += QUAD) {
        for (size_t i = 0; i < QUAD; i++)
            if (!used[(size_t)(*base + indices[i]) * VERTEX])
                write_used((size_t)(*base + indices[i]) * VERTEX, VERTEX);
        gl_draw((struct draw){*base, QUAD, .index_type = GL_UNSIGNED_SHORT, .indices = offset}, SITE(1));
    }
}

/* After many whole quads come as many that leave a vertex out, by an upload, another offset, a restart index
 * or a store into the program's own array. */
START_TEST(appended_indices_use_only_the_vertices_that_they_name)
{
    enum { UPLOAD, OFFSET, RESTART, CLIENT };
    const uint16_t whole[] = {0, 2, 1, 3}, holed[] = {0, 2, 0, 3};
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        uint16_t own[QUAD];
        GLint base = 0;
        begin_stream(seed, describe_plain_block);
        gl_array(0, RING, 4, VERTEX, 0);
        gl_buffer(THIRD, 2 * PAGE, 0, 0);
        TRACK(buffer_bind_range(context, GL_UNIFORM_BUFFER, 0, THIRD, 0, WHOLE_BUFFER, HERE));
        gl_buffer(SECOND, PAGE, 0, 0);
        gl_upload(SECOND, 0, whole, sizeof whole);
        gl_upload(SECOND, sizeof whole, holed, sizeof holed);
        gl_bind(GL_ELEMENT_ARRAY_BUFFER, _i == CLIENT ? 0 : SECOND);
        uintptr_t offset = _i == CLIENT ? (uintptr_t)memcpy(own, whole, sizeof own) : 0;
        draw_quads(whole, offset, &base);

        memcpy(own, holed, sizeof own);
        if (_i == UPLOAD)
            gl_upload(SECOND, 0, holed, sizeof holed);
        if (_i == RESTART)
            TRACK(context->client->restart = true; context->client->restart_index = 1);
        draw_quads(holed, _i == OFFSET ? sizeof whole : offset, &base);
        change_and_judge(seed, random_below(base * VERTEX), RULE_WRITE_IN_FLIGHT);
    }
}

/* Only the bytes that changed are taken to be used. */
START_TEST(changes_in_blocks_with_arrays_share_a_use)
{
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        begin_stream(seed, describe_array_block);
        size_t period = block_size + (size_t)4 * random_below(60), end = DRAWS * period;
        bool fills = random_below(2);
        for (int lap = 0; lap < 2; lap++) { /* the first only shows what the blocks held */
            gl_finish();
            for (size_t block = 0; block < end; block += period) {
                for (size_t at = block; lap && at < block + block_size; at++)
                    if ((fills && !block) || random_below(4))
                        write_used(at, 1);
                bind_block(block);
                gl_draw((struct draw){.count = 3}, SITE(1));
            }
        }
        REQUIRE(block_size > KIB(1) || gl_count_uses(RING) == 1, "seed %u: many uses", seed);
        change_and_judge(seed, random_below(random_below(4) ? end : period), RULE_WRITE_MAYBE_IN_FLIGHT);
    }
}

/* Uses that spanned each other's bytes would pile up until some were dropped. */
START_TEST(scattered_changes_lose_nothing)
{
    enum { ENTRIES = 251, STEP = 97 };
    begin_stream(1, describe_array_block);
    block_size = 4 * ENTRIES;
    TRACK(program_linked(context, 1, GL_VERTEX_SHADER_BIT));
    bind_block(0);
    gl_draw((struct draw){.count = 3}, SITE(1));
    for (size_t draw = 0; draw < ENTRIES; draw++) {
        write_used(draw * STEP % ENTRIES * 4, 4);
        gl_draw((struct draw){.count = 3}, SITE(1));
    }
    ck_assert_uint_eq(fake_unchecked_total(), 0);
    change_and_judge(1, (size_t)STEP * 4, RULE_WRITE_MAYBE_IN_FLIGHT);
}

/* The second half of the changes comes after the fence, and stays in flight. */
START_TEST(changes_share_no_use_across_a_fence)
{
    begin_stream(1, describe_array_block);
    uintptr_t fence = 0;
    for (size_t draw = 0; draw < (size_t)2 * DRAWS; draw++) {
        size_t block = draw % DRAWS * block_size;
        if (draw == DRAWS + DRAWS / 2)
            fence = gl_fence(HERE);
        if (draw >= DRAWS)
            fake_change(ring + block, block_size);
        bind_block(block);
        gl_draw((struct draw){.count = 3}, SITE(1));
    }
    gl_wait(fence, true, HERE);
    size_t first_late = (size_t)DRAWS / 2 * block_size;
    used[first_late] = true;
    change_and_judge(1, first_late - _i, RULE_WRITE_MAYBE_IN_FLIGHT);
}

void add_stream_tests(Suite *suite)
{
    TCase *tests = gl_test_case(suite, "streams");
    tcase_add_loop_test(tests, vertices_and_uniforms_take_turns_in_one_ring, 0, 2);
    tcase_add_loop_test(tests, appended_indices_use_only_the_vertices_that_they_name, 0, 4);
    tcase_add_test(tests, appends_pass_over_no_unmapped_vertices);
    tcase_add_loop_test(tests, no_draw_is_given_the_caller_of_another, 0, 6);
    tcase_add_loop_test(tests, vertices_keep_the_numbers_of_their_draw, 0, 3);
    tcase_add_test(tests, one_forgotten_flush_shows_among_appends);
    tcase_add_test(tests, scattered_changes_lose_nothing);
    tcase_add_test(tests, changes_in_blocks_with_arrays_share_a_use);
    tcase_add_loop_test(tests, changes_share_no_use_across_a_fence, 0, 2);
}
