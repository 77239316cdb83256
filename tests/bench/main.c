/* workload NAME [SETTING=NUMBER...]: runs one workload and prints its figures as JSON. */
#include "tests/bench/bench.h"
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>

#define SETTING_DEFAULT(name, value, meaning) .name = value,
struct settings settings = {SETTINGS(SETTING_DEFAULT)};

#define SETTING_ROW(name, value, meaning) {#name "=", meaning, &settings.name},
static const struct setting {
    const char *prefix, *meaning;
    size_t *value;
} setting_table[] = {SETTINGS(SETTING_ROW){0}};

static const struct workload *const workload_tables[] = {draw_workloads, append_workloads, mix_workloads,
                                                         call_workloads, NULL};

struct worker {
    pthread_t thread;
    EGLContext context;
    struct scene scene;
    double frame_seconds;
    long warm_kib;
    char renderer[128];
};

static const struct workload *workload;
static pthread_barrier_t warm;

static long memory_kib(const char *field)
{
    FILE *status = checked(fopen("/proc/self/status", "r"), "opening /proc/self/status");
    char line[256];
    long kib = 0;
    while (fgets(line, sizeof line, status))
        if (!strncmp(line, field, strlen(field)))
            kib = strtol(line + strlen(field), NULL, 10);
    fclose(status);
    return kib;
}

static void idle_buffers_create(void)
{
    const GLbitfield flags = GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
    for (size_t i = 0; i < settings.buffers; i++) {
        GLuint buffer;
        glCreateBuffers(1, &buffer);
        glNamedBufferStorage(buffer, 256, NULL, i < settings.mapped ? flags : 0);
        if (i < settings.mapped)
            checked(glMapNamedBufferRange(buffer, 0, 256, flags), "glMapNamedBufferRange");
    }
}

static void frame_run(struct scene *scene)
{
    if (workload->frame) {
        workload->frame(scene);
    } else {
        frame_begin(scene);
        for (size_t draw = scene->cursor = 0; draw < settings.draws; draw++)
            workload->draw(scene, draw);
        frame_end(scene);
    }
    scene->frame++;
}

static void *worker_run(void *argument)
{
    struct worker *worker = argument;
    struct scene *scene = &worker->scene;
    context_enter(worker->context);
    snprintf(worker->renderer, sizeof worker->renderer, "%s", glGetString(GL_RENDERER));
    idle_buffers_create();
    if (workload->create)
        workload->create(scene);
    while (scene->frame < settings.warmup * scene->slots)
        frame_run(scene);
    pthread_barrier_wait(&warm);
    worker->warm_kib = memory_kib("VmRSS:");

    size_t frames = 0;
    scene->own_seconds = 0;
    double start = seconds_now();
    do {
        frame_run(scene);
        frames++;
    } while (settings.frames ? frames < settings.frames : seconds_now() - start < (double)settings.ms / 1000);
    glFinish();
    worker->frame_seconds = (scene->own_seconds ?: seconds_now() - start) / (double)frames;

    GLenum error = glGetError();
    if (error)
        errx(EXIT_FAILURE, "GL error %#x", error);
    return NULL;
}

static _Noreturn void usage_fail(void)
{
    fputs("Usage: workload NAME [SETTING=NUMBER...]\n\nWorkloads:\n", stderr);
    for (const struct workload *const *table = workload_tables; *table; table++)
        for (const struct workload *row = *table; row->name; row++)
            fprintf(stderr, "  %-16s %s (draws=%zu)\n", row->name, row->meaning, row->draws);
    fputs("\nSettings:\n", stderr);
    for (const struct setting *row = setting_table; row->prefix; row++)
        fprintf(stderr, "  %-16s %s\n", row->prefix, row->meaning);
    exit(EX_USAGE);
}

static const struct workload *workload_find(const char *name)
{
    for (const struct workload *const *table = workload_tables; *table; table++)
        for (const struct workload *row = *table; row->name; row++)
            if (!strcmp(row->name, name))
                return row;
    usage_fail();
}

static void setting_parse(const char *word)
{
    const struct setting *row = setting_table;
    while (row->prefix && strncmp(word, row->prefix, strlen(row->prefix)))
        row++;
    if (!row->prefix)
        usage_fail();
    const char *digits = word + strlen(row->prefix);
    if (!*digits || digits[strspn(digits, "0123456789")])
        errx(EX_USAGE, "%s is not a number", word);
    *row->value = strtoul(digits, NULL, 10);
}

int main(int argc, char **argv)
{
    workload = workload_find(argc > 1 ? argv[1] : "");
    for (int i = 2; i < argc; i++)
        setting_parse(argv[i]);
    settings.draws = settings.draws ?: workload->draws;
    settings.vertices = settings.vertices ?: workload->vertices;
    settings.ring_kib = settings.ring_kib ?: workload->ring_kib;
    size_t threads = settings.threads;
    if (!threads || !settings.fences)
        errx(EX_USAGE, "threads and fences must be at least 1");

    display_open();
    struct worker *workers = checked(calloc(threads, sizeof *workers), "calloc");
    for (size_t i = 0; i < threads; i++)
        workers[i].context = context_create(settings.shared ? workers[0].context : EGL_NO_CONTEXT);
    pthread_barrier_init(&warm, NULL, threads);
    for (size_t i = 1; i < threads; i++)
        if (pthread_create(&workers[i].thread, NULL, worker_run, &workers[i]))
            errx(EXIT_FAILURE, "pthread_create failed");
    worker_run(&workers[0]);

    double seconds = 0;
    size_t used_bytes = 0, frames = 0;
    for (size_t i = 0; i < threads; i++) {
        if (i)
            pthread_join(workers[i].thread, NULL);
        seconds += workers[i].frame_seconds / (double)threads;
        used_bytes += workers[i].scene.used_bytes;
        frames += workers[i].scene.frame;
    }
    printf("{\"frame_seconds\": %.9g, \"frames\": %zu, \"draws\": %zu, \"used_kib\": %zu, \"peak_kib\": %ld, "
           "\"growth_kib\": %ld, \"renderer\": \"%s\"}\n",
           seconds, frames, settings.draws, used_bytes / KIB, memory_kib("VmHWM:"),
           memory_kib("VmRSS:") - workers[0].warm_kib, workers[0].renderer);
    free(workers);
    return EXIT_SUCCESS;
}
