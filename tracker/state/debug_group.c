#include "tracker/state/debug_group.h"

enum { MAX_DEBUG_PATHS = 16384 };

void debug_group_push(struct context *context, const char *name, size_t length)
{
    struct debug_groups *groups = context->debug_groups;
    if (groups->depth++ >= MAX_DEBUG_DEPTH)
        return;
    const char *parent = groups->parents[groups->depth - 1] = groups->path;
    char path[sizeof((struct finding *)0)->debug_group];
    size_t used = 0;
    if (parent) {
        used = lesser(strlen(parent), sizeof path - 2);
        memcpy(path, parent, used);
        path[used++] = '/';
    }
    length = strnlen(name, lesser(length, sizeof path - 1 - used));
    memcpy(path + used, name, length);
    path[used + length] = '\0';
    /* Names that hold a frame number never repeat. Past the limit, a new one leaves the path as it was. */
    struct group *group = context->group;
    const char *known = group_find_interned(group, path, used + length + 1);
    if (!known && group->debug_paths < MAX_DEBUG_PATHS) {
        group->debug_paths++;
        known = group_intern_text(group, path);
    }
    if (known)
        groups->path = known;
}

void debug_group_pop(struct context *context)
{
    struct debug_groups *groups = context->debug_groups;
    if (groups->depth && --groups->depth < MAX_DEBUG_DEPTH)
        groups->path = groups->parents[groups->depth];
}
