#include "shim/driver/replica.h"
#include "shim/driver/inspect.h"
#include "shim/driver/types.h"
#include <stdio.h>

/* One element of a uniform, or one block, that is copied from the program before each command. */
struct setting {
    GLenum interface;
    GLint from, to; /* locations, or the indices of blocks */
    GLenum component;
    uint32_t rows, columns;
};

struct making {
    const struct driver *driver;
    bool es;
    GLuint program;
    struct replica *replica;
    unsigned stages;
    char *why;
    bool spirv;
};

static bool give_up(const struct making *making, const char *what, const char *name)
{
    snprintf(making->why, WHY_SIZE, "%.60s%.130s", what, name);
    return false;
}

/* A module is followed by its entry point, and then by its constants. */
static void specialize(const struct driver *driver, GLuint shader, const struct item *module,
                       const struct blob *reply)
{
    const struct item *entry = item_next(module);
    struct blob *ids = blob_new(), *values = blob_new();
    for (const struct item *item = item_next(entry); blob_has_item(reply, item, ITEM_CONSTANT);
         item = item_next(item)) {
        blob_append(&ids, &item->constant.id, sizeof(GLuint));
        blob_append(&values, &item->constant.value, sizeof(GLuint));
    }
    driver->ShaderBinary(1, &shader, GL_SHADER_BINARY_FORMAT_SPIR_V, item_text(module), module->length);
    if (ids && values)
        driver->SpecializeShaderARB(shader, item_text(entry), ids->size / sizeof(GLuint),
                                    (const void *)ids->bytes, (const void *)values->bytes);
    blob_refer(&ids, NULL);
    blob_refer(&values, NULL);
}

static bool attach_shader(struct making *making, const struct item *source, const struct blob *reply)
{
    const struct driver *driver = making->driver;
    GLuint shader = driver->CreateShader(driver_shader_types[source->shader.stage]);
    GLint compiled = 0;
    char log[WHY_SIZE] = "";
    making->spirv = source->kind == ITEM_SPIRV;
    if (making->spirv) {
        specialize(driver, shader, source, reply);
    } else {
        driver->ShaderSource(shader, 1, &(const GLchar *){item_text(source)}, NULL);
        driver->CompileShader(shader);
    }
    driver->GetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    driver->GetShaderInfoLog(shader, sizeof log, NULL, log);
    driver->AttachShader(making->replica->name, shader);
    driver->DeleteShader(shader);
    making->stages |= 1U << source->shader.stage;
    log[strcspn(log, "\n")] = '\0';
    return compiled || give_up(making, "the driver refuses the recording shader: ", log);
}

/* False for a built-in. */
static bool resource_name(const struct making *making, GLuint program, GLenum interface, GLint index,
                          char name[NAME_SIZE])
{
    *name = '\0';
    making->driver->GetProgramResourceName(program, interface, index, NAME_SIZE, NULL, name);
    return strncmp(name, "gl_", strlen("gl_"));
}

/* Attributes and fragment outputs get the locations that they have in the program. */
static void bind_locations(const struct making *making, GLenum interface)
{
    const struct driver *driver = making->driver;
    for (GLint i = 0, count = driver_resource_count(driver, making->program, interface); i < count; i++) {
        char name[NAME_SIZE];
        GLint location = driver_resource_integer(driver, making->program, interface, i, GL_LOCATION);
        if (!resource_name(making, making->program, interface, i, name) || location < 0)
            continue;
        name[strcspn(name, "[")] = '\0';
        if (interface == GL_PROGRAM_INPUT)
            driver->BindAttribLocation(making->replica->name, location, name);
        else if (!making->es)
            driver->BindFragDataLocationIndexed(
                making->replica->name, location,
                driver_resource_integer(driver, making->program, interface, i, GL_LOCATION_INDEX) == 1, name);
    }
}

/* Recording keeps alive what the driver had found to be unused, and so the program has not set. */
static bool same_locations(const struct making *making, GLenum interface)
{
    const struct driver *driver = making->driver;
    GLuint replica = making->replica->name;
    for (GLint i = 0, count = driver_resource_count(driver, replica, interface); i < count; i++) {
        char name[NAME_SIZE];
        if (resource_name(making, replica, interface, i, name) &&
            driver->GetProgramResourceLocation(making->program, interface, name) !=
                driver->GetProgramResourceLocation(replica, interface, name))
            return give_up(making, "recording would use or move ", name);
    }
    return true;
}

static bool link(const struct making *making)
{
    const struct driver *driver = making->driver;
    GLuint replica = making->replica->name;
    bool has_attributes = !making->spirv && making->stages & GL_VERTEX_SHADER_BIT;
    bool has_colours = !making->spirv && making->stages & GL_FRAGMENT_SHADER_BIT;
    char log[WHY_SIZE] = "";
    if (has_attributes)
        bind_locations(making, GL_PROGRAM_INPUT);
    if (has_colours)
        bind_locations(making, GL_PROGRAM_OUTPUT);
    driver->ProgramParameteri(replica, GL_PROGRAM_SEPARABLE,
                              driver_program_integer(driver, making->program, GL_PROGRAM_SEPARABLE));
    driver->LinkProgram(replica);
    if (!driver_program_integer(driver, replica, GL_LINK_STATUS)) {
        driver->GetProgramInfoLog(replica, sizeof log, NULL, log);
        log[strcspn(log, "\n")] = '\0';
        return give_up(making, "the driver does not link the recording shaders: ", log);
    }
    return (!has_attributes || same_locations(making, GL_PROGRAM_INPUT)) &&
           (!has_colours || same_locations(making, GL_PROGRAM_OUTPUT));
}

static bool match_blocks(const struct making *making, GLenum interface)
{
    const struct driver *driver = making->driver;
    struct replica *replica = making->replica;
    for (GLint i = 0, count = driver_resource_count(driver, replica->name, interface); i < count; i++) {
        char name[NAME_SIZE];
        resource_name(making, replica->name, interface, i, name);
        if (!strcmp(name, RECORD_BLOCK)) {
            if (!making->es)
                driver->ShaderStorageBlockBinding(replica->name, i, replica->record_binding);
            continue;
        }
        GLuint own = driver->GetProgramResourceIndex(making->program, interface, name);
        if (own == GL_INVALID_INDEX ||
            driver_resource_integer(driver, making->program, interface, own, GL_BUFFER_DATA_SIZE) !=
                driver_resource_integer(driver, replica->name, interface, i, GL_BUFFER_DATA_SIZE))
            return give_up(making, "recording would use or move ", name);
        blob_append(&replica->settings, &(struct setting){.interface = interface, .from = own, .to = i},
                    sizeof(struct setting));
    }
    return true;
}

static bool match_uniforms(const struct making *making)
{
    const struct driver *driver = making->driver;
    struct replica *replica = making->replica;
    for (GLint i = 0, count = driver_program_integer(driver, replica->name, GL_ACTIVE_UNIFORMS); i < count;
         i++) {
        char name[NAME_SIZE] = "", element[NAME_SIZE];
        GLint size = 0;
        GLenum type = 0;
        driver->GetActiveUniform(replica->name, i, sizeof name, NULL, &size, &type, name);
        struct glsl_type glsl = glsl_type(type);
        for (GLint j = 0; j < size; j++) {
            inspect_element_name(name, size, j, element);
            struct setting setting = {GL_UNIFORM,
                                      driver->GetUniformLocation(making->program, element),
                                      driver->GetUniformLocation(replica->name, element),
                                      glsl.component,
                                      glsl.rows,
                                      glsl.columns};
            if (setting.to < 0) /* a member of a block, a counter or a built-in */
                break;
            if (setting.from < 0)
                return give_up(making, "recording would use or move ", element);
            if (!glsl.component)
                return give_up(making, "the value cannot be copied: ", element);
            blob_append(&replica->settings, &setting, sizeof setting);
        }
    }
    return true;
}

/* SPIR-V has no names: a variable is known by its location, and a block keeps the binding that it came with.
 */
static bool has_location(const struct making *making, GLenum interface, GLint location, GLint size)
{
    const struct driver *driver = making->driver;
    for (GLint i = 0, count = driver_resource_count(driver, making->program, interface); i < count; i++)
        if (driver_resource_integer(driver, making->program, interface, i, GL_LOCATION) == location)
            return driver_resource_integer(driver, making->program, interface, i, GL_ARRAY_SIZE) >= size;
    return false;
}

static bool match_locations(const struct making *making, GLenum interface)
{
    const struct driver *driver = making->driver;
    struct replica *replica = making->replica;
    for (GLint i = 0, count = driver_resource_count(driver, replica->name, interface); i < count; i++) {
        GLint location = driver_resource_integer(driver, replica->name, interface, i, GL_LOCATION),
              size = driver_resource_integer(driver, replica->name, interface, i, GL_ARRAY_SIZE);
        struct glsl_type glsl =
            glsl_type(driver_resource_integer(driver, replica->name, interface, i, GL_TYPE));
        if (location < 0 || (interface == GL_UNIFORM && glsl.target))
            continue;
        if (!has_location(making, interface, location, size) || !glsl.component)
            return give_up(making, "recording would use a variable that cannot be set", "");
        for (GLint j = location; interface == GL_UNIFORM && j < location + size; j++)
            blob_append(&replica->settings,
                        &(struct setting){GL_UNIFORM, j, j, glsl.component, glsl.rows, glsl.columns},
                        sizeof(struct setting));
    }
    return true;
}

static GLint added_count(const struct making *making, GLenum interface)
{
    return driver_resource_count(making->driver, making->replica->name, interface) -
           driver_resource_count(making->driver, making->program, interface);
}

static bool match(const struct making *making)
{
    if (!making->spirv)
        return match_blocks(making, GL_UNIFORM_BLOCK) && match_blocks(making, GL_SHADER_STORAGE_BLOCK) &&
               match_uniforms(making);
    if (added_count(making, GL_UNIFORM_BLOCK) > 0 || added_count(making, GL_SHADER_STORAGE_BLOCK) > 1)
        return give_up(making, "recording would use another block", "");
    return match_locations(making, GL_PROGRAM_INPUT) && match_locations(making, GL_UNIFORM);
}

static bool build(struct making *making, const struct blob *reply)
{
    struct replica *replica = making->replica;
    replica->name = making->driver->CreateProgram();
    replica->slots = blob_new();
    replica->settings = blob_new();
    for (EACH_ITEM_OF(item, reply)) {
        if (item->kind == ITEM_SLOT || item->kind == ITEM_FIELD)
            blob_append(&replica->slots, item, item_size(item));
        else if ((item->kind == ITEM_GLSL || item->kind == ITEM_SPIRV) && !attach_shader(making, item, reply))
            return false;
    }
    return link(making) && match(making) &&
           ((replica->slots && replica->settings) || give_up(making, "memory ran out", ""));
}

bool replica_make(const struct context *context, GLuint program, const struct blob *code,
                  struct replica *replica, char why[WHY_SIZE])
{
    struct blob *request = inspect_request(context, program, code);
    blob_add_item(&request, (struct item){.kind = ITEM_WATCH, .watch = {replica->record_binding}});
    struct blob *reply = compiler_ask(request, why);
    bool made =
        reply &&
        build(&(struct making){context->driver, context->traits.es, program, replica, 0, why, false}, reply);
    if (!made)
        replica_delete(context->driver, replica);
    blob_refer(&request, NULL);
    blob_refer(&reply, NULL);
    return made;
}

static void get_uniform(const struct driver *driver, GLuint program, GLint location, GLenum component,
                        void *value)
{
    if (component == GL_FLOAT)
        driver->GetUniformfv(program, location, value);
    else if (component == GL_DOUBLE)
        driver->GetUniformdv(program, location, value);
    else if (component == GL_INT)
        driver->GetUniformiv(program, location, value);
    else
        driver->GetUniformuiv(program, location, value);
}

/* Only what differs is set: GLSL ES lets nobody set an image's unit. */
static void copy_uniform(const struct driver *driver, GLuint program, GLuint replica,
                         const struct setting *setting)
{
    uint64_t wanted[16] = {0}, present[16] = {0};
    get_uniform(driver, program, setting->from, setting->component, wanted);
    get_uniform(driver, replica, setting->to, setting->component, present);
    if (!memcmp(wanted, present, sizeof wanted))
        return;
    if (setting->columns > 1)
        driver->set_matrix[setting->component == GL_DOUBLE][setting->columns - 2][setting->rows - 2](
            replica, setting->to, 1, GL_FALSE, wanted);
    else
        driver->set_vector[setting->component == GL_DOUBLE ? 3 : setting->component - GL_INT]
                          [setting->rows - 1](replica, setting->to, 1, wanted);
}

static void copy_binding(const struct driver *driver, GLuint program, GLuint replica,
                         const struct setting *setting)
{
    GLint wanted =
        driver_resource_integer(driver, program, setting->interface, setting->from, GL_BUFFER_BINDING);
    if (wanted ==
        driver_resource_integer(driver, replica, setting->interface, setting->to, GL_BUFFER_BINDING))
        return;
    if (setting->interface == GL_UNIFORM_BLOCK)
        driver->UniformBlockBinding(replica, setting->to, wanted);
    else
        driver->ShaderStorageBlockBinding(replica, setting->to, wanted);
}

void replica_update(const struct driver *driver, GLuint program, const struct replica *replica)
{
    const struct setting *settings = (const void *)replica->settings->bytes;
    for (size_t i = 0; i < replica->settings->size / sizeof *settings; i++)
        (settings[i].interface == GL_UNIFORM ? copy_uniform : copy_binding)(driver, program, replica->name,
                                                                            &settings[i]);
}

void replica_delete(const struct driver *driver, struct replica *replica)
{
    if (replica->name)
        driver->DeleteProgram(replica->name);
    replica->name = 0;
    blob_refer(&replica->slots, NULL);
    blob_refer(&replica->settings, NULL);
}
