#include "tracker/query.h"
#include "tracker/storage.h"

struct query {
    uint64_t step; /* the last one before its end; 0 while it has not ended */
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
    ((struct query *)names_obtain(&context->queries, name, sizeof(struct query)))->step = 0;
}

void query_counter(struct context *context, GLuint name)
{
    ((struct query *)names_obtain(&context->queries, name, sizeof(struct query)))->step =
        context_end_step(context);
}

void query_end(struct context *context, GLenum target, GLuint index)
{
    struct active_query *active = names_find(&context->active_queries, active_key(target, index));
    if (!active || !active->name)
        return;
    query_counter(context, active->name);
    active->name = 0;
}

bool query_is_pending(const struct context *context, GLuint name)
{
    const struct query *query = names_find(&context->queries, name);
    return query && query->step > __atomic_load_n(&context->timeline->proven, __ATOMIC_RELAXED);
}

void query_observed(struct context *context, GLuint name)
{
    const struct query *query = names_find(&context->queries, name);
    if (query)
        timeline_prove(context->timeline, query->step, 0);
}

void query_store(struct context *context, struct buffer *buffer, GLenum what, int64_t offset, unsigned size,
                 struct call call)
{
    if (!buffer || buffer->unknown)
        return;
    context_count_command(context);
    unsigned flags = USE_WRITES | (what == GL_QUERY_RESULT_NO_WAIT ? USE_INFERRED : 0);
    storage_transfer(context, buffer, offset, size, context_origin(context, call, ROLE_QUERY, flags));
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
