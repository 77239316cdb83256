/* A spiral of particles, computed on the CPU and streamed to the GPU through a ring. The vertex shader
 * gets them as attributes or, with --storage, picks them out of the whole ring by itself. */
#include "examples/ring.h"
#include <GLFW/glfw3.h>
#include <err.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>

enum { PARTICLES = 1024, WINDOW_SIZE = 512 };
enum { POSITION, HEAT }; /* attribute locations */
enum { FIRST };          /* uniform locations */

struct particle {
    float position[3];
    float heat;
};

struct settings {
    enum mistake mistake;
    bool storage;
    long frames; /* 0 runs until the window is closed */
};

#define MISTAKE_ROW(symbol, name, rule, text) [MISTAKE_##symbol] = {name, rule, text},
static const struct {
    const char *name, *rule, *text;
} mistakes[MISTAKE_COUNT] = {MISTAKES(MISTAKE_ROW)};

static const char vertex_source[] = "#version 440\n"
                                    "layout(location = 0) in vec3 position;\n"
                                    "layout(location = 1) in float heat;\n"
                                    "out vec3 tint;\n"
                                    "void main() {\n"
                                    "    gl_Position = vec4(position, 1);\n"
                                    "    tint = mix(vec3(0.2, 0.4, 1), vec3(1, 0.7, 0.2), heat);\n"
                                    "}\n";

static const char storage_source[] =
    "#version 440\n"
    "struct Particle { vec3 position; float heat; };\n"
    "layout(std430, binding = 0) readonly buffer Ring { Particle particles[]; };\n"
    "layout(location = 0) uniform int first;\n"
    "out vec3 tint;\n"
    "void main() {\n"
    "    Particle particle = particles[first + gl_VertexID];\n"
    "    gl_Position = vec4(particle.position, 1);\n"
    "    tint = mix(vec3(0.2, 0.4, 1), vec3(1, 0.7, 0.2), particle.heat);\n"
    "}\n";

static const char fragment_source[] = "#version 440\n"
                                      "in vec3 tint;\n"
                                      "out vec4 colour;\n"
                                      "void main() { colour = vec4(tint, 1); }\n";

static void fill_particles(struct particle *particles, long frame)
{
    for (int i = 0; i < PARTICLES; i++) {
        float radius = (float)(i + 1) / PARTICLES;
        float angle = 2.4F * (float)i + 0.02F * (float)frame * (2 - radius);
        particles[i] = (struct particle){{radius * cosf(angle), radius * sinf(angle), 0}, 1 - radius};
    }
}

static void draw_particles(size_t offset)
{
    glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "particles");
    glVertexAttribPointer(POSITION, 3, GL_FLOAT, GL_FALSE, sizeof(struct particle),
                          (void *)(offset + offsetof(struct particle, position)));
    glVertexAttribPointer(HEAT, 1, GL_FLOAT, GL_FALSE, sizeof(struct particle),
                          (void *)(offset + offsetof(struct particle, heat)));
    glDrawArrays(GL_POINTS, 0, PARTICLES);
    glPopDebugGroup();
}

static void draw_from_storage(size_t offset, enum mistake mistake)
{
    glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "particles");
    if (mistake != MISTAKE_FIRST_SLOT_ONLY)
        glUniform1i(FIRST, mistake == MISTAKE_BYTES_AS_INDEX ? offset : offset / sizeof(struct particle));
    glDrawArrays(GL_POINTS, 0, PARTICLES);
    glPopDebugGroup();
}

static void render_frame(struct ring *ring, bool storage, long frame)
{
    glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "scene");
    glClear(GL_COLOR_BUFFER_BIT);
    fill_particles(ring_acquire(ring), frame);
    if (storage)
        draw_from_storage(ring_publish(ring), ring->mistake);
    else
        draw_particles(ring_publish(ring));
    ring_release(ring);
    glPopDebugGroup();
}

static void shader_attach(GLuint program, GLenum stage, const char *label, const char *source)
{
    GLuint shader = glCreateShader(stage);
    glObjectLabel(GL_SHADER, shader, -1, label);
    glShaderSource(shader, 1, &source, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

static void pipeline_create(bool storage)
{
    GLuint program = glCreateProgram(), vertex_array;
    GLint linked;
    shader_attach(program, GL_VERTEX_SHADER, "particles.vert", storage ? storage_source : vertex_source);
    shader_attach(program, GL_FRAGMENT_SHADER, "particles.frag", fragment_source);
    glLinkProgram(program);
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (!linked)
        errx(EXIT_FAILURE, "the shaders do not link");
    glUseProgram(program);

    glGenVertexArrays(1, &vertex_array);
    glBindVertexArray(vertex_array);
    if (!storage) {
        glEnableVertexAttribArray(POSITION);
        glEnableVertexAttribArray(HEAT);
    }
    glPointSize(3);
}

static GLFWwindow *window_open(void)
{
    if (!glfwInit())
        errx(EXIT_FAILURE, "no display: run under xvfb-run");
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 4);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 4);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    glfwWindowHint(GLFW_RESIZABLE, GLFW_FALSE);
    GLFWwindow *window = glfwCreateWindow(WINDOW_SIZE, WINDOW_SIZE, "particles", NULL, NULL);
    if (!window)
        errx(EXIT_FAILURE, "no OpenGL 4.4 context");
    glfwMakeContextCurrent(window);
    GLenum error = glewInit();
    if (error != GLEW_OK)
        errx(EXIT_FAILURE, "GLEW: %s", glewGetErrorString(error));
    return window;
}

static void usage_print(void)
{
    puts("Usage: particles [--frames N] [--storage] [--mistake NAME]\n\nMistakes, and the rule that glsan "
         "reports:");
    for (int i = MISTAKE_NONE + 1; i < MISTAKE_COUNT; i++)
        printf("  %-19s %-28s %s\n", mistakes[i].name, mistakes[i].rule, mistakes[i].text);
}

static enum mistake mistake_find(const char *name)
{
    for (int i = MISTAKE_NONE + 1; i < MISTAKE_COUNT; i++)
        if (!strcmp(name, mistakes[i].name))
            return i;
    errx(EX_USAGE, "no mistake is called \"%s\"; --help lists them", name);
}

static struct settings settings_parse(int argc, char **argv)
{
    static const struct option options[] = {{"frames", required_argument, NULL, 'f'},
                                            {"mistake", required_argument, NULL, 'm'},
                                            {"storage", no_argument, NULL, 's'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    struct settings settings = {0};
    char *end;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        switch (option) {
        case 'f':
            settings.frames = strtol(optarg, &end, 10);
            if (*end || settings.frames < 1)
                errx(EX_USAGE, "--frames takes a positive number, not \"%s\"", optarg);
            break;
        case 's':
            settings.storage = true;
            break;
        case 'm':
            settings.mistake = mistake_find(optarg);
            break;
        default:
            usage_print();
            exit(option == 'h' ? EXIT_SUCCESS : EX_USAGE);
        }
    }
    if (optind < argc)
        errx(EX_USAGE, "unexpected argument \"%s\"", argv[optind]);
    settings.storage |=
        settings.mistake == MISTAKE_FIRST_SLOT_ONLY || settings.mistake == MISTAKE_BYTES_AS_INDEX;
    return settings;
}

int main(int argc, char **argv)
{
    struct settings settings = settings_parse(argc, argv);
    GLFWwindow *window = window_open();
    pipeline_create(settings.storage);
    struct ring ring;
    if (!ring_create(&ring, "particles", PARTICLES * sizeof(struct particle), settings.mistake))
        errx(EXIT_FAILURE, "the ring cannot be mapped");
    if (settings.storage)
        glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, ring.buffer);

    long frame = 0;
    do {
        render_frame(&ring, settings.storage, frame);
        glfwSwapBuffers(window);
        glfwPollEvents();
    } while (++frame != settings.frames && !glfwWindowShouldClose(window));

    ring_destroy(&ring);
    glfwTerminate();
    printf("drew %ld frames\n", frame);
    return EXIT_SUCCESS;
}
