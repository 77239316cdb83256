#include "tests/tracker/fake_host.h"
#include "tracker/state/watch.h"
#include <malloc.h>
#include <pthread.h>
#include <sanitizer/asan_interface.h>
#include <stdlib.h>

#define ADD(counter, amount) __atomic_add_fetch(&(counter), amount, __ATOMIC_RELAXED)

struct area {
    uint8_t *pages, *protections;
    size_t size;
    struct area *next;
};

struct region {
    uint8_t *pages;
    size_t size;
    struct group *group;
    fault_handler *handler;
    void *owner;
    struct region *next;
};

struct checks host_checks;
size_t host_page_size;
size_t host_guard_size;
bool host_calls_unseen, host_has_asan;
struct fake fake;
uint64_t fake_live_bytes;

static pthread_mutex_t memory_mutex = PTHREAD_MUTEX_INITIALIZER; /* over the areas and regions */
static __thread bool may_step, stepping;
static __thread uint64_t step_note;
static struct area *areas;
static struct region *regions;
static struct stack stacks[MAX_SITES][3];

void fake_begin(size_t page_size)
{
    memset(&fake, 0, sizeof fake);
    host_checks = (struct checks){0};
    host_page_size = page_size;
    host_guard_size = 4 * page_size;
    if (stacks[0][0].depth)
        return;
    for (uint32_t site = 0; site < MAX_SITES; site++)
        for (uint32_t kind = 0; kind < 3; kind++)
            stacks[site][kind] =
                (struct stack){.depth = 1 + !!kind, .frames[0].address = site, .frames[1].address = kind / 2};
}

void fake_end(void)
{
    REQUIRE(!fake.seams, "pages were left apart");
    REQUIRE(!regions, "a fault handler was left installed");
    REQUIRE(!fake.live_mappings && !fake.live_bounces, "mappings or bounce buffers still count as live");
    REQUIRE(fake_live_bytes % sizeof(struct group) == 0,
            "the tracker leaked: it holds more than spare groups");
    while (areas) {
        struct area *area = areas;
        areas = area->next;
        for (size_t page = 0; page < area->size / host_page_size; page++)
            REQUIRE(area->protections[page] == PROTECT_OPEN, "a page was left protected");
        free(area->pages);
        free(area->protections);
        free(area);
    }
}

static void *allocate(size_t size)
{
    ADD(fake_live_bytes, size);
    return calloc(1, greater(size, 1));
}

void *host_alloc(size_t size)
{
    REQUIRE(size <= HOST_SMALL, "host_alloc was asked for %zu bytes", size);
    return allocate(size);
}

static bool runs_out(uint64_t size)
{
    if (size <= HOST_SMALL || ADD(fake.large_allocations, 1) != fake.failing_allocation)
        return false;
    host_unchecked(UNCHECKED_OUT_OF_MEMORY);
    return true;
}

void *host_try_alloc(uint64_t size)
{
    return runs_out(size) ? NULL : allocate(size);
}

void host_free(void *memory, size_t size)
{
    if (!memory)
        return;
    /* A sanitizer's allocator answers with the very size that was asked for. */
    REQUIRE(malloc_usable_size(memory) == greater(size, 1), "%zu bytes were freed as %zu",
            malloc_usable_size(memory), size);
    ADD(fake_live_bytes, -(uint64_t)size);
    free(memory);
}

const struct stack *host_stack(const void *pc, bool whole)
{
    return &stacks[(uintptr_t)pc][whole + (whole && fake.other_caller)];
}

const struct stack *host_callers(const void *pc)
{
    return host_stack(pc, true);
}

void host_report_gap(const struct gap_record *record)
{
    REQUIRE(fake.unchecked[record->reason], "a gap was named and not counted");
}

uint32_t host_finding_id(void)
{
    uint32_t id = ADD(fake.finding_count, 1) - 1;
    REQUIRE(id < MAX_FAKE_FINDINGS, "too many distinct findings");
    return id;
}

void host_count(uint32_t id)
{
    fake.counts[id]++;
    ADD(fake.occurrences, 1);
}

void host_report(const struct finding *finding)
{
    fake.findings[finding->id] = *finding;
}

void host_report_stream(const struct stream_record *record)
{
    REQUIRE(record->frames && record->peak_flight <= record->size, "impossible streaming figures");
}

void host_unchecked(enum unchecked reason)
{
    ADD(fake.unchecked[reason], 1);
}

void host_count_live_mapping(int change)
{
    ADD(fake.live_mappings, change);
}

void host_count_bounce(int change)
{
    ADD(fake.live_bounces, change);
}

struct totals *host_totals(void)
{
    static struct totals totals;
    return &totals;
}

struct thread_name host_thread(void)
{
    return (struct thread_name){1, "test"};
}

void *host_pages(size_t size)
{
    return runs_out(size) ? NULL : fake_pages(size);
}

void *host_shared_pages(size_t size)
{
    return host_pages(size);
}

/* As on a system that refuses; the twins cover sparse stand-ins. */
uint8_t *host_region_alias(struct region *region)
{
    (void)region;
    return NULL;
}

void host_region_refuse_alias(struct region *region)
{
    (void)region;
}

uint8_t *fake_pages(size_t size)
{
    size = whole_pages(size);
    struct area *area = malloc(sizeof *area);
    *area = (struct area){aligned_alloc(host_page_size, size), calloc(size / host_page_size, 1), size, NULL};
    memset(area->pages, 0, size);
    pthread_mutex_lock(&memory_mutex);
    LL_PREPEND(areas, area);
    pthread_mutex_unlock(&memory_mutex);
    return area->pages;
}

static uint8_t *protection_of(const uint8_t *address)
{
    for (const struct area *area = areas; area; area = area->next)
        if ((uintptr_t)address - (uintptr_t)area->pages < area->size)
            return &area->protections[(address - area->pages) / host_page_size];
    ck_abort_msg("%p lies in no page of the host", (const void *)address);
}

enum protection fake_protection(const uint8_t *address)
{
    pthread_mutex_lock(&memory_mutex);
    enum protection protection = *protection_of(address);
    pthread_mutex_unlock(&memory_mutex);
    return protection;
}

bool host_protect(void *pages, size_t size, enum protection protection)
{
    REQUIRE(!host_checks.no_traps, "protection changed under no_traps");
    REQUIRE(((uintptr_t)pages | size) % host_page_size == 0, "protection of part of a page");
    if (protection != PROTECT_OPEN && fake.refuse_protection)
        return false;
    pthread_mutex_lock(&memory_mutex);
    fake.protections += protection != PROTECT_OPEN;
    for (size_t at = 0; at < size; at += host_page_size)
        *protection_of((uint8_t *)pages + at) = protection;
    ASAN_UNPOISON_MEMORY_REGION(pages, size);
    ASAN_POISON_MEMORY_REGION(pages, protection == PROTECT_SEALED ? size : 0);
    pthread_mutex_unlock(&memory_mutex);
    return true;
}

bool host_set_apart(void *pages, size_t size, bool apart)
{
    (void)fake_protection(pages); /* fails outside the host's pages */
    (void)fake_protection((uint8_t *)pages + size - 1);
    ADD(fake.seams, apart ? 1 : -1);
    return true;
}

bool host_has_compute_driver(void)
{
    return false;
}

size_t host_spare_areas(void)
{
    return fake.refuse_areas ? 0 : 8192;
}

enum memory_kind host_memory_kind(const void *address)
{
    (void)address;
    return fake.memory_kind;
}

bool host_kernel_uses(const void *bytes, size_t size)
{
    (void)bytes, (void)size;
    return false;
}

void host_look_for_queues(void)
{
}

uint64_t host_reads_and_writes(void)
{
    return 0;
}

bool host_can_step(void)
{
    return !fake.refuse_steps;
}

bool host_step(uint64_t note)
{
    step_note = note;
    return stepping = may_step && host_can_step();
}

/* All pages last until fake_end. */
void host_free_pages(void *pages, size_t size)
{
    REQUIRE(fake_protection(pages) == PROTECT_OPEN &&
                fake_protection((uint8_t *)pages + size - 1) == PROTECT_OPEN,
            "protected pages were freed");
}

void host_release_storage(void *pages)
{
    host_free_pages(pages, 1);
}

void host_poison(const void *bytes, size_t size, bool poisoned)
{
    ck_abort_msg("poison %d for %zu bytes at %p, though host_has_asan is false", poisoned, size, bytes);
}

void host_discard(void *pages, size_t size)
{
    memset(pages, 0, size);
}

bool host_ignores(const void *bytes, size_t size)
{
    return range_contains(fake.ignored, (struct range){(uintptr_t)bytes, (uintptr_t)bytes + size});
}

bool host_is_mapped(const void *bytes, size_t size)
{
    return bytes && size;
}

struct region *host_region_add(struct group *group, void *pages, size_t size, fault_handler *handler,
                               void *owner)
{
    REQUIRE(!host_checks.no_traps, "a fault handler was installed under no_traps");
    if (fake.refuse_regions)
        return NULL;
    struct region *region = malloc(sizeof *region);
    *region = (struct region){pages, size, group, handler, owner, NULL};
    pthread_mutex_lock(&memory_mutex);
    LL_APPEND(regions, region);
    pthread_mutex_unlock(&memory_mutex);
    return region;
}

void host_region_remove(struct region *region)
{
    pthread_mutex_lock(&memory_mutex);
    LL_DELETE(regions, region);
    pthread_mutex_unlock(&memory_mutex);
    free(region);
}

/* A copy of the next region that holds an address, after `skipped` others; zeroes if there is none. */
static struct region region_at(const uint8_t *address, unsigned skipped)
{
    pthread_mutex_lock(&memory_mutex);
    const struct region *region = regions;
    while (region && ((uintptr_t)address - (uintptr_t)region->pages >= region->size || skipped--))
        region = region->next;
    struct region copy = region ? *region : (struct region){0};
    pthread_mutex_unlock(&memory_mutex);
    return copy;
}

/* Returns whether the handler has asked for a step. */
static bool fault(const uint8_t *address, const struct witness *witness)
{
    struct group *group = region_at(address, 0).group;
    if (group)
        lock_take(&group->lock);
    struct region region;
    may_step = !witness->stepped;
    stepping = false;
    for (unsigned i = 0; (region = region_at(address, i)).handler; i++)
        if (region.handler(region.owner, (uint8_t *)address, witness))
            break;
    may_step = false;
    REQUIRE(witness->stepped || !protection_forbids(fake_protection(address), witness->kind),
            "no handler opened a page: the program would die");
    if (group)
        lock_drop(&group->lock);
    return stepping;
}

/* A racing store is what some tests are about, so ThreadSanitizer must not see it. */
__attribute__((no_sanitize("thread"))) static void move_bytes(volatile uint8_t *to, const uint8_t *from,
                                                              size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] = from ? from[i] : to[i] + 1;
}

static void access_pages(enum actor actor, enum access_kind kind, uint8_t *to, const uint8_t *from,
                         size_t size)
{
    struct witness witness = {.kind = kind, .size = 1};
    if (actor == BY_PROGRAM)
        witness = (struct witness){&stacks[STORE_SITE][true], kind, .certain = true, .size = 1,
                                   .thread = host_thread()};
    for (size_t done = 0; done < size;) {
        const uint8_t *address = (kind == ACCESS_STORE ? to : from) + done;
        size_t part = lesser(size - done, host_page_size - (uintptr_t)address % host_page_size);
        pthread_mutex_lock(&memory_mutex);
        bool forbidden = protection_forbids(*protection_of(address), kind);
        if (!forbidden)
            move_bytes(to + done, from ? from + done : NULL, part);
        pthread_mutex_unlock(&memory_mutex);
        if (forbidden) {
            ADD(fake.faults, actor == BY_PROGRAM);
            witness.stepped = fault(address, &witness);
            witness.note = step_note;
            continue;
        }
        if (witness.stepped) { /* as for a string instruction */
            witness.size = part;
            fault(address, &witness);
        }
        witness.stepped = false;
        witness.size = 1;
        done += part;
    }
}

void fake_store(enum actor actor, uint8_t *to, const void *from, size_t size)
{
    access_pages(actor, ACCESS_STORE, to, from, size);
}

void fake_load(enum actor actor, void *to, const uint8_t *from, size_t size)
{
    access_pages(actor, ACCESS_LOAD, to, from, size);
}

void fake_change(uint8_t *bytes, size_t size)
{
    access_pages(BY_PROGRAM, ACCESS_STORE, bytes, NULL, size);
}

void host_finish(struct context *context, bool barrier)
{
    (void)barrier;
    fake.finishes++;
    lock_drop(&context->group->lock);
    lock_take(&context->group->lock);
}

bool host_is_linked(struct context *context, GLuint program)
{
    (void)context;
    return program && fake.inspect;
}

void host_inspect_program(struct context *context, GLuint name, struct program *program)
{
    (void)name;
    program->stages = GL_VERTEX_SHADER_BIT | GL_FRAGMENT_SHADER_BIT;
    fake.inspect(context->group, program);
}

bool host_watch_begin(struct context *context, unsigned stages)
{
    (void)context;
    (void)stages;
    return fake.touch;
}

void host_watch_end(struct context *context, void (*touched)(struct context *, const struct touch *, void *),
                    void *data)
{
    struct touch touch = *fake.touch;
    touch.resource = context->program->resources;
    touched(context, &touch, data);
}

void expect_silence(void)
{
    const struct finding *first = fake.findings;
    REQUIRE(!fake.finding_count, "unexpected %s, %llu bytes at %llu: %s", rules[first->rule].id,
            (unsigned long long)first->length, (unsigned long long)first->offset, first->detail);
}

const struct finding *expect_finding(enum rule rule)
{
    REQUIRE(fake.finding_count == 1 && fake.findings[0].rule == rule, "wanted %s alone, got %u: %s",
            rules[rule].id, fake.finding_count,
            fake.finding_count ? rules[fake.findings[fake.finding_count - 1].rule].id : "nothing");
    return fake.findings;
}

uint64_t fake_unchecked_total(void)
{
    uint64_t total = 0;
    for (size_t reason = 0; reason < UNCHECKED_COUNT; reason++)
        total += reason == UNCHECKED_PERSISTENT_OVERRUN ? 0 : fake.unchecked[reason];
    return total;
}

static uint64_t random_state;

void random_seed(unsigned seed)
{
    random_state = seed * UINT64_C(0x9e3779b97f4a7c15);
}

uint32_t random_below(uint32_t bound)
{
    random_state = random_state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (random_state >> 32) * bound >> 32;
}
