/* Asks the driver what a linked program has, and the compiler what it does with that. */
#include "shim/driver/inspect.h"
#include "shim/driver/code.h"
#include "shim/driver/driver.h"
#include "shim/driver/types.h"
#include <errno.h>
#include <stdio.h>

_Static_assert((int)USE_READ == RESOURCE_READS && (int)USE_STORE == RESOURCE_STORES &&
                   (int)USE_ATOMIC == RESOURCE_ATOMICS && ROLE_UNIFORM + KIND_IMAGE == ROLE_IMAGE,
               "the compiler's words are the tracker's");

struct inspection {
    const struct context *context;
    const struct driver *driver;
    GLuint name;
    struct blob *items;     /* for the compiler: each resource, and the variables of the blocks */
    struct blob *resources; /* a struct resource for each, with what is assumed of it */
    uint32_t count;
    bool needs_compiler;
};

static GLint resource_integer(const struct inspection *inspection, GLenum interface, GLuint index,
                              GLenum what)
{
    return driver_resource_integer(inspection->driver, inspection->name, interface, index, what);
}

static void add_resource(struct inspection *inspection, struct resource resource, const char *name)
{
    bool plain_sampler = resource.role == ROLE_TEXTURE && resource.target != GL_TEXTURE_BUFFER;
    inspection->needs_compiler |= !plain_sampler;
    resource.number = inspection->count++;
    resource.stages = resource.stages ?: ALL_STAGES; /* drivers leave out stages that do use a block */
    resource.uses = RESOURCE_READS | (plain_sampler ? 0 : RESOURCE_ASSUMED);
    if (resource.role != ROLE_UNIFORM && resource.role != ROLE_TEXTURE)
        resource.uses |= resource.role == ROLE_ATOMIC ? RESOURCE_ATOMICS : RESOURCE_STORES | RESOURCE_ATOMICS;
    blob_append(&inspection->resources, &resource, sizeof resource);
    blob_add_text(&inspection->items,
                  (struct item){.kind = ITEM_RESOURCE,
                                .resource = {resource.role - ROLE_UNIFORM, resource.binding,
                                             resource.role >= ROLE_TEXTURE ? (int32_t)resource.index : -1}},
                  name);
}

/* The first two elements of each array show its layout. */
static bool shows_layout(const char *name)
{
    for (const char *bracket = name; (bracket = strchr(bracket, '[')); bracket++)
        if (strncmp(bracket, "[0]", 3) && strncmp(bracket, "[1]", 3))
            return false;
    return *name;
}

static GLint uniform_integer(const struct inspection *inspection, GLuint index, GLenum what)
{
    GLint value = 0;
    inspection->driver->GetActiveUniformsiv(inspection->name, 1, &index, what, &value);
    return value;
}

static GLint block_integer(const struct inspection *inspection, GLuint block, GLenum what)
{
    GLint value = 0;
    inspection->driver->GetActiveUniformBlockiv(inspection->name, block, what, &value);
    return value;
}

/* These come first, so that a block's index is its number. */
static void list_uniform_blocks(struct inspection *inspection)
{
    const struct driver *driver = inspection->driver;
    for (GLint i = 0, count = driver_program_integer(driver, inspection->name, GL_ACTIVE_UNIFORM_BLOCKS);
         i < count; i++) {
        char name[NAME_SIZE] = "";
        driver->GetActiveUniformBlockName(inspection->name, i, sizeof name, NULL, name);
        GLint size = block_integer(inspection, i, GL_UNIFORM_BLOCK_DATA_SIZE);
        add_resource(inspection,
                     (struct resource){.role = ROLE_UNIFORM,
                                       .index = i,
                                       .binding = block_integer(inspection, i, GL_UNIFORM_BLOCK_BINDING),
                                       .size = size,
                                       .least_size = size},
                     name);
    }
}

static void list_buffers(struct inspection *inspection, GLenum interface, enum role role)
{
    for (GLint i = 0, count = driver_resource_count(inspection->driver, inspection->name, interface);
         i < count; i++) {
        char name[NAME_SIZE] = "";
        if (role == ROLE_STORAGE)
            inspection->driver->GetProgramResourceName(inspection->name, interface, i, sizeof name, NULL,
                                                       name);
        GLint size = resource_integer(inspection, interface, i, GL_BUFFER_DATA_SIZE);
        add_resource(
            inspection,
            (struct resource){.role = role,
                              .index = i,
                              .binding = resource_integer(inspection, interface, i, GL_BUFFER_BINDING),
                              .size = role == ROLE_STORAGE ? 0 : size,
                              .least_size = size},
            name);
    }
}

static void list_storage_blocks(struct inspection *inspection)
{
    static const GLenum properties[] = {GL_BLOCK_INDEX, GL_OFFSET, GL_ARRAY_STRIDE, GL_MATRIX_STRIDE,
                                        GL_IS_ROW_MAJOR};
    const struct driver *driver = inspection->driver;
    uint32_t first = inspection->count;
    list_buffers(inspection, GL_SHADER_STORAGE_BLOCK, ROLE_STORAGE);
    for (GLint i = 0, count = driver_resource_count(driver, inspection->name, GL_BUFFER_VARIABLE); i < count;
         i++) {
        char name[NAME_SIZE] = "";
        GLint values[COUNT_OF(properties)] = {0};
        driver->GetProgramResourceName(inspection->name, GL_BUFFER_VARIABLE, i, sizeof name, NULL, name);
        if (!shows_layout(name))
            continue;
        driver->GetProgramResourceiv(inspection->name, GL_BUFFER_VARIABLE, i, COUNT_OF(values), properties,
                                     COUNT_OF(values), NULL, values);
        blob_add_text(
            &inspection->items,
            (struct item){.kind = ITEM_VARIABLE,
                          .variable = {first + values[0], values[1], values[2], values[3], values[4]}},
            name);
    }
}

static unsigned referencing_stages(const struct inspection *inspection, GLuint uniform)
{
    static const GLenum properties[STAGES] = {
        GL_REFERENCED_BY_VERTEX_SHADER,          GL_REFERENCED_BY_FRAGMENT_SHADER,
        GL_REFERENCED_BY_GEOMETRY_SHADER,        GL_REFERENCED_BY_TESS_CONTROL_SHADER,
        GL_REFERENCED_BY_TESS_EVALUATION_SHADER, GL_REFERENCED_BY_COMPUTE_SHADER};
    unsigned stages = 0;
    FOR_EACH_BIT (stage, inspection->driver->has_interfaces ? inspection->driver->stages : 0)
        stages |= (resource_integer(inspection, GL_UNIFORM, uniform, properties[stage]) != 0) << stage;
    return stages;
}

void inspect_element_name(const char *name, GLint size, GLint element, char out[NAME_SIZE])
{
    size_t length = strlen(name);
    bool indexed = length > 3 && !strcmp(name + length - 3, "[0]");
    if (indexed || size > 1)
        snprintf(out, NAME_SIZE, "%.*s[%d]", (int)(length - (indexed ? 3 : 0)), name, element);
    else
        snprintf(out, NAME_SIZE, "%s", name);
}

static void list_textures(struct inspection *inspection, GLuint index, const char *name, GLint size,
                          struct glsl_type type)
{
    const struct driver *driver = inspection->driver;
    /* SPIR-V has no names. */
    GLint first =
        !*name && driver->has_interfaces ? resource_integer(inspection, GL_UNIFORM, index, GL_LOCATION) : -1;
    unsigned stages = referencing_stages(inspection, index);
    for (GLint i = 0; i < size; i++) {
        char element[NAME_SIZE];
        inspect_element_name(name, size, i, element);
        GLint unit = 0,
              location = first >= 0 ? first + i : driver->GetUniformLocation(inspection->name, element);
        if (location < 0)
            continue;
        driver->GetUniformiv(inspection->name, location, &unit);
        add_resource(inspection,
                     (struct resource){.role = type.is_image ? ROLE_IMAGE : ROLE_TEXTURE,
                                       .stages = stages,
                                       .target = type.target,
                                       .index = location,
                                       .binding = unit},
                     *name ? element : "");
    }
}

static void list_uniforms(struct inspection *inspection)
{
    const struct driver *driver = inspection->driver;
    bool has_blocks = inspection->count;
    for (GLint i = 0, count = driver_program_integer(driver, inspection->name, GL_ACTIVE_UNIFORMS); i < count;
         i++) {
        char name[NAME_SIZE] = "";
        GLint size = 0;
        GLenum type = 0;
        driver->GetActiveUniform(inspection->name, i, sizeof name, NULL, &size, &type, name);
        GLint block =
            has_blocks && shows_layout(name) ? uniform_integer(inspection, i, GL_UNIFORM_BLOCK_INDEX) : -1;
        if (block >= 0)
            blob_add_text(
                &inspection->items,
                (struct item){.kind = ITEM_VARIABLE,
                              .variable = {block, uniform_integer(inspection, i, GL_UNIFORM_OFFSET),
                                           uniform_integer(inspection, i, GL_UNIFORM_ARRAY_STRIDE),
                                           uniform_integer(inspection, i, GL_UNIFORM_MATRIX_STRIDE),
                                           uniform_integer(inspection, i, GL_UNIFORM_IS_ROW_MAJOR)}},
                name);
        else if (glsl_type(type).target)
            list_textures(inspection, i, name, size, glsl_type(type));
    }
}

static struct inspection list_resources(const struct context *context, GLuint name)
{
    struct inspection inspection = {context, context->driver, name, blob_new(), blob_new(), 0, false};
    if (inspection.driver->has_uniform_blocks)
        list_uniform_blocks(&inspection);
    list_uniforms(&inspection);
    if (inspection.driver->has_storage_blocks)
        list_storage_blocks(&inspection);
    if (inspection.driver->has_atomics)
        list_buffers(&inspection, GL_ATOMIC_COUNTER_BUFFER, ROLE_ATOMIC);
    return inspection;
}

static void add_extension(const char *name, size_t length, void *request)
{
    char *room = blob_add_item(request, (struct item){.kind = ITEM_EXTENSION, .length = length});
    if (room)
        memcpy(room, name, length);
}

static struct blob *request_of(const struct inspection *inspection, const struct blob *code)
{
    if (!inspection->items)
        return NULL;
    struct blob *request = blob_new();
    driver_each_extension(inspection->driver, &inspection->context->traits, add_extension, &request);
    code_add_label(inspection->context, GL_PROGRAM, inspection->name, &request);
    blob_append(&request, code->bytes, code->size);
    blob_append(&request, inspection->items->bytes, inspection->items->size);
    return request;
}

static void inspection_end(struct inspection *inspection)
{
    blob_refer(&inspection->items, NULL);
    blob_refer(&inspection->resources, NULL);
}

struct blob *inspect_request(const struct context *context, GLuint program, const struct blob *code)
{
    struct inspection inspection = list_resources(context, program);
    struct blob *request = request_of(&inspection, code);
    inspection_end(&inspection);
    return request;
}

void inspect_list_gap(enum unchecked reason, GLuint program, const char *why)
{
    struct gap_record gap = {.reason = reason};
    int length = snprintf(gap.call, sizeof gap.call, "program %u: ", program);
    memcpy(gap.call + length, why, strnlen(why, sizeof gap.call - length - 1));
    host_unchecked(reason);
    host_report_gap(&gap);
}

static const struct item *find_usage(const struct blob *reply, uint32_t number)
{
    for (EACH_ITEM_OF(item, reply))
        if (item->kind == ITEM_USAGE && item->usage.resource == number)
            return item;
    return NULL;
}

static void add_known(struct group *group, struct program *program, struct resource resource,
                      const struct blob *reply, const struct item *usage)
{
    struct field *fields = host_alloc(MAX_SHAPE_MEMBERS * sizeof *fields);
    size_t count = 0;
    for (const struct item *item = item_next(usage); blob_has_item(reply, item, ITEM_FIELD);
         item = item_next(item))
        fields[count++] = (struct field){.name = group_intern_text(group, item_text(item)),
                                         .offset = item->field.offset,
                                         .size = item->field.size,
                                         .type = item->field.component,
                                         .location = item->field.guarded ? GUARDED : 0,
                                         .components = item->field.components};
    resource.stages = usage->usage.stages;
    resource.uses = usage->usage.uses;
    resource.needs_watch = usage->usage.needs_watch;
    resource.exchanges = usage->usage.exchanges;
    resource.rereads = usage->usage.rereads;
    resource.optional = usage->usage.optional;
    resource.size = usage->usage.size ?: resource.size;
    program_add_resource(group, program, resource, item_text(usage), fields, count);
    host_free(fields, MAX_SHAPE_MEMBERS * sizeof *fields);
}

/* With the lock. */
static void add_resources(const struct inspection *inspection, struct program *program,
                          const struct blob *reply, char why[WHY_SIZE])
{
    struct group *group = inspection->context->group;
    const uint8_t *next = inspection->resources->bytes;
    bool assumed = false;
    for (EACH_ITEM_OF(item, inspection->items)) {
        if (item->kind != ITEM_RESOURCE)
            continue;
        struct resource resource;
        memcpy(&resource, next, sizeof resource);
        next += sizeof resource;
        const struct item *usage = reply ? find_usage(reply, resource.number) : NULL;
        if (usage) {
            add_known(group, program, resource, reply, usage);
            continue;
        }
        if (reply && resource.uses & RESOURCE_ASSUMED)
            snprintf(why, WHY_SIZE, "the compiler did not find \"%s\"", item_text(item));
        assumed |= resource.uses & RESOURCE_ASSUMED;
        program_add_resource(group, program, resource, item_text(item), NULL, 0);
    }
    if (assumed)
        inspect_list_gap(UNCHECKED_UNKNOWN_SHADER, inspection->name, why);
}

static void inspect_resources(const struct context *context, GLuint name, struct program *program,
                              const struct blob *code, bool samples_stores)
{
    struct inspection inspection = list_resources(context, name);
    struct blob *reply = NULL;
    char why[WHY_SIZE] = "its source was not seen";
    if ((inspection.needs_compiler || (inspection.count && samples_stores)) && code) {
        struct blob *request = request_of(&inspection, code);
        reply = compiler_ask(request, why);
        blob_refer(&request, NULL);
    }
    lock_take(&context->group->lock);
    if (inspection.items && inspection.resources)
        add_resources(&inspection, program, reply, why);
    lock_drop(&context->group->lock);
    blob_refer(&reply, NULL);
    inspection_end(&inspection);
}

static void inspect_inputs(const struct context *context, GLuint name, struct program *program)
{
    const struct driver *driver = context->driver;
    for (GLint i = 0, count = driver_program_integer(driver, name, GL_ACTIVE_ATTRIBUTES); i < count; i++) {
        char input[NAME_SIZE] = "";
        GLint size = 0;
        GLenum type = 0;
        driver->GetActiveAttrib(name, i, sizeof input, NULL, &size, &type, input);
        GLint location = strncmp(input, "gl_", 3) ? driver->GetAttribLocation(name, input) : -1;
        if (!input[0] && driver->has_interfaces) /* SPIR-V has no names */
            location = driver_resource_integer(driver, name, GL_PROGRAM_INPUT, i, GL_LOCATION);
        lock_take(&context->group->lock);
        program_add_input(context->group, program, input, location, size * glsl_type(type).columns);
        lock_drop(&context->group->lock);
        program->stages |= GL_VERTEX_SHADER_BIT;
    }
}

static void add_stride(struct program *program, GLuint binding, GLuint bytes)
{
    program->has_feedback_strides |= bytes != 0;
    if (binding < MAX_FEEDBACK_BUFFERS)
        program->feedback_strides[binding] += bytes;
}

/* GLES cannot be asked for the strides, but it has no way to leave gaps either. */
static void inspect_feedback(const struct context *context, GLuint name, struct program *program)
{
    const struct driver *driver = context->driver;
    const GLenum buffers = GL_TRANSFORM_FEEDBACK_BUFFER;
    for (GLint i = driver->has_feedback_layouts ? driver_resource_count(driver, name, buffers) : 0; i-- > 0;)
        add_stride(program, driver_resource_integer(driver, name, buffers, i, GL_BUFFER_BINDING),
                   driver_resource_integer(driver, name, buffers, i, GL_TRANSFORM_FEEDBACK_BUFFER_STRIDE));
    if (!context->traits.es || context->traits.version < 30)
        return;
    for (GLint i = driver_program_integer(driver, name, GL_TRANSFORM_FEEDBACK_VARYINGS); i-- > 0;) {
        char unused[1];
        GLsizei size = 0;
        GLenum type = 0;
        driver->GetTransformFeedbackVarying(name, i, sizeof unused, NULL, &size, &type, unused);
        if (!glsl_type(type).rows) {
            program->has_feedback_strides = false;
            return;
        }
        bool separate =
            driver_program_integer(driver, name, GL_TRANSFORM_FEEDBACK_BUFFER_MODE) == GL_SEPARATE_ATTRIBS;
        add_stride(program, separate ? i : 0,
                   size * glsl_type(type).rows * glsl_type(type).columns * sizeof(GLfloat));
    }
}

bool host_is_linked(struct context *context, GLuint program)
{
    const struct driver *driver = context->driver;
    int saved = errno;
    lock_drop(&context->group->lock);
    bool linked = driver->has_programs && driver->IsProgram(program) &&
                  driver_program_integer(driver, program, GL_LINK_STATUS);
    lock_take(&context->group->lock);
    errno = saved;
    return linked;
}

void host_inspect_program(struct context *context, GLuint name, struct program *program)
{
    struct blob *code = NULL;
    int saved = errno;
    /* How samplers are used matters only where a shader may have stored to their textures. */
    bool samples_stores = context->group->shaders_store && context->group->follows_textures;
    blob_refer(&code, program->source->code);
    lock_drop(&context->group->lock);
    inspect_inputs(context, name, program);
    inspect_feedback(context, name, program);
    inspect_resources(context, name, program, code, samples_stores);
    blob_refer(&code, NULL);
    lock_take(&context->group->lock);
    errno = saved;
}
