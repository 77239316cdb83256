#include "tracker/order/query.h"
#include "tracker/order/timeline.h"

struct query {
    uint64_t end; /* its command number; 0 while it has not ended */
};

struct active_query {
    GLuint name;
};

/* Past the names that index an array, so that the table stays small. */
static uintptr_t active_key(GLenum target, GLuint index)
{
    return (uintptr_t)(target & 0xffff) << 12 | (index & 0xfff);
}

void query_begin(struct context *context, GLenum target, GLuint index, GLuint name)
{
    struct active_query *active =
        names_obtain(&context->active_queries, active_key(target, index), sizeof *active);
    if (active->name || !name)
        return;
    active->name = name;
    query_set_end(context, name, 0);
}

GLuint query_deactivate(struct context *context, GLenum target, GLuint index)
{
    struct active_query *active = names_find(&context->active_queries, active_key(target, index));
    GLuint name = active ? active->name : 0;
    if (active)
        active->name = 0;
    return name;
}

void query_set_end(struct context *context, GLuint name, uint64_t command)
{
    ((struct query *)names_obtain(&context->queries, name, sizeof(struct query)))->end = command;
}

uint64_t query_proof(const struct context *context, GLuint name)
{
    const struct query *query = names_find(&context->queries, name);
    return query && query->end > __atomic_load_n(&context->timeline->proven, __ATOMIC_RELAXED) ? query->end
                                                                                               : 0;
}

void queries_delete(struct context *context, GLsizei count, const GLuint *names)
{
    for (GLsizei i = 0; names && i < count; i++)
        host_free(names_take(&context->queries, names[i]), sizeof(struct query));
}

void queries_free(struct context *context)
{
    names_clear(&context->queries, names_free_plain, &(size_t){sizeof(struct query)});
    names_clear(&context->active_queries, names_free_plain, &(size_t){sizeof(struct active_query)});
}
