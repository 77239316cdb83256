/* Asks the driver what a linked program uses (host_inspect_program). */
#include "shim/driver/driver.h"
#include "tracker/state/program.h"
#include <errno.h>
#include <stdio.h>

enum { NAME_SIZE = 256 };

struct inspection {
    const struct driver *driver;
    struct group *group;
    GLuint name;
    struct program *program;
};

#define LOCKED(inspection, statement)          \
    do {                                       \
        lock_take(&(inspection)->group->lock); \
        statement;                             \
        lock_drop(&(inspection)->group->lock); \
    } while (0)

static GLint program_integer(const struct inspection *inspection, GLenum what)
{
    GLint value = 0;
    inspection->driver->GetProgramiv(inspection->name, what, &value);
    return value;
}

struct glsl_type {
    GLenum component;
    unsigned rows, columns;
};

/* Rows are 0 for a type that is not a number, vector or matrix. */
static struct glsl_type glsl_type(GLenum type)
{
    /* Runs of consecutive enums, with the columns and rows of each in turn. */
    static const struct {
        GLenum first, component;
        const char *sizes;
    } runs[] = {
        {GL_FLOAT, GL_FLOAT, "11"},
        {GL_FLOAT_VEC2, GL_FLOAT, "121314"},
        {GL_FLOAT_MAT2, GL_FLOAT, "223344"},
        {GL_FLOAT_MAT2x3, GL_FLOAT, "232432344243"},
        {GL_INT, GL_INT, "11"},
        {GL_INT_VEC2, GL_INT, "12131411121314"},
        {GL_UNSIGNED_INT, GL_UNSIGNED_INT, "11"},
        {GL_UNSIGNED_INT_VEC2, GL_UNSIGNED_INT, "121314"},
        {GL_DOUBLE, GL_DOUBLE, "11"},
        {GL_DOUBLE_VEC2, GL_DOUBLE, "121314"},
        {GL_DOUBLE_MAT2, GL_DOUBLE, "223344232432344243"},
    };
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        size_t at = 2 * (size_t)(type - runs[i].first);
        if (type >= runs[i].first && at < strlen(runs[i].sizes))
            return (struct glsl_type){runs[i].component, runs[i].sizes[at + 1] - '0',
                                      runs[i].sizes[at] - '0'};
    }
    return (struct glsl_type){.columns = 1};
}

static GLint resource_integer(const struct inspection *inspection, GLenum interface, GLuint index,
                              GLenum what)
{
    GLint value = 0;
    inspection->driver->GetProgramResourceiv(inspection->name, interface, index, 1, &what, 1, NULL, &value);
    return value;
}

static GLint resource_count(const struct inspection *inspection, GLenum interface)
{
    GLint count = 0;
    inspection->driver->GetProgramInterfaceiv(inspection->name, interface, GL_ACTIVE_RESOURCES, &count);
    return count;
}

static unsigned referencing_stages(const struct inspection *inspection, GLenum interface, GLuint index)
{
    static const GLenum properties[STAGES] = {
        GL_REFERENCED_BY_VERTEX_SHADER,          GL_REFERENCED_BY_FRAGMENT_SHADER,
        GL_REFERENCED_BY_GEOMETRY_SHADER,        GL_REFERENCED_BY_TESS_CONTROL_SHADER,
        GL_REFERENCED_BY_TESS_EVALUATION_SHADER, GL_REFERENCED_BY_COMPUTE_SHADER};
    if (!inspection->driver->has_interfaces)
        return ALL_STAGES;
    unsigned stages = 0;
    FOR_EACH_BIT (stage, inspection->driver->stages)
        stages |= (resource_integer(inspection, interface, index, properties[stage]) != 0) << stage;
    return stages;
}

static void inspect_inputs(const struct inspection *inspection)
{
    const struct driver *driver = inspection->driver;
    for (GLint i = 0, count = program_integer(inspection, GL_ACTIVE_ATTRIBUTES); i < count; i++) {
        char name[NAME_SIZE] = "";
        GLint size = 0;
        GLenum type = 0;
        driver->GetActiveAttrib(inspection->name, i, sizeof name, NULL, &size, &type, name);
        GLint location = strncmp(name, "gl_", 3) ? driver->GetAttribLocation(inspection->name, name) : -1;
        if (!name[0] && driver->has_interfaces) /* SPIR-V has no names */
            location = resource_integer(inspection, GL_PROGRAM_INPUT, i, GL_LOCATION);
        LOCKED(inspection, program_add_input(inspection->group, inspection->program, name, location,
                                             size * glsl_type(type).columns));
        inspection->program->stages |= GL_VERTEX_SHADER_BIT;
    }
}

static GLint block_integer(const struct inspection *inspection, GLuint block, GLenum what)
{
    GLint value = 0;
    inspection->driver->GetActiveUniformBlockiv(inspection->name, block, what, &value);
    return value;
}

static GLint uniform_integer(const struct inspection *inspection, GLuint index, GLenum what)
{
    GLint value = 0;
    inspection->driver->GetActiveUniformsiv(inspection->name, 1, &index, what, &value);
    return value;
}

/* Returns false for a member that a shader can index. */
static bool describe_member(const struct inspection *inspection, GLuint index, struct field *field)
{
    char name[NAME_SIZE] = "";
    GLint size = 0;
    GLenum type = 0;
    inspection->driver->GetActiveUniform(inspection->name, index, sizeof name, NULL, &size, &type, name);
    struct glsl_type glsl = glsl_type(type);
    if (size != 1 || strchr(name, '[') || !glsl.rows)
        return false;
    unsigned bytes = glsl.component == GL_DOUBLE ? 8 : 4;
    *field = (struct field){.offset = uniform_integer(inspection, index, GL_UNIFORM_OFFSET),
                            .type = glsl.component,
                            .components = glsl.rows};
    if (glsl.columns > 1) {
        bool by_row = uniform_integer(inspection, index, GL_UNIFORM_IS_ROW_MAJOR);
        unsigned stride = uniform_integer(inspection, index, GL_UNIFORM_MATRIX_STRIDE) / bytes;
        field->components =
            ((by_row ? glsl.rows : glsl.columns) - 1) * stride + (by_row ? glsl.columns : glsl.rows);
    }
    field->size = field->components * bytes;
    LOCKED(inspection, field->name = group_intern_text(inspection->group, name));
    return true;
}

static void inspect_uniform_block(const struct inspection *inspection, GLuint block)
{
    char name[NAME_SIZE] = "";
    inspection->driver->GetActiveUniformBlockName(inspection->name, block, sizeof name, NULL, name);
    struct resource resource = {.role = ROLE_UNIFORM,
                                .index = block,
                                .stages = referencing_stages(inspection, GL_UNIFORM_BLOCK, block),
                                .binding = block_integer(inspection, block, GL_UNIFORM_BLOCK_BINDING),
                                .size = block_integer(inspection, block, GL_UNIFORM_BLOCK_DATA_SIZE)};
    resource.least_size = resource.size;
    size_t count = block_integer(inspection, block, GL_UNIFORM_BLOCK_ACTIVE_UNIFORMS);
    GLint *members = host_try_alloc(count * sizeof *members);
    struct field *fields = host_try_alloc(count * sizeof *fields);
    bool exact = count && members && fields;
    if (exact)
        inspection->driver->GetActiveUniformBlockiv(inspection->name, block,
                                                    GL_UNIFORM_BLOCK_ACTIVE_UNIFORM_INDICES, members);
    for (size_t i = 0; exact && i < count; i++)
        exact = describe_member(inspection, members[i], &fields[i]);
    LOCKED(inspection, program_add_resource(inspection->group, inspection->program, resource, name,
                                            exact ? fields : NULL, count));
    host_free(members, count * sizeof *members);
    host_free(fields, count * sizeof *fields);
}

static void inspect_buffers(const struct inspection *inspection, GLenum interface, enum role role)
{
    for (GLint i = 0, count = resource_count(inspection, interface); i < count; i++) {
        char name[NAME_SIZE] = "";
        struct resource resource = {.role = role,
                                    .index = i,
                                    .stages = referencing_stages(inspection, interface, i),
                                    .binding = resource_integer(inspection, interface, i, GL_BUFFER_BINDING)};
        if (role == ROLE_STORAGE)
            inspection->driver->GetProgramResourceName(inspection->name, interface, i, sizeof name, NULL,
                                                       name);
        resource.least_size = resource_integer(inspection, interface, i, GL_BUFFER_DATA_SIZE);
        resource.size = role == ROLE_STORAGE ? 0 : resource.least_size;
        LOCKED(inspection,
               program_add_resource(inspection->group, inspection->program, resource, name, NULL, 0));
    }
}

static void inspect_texture(const struct inspection *inspection, GLuint index)
{
    const struct driver *driver = inspection->driver;
    char name[NAME_SIZE] = "", element[NAME_SIZE + 16];
    GLint size = 0;
    GLenum type = 0;
    driver->GetActiveUniform(inspection->name, index, sizeof name, NULL, &size, &type, name);
    bool sampler =
        type == GL_SAMPLER_BUFFER || type == GL_INT_SAMPLER_BUFFER || type == GL_UNSIGNED_INT_SAMPLER_BUFFER;
    if (!sampler && type != GL_IMAGE_BUFFER && type != GL_INT_IMAGE_BUFFER &&
        type != GL_UNSIGNED_INT_IMAGE_BUFFER)
        return;
    char *bracket = size > 1 ? strrchr(name, '[') : NULL;
    if (bracket)
        *bracket = '\0';
    for (GLint i = 0; i < size; i++) {
        snprintf(element, sizeof element, size > 1 ? "%s[%d]" : "%s", name, i);
        GLint location = driver->GetUniformLocation(inspection->name, element), unit = 0;
        if (location < 0)
            continue;
        driver->GetUniformiv(inspection->name, location, &unit);
        struct resource resource = {.role = sampler ? ROLE_TEXTURE : ROLE_IMAGE,
                                    .target = GL_TEXTURE_BUFFER,
                                    .index = location,
                                    .binding = unit,
                                    .stages = referencing_stages(inspection, GL_UNIFORM, index)};
        LOCKED(inspection,
               program_add_resource(inspection->group, inspection->program, resource, name, NULL, 0));
    }
}

static void inspect(const struct inspection *inspection)
{
    const struct driver *driver = inspection->driver;
    if (!driver->has_programs || !driver->IsProgram(inspection->name) ||
        !program_integer(inspection, GL_LINK_STATUS))
        return;
    inspection->program->usable = true;
    inspect_inputs(inspection);
    for (GLint i = 0,
               count = driver->has_uniform_blocks ? program_integer(inspection, GL_ACTIVE_UNIFORM_BLOCKS) : 0;
         i < count; i++)
        inspect_uniform_block(inspection, i);
    if (driver->has_storage_blocks)
        inspect_buffers(inspection, GL_SHADER_STORAGE_BLOCK, ROLE_STORAGE);
    if (driver->has_atomics)
        inspect_buffers(inspection, GL_ATOMIC_COUNTER_BUFFER, ROLE_ATOMIC);
    for (GLint i = 0, count = program_integer(inspection, GL_ACTIVE_UNIFORMS); i < count; i++)
        inspect_texture(inspection, i);
}

void host_inspect_program(struct context *context, GLuint name, struct program *program)
{
    int saved = errno;
    lock_drop(&context->group->lock);
    inspect(&(struct inspection){context->driver, context->group, name, program});
    lock_take(&context->group->lock);
    errno = saved;
}
