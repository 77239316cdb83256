#include "shim/loader/unseen.h"
#include "shim/runtime/journal.h"
#include "shim/runtime/process.h"
#include <errno.h>
#include <link.h>

bool host_calls_unseen;

/* The loader's interface for debuggers. From version 2, which is glibc 2.35, it links the namespaces. */
extern const struct loader_space {
    struct r_debug base;
    const struct loader_space *next;
} first_namespace __asm__("_r_debug");

static void set_name(struct gap_record *gap, const char *path)
{
    const char *file = basename(path);
    memcpy(gap->call, file, strnlen(file, sizeof gap->call - 1));
}

static void report(const struct gap_record *gap)
{
    int saved = errno;
    process_start();
    journal_open();
    host_unchecked(gap->reason);
    host_report_gap(gap);
    errno = saved;
}

void unseen_list(enum unchecked reason, const char *name, const void *pc)
{
    struct gap_record gap = {.reason = reason};
    __atomic_store_n(&host_calls_unseen, true, __ATOMIC_RELAXED);
    set_name(&gap, name);
    if (pc)
        gap.site = host_stack(pc, false)->frames[0];
    report(&gap);
}

static bool is_gl(const char *path)
{
    static const char *const libraries[] = {"libGL.so", "libGLX.so", "libEGL.so", "libOpenGL.so", "libGLESv"};
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (!strncmp(basename(path), libraries[i], strlen(libraries[i])))
            return true;
    return false;
}

/* Runs inside dl_iterate_phdr for the sake of its lock, which keeps the lists still. */
static int find_unlisted(struct dl_phdr_info *info, size_t size, void *gap)
{
    static uint64_t listed;
    (void)info, (void)size;
    uint64_t bit = 1;
    for (const struct loader_space *space = first_namespace.next; space; space = space->next, bit <<= 1)
        for (const struct link_map *map = space->base.r_map; map && !(listed & bit); map = map->l_next)
            if (is_gl(map->l_name)) {
                listed |= bit;
                set_name(gap, space->base.r_map->l_name);
                return 1;
            }
    return -1;
}

void unseen_list_namespaces(void)
{
    while (first_namespace.base.r_version >= 2) {
        struct gap_record gap = {.reason = UNCHECKED_BYPASSED};
        if (dl_iterate_phdr(find_unlisted, &gap) != 1)
            return;
        report(&gap);
    }
}
