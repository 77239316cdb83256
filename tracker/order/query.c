#include "tracker/order/query.h"
#include "tracker/order/timeline.h"

struct query {
    uint64_t end; /* its command number; 0 while it has not ended */
};

/* Past the names that index an array, so that the table stays small. */
static uintptr_t active_key(GLenum target, GLuint index)
{
    return (uintptr_t)(target & 0xffff) << 12 | (index & 0xfff);
}

void query_begin(struct context *context, GLenum target, GLuint index, GLuint name)
{
    if (!name || names_find(&context->active_queries, active_key(target, index)))
        return;
    names_set(&context->active_queries, active_key(target, index), (void *)(uintptr_t)name);
    query_set_end(context, name, 0);
}

GLuint query_deactivate(struct context *context, GLenum target, GLuint index)
{
    GLuint name = (uintptr_t)names_find(&context->active_queries, active_key(target, index));
    if (name) /* the entry stays, for the next query */
        names_set(&context->active_queries, active_key(target, index), NULL);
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

static void free_query(void *query, void *unused)
{
    (void)unused;
    host_free(query, sizeof(struct query));
}

void queries_free(struct context *context)
{
    names_clear(&context->queries, free_query, NULL);
    names_clear(&context->active_queries, NULL, NULL);
}
