/* Twins (tests/twins/harness.h) that meet glsan at its worst moments. They are a program of their own
 * because they replace functions of the C library. */
#include "tests/process/newer.h"
#include "tests/twins/streaming.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { LARGE = 1 << 20 }; /* a draw of this much is always protected */

static __thread bool interrupts;
static volatile bool frozen;

int mprotect(void *address, size_t size, int rights)
{
    if (interrupts && rights == PROT_READ) {
        interrupts = false;
        raise(SIGUSR1);
    }
    return syscall(SYS_mprotect, address, size, rights);
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    *time = (struct timespec){.tv_sec = 1};
    return frozen ? 0 : syscall(SYS_clock_gettime, clock, time);
}

static struct mapped draw_large(void)
{
    struct mapped vertices = map_vertices(LARGE);
    glDrawArrays(GL_POINTS, 0, LARGE / VERTEX);
    return vertices;
}

/* Runs the handler while glsan holds the group's lock; without glsan, right after. */
static void interrupt_a_draw(void (*handler)(int))
{
    signal(SIGUSR1, handler);
    map_vertices(LARGE);
    interrupts = true;
    glDrawArrays(GL_POINTS, 0, LARGE / VERTEX);
    if (interrupts) {
        interrupts = false;
        raise(SIGUSR1);
    }
}

static sem_t go;
static EGLSync egl_fence;
static EGLContext first_context;

static void *contend(void *unused)
{
    require(sem_wait(&go) == 0 && eglBindAPI(EGL_OPENGL_API));
    if (twin->variant)
        context_create(first_context);
    else
        eglClientWaitSync(display, egl_fence, 0, 0);
    return unused;
}

static void exit_once_contended(int number)
{
    (void)number;
    sem_post(&go);
    nanosleep(&(struct timespec){.tv_nsec = 300000000}, NULL);
    _exit(9);
}

TWIN(exit_in_handler_beside_a_fence_poll, RACE, .status = 9, .gaps = "unfinished")
{
    pthread_t thread;
    race_once(bug);
    first_context = eglGetCurrentContext();
    egl_fence = eglCreateSync(display, EGL_SYNC_FENCE, NULL);
    glFinish();
    require(sem_init(&go, 0, 0) == 0 && pthread_create(&thread, NULL, contend, NULL) == 0);
    interrupt_a_draw(exit_once_contended);
}
VARIANT(exit_in_handler_beside_a_new_context, exit_in_handler_beside_a_fence_poll, RACE, .status = 9,
        .gaps = "unfinished", .variant = 1);

static char *target;

static void store_to_target(int number)
{
    (void)number;
    scribble(target, 1);
}

static void read_to_target(int number)
{
    (void)number;
    int fd = open("/dev/zero", O_RDONLY);
    require(read(fd, target, 1) == 1 && close(fd) == 0);
}

TWIN(store_in_handler_that_interrupts_glsan, TRAPPED_RACE)
{
    target = draw_large().bytes + 2 * PAGE;
    if (!bug)
        glFinish();
    interrupt_a_draw(twin->variant ? read_to_target : store_to_target);
    glFinish();
}
VARIANT(read_in_handler_that_interrupts_glsan, store_in_handler_that_interrupts_glsan, RACE, .variant = 1);

static void *flush_in(void *context)
{
    context_switch(context);
    glFlush();
    context_switch(EGL_NO_CONTEXT);
    return NULL;
}

TWIN(second_thread_under_a_frozen_clock, RACE)
{
    EGLContext second = context_create(eglGetCurrentContext());
    struct mapped vertices = map_vertices(REGION);
    for (int i = 0; i < 10000; i++)
        glBindBuffer(GL_ARRAY_BUFFER, vertices.id);
    frozen = true;
    run_in_thread(flush_in, second);
    frozen = false;
    draw_then_overwrite(vertices, bug);
}

/* The children run without glsan, and print their real masks. */
TWIN(children_inherit_a_blocked_fault_signal, RACE)
{
    char *words[] = {"grep", "SigBlk", "/proc/self/status", NULL}, line[64] = "";
    const char *command = "exec grep SigBlk /proc/self/status";
    sigset_t set;
    pid_t child;
    require(sigemptyset(&set) == 0 && sigaddset(&set, SIGSEGV) == 0 &&
            sigprocmask(SIG_BLOCK, &set, NULL) == 0);
    require(unsetenv("LD_PRELOAD") == 0);
    require(posix_spawn(&child, "/bin/grep", NULL, NULL, words, environ) == 0 && wait(NULL) == child);
    require(posix_spawnp(&child, "grep", NULL, NULL, words, environ) == 0 && wait(NULL) == child);
    require(system(command) == 0);    // NOLINT(cert-env33-c)
    FILE *pipe = popen(command, "r"); // NOLINT(cert-env33-c)
    require(pipe && fgets(line, sizeof line, pipe) && pclose(pipe) == 0);
    fputs(line, stdout);
    race_once(bug);
}

static bool is_advised_sequential(const void *address)
{
    char line[512];
    bool inside = false, advised = false;
    FILE *areas = fopen("/proc/self/smaps", "r");
    while (fgets(line, sizeof line, areas)) {
        char *rest;
        uintptr_t begin = strtoul(line, &rest, 16);
        if (*rest == '-')
            inside = begin <= (uintptr_t)address && (uintptr_t)address < strtoul(rest + 1, NULL, 16);
        advised |= inside && strstr(line, "VmFlags") && strstr(line, " sr");
    }
    fclose(areas);
    return advised;
}

/* An exec that fails makes glsan look at every mapping as if for the last time. */
TWIN(memory_advice_is_kept, RACE)
{
    need_software_driver();
    char *page = map_vertices(REGION).bytes + PAGE;
    page -= (uintptr_t)page % PAGE;
    require(madvise(page, PAGE, MADV_SEQUENTIAL) == 0 && execl("/", "/", (char *)NULL) == -1);
    require(is_advised_sequential(page));
    race_once(bug);
}

static pthread_t renderer;

static void *render_during_exit(void *context)
{
    context_enter(context);
    require(sem_wait(&go) == 0);
    draw_large();
    glFinish();
    return NULL;
}

static void let_the_renderer_finish(void)
{
    require(sem_post(&go) == 0 && pthread_join(renderer, NULL) == 0);
}

/* So early that it runs after glsan's own. */
static void register_last_handler(void)
{
    require(at_quick_exit(let_the_renderer_finish) == 0);
}

TWIN(exit_while_another_thread_renders, RACE, .status = 9, .early = register_last_handler)
{
    race_once(bug);
    glFinish();
    require(sem_init(&go, 0, 0) == 0 &&
            pthread_create(&renderer, NULL, render_during_exit, context_create(EGL_NO_CONTEXT)) == 0);
    quick_exit(9);
}

/* Leaves `spare` bytes of address space, and draws until glsan has no room for more. */
static void exhaust_glsan(size_t spare)
{
    char pages[64] = "";
    struct rlimit limit;
    FILE *usage = fopen("/proc/self/statm", "r");
    require(usage && fgets(pages, sizeof pages, usage) && fclose(usage) == 0);
    require(getrlimit(RLIMIT_AS, &limit) == 0);
    rlim_t before = limit.rlim_cur;
    limit.rlim_cur = strtoul(pages, NULL, 10) * getpagesize() + spare;
    require(setrlimit(RLIMIT_AS, &limit) == 0);
    srand48(1);
    for (int i = 0; i < 200000; i++)
        glDrawArrays(GL_POINTS, lrand48() % (16 * LARGE / VERTEX - 8), 1 + lrand48() % 8);
    void *own = mmap(NULL, spare / 2, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(own != MAP_FAILED);
    limit.rlim_cur = before;
    require(setrlimit(RLIMIT_AS, &limit) == 0);
}

/* Judged by tests of their own. With variant 1 the map is ended by a context that is made afterwards. */
TWIN(memory_runs_out_under_an_open_map, .variant = 0)
{
    char stored[PAGE];
    map_vertices(16 * LARGE);
    draw_slot(0);
    glFinish();
    GLuint loading = buffer_with(GL_COPY_WRITE_BUFFER, PAGE, NULL);
    char *bytes = glMapBufferRange(GL_COPY_WRITE_BUFFER, 0, PAGE, GL_MAP_WRITE_BIT);
    exhaust_glsan(8 << 20);
    puts("survived");
    if (twin->variant)
        context_enter(context_create(eglGetCurrentContext()));
    memset(bytes, 'x', PAGE);
    glBindBuffer(GL_COPY_READ_BUFFER, loading);
    require(glUnmapBuffer(GL_COPY_READ_BUFFER));
    glGetBufferSubData(GL_COPY_READ_BUFFER, 0, PAGE, stored);
    printf("stored %c%c\n", stored[0], stored[PAGE - 1]);
}
VARIANT(memory_runs_out_before_a_new_context, memory_runs_out_under_an_open_map, .variant = 1);

#define UNKNOWN .lists = "unknown-entry-point"

TWIN(unknown_function_is_listed_when_called, UNKNOWN)
{
    char name[32];
    for (int i = 0; i < 400; i++) {
        snprintf(name, sizeof name, "glNeverCalled%dNEWER", i % 200);
        require(eglGetProcAddress(name) && eglGetProcAddress(name) == eglGetProcAddress(name));
    }
    LOOKUP(glEnable, "glEnable")(GL_BLEND);
    void (*unknown)(void) = eglGetProcAddress("glEnableNEWER");
    if (bug)
        unknown();
    glGetError(); /* Mesa's stand-in for a function that it lacks raises one */
}

/* The function is found in its library, in the global scope, or by the loader for a library that calls it. */
TWIN(unknown_function_gets_its_arguments, UNKNOWN)
{
    void *driver = dlopen("$ORIGIN/libGLX_newer.so", RTLD_NOW | RTLD_GLOBAL);
    void *user = dlopen("$ORIGIN/libnewer_user.so", RTLD_LAZY);
    require(driver && user);
    __typeof__(&glWeighNEWER) weigh = twin->variant == 2
                                          ? dlsym(user, "weigh")
                                          : dlsym(twin->variant ? RTLD_DEFAULT : driver, "glWeighNEWER");
    for (int i = 0; bug && i < 2; i++)
        require(weigh(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19) == 2470);
}
VARIANT(unknown_function_in_the_global_scope, unknown_function_gets_its_arguments, UNKNOWN, .variant = 1);
VARIANT(unknown_function_that_is_linked, unknown_function_gets_its_arguments, UNKNOWN, .variant = 2);

TWIN(more_unknown_names_than_stubs, UNKNOWN)
{
    char name[32];
    for (int i = 0; bug && i < 600; i++) {
        snprintf(name, sizeof name, "glFunction%dNEWER", i);
        require(eglGetProcAddress(name));
    }
}

/* With no device the commits fail, but the frames were drawn. Variant 1 also swaps, as most programs do. */
TWIN(frames_end_with_a_commit, RACE)
{
    expect("coverage.frames", "6");
    void *drm = dlopen("libdrm.so.2", RTLD_NOW);
    require(drm);
    int (*commit)(int, void *, uint32_t, void *) = dlsym(drm, "drmModeAtomicCommit");
    int (*flip)(int, uint32_t, uint32_t, uint32_t, void *) = dlsym(drm, "drmModePageFlip");
    EGLSurface surface = twin->variant ? surface_attach() : EGL_NO_SURFACE;
    plain_vertices(REGION);
    for (int frame = 0; frame < 6; frame++) {
        draw_slot(0);
        require(!surface || eglSwapBuffers(display, surface));
        for (int i = 0; i < 2; i++)
            require((frame % 2 ? commit(-1, NULL, 0, NULL) : flip(-1, 0, 0, 0, NULL)) < 0);
    }
    race_once(bug);
}
VARIANT(a_commit_after_a_swap_is_no_frame, frames_end_with_a_commit, RACE, .variant = 1);

TWIN(frames_end_in_the_front_buffer, RACE)
{
    expect("coverage.frames", "3");
    plain_vertices(REGION);
    for (int frame = 0; frame < 3; frame++) {
        draw_slot(0);
        glDrawBuffer(GL_NONE);
        draw_slot(0);
        glDrawBuffer(GL_FRONT);
        glDrawBuffer(GL_BACK);
        glGetError(); /* this context has neither */
    }
    race_once(bug);
}

/* Digits in a label tell no findings apart, so these are spelled with letters. */
TWIN(more_findings_than_are_counted)
{
    plain_vertices(VERTEX);
    for (int i = 0; i < 16500; i++) {
        char label[] = {(char)('a' + i % 26), (char)('a' + i / 26 % 26), (char)('a' + i / 676), 0};
        GLuint buffer = buffer_with(GL_ARRAY_BUFFER, VERTEX, NULL);
        glVertexAttribIPointer(0, 4, GL_UNSIGNED_INT, VERTEX, NULL);
        glObjectLabel(GL_BUFFER, buffer, -1, label);
        glDrawArrays(GL_POINTS, 0, 1 + bug);
        glDeleteBuffers(1, &buffer);
    }
}
