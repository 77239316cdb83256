#include "reports/launch/preload.h"
#include "reports/launch/support.h"
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#define LIBRARY_NAME "libglsan.so"
#define LINK_NAME "lib"

static bool folder_has(const char *folder, const char *name)
{
    char *path = string_format("%s/%s", folder, name);
    bool readable = access(path, R_OK) == 0;
    free(path);
    return readable;
}

/* The loader replaces $LIB in each process by a folder name that depends on its word size; build.mk makes
 * a link for every such name. */
static const char *library_choose(const char *folder)
{
    if (folder_has(folder, "32/by-abi/lib32/" LIBRARY_NAME))
        return "32/by-abi/$LIB/" LIBRARY_NAME;
    if (folder_has(folder, "by-abi/lib32/" LIBRARY_NAME))
        return "by-abi/$LIB/" LIBRARY_NAME;
    return LIBRARY_NAME;
}

/* LD_PRELOAD has no escape for spaces, colons or dollar signs. Sandboxes that have their own /tmp often
 * still see /var/tmp. */
static bool preload_link(struct preload *preload, const char *folder)
{
    static const char *const bases[] = {"/var/tmp", "/tmp"};
    for (size_t i = 0; i < COUNT_OF(bases); i++) {
        char *path = string_format("%s/glsan-XXXXXX", bases[i]);
        if (!mkdtemp(path)) {
            free(path);
            continue;
        }
        preload->link_folder = path;
        char *link = string_format("%s/" LINK_NAME, path);
        bool linked = symlink(folder, link) == 0;
        preload->library = string_format("%s/%s", link, library_choose(folder));
        free(link);
        return linked;
    }
    return false;
}

bool preload_prepare(struct preload *preload)
{
    *preload = (struct preload){0};
    char *program = realpath("/proc/self/exe", NULL);
    if (!program) {
        complain("cannot find its own folder through /proc/self/exe: %s", strerror(errno));
        return false;
    }
    char *folder = string_format("%s/lib/glsan", dirname(dirname(program)));
    bool ready = folder_has(folder, LIBRARY_NAME);
    if (!ready)
        complain("cannot read %s/" LIBRARY_NAME ": %s", folder, strerror(errno));
    else if (!strpbrk(folder, " :$"))
        preload->library = string_format("%s/%s", folder, library_choose(folder));
    else if (!(ready = preload_link(preload, folder)))
        complain("cannot link to %s from /var/tmp or /tmp: %s", folder, strerror(errno));
    free(folder);
    free(program);
    return ready;
}

static void variable_prepend(const char *name, const char *first, const char *rest)
{
    char *value = string_format("%s%s%s", first, rest && *rest ? ":" : "", rest ? rest : "");
    if (setenv(name, value, 1) != 0)
        memory_exhausted();
    free(value);
}

/* An outer run's copy of the library would check every call a second time. */
static char *preloads_of_others(const char *preloads)
{
    char *others = memory_zeroed(strlen(preloads) + 1), *copy = string_copy(preloads), *end = others;
    for (char *rest = copy, *item; (item = strsep(&rest, " :"));) {
        const char *slash = strrchr(item, '/');
        if (*item && strcmp(slash ? slash + 1 : item, LIBRARY_NAME) != 0)
            end = stpcpy(stpcpy(end, end == others ? "" : ":"), item);
    }
    free(copy);
    return others;
}

void preload_export(const struct preload *preload)
{
    const char *preloads = getenv("LD_PRELOAD");
    char *others = preloads_of_others(preloads ? preloads : "");
    variable_prepend("LD_PRELOAD", preload->library, others);
    free(others);
    /* gcc's ASan refuses to start behind another preloaded library. */
    variable_prepend("ASAN_OPTIONS", "verify_asan_link_order=0", getenv("ASAN_OPTIONS"));
}

void preload_remove(struct preload *preload)
{
    if (preload->link_folder) {
        char *link = string_format("%s/" LINK_NAME, preload->link_folder);
        unlink(link);
        rmdir(preload->link_folder);
        free(link);
    }
    free(preload->link_folder);
    free(preload->library);
    *preload = (struct preload){0};
}
