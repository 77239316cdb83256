#include "tracker/state/program.h"

enum { MAX_MEMBERS = 1024 };

void blob_refer(struct blob **slot, struct blob *blob)
{
    struct blob *old = *slot;
    if (blob)
        __atomic_add_fetch(&blob->references, 1, __ATOMIC_RELAXED);
    *slot = blob;
    if (old && !__atomic_sub_fetch(&old->references, 1, __ATOMIC_ACQ_REL))
        host_free(old, sizeof *old + old->capacity);
}

void program_refer(struct program **slot, struct program *program)
{
    struct program *old = *slot;
    if (program)
        program->references++;
    *slot = program;
    if (old && !--old->references) {
        ARRAY_FREE(old->resources, old->resource_capacity);
        blob_refer(&old->code, NULL);
        blob_refer(&old->replica.slots, NULL);
        blob_refer(&old->replica.settings, NULL);
        host_free(old, sizeof *old);
    }
}

void program_unname(void *object, void *unused)
{
    (void)unused;
    struct program *program = object;
    program_refer(&program, NULL);
}

struct program *program_obtain(struct context *context, GLuint name)
{
    struct program *program = names_obtain(&context->group->programs, name, sizeof *program);
    if (!program->references)
        *program = (struct program){.name = name, .references = 1, .stale = true};
    return program;
}

struct program *program_linked(struct context *context, GLuint name, unsigned stages)
{
    struct program *program = program_obtain(context, name);
    program->stale = true;
    program->linked_stages = stages;
    program->version++;
    program->rebound = program->replica_refused = program->listed_unwatched = false;
    return program;
}

void program_delete(struct context *context, GLuint name)
{
    program_unname(names_take(&context->group->programs, name), NULL);
}

static uintptr_t inputs_key(struct group *group, const struct program *program)
{
    uint64_t words[1 + GENERIC_ATTRIBUTES] = {program->inputs};
    for (size_t i = 0; i < GENERIC_ATTRIBUTES; i++)
        words[1 + i] = (uintptr_t)program->input_names[i];
    return (uintptr_t)group_intern(group, words, sizeof words);
}

void program_inspect(struct context *context, struct program *program)
{
    struct program *held = NULL, fresh = {.source = program};
    program_refer(&held, program);
    program->usable = host_is_linked(context, program->name);
    if (program->usable) { /* after a failed link, the old code stays in use */
        host_inspect_program(context, program->name, &fresh);
        ARRAY_FREE(program->resources, program->resource_capacity);
        program->key = inputs_key(context->group, &fresh);
        program->has_units = fresh.has_units;
        program->needs_watch = fresh.needs_watch;
        program->stages = fresh.stages | program->linked_stages;
        program->resources = fresh.resources;
        program->resource_count = fresh.resource_count;
        program->resource_capacity = fresh.resource_capacity;
        program->inputs = fresh.inputs;
        program->has_feedback_strides = fresh.has_feedback_strides && !(program->stages & PRIMITIVE_STAGES);
        memcpy(program->feedback_strides, fresh.feedback_strides, sizeof fresh.feedback_strides);
        memcpy((void *)program->input_names, (void *)fresh.input_names, sizeof fresh.input_names);
    }
    program->stale = false;
    program_refer(&held, NULL);
}

void program_keep_in_use(struct context *context, GLuint name)
{
    struct program *program = names_find(&context->group->programs, name);
    if (program && program->stale && program->references > 1)
        program_inspect(context, program);
}

/* False when GL refuses to use the program. */
static bool find_usable(struct context *context, GLuint name, struct program **program)
{
    *program = name ? program_obtain(context, name) : NULL;
    if (LIKELY(!*program || !(*program)->stale))
        return !*program || (*program)->usable;
    bool linked = host_is_linked(context, name);
    *program = names_find(&context->group->programs, name);
    return linked;
}

void program_use(struct context *context, GLuint name)
{
    struct program *program;
    if (find_usable(context, name, &program))
        program_refer(&context->program, program);
}

static void set_binding(struct program *program, struct resource *resource, GLuint binding)
{
    program->rebound |= resource->binding != binding;
    resource->binding = binding;
}

void program_rebind(struct program *program, enum role role, GLuint index, GLuint binding)
{
    for (uint32_t i = 0; program && binding < MAX_BINDINGS && i < program->resource_count; i++)
        if (program->resources[i].role == role && program->resources[i].index == index)
            set_binding(program, &program->resources[i], binding);
}

void program_set_units(struct program *program, GLint location, GLsizei count, const GLint *units)
{
    for (uint32_t i = 0; program && units && location >= 0 && count > 0 && i < program->resource_count; i++) {
        struct resource *resource = &program->resources[i];
        uint32_t element = resource->index - location;
        if (resource->role >= ROLE_TEXTURE && element < (uint32_t)count &&
            (GLuint)units[element] < MAX_BINDINGS)
            set_binding(program, resource, units[element]);
    }
}

static unsigned built_in_slot(const char *name)
{
    static const char *const names[] = {"gl_Vertex", "gl_Normal", "gl_Color", "gl_SecondaryColor",
                                        "gl_FogCoord"};
    static const char texture[] = "gl_MultiTexCoord";
    for (unsigned i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(name, names[i]))
            return SLOT_POSITION + i;
    if (!strncmp(name, texture, sizeof texture - 1))
        return vertex_array_legacy_slot(GL_TEXTURE_COORD_ARRAY, name[sizeof texture - 1] - '0');
    return NO_SLOT;
}

void program_add_input(struct group *group, struct program *program, const char *name, GLint location,
                       unsigned count)
{
    unsigned slot = built_in_slot(name);
    if (slot != NO_SLOT) {
        program->inputs |= UINT64_C(1) << slot;
        return;
    }
    for (slot = location; location >= 0 && slot < lesser((uint64_t)location + count, GENERIC_ATTRIBUTES);
         slot++) {
        program->inputs |= UINT64_C(1) << slot;
        program->input_names[slot] = group_intern_text(group, name);
    }
}

static const struct shape *block_shape(struct group *group, uint32_t size, const struct field *fields,
                                       size_t count)
{
    struct shape *shape = host_alloc(shape_size(count));
    shape->stride = size;
    shape->field_count = count;
    memcpy(shape->fields, fields, count * sizeof *fields);
    shape_finish(shape);
    const struct shape *interned = group_intern(group, shape, shape_size(count));
    host_free(shape, shape_size(count));
    return interned;
}

void program_add_resource(struct group *group, struct program *program, struct resource resource,
                          const char *name, const struct field *fields, size_t count)
{
    if (!resource.stages || resource.binding >= MAX_BINDINGS ||
        !ARRAY_RESERVE(program->resources, program->resource_capacity, program->resource_count + 1))
        return;
    if (fields && count && count <= MAX_MEMBERS)
        resource.shape = block_shape(group, resource.size, fields, count);
    resource.name = *name ? group_intern_text(group, name) : NULL;
    program->needs_watch |= resource.needs_watch;
    program->has_units |= resource.role >= ROLE_TEXTURE;
    program->resources[program->resource_count++] = resource;
}

struct pipeline *pipeline_obtain(struct context *context, GLuint name)
{
    return name ? names_obtain(&context->pipelines, name, sizeof(struct pipeline)) : NULL;
}

void pipeline_use_stages(struct context *context, GLuint name, GLbitfield stages, GLuint program_name)
{
    struct pipeline *pipeline = pipeline_obtain(context, name);
    struct program *program;
    if (pipeline && find_usable(context, program_name, &program))
        FOR_EACH_BIT (stage, stages & ((1 << PIPELINE_STAGES) - 1))
            program_refer(&pipeline->stages[stage], program);
}

void pipeline_set_active(struct context *context, GLuint name, GLuint program)
{
    if (name)
        program_refer(&pipeline_obtain(context, name)->active,
                      program ? program_obtain(context, program) : NULL);
}

void pipeline_free(void *object, void *unused)
{
    (void)unused;
    struct pipeline *pipeline = object;
    for (size_t i = 0; i < PIPELINE_STAGES; i++)
        program_refer(&pipeline->stages[i], NULL);
    program_refer(&pipeline->active, NULL);
    host_free(pipeline, sizeof *pipeline);
}

void pipelines_delete(struct context *context, GLsizei count, const GLuint *names)
{
    for (GLsizei i = 0; names && i < count; i++) {
        struct pipeline *pipeline = names_take(&context->pipelines, names[i]);
        if (pipeline == context->pipeline)
            context->pipeline = NULL;
        if (pipeline)
            pipeline_free(pipeline, NULL);
    }
}
