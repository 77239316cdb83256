#include "shim/compiler/glsl.h"
#include <ctype.h>
#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>

/* glslang joins the words of a #pragma. This one stands for the blanks between them. */
#define BLANK "glsan_blank"

enum { MESSAGES = GLSLANG_MSG_RELAXED_ERRORS_BIT | GLSLANG_MSG_SUPPRESS_WARNINGS_BIT };

/* The driver has accepted the shader, so its limits are met. */
static const glslang_resource_t *generous_limits(void)
{
    static glslang_resource_t limits;
    limits = *glslang_default_resource();
    limits.max_atomic_counter_bindings = limits.max_combined_texture_image_units = 4096;
    limits.max_compute_work_group_size_z = limits.max_geometry_output_vertices = 4096;
    limits.min_program_texel_offset = -4096;
    limits.max_program_texel_offset = 4096;
    return &limits;
}

static glslang_input_t input_of(unsigned stage, const char *code)
{
    static const glslang_stage_t stages[STAGES] = {GLSLANG_STAGE_VERTEX,         GLSLANG_STAGE_FRAGMENT,
                                                   GLSLANG_STAGE_GEOMETRY,       GLSLANG_STAGE_TESSCONTROL,
                                                   GLSLANG_STAGE_TESSEVALUATION, GLSLANG_STAGE_COMPUTE};
    return (glslang_input_t){.language = GLSLANG_SOURCE_GLSL,
                             .stage = stages[stage],
                             .code = code,
                             .default_version = 110,
                             .default_profile = GLSLANG_NO_PROFILE,
                             .messages = (glslang_messages_t)MESSAGES,
                             .resource = generous_limits()};
}

static const char *first_error(const char *log)
{
    const char *error = strstr(log, "ERROR: ");
    error = error ? error + strlen("ERROR: ") : log;
    return format("%.*s", (int)strcspn(error, "\n"), error);
}

static bool has_extension(const struct job *job, const char *name)
{
    for (EACH(extension, job->extensions))
        if (!strcmp(*extension, name))
            return true;
    return false;
}

/* glslang defines a macro for each extension that it knows, and lets nobody change those. So the shader's
 * are renamed from GL_ to gL_, and defined as the driver would. */
static void define_macro(const struct job *job, struct shader *shader, const char *name,
                         struct text *preamble)
{
    if (!has_extension(job, name))
        text_print(&shader->guards, "#ifdef %s\n#error\n#endif\n", name);
    else if (!strncmp(name, "GL_ARB_", strlen("GL_ARB_"))) {
        text_print(preamble, "#ifndef GL_ES\n#define g%s 1\n#endif\n", name + 1);
        text_print(&shader->guards, "#if defined(%s) == defined(GL_ES)\n#error\n#endif\n", name);
    } else {
        text_print(preamble, "#define g%s 1\n", name + 1);
        text_print(&shader->guards, "#ifndef %s\n#error\n#endif\n", name);
    }
}

static size_t word_length(const char *at)
{
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || at[length] == '_')
        length++;
    return length;
}

/* The name of the directive on the line that starts here; "" if it is none. */
static const char *directive_of(const char *line)
{
    line += strspn(line, " \t");
    if (*line != '#')
        return "";
    line += 1 + strspn(line + 1, " \t");
    return format("%.*s", (int)word_length(line), line);
}

static const char *adapt_directives(const struct job *job, struct shader *shader, struct text *preamble)
{
    static const char *const own_macros =
        "GL_ES GL_core_profile GL_compatibility_profile GL_es_profile GL_FRAGMENT_PRECISION_HIGH";
    struct text out = {0};
    const char *at = item_text(shader->code), *directive = directive_of(at);
    text_add(&out, "", 0);
    for (size_t length; *at; at += length) {
        length = word_length(at) ?: 1;
        const char *word = *directive ? format("%.*s", (int)length, at) : "";
        if (!strcmp(directive, "extension")) {
            text_print(&out, "%s", strcmp(word, "require") ? word : "enable");
        } else if (!strcmp(directive, "pragma") && word_length(at) && strcmp(word, "pragma")) {
            text_print(&out, "%s" BLANK, word);
        } else if (!strncmp(word, "GL_", strlen("GL_")) && !is_one_of(word, own_macros)) {
            define_macro(job, shader, word, preamble);
            text_print(&out, "g%s", word + 1);
        } else {
            text_add(&out, at, length);
        }
        bool continued = at > item_text(shader->code) && at[-1] == '\\';
        if (*at == '\n' && !continued)
            directive = directive_of(at + 1);
    }
    return out.bytes;
}

static void preprocess(const struct job *job, struct shader *shader)
{
    struct text preamble = {0};
    text_print(&preamble, "#extension GL_GOOGLE_cpp_style_line_directive : enable\n");
    /* As a vertex shader, which every version has. */
    glslang_input_t input = input_of(STAGE_VERTEX, adapt_directives(job, shader, &preamble));
    glslang_shader_t *unit = glslang_shader_create(&input);
    glslang_shader_set_preamble(unit, preamble.bytes);
    bool done = glslang_shader_preprocess(unit, &input);
    char *text = format("%s", done ? glslang_shader_get_preprocessed_code(unit)
                                   : first_error(glslang_shader_get_info_log(unit)));
    glslang_shader_delete(unit);
    if (!done)
        refuse("%s shader: %s", stage_name(shader->stage), text);
    for (char *blank = text; (blank = strstr(blank, BLANK));)
        memset(blank, ' ', strlen(BLANK));
    shader->source = source_read(text + strcspn(text, "\n")); /* the first line is the preamble's */
}

/* A word that glslang knows, and that touches the same bytes. The driver chooses the layouts `shared` and
 * `packed`; they are taken for std140, and compared later. */
static const char *word_to_compile(const struct token *token)
{
    const char *suffix = strstr(token->text, "ARB");
    if (token->enclosing && token_is(token->enclosing - 1, "layout") && token_is(token, "shared packed"))
        return "std140";
    if (suffix && token_starts_with(token, "atomicCounter"))
        return format("%.*s", (int)(suffix - token->text), token->text);
    /* EXT_gpu_shader4 */
    if (token_is(token, "texelFetchBuffer textureSizeBuffer"))
        return token_starts_with(token, "texel") ? "texelFetch" : "textureSize";
    if (token_is(token, "unsigned") || (token_is(token, "varying") && token_is(token + 1, "out")))
        return "";
    if (token_is(token, "int") && token_is(token - 1, "unsigned"))
        return "uint";
    /* Fetching from the framebuffer */
    if (token_is(token, "inout") && !token->enclosing)
        return "out";
    return token_is(token, "gl_LastFragColorARM") ? "gl_FragCoord" : token->text;
}

static const char *text_to_compile(const struct source *source, const char *version)
{
    struct source copy = *source;
    size_t count = source->end - source->first + 1;
    copy.first = memcpy(NEW(struct token, count), source->first, count * sizeof *copy.first);
    copy.end = copy.first + count - 1;
    bool has_storage = false, has_uniforms = false;
    for (const struct token *token = source->first; token < source->end; token++) {
        copy.first[token - source->first].text = word_to_compile(token);
        if (!token->enclosing && token_is(token, "{") && token_is_name(token - 1)) {
            for (const struct token *word = token - 1; *word->text && !token_is(word, "; }"); word--) {
                has_storage |= token_is(word, "buffer");
                has_uniforms |= token_is(word, "uniform");
            }
        }
    }
    struct text out = {0};
    text_print(&out, "#version %s", version);
    if (*source->first->space != '\n')
        text_print(&out, "\n");
    source_write(&copy,
                 format("%s%s", has_uniforms ? "layout(std140) uniform; " : "",
                        has_storage ? "layout(std140) buffer; " : ""),
                 &out);
    return out.bytes;
}

/* Returns the first error, or NULL. */
static const char *link_stage(const struct job *job, unsigned stage, bool newest, struct text *module)
{
    glslang_program_t *program = glslang_program_create();
    LIST(glslang_shader_t *) units = {0};
    const char *error = NULL;
    for (EACH(shader, job->shaders)) {
        const struct source *source = &shader->source;
        if (shader->stage != stage || error)
            continue;
        const char *version = !newest      ? format("%u%s", source->version, source->profile)
                              : source->es ? "320 es"
                                           : "460 compatibility";
        glslang_input_t input = input_of(stage, text_to_compile(source, version));
        glslang_shader_t *unit = *PUSH(units, glslang_shader_create(&input));
        glslang_shader_set_preamble(unit, "#define ftransform() vec4(0)\n"); /* SPIR-V has none */
        if (!glslang_shader_preprocess(unit, &input) || !glslang_shader_parse(unit, &input))
            error = first_error(glslang_shader_get_info_log(unit));
        glslang_program_add_shader(program, unit);
    }
    if (!error &&
        !glslang_program_link(program, MESSAGES | (job->keep_uncalled ? GLSLANG_MSG_KEEP_UNCALLED_BIT : 0)))
        error = first_error(glslang_program_get_info_log(program));
    if (!error) {
        glslang_program_SPIRV_generate_with_options(program, input_of(stage, NULL).stage,
                                                    &(glslang_spv_options_t){.disable_optimizer = true});
        const char *messages = glslang_program_SPIRV_get_messages(program);
        if (messages && strstr(messages, "Missing functionality"))
            error = first_error(messages);
        else
            text_add(module, glslang_program_SPIRV_get_ptr(program),
                     glslang_program_SPIRV_get_size(program) * sizeof(uint32_t));
    }
    glslang_program_delete(program);
    for (EACH(unit, units))
        glslang_shader_delete(*unit);
    return error;
}

struct text glsl_compile(struct job *job, unsigned stage)
{
    for (EACH(shader, job->shaders))
        if (shader->stage == stage)
            preprocess(job, shader);
    struct text module = {0};
    const char *error = link_stage(job, stage, false, &module);
    /* Many extensions that glslang does not know have become part of the language. */
    if (error && (error = link_stage(job, stage, true, &module)))
        refuse("%s shader: %s", stage_name(stage), error);
    return module;
}

struct text glsl_compile_functions(const char *functions)
{
    struct job job = {.keep_uncalled = true};
    struct text module = {0};
    /* A fragment shader declares no built-in variables of its own accord. */
    PUSH(job.shaders, {.stage = STAGE_FRAGMENT,
                       .source = source_read(format("\n#version 450\n%svoid main() {}", functions))});
    const char *error = link_stage(&job, STAGE_FRAGMENT, false, &module);
    if (error)
        refuse("the recording functions do not compile: %s", error);
    return module;
}

void glsl_prepare(const char *version_line)
{
    glslang_input_t input = input_of(STAGE_VERTEX, version_line);
    glslang_shader_t *unit = glslang_shader_create(&input);
    glslang_shader_preprocess(unit, &input);
    glslang_shader_delete(unit);
}
