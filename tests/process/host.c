/* The index of regions, the count of memory areas and the allocator, with no tracker and no driver. */
#include "shim/runtime/sandbox.h"
#include "shim/runtime/shortage.h"
#include "shim/traps/areas.h"
#include "shim/traps/masks.h"
#include "shim/traps/regions.h"
#include "shim/traps/signals.h"
#include "shim/traps/step.h"
#include <check.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

size_t host_page_size;
static bool filtered, short_of_memory, mmap_fails;
static void (*inside_mmap)(void);

bool signals_install(int number)
{
    return number == SIGSEGV;
}
uint64_t masks_block_all(void)
{
    return 0;
}
void masks_restore(uint64_t mask)
{
    (void)mask;
}
bool step_forbid(void)
{
    return false;
}
bool sandbox_is_possible(void)
{
    return filtered;
}
bool sandbox_is_announced(void)
{
    return filtered;
}
void shortage_begin(void)
{
    short_of_memory = true;
}

void *mmap(void *address, size_t size, int rights, int flags, int fd, off_t offset)
{
    void (*handler)(void) = inside_mmap;
    inside_mmap = NULL;
    if (handler)
        handler();
    return mmap_fails ? MAP_FAILED : mmap64(address, size, rights, flags, fd, offset);
}

static struct region *add(uintptr_t begin, size_t size)
{
    return host_region_add(NULL, (void *)begin, size, NULL, NULL);
}

START_TEST(searches_find_each_overlapping_region_once)
{
    enum { MOST = 20000, SPACE = 1 << 20 };
    static struct region *live[MOST];
    srand48(1);
    for (int step = 0; step < 2 * MOST; step++) {
        struct region **slot = &live[step < MOST ? step : lrand48() % MOST];
        if (*slot)
            host_region_remove(*slot);
        *slot = *slot ? NULL : add(1 + lrand48() % SPACE / 8 * 8, 1 + lrand48() % (step % 999 ? 90 : 9000));
        if (step % 40)
            continue;
        struct region_search search = {.begin = lrand48() % SPACE};
        search.end = search.begin + 1 + lrand48() % 300;
        uintptr_t expected = 0, found = 0;
        for (size_t i = 0; i < MOST; i++)
            if (live[i] && live[i]->begin < search.end && search.begin < live[i]->end)
                expected += (uintptr_t)live[i];
        for (const struct region *region; (region = regions_next(&search));)
            found += (uintptr_t)region;
        ck_assert_uint_eq(found, expected);
    }
}
END_TEST

static bool edited;

static void *edit_around(void *unused)
{
    for (uintptr_t i = 0; i < 20000; i++) {
        add(1 + i % 999, 1);
        host_region_remove(add(1, 1));
    }
    __atomic_store_n(&edited, true, __ATOMIC_RELAXED);
    return unused;
}

START_TEST(a_region_is_found_while_others_come_and_go)
{
    const struct region *lasting = add(5000, 10);
    pthread_t thread;
    pthread_create(&thread, NULL, edit_around, NULL);
    unsigned missed = 0;
    while (!__atomic_load_n(&edited, __ATOMIC_RELAXED))
        missed += regions_next(&(struct region_search){.begin = 5005, .end = 5006}) != lasting;
    ck_assert_uint_eq(missed, 0);
}
END_TEST

static size_t area_limit(void)
{
    char text[32] = "";
    FILE *file = fopen("/proc/sys/vm/max_map_count", "r");
    ck_assert(file && fgets(text, sizeof text, file) && !fclose(file));
    return strtoul(text, NULL, 10);
}

static size_t spare_after_many_questions(size_t limit)
{
    for (size_t i = 0; i < 64 * limit; i++)
        host_spare_areas();
    return host_spare_areas();
}

START_TEST(areas_are_rationed_and_come_back)
{
    filtered = _i;
    size_t share = (filtered ? 65530 : area_limit()) / 8, size = 2 * share * host_page_size, taken = 0;
    char *pages = host_pages(size);
    add((uintptr_t)pages, size);
    for (; host_spare_areas() >= 2; taken += 2)
        ck_assert(host_protect(pages + taken * host_page_size, host_page_size, PROTECT_READ_ONLY));
    ck_assert_uint_ge(taken, share - 4);
    ck_assert_uint_le(taken, share + 2);
    for (; taken; taken -= 2)
        host_protect(pages + (taken - 2) * host_page_size, host_page_size, PROTECT_OPEN);
    ck_assert_uint_ge(spare_after_many_questions(share), share - 4);
}
END_TEST

START_TEST(a_program_with_many_areas_keeps_the_rest)
{
    size_t limit = area_limit(), size = limit / 4 * 3 * host_page_size;
    ck_assert_uint_gt(host_spare_areas(), 0);
    if (limit > INT32_MAX / 64) /* no program gets near it */
        return;
    char *pages = host_pages(size);
    for (size_t at = 0; at < size; at += 2 * host_page_size)
        mprotect(pages + at, host_page_size, PROT_NONE);
    ck_assert_uint_eq(spare_after_many_questions(1000), 0);
    munmap(pages, size);
    ck_assert_uint_gt(spare_after_many_questions(limit), 0);
}
END_TEST

enum { BLOCKS = 40 };
static char *blocks[2 * BLOCKS];
static size_t block_count;

static void take_blocks(void)
{
    for (size_t i = 0; i < BLOCKS; i++) {
        char *block = host_alloc(HOST_SMALL);
        host_free(host_alloc(HOST_SMALL), HOST_SMALL);
        blocks[block_count] = memset(block, (int)block_count, HOST_SMALL);
        block_count++;
    }
}

static void check_blocks(size_t count)
{
    ck_assert_uint_eq(block_count, count);
    for (size_t i = 0; i < count; i++)
        ck_assert(blocks[i][0] == (char)i && blocks[i][HOST_SMALL - 1] == (char)i);
}

START_TEST(a_handler_may_allocate_inside_the_allocator)
{
    inside_mmap = take_blocks;
    take_blocks();
    check_blocks(2 * BLOCKS);
    ck_assert(!short_of_memory);
}
END_TEST

START_TEST(the_reserve_serves_only_what_cannot_fail)
{
    mmap_fails = true;
    void *copy = host_try_alloc(64);
    for (; block_count < BLOCKS; block_count++)
        blocks[block_count] = memset(host_alloc(HOST_SMALL), (int)block_count, HOST_SMALL);
    mmap_fails = false;
    ck_assert(!copy && short_of_memory);
    check_blocks(BLOCKS);
}
END_TEST

START_TEST(unmapped_pages_are_told_from_mapped_ones)
{
    char *pages = host_pages(2 * host_page_size);
    munmap(pages, host_page_size);
    ck_assert(!host_is_mapped(pages + 1, host_page_size));
    ck_assert(host_is_mapped(pages + host_page_size, host_page_size));
}
END_TEST

int main(void)
{
    host_page_size = getpagesize();
    TCase *tests = tcase_create("host");
    tcase_set_timeout(tests, 120);
    tcase_add_test(tests, searches_find_each_overlapping_region_once);
    tcase_add_test(tests, a_region_is_found_while_others_come_and_go);
    tcase_add_loop_test(tests, areas_are_rationed_and_come_back, 0, 2);
    tcase_add_test(tests, a_program_with_many_areas_keeps_the_rest);
    tcase_add_test(tests, a_handler_may_allocate_inside_the_allocator);
    tcase_add_test(tests, the_reserve_serves_only_what_cannot_fail);
    tcase_add_test(tests, unmapped_pages_are_told_from_mapped_ones);
    Suite *suite = suite_create("host");
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    return srunner_ntests_failed(runner) != 0;
}
