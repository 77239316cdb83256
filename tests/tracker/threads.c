/* Several contexts at once, under ThreadSanitizer. Each streams through its own lane of a ring, and has
 * a writer thread with no context fill it. */
#include "tests/tracker/fake_gl.h"
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

enum { THREADS = 4, REGIONS = 3, REGION = 2 * 4096 + 512, LANE = REGIONS * REGION, FRAMES = 150 };

struct lane {
    unsigned number;
    struct group *group;
    uint8_t *ring;
    bool waits;
    uint8_t *to_fill; /* NULL stops the writer */
    sem_t asked, filled;
};

static void *write_regions(void *data)
{
    struct lane *lane = data;
    while (!sem_wait(&lane->asked) && lane->to_fill) {
        fake_change(lane->to_fill, REGION);
        sem_post(&lane->filled);
    }
    return NULL;
}

static void fill(struct lane *lane, size_t offset)
{
    lane->to_fill = lane->ring + offset;
    sem_post(&lane->asked);
    sem_wait(&lane->filled);
}

/* Objects of its own come and go in the tables that all the contexts share. */
static void churn(GLuint name)
{
    gl_buffer(name, 256, 0, 0);
    gl_bind(GL_UNIFORM_BUFFER, name);
    TRACK(buffer_bind_range(context, GL_UNIFORM_BUFFER, 0, name, 0, 64, HERE));
    REQUIRE(bindings_slide_uniforms(context, 0, name, 64, 64), "the binding did not slide");
    fake_change(gl_map(name, 0, 256, WRITE | UNSYNCHRONIZED, HERE), 256);
    gl_unmap(name);
    TRACK(buffers_delete(context, 1, &name, HERE));
}

static void *render(void *data)
{
    struct lane *lane = data;
    pthread_t writer;
    uintptr_t fences[REGIONS] = {0};
    pthread_create(&writer, NULL, write_regions, lane);
    context = context_create(lane->group);
    gl_swap(); /* from here on it counts its own frames, whatever the others do */
    gl_array(SLOT_POSITION, RING, 4, VERTEX, 0);
    for (size_t frame = 0; frame < FRAMES; frame++) {
        size_t region = frame % REGIONS, offset = (size_t)lane->number * LANE + region * REGION;
        if (fences[region]) {
            gl_wait(fences[region], lane->waits, HERE);
            gl_delete_fence(fences[region]);
        }
        fill(lane, offset);
        size_t draw = frame % 2 ? REGION : REGION / 16;
        for (size_t at = 0; at < REGION; at += draw)
            gl_draw_bytes(offset + at, draw);
        fences[region] = gl_fence(HERE);
        churn(THIRD + lane->number);
        gl_swap();
    }
    lane->to_fill = NULL;
    sem_post(&lane->asked);
    pthread_join(writer, NULL);
    gl_finish();
    gl_destroy(context);
    return NULL;
}

/* In the second round, one lane ignores that its waits time out. */
START_TEST(lanes_of_one_ring)
{
    enum { CARELESS = 2 };
    struct lane lanes[THREADS];
    pthread_t threads[THREADS];
    uint8_t *ring = gl_ring((size_t)THREADS * LANE, STREAMING);
    for (unsigned i = 0; i < THREADS; i++) {
        lanes[i] = (struct lane){i, context->group, ring, .waits = !_i || i != CARELESS};
        sem_init(&lanes[i].asked, 0, 0);
        sem_init(&lanes[i].filled, 0, 0);
        pthread_create(&threads[i], NULL, render, &lanes[i]);
    }
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    if (_i) {
        const struct finding *finding = expect_finding(RULE_WRITE_IN_FLIGHT);
        ck_assert_uint_eq(finding->offset / LANE, CARELESS);
        ck_assert_uint_eq((finding->offset + finding->length - 1) / LANE, CARELESS);
    } else {
        expect_silence();
        ck_assert_uint_eq(fake.faults, 0);
    }
}

static void *make_groups(void *name)
{
    for (int round = 0; round < 100; round++) {
        context = context_create(NULL);
        churn((uintptr_t)name);
        gl_destroy(context);
    }
    return NULL;
}

START_TEST(groups_come_and_go)
{
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, make_groups, (void *)(RING + i));
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    expect_silence();
}

int main(void)
{
    Suite *suite = suite_create("tracker threads");
    TCase *tests = gl_test_case(suite, "threads");
    tcase_add_loop_test(tests, lanes_of_one_ring, 0, 2);
    tcase_add_test(tests, groups_come_and_go);
    return gl_run_suite(suite);
}
