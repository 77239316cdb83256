/* The table behind glsan_ignore, against an array of flags. */
#include "shim/runtime/ignores.h"
#include "shim/runtime/journal.h"
#include "shim/traps/masks.h"
#include <check.h>
#include <stdlib.h>

static struct tally tally;
struct tally *journal_tally = &tally;

uint64_t masks_block_all(void)
{
    return 0;
}

void masks_restore(uint64_t mask)
{
    (void)mask;
}

void *host_try_alloc(uint64_t size)
{
    return calloc(1, size);
}

void host_free(void *memory, size_t size)
{
    (void)size;
    free(memory);
}

START_TEST(random_edits)
{
    enum { SIZE = 200, EDITS = 2000, LONGEST = 12 };
    static bool ignored[SIZE + LONGEST];
    unsigned seed = 1;
    for (int edit = 0; edit < EDITS; edit++) {
        size_t begin = rand_r(&seed) % SIZE, size = rand_r(&seed) % LONGEST;
        bool ignore = rand_r(&seed) % 2;
        ignores_set(ignored + begin, size, ignore);
        memset(ignored + begin, ignore, size);
        size = 1 + edit % LONGEST;
        for (size_t at = 0; at < SIZE; at++)
            if (host_ignores(ignored + at, size) != !memchr(ignored + at, false, size))
                ck_abort_msg("edit %d: %zu bytes at %zu", edit, size, at);
    }
    ck_assert(tally.ignored);
}
END_TEST

START_TEST(size_past_the_address_space)
{
    const char *bytes = "ab";
    ignores_set(bytes + 1, SIZE_MAX, true);
    ck_assert(!host_ignores(bytes, 2));
    ck_assert(!tally.ignored);
    ck_assert(host_ignores(bytes + 1, SIZE_MAX));
    ignores_set(NULL, SIZE_MAX, false);
    ck_assert(!host_ignores(bytes + 1, 1));
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("ignores");
    TCase *cases = tcase_create("table");
    tcase_set_timeout(cases, 0);
    tcase_add_test(cases, random_edits);
    tcase_add_test(cases, size_past_the_address_space);
    suite_add_tcase(suite, cases);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
