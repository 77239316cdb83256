#include "shim/driver/driver.h"
#include "shim/loader/entries.h"
#include "tracker/state/bindings.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum extension {
    UNIFORM_BLOCKS,
    COPIES,
    INTERFACES,
    STORAGE_BLOCKS,
    ATOMICS,
    COMPUTE,
    TESSELLATION,
    SPARSE,
    PINNED,
    MULTICAST,
    DEBUG_OUTPUT,
    BINARIES,
    IMAGES,
    SEPARATE_SHADERS,
    FEEDBACK_OBJECTS,
    DUAL_BLENDING,
    ENHANCED_LAYOUTS,
    STATISTICS,
    SUBROUTINES,
    EXTENSIONS
};

static const char *const extension_names[EXTENSIONS] = {
    [UNIFORM_BLOCKS] = "GL_ARB_uniform_buffer_object",
    [COPIES] = "GL_ARB_copy_buffer",
    [INTERFACES] = "GL_ARB_program_interface_query",
    [STORAGE_BLOCKS] = "GL_ARB_shader_storage_buffer_object",
    [ATOMICS] = "GL_ARB_shader_atomic_counters",
    [COMPUTE] = "GL_ARB_compute_shader",
    [TESSELLATION] = "GL_ARB_tessellation_shader",
    [SPARSE] = "GL_ARB_sparse_buffer",
    [PINNED] = "GL_AMD_pinned_memory",
    [MULTICAST] = "GL_NV_gpu_multicast",
    [DEBUG_OUTPUT] = "GL_KHR_debug",
    [BINARIES] = "GL_ARB_get_program_binary",
    [IMAGES] = "GL_ARB_shader_image_load_store",
    [SEPARATE_SHADERS] = "GL_ARB_separate_shader_objects",
    [FEEDBACK_OBJECTS] = "GL_ARB_transform_feedback2",
    [DUAL_BLENDING] = "GL_ARB_blend_func_extended",
    [ENHANCED_LAYOUTS] = "GL_ARB_enhanced_layouts",
    [STATISTICS] = "GL_ARB_pipeline_statistics_query",
    [SUBROUTINES] = "GL_ARB_shader_subroutine",
};

const GLenum driver_shader_types[] = {GL_VERTEX_SHADER,       GL_FRAGMENT_SHADER,        GL_GEOMETRY_SHADER,
                                      GL_TESS_CONTROL_SHADER, GL_TESS_EVALUATION_SHADER, GL_COMPUTE_SHADER};

GLint driver_integer(const struct driver *driver, GLenum name)
{
    GLint value = 0;
    driver->GetIntegerv(name, &value);
    return value;
}

GLint driver_program_integer(const struct driver *driver, GLuint program, GLenum what)
{
    GLint value = 0;
    driver->GetProgramiv(program, what, &value);
    return value;
}

GLint driver_resource_count(const struct driver *driver, GLuint program, GLenum interface)
{
    GLint count = 0;
    driver->GetProgramInterfaceiv(program, interface, GL_ACTIVE_RESOURCES, &count);
    return count;
}

GLint driver_resource_integer(const struct driver *driver, GLuint program, GLenum interface, GLuint index,
                              GLenum what)
{
    GLint value = 0;
    driver->GetProgramResourceiv(program, interface, index, 1, &what, 1, NULL, &value);
    return value;
}

static const char *text_or_empty(const GLubyte *text)
{
    return text ? (const char *)text : "";
}

void driver_each_extension(const struct driver *driver, const struct traits *traits,
                           void (*visit)(const char *name, size_t length, void *data), void *data)
{
    bool listed = traits->version >= 30;
    for (GLint i = 0, count = listed ? driver_integer(driver, GL_NUM_EXTENSIONS) : 1; i < count; i++) {
        const char *text =
            text_or_empty(listed ? driver->GetStringi(GL_EXTENSIONS, i) : driver->GetString(GL_EXTENSIONS));
        for (size_t length; text += strspn(text, " "), (length = strcspn(text, " ")); text += length)
            visit(text, length, data);
    }
}

static void note_extension(const char *name, size_t length, void *has)
{
    for (size_t i = 0; i < EXTENSIONS; i++)
        ((bool *)has)[i] |= !strncmp(extension_names[i], name, length) && !extension_names[i][length];
}

static uint32_t get_alignment(const struct driver *driver, bool available, GLenum name)
{
    GLint alignment = available ? driver_integer(driver, name) : 1;
    return alignment > 0 && is_power_of_two(alignment) ? alignment : 1;
}

static bool at_least(const struct traits *traits, unsigned desktop, unsigned es)
{
    return traits->version >= (traits->es ? es : desktop);
}

static void load_uniform_setters(struct driver *driver, bool egl)
{
    static const char *const types[] = {"i", "ui", "f", "d"};
    char name[sizeof "glProgramUniformMatrix2x3fv"];
    for (unsigned type = 0; type < COUNT_OF(types); type++) {
        for (unsigned rows = 1; rows <= 4; rows++) {
            snprintf(name, sizeof name, "glProgramUniform%u%sv", rows, types[type]);
            driver->set_vector[type][rows - 1] = entries_driver_function(egl, name);
            for (unsigned columns = 2; type >= 2 && rows >= 2 && columns <= 4; columns++) {
                if (columns == rows)
                    snprintf(name, sizeof name, "glProgramUniformMatrix%u%sv", rows, types[type]);
                else
                    snprintf(name, sizeof name, "glProgramUniformMatrix%ux%u%sv", columns, rows, types[type]);
                driver->set_matrix[type - 2][columns - 2][rows - 2] = entries_driver_function(egl, name);
            }
        }
    }
}

void driver_load(struct driver *driver, bool egl, struct traits *traits)
{
#define LOAD(type, name, ...) driver->name = entries_driver_function(egl, "gl" #name);
    DRIVER_FUNCTIONS(LOAD)
#undef LOAD
    load_uniform_setters(driver, egl);
    if (!driver->GetString)
        return;
    const char *version = text_or_empty(driver->GetString(GL_VERSION)),
               *renderer = text_or_empty(driver->GetString(GL_RENDERER));
    char *minor;
    traits->es = !strncmp(version, "OpenGL ES", strlen("OpenGL ES"));
    traits->version = 10 * strtoul(version + strcspn(version, "0123456789"), &minor, 10);
    traits->version += *minor ? strtoul(minor + 1, NULL, 10) : 0;
    traits->software = strstr(renderer, "llvmpipe") || strstr(renderer, "softpipe");
    traits->uncached_writes = strstr(version, "Mesa") && !traits->software;
    traits->core = !traits->es && traits->version >= 32 &&
                   driver_integer(driver, GL_CONTEXT_PROFILE_MASK) & GL_CONTEXT_CORE_PROFILE_BIT;
    GLint flags = at_least(traits, 30, 32) ? driver_integer(driver, GL_CONTEXT_FLAGS) : 0;
    traits->robust = flags & GL_CONTEXT_FLAG_ROBUST_ACCESS_BIT;
    traits->no_error = flags & GL_CONTEXT_FLAG_NO_ERROR_BIT;

    bool has[EXTENSIONS] = {0};
    driver_each_extension(driver, traits, note_extension, has);
    traits->pinned_memory = has[PINNED];
    traits->extra_storage_flags =
        (has[SPARSE] ? GL_SPARSE_STORAGE_BIT_ARB : 0) | (has[MULTICAST] ? GL_PER_GPU_STORAGE_BIT_NV : 0);
    driver->has_programs = at_least(traits, 20, 20);
    driver->has_uniform_blocks = at_least(traits, 31, 30) || has[UNIFORM_BLOCKS];
    driver->has_copies = at_least(traits, 31, 30) || has[COPIES];
    driver->has_interfaces = at_least(traits, 43, 31) || has[INTERFACES];
    driver->has_storage_blocks = driver->has_interfaces && (at_least(traits, 43, 31) || has[STORAGE_BLOCKS]);
    driver->has_atomics = driver->has_interfaces && (at_least(traits, 42, 31) || has[ATOMICS]);
    driver->has_barriers = at_least(traits, 42, 31);
    driver->has_binaries = at_least(traits, 41, 30) || has[BINARIES];
    driver->has_debug = at_least(traits, 43, 32) || has[DEBUG_OUTPUT];
    driver->has_statistics = at_least(traits, 46, UINT32_MAX) || has[STATISTICS];
    driver->has_feedback_layouts =
        !traits->es && driver->has_interfaces && (traits->version >= 44 || has[ENHANCED_LAYOUTS]);
    driver->has_subroutines = at_least(traits, 40, UINT32_MAX) || has[SUBROUTINES];
    driver->can_watch =
        at_least(traits, 43, 31) || (at_least(traits, 32, 31) && driver->has_storage_blocks && has[IMAGES] &&
                                     has[SEPARATE_SHADERS] && has[FEEDBACK_OBJECTS] && has[DUAL_BLENDING]);
    driver->stages = GL_VERTEX_SHADER_BIT | GL_FRAGMENT_SHADER_BIT |
                     (at_least(traits, 32, 32) ? GL_GEOMETRY_SHADER_BIT : 0) |
                     (at_least(traits, 40, 32) || has[TESSELLATION]
                          ? GL_TESS_CONTROL_SHADER_BIT | GL_TESS_EVALUATION_SHADER_BIT
                          : 0) |
                     (at_least(traits, 43, 31) || has[COMPUTE] ? GL_COMPUTE_SHADER_BIT : 0);
    traits->uniform_alignment =
        get_alignment(driver, driver->has_uniform_blocks, GL_UNIFORM_BUFFER_OFFSET_ALIGNMENT);
    traits->storage_alignment =
        get_alignment(driver, driver->has_storage_blocks, GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT);
}

void host_finish(struct context *context, bool barrier)
{
    const struct driver *driver = context->driver;
    int saved = errno;
    lock_drop(&context->group->lock);
    if (barrier && driver->has_barriers && !context->compiling_list)
        driver->MemoryBarrier(GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT);
    driver->Finish();
    lock_take(&context->group->lock);
    errno = saved;
}

/* GLES can only read a buffer by mapping it, and few buffers allow that: map a copy. */
static bool read_through_copy(const struct driver *driver, GLenum source, struct range range, void *out)
{
    GLenum target = source == GL_COPY_WRITE_BUFFER ? GL_COPY_READ_BUFFER : GL_COPY_WRITE_BUFFER;
    GLint bound = driver_integer(driver, target);
    GLuint copy;
    driver->GenBuffers(1, &copy);
    driver->BindBuffer(target, copy);
    driver->BufferData(target, range_size(range), NULL, GL_STREAM_READ);
    driver->CopyBufferSubData(source, target, range.begin, 0, range_size(range));
    const void *bytes = driver->MapBufferRange(target, 0, range_size(range), GL_MAP_READ_BIT);
    if (bytes) {
        memcpy(out, bytes, range_size(range));
        driver->UnmapBuffer(target);
    }
    driver->BindBuffer(target, bound);
    driver->DeleteBuffers(1, &copy);
    return bytes;
}

bool host_read_buffer(struct context *context, const struct buffer *buffer, struct range range, void *out)
{
    const struct driver *driver = context->driver;
    GLenum target = buffer_bound_target(context, buffer);
    GLuint name = buffer->name;
    const struct buffer *displaced = bound_buffer(context, TARGET_COPY_READ);
    bool rebinds = !target, done = true;
    if ((rebinds || context->traits.es) &&
        (!driver->has_copies || (rebinds && (buffer->deleted || (displaced && displaced->deleted)))))
        return false;
    int saved = errno;
    bool stored = context->group->shaders_store;
    lock_drop(&context->group->lock);
    if (stored && driver->MemoryBarrier)
        driver->MemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    if (rebinds)
        driver->BindBuffer(target = GL_COPY_READ_BUFFER, name);
    if (context->traits.es)
        done = read_through_copy(driver, target, range, out);
    else
        driver->GetBufferSubData(target, range.begin, range_size(range), out);
    if (rebinds)
        driver->BindBuffer(target, displaced ? displaced->name : 0);
    lock_take(&context->group->lock);
    errno = saved;
    return done;
}
