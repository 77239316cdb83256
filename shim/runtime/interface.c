/* The library's side of <glsan.h>, which finds these by name. */
#include "shim/runtime/contexts.h"
#include "shim/runtime/findings.h"
#include "shim/runtime/ignores.h"
#include "shim/runtime/journal.h"
#include "shim/runtime/process.h"
#include "tracker/command/lifetime.h"
#include <errno.h>

#define EXPORT __attribute__((visibility("default")))

/* Some stores are found only by a later comparison, but belong to the time before the call. */
static void settle(void)
{
    process_start();
    int saved = errno;
    if (journal_is_open() && process_is_own() && !process_stopped)
        contexts_visit_groups(group_compare);
    errno = saved;
}

EXPORT unsigned long long glsan_error_count(void)
{
    settle();
    return findings_count_errors();
}

EXPORT void glsan_mark(const char *name)
{
    settle();
    findings_mark(name);
}

EXPORT void glsan_ignore(const void *bytes, size_t size)
{
    settle();
    ignores_set(bytes, size, true);
}

EXPORT void glsan_unignore(const void *bytes, size_t size)
{
    settle();
    ignores_set(bytes, size, false);
}
