/* The tracker's host, on malloc. Page protection is a table, and sealed pages are also poisoned, so that
 * AddressSanitizer stops a tracker that reads one. Any thread may call these; read `fake` while no other
 * thread is in the tracker. */
#ifndef TESTS_TRACKER_FAKE_HOST_H
#define TESTS_TRACKER_FAKE_HOST_H

#include "tracker/base/host.h"
#include <check.h>

/* Check's own assertions write to a file each time that they pass, which is too slow for loops. */
#define REQUIRE(condition, ...)        \
    do {                               \
        if (!(condition))              \
            ck_abort_msg(__VA_ARGS__); \
    } while (0)

/* A call site is a small number, and the first frame of its stacks has that number for an address. */
enum { MAX_SITES = 1024, MAX_FAKE_FINDINGS = 32, STORE_SITE = MAX_SITES - 1 };
#define SITE(number) ((struct call){"glTest", (const void *)(uintptr_t)(number)})
#define HERE SITE(__LINE__)

struct fake {
    struct finding findings[MAX_FAKE_FINDINGS]; /* the latest record of each */
    uint64_t counts[MAX_FAKE_FINDINGS];
    uint32_t finding_count;
    uint64_t occurrences;
    uint64_t unchecked[UNCHECKED_COUNT];
    uint64_t faults; /* of the program's accesses */
    enum memory_kind memory_kind;
    uint64_t protections, finishes, large_allocations;
    int live_mappings, live_bounces, seams;

    /* A test sets these. */
    bool refuse_regions, refuse_protection, refuse_areas, refuse_steps;
    struct range ignored;        /* addresses */
    bool other_caller;           /* whole stacks differ in their second frame, whose address is then 1 */
    uint64_t failing_allocation; /* which large allocation fails, from 1 */
    const struct touch *touch; /* what a watched command does with its first resource; NULL if none can be */
    void (*inspect)(struct group *group, struct program *program);
};

extern struct fake fake;
extern uint64_t fake_live_bytes;

void fake_begin(size_t page_size);
/* Frees all pages, and fails the test if the tracker has left anything behind. */
void fake_end(void);

/* Zeroed pages that last until fake_end. */
uint8_t *fake_pages(size_t size);

enum actor { BY_PROGRAM, BY_DRIVER };
/* Accesses as the hardware makes them: a protected page faults until a handler has opened it. */
void fake_store(enum actor actor, uint8_t *to, const void *from, size_t size);
void fake_load(enum actor actor, void *to, const uint8_t *from, size_t size);
/* The program gives each of these bytes another value. */
void fake_change(uint8_t *bytes, size_t size);
enum protection fake_protection(const uint8_t *address);

/* Fail unless there is no finding, or exactly one, of this rule. */
void expect_silence(void);
const struct finding *expect_finding(enum rule rule);
/* Leaves out persistent-overrun, which each persistent map of this driver's memory lists. */
uint64_t fake_unchecked_total(void);

/* A seeded number below `bound`. */
void random_seed(unsigned seed);
uint32_t random_below(uint32_t bound);

#endif
