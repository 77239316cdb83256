/* The small pure parts, each against the plainest thing that does the same. */
#include "tests/tracker/suites.h"
#include "tracker/access/index_scan.h"
#include "tracker/access/use_tree.h"
#include "tracker/memory/change_mask.h"
#include <stdio.h>
#include <stdlib.h>

enum { NODES = 200, SPAN = 2000 };

static struct use nodes[NODES];
static bool listed[NODES];

static struct range random_range(void)
{
    uint32_t begin = random_below(SPAN);
    return (struct range){begin, begin + 1 + random_below(random_below(8) ? 20 : SPAN / 2)};
}

static void query_tree(const struct use_tree *tree, struct range range)
{
    bool visited[NODES] = {0};
    uint64_t previous = 0, next = UINT64_MAX;
    for (const struct use *use = use_tree_first(tree, range); use;
         use = use_tree_next((struct use *)use, range)) {
        REQUIRE(use->range.begin >= previous && !visited[use - nodes], "visited out of order");
        previous = use->range.begin;
        visited[use - nodes] = true;
    }
    for (size_t i = 0; i < NODES; i++) {
        REQUIRE(visited[i] == (listed[i] && range_overlaps(range, nodes[i].range)), "wrong about node %zu",
                i);
        if (listed[i] && nodes[i].range.begin >= range.begin)
            next = lesser(next, nodes[i].range.begin);
    }
    const struct use *found = use_tree_from(tree, range.begin);
    REQUIRE((found ? found->range.begin : UINT64_MAX) == next, "wrong first use from an offset");
}

START_TEST(use_tree_agrees_with_a_list)
{
    struct use_tree tree = {0};
    for (uint64_t serial = 1; serial <= 20000; serial++) {
        uint32_t i = random_below(NODES);
        if (!listed[i]) {
            nodes[i] = (struct use){.range = random_range(), .moment.command = serial};
            use_tree_insert(&tree, &nodes[i]);
            listed[i] = true;
        } else if (random_below(4)) {
            nodes[i].range.end += random_below(30);
            use_tree_grew(&nodes[i]);
        } else {
            struct range doomed = {nodes[i].range.begin, nodes[i].range.begin + 1};
            for (struct use *use = use_tree_first(&tree, doomed), *next; use; use = next) {
                next = use_tree_next(use, doomed);
                use_tree_remove(&tree, use);
                listed[use - nodes] = false;
            }
            REQUIRE(!use_tree_first(&tree, doomed), "removing during a visit skipped a use");
        }
        query_tree(&tree, random_range());
    }
}

/* The indices are misaligned and end where their allocation does; values crowd round the type's limits. */
START_TEST(index_scan_agrees_with_a_loop)
{
    enum { MOST = 150, NEAR = 20 };
    uint32_t size = 1U << _i, top = UINT32_MAX >> (32 - 8 * size);
    for (int round = 0; round < 3000; round++) {
        const uint32_t bases[] = {0, top / 2 - NEAR / 2, top - NEAR + 1};
        uint32_t base = bases[random_below(COUNT_OF(bases))],
                 count = 1 + random_below(1 + random_below(MOST));
        const uint32_t restarts[] = {base, base + NEAR - 1, top, base + 0x10000};
        struct index_format format = {size, random_below(2) ? restarts[random_below(COUNT_OF(restarts))]
                                                            : NO_RESTART};
        uint8_t *room = malloc(1 + (size_t)count * size), *indices = room + 1;
        uint32_t min = UINT32_MAX, max = 0, named = 0, marked = 0;
        for (size_t i = 0; i < count; i++) {
            uint32_t index = base + random_below(NEAR);
            memcpy(indices + i * size, &index, size);
            if (index == format.restart)
                continue;
            min = lesser(min, index);
            max = greater(max, index);
            named |= 1U << (index - base);
        }
        struct index_bounds bounds = index_scan(indices, count, format);
        REQUIRE(named ? bounds.min == min && bounds.max == max : bounds.min > bounds.max, "wrong bounds");
        if (named) {
            bool all = index_mark(indices, count, format, min, max - min + 1, (uint8_t *)&marked);
            REQUIRE(marked == named >> (min - base) && all == is_power_of_two(marked + 1), "wrong mask");
        }
        free(room);
    }
}

static void count_object(void *object, void *count)
{
    *(size_t *)count += object != NULL;
}

START_TEST(names_agree_with_an_array)
{
    static const uintptr_t keys[] = {0, 1, 2, 63, 64, 9000, (1 << 19) - 1, 1 << 19, UINT32_MAX, UINTPTR_MAX};
    struct names names = {0};
    void *objects[COUNT_OF(keys)] = {0};
    for (int round = 0; round < 2000; round++) {
        uint32_t i = random_below(COUNT_OF(keys));
        REQUIRE(names_find(&names, keys[i]) == objects[i], "found the wrong object");
        if (random_below(3)) {
            names_set(&names, keys[i], objects[i] = &nodes[round % NODES]);
        } else {
            REQUIRE(names_take(&names, keys[i]) == objects[i], "took the wrong object");
            objects[i] = NULL;
        }
    }
    size_t wanted = 0, released = 0;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        count_object(objects[i], &wanted);
    names_clear(&names, count_object, &released);
    ck_assert_uint_eq(released, wanted);
}

START_TEST(change_mask_agrees_with_a_loop)
{
    enum { BYTES = 300 };
    for (int round = 0; round < 5000; round++) {
        uint8_t old[BYTES], new[BYTES], mask[BYTES / 8 + 1] = {0};
        struct range part = {.begin = random_below(BYTES)};
        part.end = part.begin + random_below(BYTES - part.begin + 1);
        uint32_t odds = 2U << random_below(10);
        for (size_t i = 0; i < BYTES; i++) {
            old[i] = random_below(256);
            new[i] = old[i] ^ (random_below(odds) ? 1 << random_below(8) : 0);
        }
        uint8_t taken[BYTES];
        bool said_all = change_mask_take(memcpy(taken, old, BYTES), new, part, mask), all = true;
        for (size_t i = 0; i < BYTES; i++) {
            bool inside = i >= part.begin && i < part.end;
            REQUIRE((mask[i / 8] >> i % 8 & 1) == (inside && old[i] != new[i]), "wrong about byte %zu", i);
            REQUIRE(taken[i] == (inside ? new : old)[i], "wrong copy of byte %zu", i);
            all &= !inside || old[i] != new[i];
        }
        REQUIRE(said_all == all, "wrong about whether all differ");
    }
}

void add_pure_tests(Suite *suite)
{
    TCase *tests = gl_test_case(suite, "pure");
    tcase_add_test(tests, use_tree_agrees_with_a_list);
    tcase_add_loop_test(tests, index_scan_agrees_with_a_loop, 0, 3);
    tcase_add_test(tests, change_mask_agrees_with_a_loop);
    tcase_add_test(tests, names_agree_with_an_array);
}
