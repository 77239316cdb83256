/* The workloads that time something other than draws. */
#include "tests/bench/bench.h"
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

static void polls_create(struct scene *scene)
{
    scene->other_program =
        program_use("", "vec4(gl_VertexID / 2 * 4 - 1, gl_VertexID % 2 * 4 - 1, 0, 1)",
                    "colour = gl_FragCoord; for (int i = 0; i < 500; i++) colour = sin(colour.yzwx + 1);");
    append_create(scene);
}

/* Returns how many of at most `wanted` polls failed while a slow triangle kept the fence waiting. */
static size_t polls_fail(struct scene *scene, size_t wanted)
{
    glUseProgram(scene->program);
    append_draw(scene, settings.draws);
    glUseProgram(scene->other_program);
    glDisable(GL_RASTERIZER_DISCARD);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    glEnable(GL_RASTERIZER_DISCARD);
    GLsync fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    glFlush();

    size_t failed = 0;
    double start = seconds_now(), end = start;
    while (failed < wanted && glClientWaitSync(fence, 0, 0) == GL_TIMEOUT_EXPIRED) {
        failed++;
        end = seconds_now();
    }
    scene->own_seconds += end - start;
    glFinish();
    glDeleteSync(fence);
    return failed;
}

static void polls_frame(struct scene *scene)
{
    size_t failed = 0;
    for (int attempt = 0; failed < settings.draws; attempt++) {
        if (attempt == 1000)
            errx(EXIT_FAILURE, "polls do not fail on this driver (is GALLIUM_NOOP set?)");
        failed += polls_fail(scene, settings.draws - failed);
    }
}

static void dlsym_repeat(const char *library, const char *name)
{
    void *handle = checked(dlopen(library, RTLD_LAZY), library);
    for (size_t i = 0; i < settings.draws; i++)
        checked(dlsym(handle, name), name);
    dlclose(handle);
}

static void dlsym_other_frame(struct scene *scene)
{
    (void)scene;
    dlsym_repeat("libc.so.6", "getenv");
}

static void dlsym_hooked_frame(struct scene *scene)
{
    (void)scene;
    dlsym_repeat("libOpenGL.so.0", "glDrawArrays");
}

static void proc_address_frame(struct scene *scene)
{
    static const char *const names[] = {"glDrawArrays", "glBlendFunc", "glMapBufferRange", "glUniform4f"};
    (void)scene;
    for (size_t i = 0; i < settings.draws; i++)
        checked(eglGetProcAddress(names[i % (sizeof names / sizeof *names)]), "eglGetProcAddress");
}

/* build.mk generates libsites.so, whose functions each make one invalid call. */
static void findings_frame(struct scene *scene)
{
    (void)scene;
    void *sites = checked(dlopen("libsites.so", RTLD_LAZY), "loading libsites.so");
    for (size_t i = 1; i <= settings.draws; i++) {
        char name[32];
        snprintf(name, sizeof name, "site_%zu", i);
        void (*site)(void) = checked(dlsym(sites, name), name);
        site();
        glGetError();
    }
}

const struct workload call_workloads[] = {
    {"polls", "failed polls of a fence behind as many draws; only the polls are timed", 1000, 6, 0,
     polls_create, .frame = polls_frame},
    {"dlsym-other", "dlsym of a name that glsan passes on", 1000, 0, 0, NULL, .frame = dlsym_other_frame},
    {"dlsym-hooked", "dlsym of a name that glsan hooks", 1000, 0, 0, NULL, .frame = dlsym_hooked_frame},
    {"proc-address", "eglGetProcAddress of names of both kinds", 1000, 0, 0, NULL,
     .frame = proc_address_frame},
    {"findings", "invalid calls, each from its own function", 10000, 0, 0, NULL, .frame = findings_frame},
    {0}};
