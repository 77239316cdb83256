#include "shim/driver/code.h"
#include "shim/driver/driver.h"
#include "shim/driver/replica.h"

enum { LABEL_SIZE = 256 };

struct known_binary {
    uint64_t key[2];
    struct blob *code;
    UT_hash_handle hh;
};

/* For the whole process: a binary may be loaded by a context that shares nothing with its maker. */
static struct known_binary *binaries;
static struct lock binaries_lock;

static GLint shader_integer(const struct driver *driver, GLuint shader, GLenum what)
{
    GLint value = 0;
    driver->GetShaderiv(shader, what, &value);
    return value;
}

static uint32_t stage_of(GLenum type)
{
    uint32_t stage = 0;
    while (stage < STAGES && driver_shader_types[stage] != type)
        stage++;
    return stage;
}

static bool is_shader(const struct context *context, GLuint name)
{
    return context && context->driver->has_programs && !context->in_primitive &&
           context->driver->IsShader(name);
}

static bool is_program(const struct context *context, GLuint name)
{
    return context && context->driver->has_programs && !context->in_primitive &&
           context->driver->IsProgram(name);
}

/* With a reference, or NULL. */
static struct blob *code_of(struct context *context, GLuint name)
{
    struct blob *code = NULL;
    if (lock_take(&context->group->lock)) {
        const struct program *program = names_find(&context->group->programs, name);
        blob_refer(&code, program ? program->code : NULL);
        lock_drop(&context->group->lock);
    }
    return code;
}

static void keep_shader(struct context *context, GLuint shader, struct blob *code)
{
    if (lock_take(&context->group->lock)) {
        if (code)
            blob_refer(&program_obtain(context, shader)->code, code);
        else
            program_delete(context, shader);
        lock_drop(&context->group->lock);
    }
    blob_refer(&code, NULL);
}

static struct replica take_replica(struct program *program)
{
    struct replica replica = program->replica;
    program->replica = (struct replica){0};
    return replica;
}

/* Takes over the reference to `code`. */
static void keep_program(struct context *context, GLuint name, unsigned stages, struct blob *code)
{
    struct replica old = {0};
    if (lock_take(&context->group->lock)) {
        struct program *program = program_linked(context, name, stages);
        blob_refer(&program->code, code);
        old = take_replica(program);
        lock_drop(&context->group->lock);
    }
    if (code)
        for (EACH_ITEM_OF(item, code))
            if (item->kind == ITEM_GLSL)
                compiler_prepare(item_text(item));
    blob_refer(&code, NULL);
    replica_delete(context->driver, &old);
}

static void add_source(const struct driver *driver, GLuint shader, struct blob **code)
{
    GLint size = shader_integer(driver, shader, GL_SHADER_SOURCE_LENGTH);
    char *room = blob_add_item(
        code, (struct item){.kind = ITEM_GLSL,
                            .length = size > 0 ? size - 1 : 0,
                            .shader = {stage_of(shader_integer(driver, shader, GL_SHADER_TYPE))}});
    if (room && size > 0)
        driver->GetShaderSource(shader, size, NULL, room);
}

void code_add_label(const struct context *context, GLenum kind, GLuint name, struct blob **code)
{
    char label[LABEL_SIZE] = "";
    if (context->driver->has_debug && (!context->traits.es || context->traits.version >= 32))
        context->driver->GetObjectLabel(kind, name, sizeof label, NULL, label);
    if (*label)
        blob_add_text(code, (struct item){.kind = ITEM_LABEL}, label);
}

static void add_shader(struct context *context, GLuint shader, struct blob **code)
{
    struct blob *kept = code_of(context, shader);
    if (kept)
        blob_append(code, kept->bytes, kept->size);
    else
        add_source(context->driver, shader, code);
    blob_refer(&kept, NULL);
    code_add_label(context, GL_SHADER, shader, code);
}

void code_link(struct context *context, GLuint program)
{
    if (!is_program(context, program))
        return;
    const struct driver *driver = context->driver;
    GLsizei count = driver_program_integer(driver, program, GL_ATTACHED_SHADERS);
    GLuint *shaders = host_try_alloc(count * sizeof *shaders);
    struct blob *code = driver->has_uniform_blocks ? blob_new() : NULL;
    unsigned stages = 0;
    if (shaders)
        driver->GetAttachedShaders(program, count, NULL, shaders);
    for (GLsizei i = 0; shaders && i < count; i++) {
        uint32_t stage = stage_of(shader_integer(driver, shaders[i], GL_SHADER_TYPE));
        stages |= 1U << stage;
        if (stage == STAGES) /* such as a mesh shader */
            blob_refer(&code, NULL);
        if (code)
            add_shader(context, shaders[i], &code);
    }
    host_free(shaders, count * sizeof *shaders);
    keep_program(context, program, stages, code);
}

void code_link_sources(struct context *context, GLuint program, GLenum type, GLsizei count,
                       const GLchar *const *sources)
{
    if (!context || !program)
        return;
    size_t length = 0;
    for (GLsizei i = 0; sources && i < count && sources[i]; i++)
        length += strlen(sources[i]);
    struct blob *code = stage_of(type) < STAGES ? blob_new() : NULL;
    char *room =
        blob_add_item(&code, (struct item){.kind = ITEM_GLSL, .length = length, .shader = {stage_of(type)}});
    for (GLsizei i = 0; room && sources && i < count && sources[i]; i++)
        room = stpcpy(room, sources[i]);
    keep_program(context, program, 1U << stage_of(type), code);
}

static void binary_key(const void *binary, size_t size, uint64_t key[2])
{
    key[0] = size;
    key[1] = (uint64_t)hash_bytes(binary, size) << 32 | hash_bytes((const char *)binary + 1, size - 1);
}

void code_note_binary(struct context *context, GLuint program, const void *binary, GLsizei room)
{
    if (!binary || !is_program(context, program) || !context->driver->has_binaries)
        return;
    GLint size = driver_program_integer(context->driver, program, GL_PROGRAM_BINARY_LENGTH);
    if (size <= 0 || size > room)
        return;
    struct known_binary *known, *added = host_alloc(sizeof *added);
    binary_key(binary, size, added->key);
    added->code = code_of(context, program);
    if (added->code && lock_take(&binaries_lock)) {
        HASH_FIND(hh, binaries, added->key, sizeof added->key, known);
        if (!known)
            HASH_ADD(hh, binaries, key, sizeof added->key, added);
        lock_drop(&binaries_lock);
        if (!known)
            return;
    }
    blob_refer(&added->code, NULL);
    host_free(added, sizeof *added);
}

void code_link_binary(struct context *context, GLuint program, const void *binary, GLsizei size)
{
    if (!is_program(context, program))
        return;
    struct known_binary *known = NULL;
    uint64_t key[2];
    if (binary && size > 0 && lock_take(&binaries_lock)) {
        binary_key(binary, size, key);
        HASH_FIND(hh, binaries, key, sizeof key, known);
        lock_drop(&binaries_lock);
    }
    struct blob *code = NULL;
    unsigned stages = known ? 0 : ALL_STAGES;
    if (known) {
        blob_refer(&code, known->code);
        for (EACH_ITEM_OF(item, code))
            stages |= item->kind == ITEM_GLSL || item->kind == ITEM_SPIRV ? 1U << item->shader.stage : 0;
    }
    keep_program(context, program, stages, code);
}

void code_delete_program(struct context *context, GLuint name)
{
    if (!context || !lock_take(&context->group->lock))
        return;
    struct program *program = names_find(&context->group->programs, name);
    struct replica old = {0};
    if (program) {
        program->version++;
        old = take_replica(program);
    }
    program_delete(context, name);
    lock_drop(&context->group->lock);
    replica_delete(context->driver, &old);
}

void code_replace_source(struct context *context, GLuint shader)
{
    if (!is_shader(context, shader))
        return;
    struct blob *code = code_of(context, shader);
    if (code_is_spirv(code) || !shader_integer(context->driver, shader, GL_SHADER_SOURCE_LENGTH)) {
        blob_refer(&code, NULL);
    } else if (!code) {
        code = blob_new();
        add_source(context->driver, shader, &code);
    }
    keep_shader(context, shader, code);
}

void code_set_module(struct context *context, GLuint shader, const void *module, size_t size)
{
    if (!is_shader(context, shader))
        return;
    struct blob *code = blob_new();
    uint32_t stage = stage_of(shader_integer(context->driver, shader, GL_SHADER_TYPE));
    char *room = blob_add_item(&code, (struct item){.kind = ITEM_SPIRV, .length = size, .shader = {stage}});
    if (room)
        memcpy(room, module, size);
    keep_shader(context, shader, code);
}

void code_specialize(struct context *context, GLuint shader, const char *entry, GLuint count,
                     const GLuint *ids, const GLuint *values)
{
    struct blob *module = is_shader(context, shader) ? code_of(context, shader) : NULL;
    /* Only the first success counts, and it leaves items after the module. */
    if (entry && code_is_spirv(module) && item_size((const void *)module->bytes) == module->size &&
        shader_integer(context->driver, shader, GL_COMPILE_STATUS)) {
        struct blob *code = blob_new();
        blob_append(&code, module->bytes, module->size);
        blob_add_text(&code, (struct item){.kind = ITEM_ENTRY}, entry);
        for (GLuint i = 0; i < count; i++)
            blob_add_item(&code, (struct item){.kind = ITEM_CONSTANT, .constant = {ids[i], values[i]}});
        keep_shader(context, shader, code);
    }
    blob_refer(&module, NULL);
}

void code_forget_shader(struct context *context, GLuint shader, bool compiled)
{
    struct blob *code = context ? code_of(context, shader) : NULL;
    /* A deleted shader lives on while it is attached. */
    if (code && (compiled ? is_shader(context, shader) && !code_is_spirv(code)
                          : !is_shader(context, shader) && !is_program(context, shader)))
        keep_shader(context, shader, NULL);
    blob_refer(&code, NULL);
}

bool code_is_spirv(const struct blob *code)
{
    return code && code->size && ((const struct item *)code->bytes)->kind == ITEM_SPIRV;
}
