#include "reports/symbols/sources.h"
#include "reports/launch/support.h"
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SOURCE_SIZE = 16 << 20 };

struct source {
    char *path, *name;
    bool loaded;
    char *bytes, **lines;
    size_t line_count;
    UT_hash_handle hh;
};

static struct source *sources;

const char *sources_folder(void)
{
    static char folder[PATH_MAX];
    if (!*folder && !getcwd(folder, sizeof folder))
        return "/";
    return folder;
}

static struct source *source_get(const char *path)
{
    struct source *source;
    HASH_FIND_STR(sources, path, source);
    if (!source) {
        source = memory_zeroed(sizeof *source);
        source->path = string_copy(path);
        HASH_ADD_KEYPTR(hh, sources, source->path, strlen(path), source);
    }
    return source;
}

const char *source_name(const char *build_folder, const char *path)
{
    /* A relative build folder, from -ffile-prefix-map, says nothing about where the file is. */
    bool join = *path != '/' && build_folder && *build_folder == '/';
    char *joined = join ? string_format("%s/%s", build_folder, path) : NULL;
    struct source *source = source_get(joined ? joined : path);
    free(joined);
    if (!source->name) {
        char resolved[PATH_MAX];
        const char *name = realpath(source->path, resolved) ? resolved : source->path;
        size_t length = strlen(sources_folder());
        if (strncmp(name, sources_folder(), length) == 0 && name[length] == '/')
            name += length + 1;
        while (strncmp(name, "./", 2) == 0)
            name += 2;
        source->name = string_copy(name);
    }
    return source->name;
}

static void source_load(struct source *source)
{
    source->loaded = true;
    int fd = file_open_regular(AT_FDCWD, source->path);
    if (fd < 0)
        return;
    struct stat status;
    if (fstat(fd, &status) == 0 && status.st_size <= MAX_SOURCE_SIZE) {
        source->bytes = memory_zeroed((size_t)status.st_size + 1);
        char *rest = read(fd, source->bytes, (size_t)status.st_size) > 0 ? source->bytes : NULL;
        while (rest && *rest) {
            char *line = strsep(&rest, "\n");
            line[strcspn(line, "\r")] = '\0';
            source->lines = array_grow(source->lines, source->line_count, sizeof(char *));
            source->lines[source->line_count++] = line;
        }
    }
    close(fd);
}

const char *source_line(const char *name, unsigned number)
{
    struct source *source = source_get(name);
    if (!source->loaded)
        source_load(source);
    return number >= 1 && number <= source->line_count ? source->lines[number - 1] : NULL;
}

static void source_free(struct source *source)
{
    free(source->path);
    free(source->name);
    free(source->bytes);
    free(source->lines);
    free(source);
}

void sources_clear(void)
{
    TABLE_FREE(sources, source_free);
}
