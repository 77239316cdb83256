#include "reports/launch/paths.h"
#include "reports/launch/support.h"
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

char *path_sibling(const char *path, const char *name)
{
    return string_format("%.*s%s", (int)(basename(path) - path), path, name);
}

char *path_resolve(const char *given)
{
    char *path = string_copy(given), link[PATH_MAX];
    ssize_t length;
    for (int hops = 0; hops < MAX_LINKS && (length = readlink(path, link, sizeof link - 1)) > 0; hops++) {
        link[length] = '\0';
        char *next = *link == '/' ? string_copy(link) : path_sibling(path, link);
        free(path);
        path = next;
    }
    char *folder = path_sibling(path, "."), *resolved = NULL;
    if (realpath(folder, link))
        resolved = string_format("%s/%s", link, basename(path));
    free(folder);
    free(path);
    return resolved;
}

bool paths_coincide(const char *a, const char *b)
{
    struct stat first, second;
    int found = (stat(a, &first) == 0) + (stat(b, &second) == 0);
    if (found)
        return found == 2 && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
    char *left = path_resolve(a), *right = path_resolve(b);
    bool same = left && right && strcmp(left, right) == 0;
    free(left);
    free(right);
    return same;
}

char *path_of_program(const char *name)
{
    if (strchr(name, '/'))
        return string_copy(name);
    const char *variable = getenv("PATH");
    char *folders = string_copy(variable ? variable : "/bin:/usr/bin"), *found = NULL;
    for (char *rest = folders, *folder; !found && (folder = strsep(&rest, ":"));) {
        struct stat status;
        char *path = string_format("%s/%s", *folder ? folder : ".", name);
        if (access(path, X_OK) == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
            found = path;
        else
            free(path);
    }
    free(folders);
    return found;
}
