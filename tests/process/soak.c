/* A correct program that keeps glsan busy. In each round, threads make contexts, stream through them as the
 * seed says and destroy them, under a rain of signals. After each round it prints what the process holds.
 * SOAK_SEED sets the seed; it ends after SOAK_ROUNDS, or SOAK_SECONDS if that is more. */
#include "tests/twins/streaming.h"
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { WORKERS = 3, STEPS = 60, SLOT = 20 * REGION, SECONDS_OF_A_HANG = 60 };

struct worker {
    pthread_t thread;
    unsigned short seed[3];
    bool done;
    struct mapped ring, readback, idle;
    GLuint plain;
    GLsync fences[SLOTS];
    unsigned lap;
};

static EGLContext lasting_context;
static int zeros;
static __thread char *volatile idle_bytes; /* mapped, and used by no command */
static __thread char *own_page;

static unsigned pick(struct worker *worker, unsigned count)
{
    return nrand48(worker->seed) % count;
}

static void on_own_fault(int number, siginfo_t *info, void *machine)
{
    (void)number, (void)machine;
    require(info->si_addr == own_page && mprotect(own_page, PAGE, PROT_READ | PROT_WRITE) == 0);
}

static void install_fault_handler(void)
{
    require(
        !sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_own_fault, .sa_flags = SA_SIGINFO}, NULL));
}

static void on_rain(int number)
{
    int saved = errno;
    char *bytes = idle_bytes;
    if (bytes) {
        bytes[PAGE] = (char)number;
        require(read(zeros, bytes + 2 * PAGE, PAGE) == PAGE);
    }
    install_fault_handler();
    errno = saved;
}

static void stream_through_ring(struct worker *worker)
{
    unsigned slot = worker->lap++ % SLOTS, draws = 1 << pick(worker, 6), count = SLOT / VERTEX / draws;
    wait_and_delete(&worker->fences[slot]);
    glBindVertexBuffer(0, worker->ring.id, slot * SLOT, VERTEX);
    for (unsigned i = 0; i < draws; i++) {
        memset(worker->ring.bytes + slot * SLOT + i * count * VERTEX, (int)worker->lap, count * VERTEX);
        glDrawArrays(GL_POINTS, i * count, count - pick(worker, 3));
    }
    worker->fences[slot] = fence();
}

static void map_briefly(struct worker *worker)
{
    unsigned count = 1 + pick(worker, COUNT), first = pick(worker, COUNT), flushes = pick(worker, 2);
    unsigned char value = pick(worker, 256), stored;
    memset(glMapNamedBufferRange(worker->plain, first * VERTEX, count * VERTEX,
                                 GL_MAP_WRITE_BIT | (flushes ? GL_MAP_FLUSH_EXPLICIT_BIT : 0)),
           value, count * VERTEX);
    if (flushes)
        glFlushMappedNamedBufferRange(worker->plain, 0, count * VERTEX);
    require(glUnmapNamedBuffer(worker->plain));
    glBindVertexBuffer(0, worker->plain, 0, VERTEX);
    glDrawArrays(GL_POINTS, first, count);
    glGetNamedBufferSubData(worker->plain, (first + count) * VERTEX - 1, 1, &stored);
    require(stored == value);
}

static void read_back(struct worker *worker)
{
    uint32_t value = pick(worker, INT32_MAX), size = 4 << pick(worker, 13);
    gpu_clear(worker->readback.id, 0, size, value);
    if (pick(worker, 2)) {
        wait_and_delete(&(GLsync){fence()});
    } else {
        EGLSync sync = eglCreateSync(display, EGL_SYNC_FENCE, NULL);
        require(eglClientWaitSync(display, sync, EGL_SYNC_FLUSH_COMMANDS_BIT, EGL_FOREVER) ==
                EGL_CONDITION_SATISFIED);
        eglDestroySync(display, sync);
    }
    require(peek(worker->readback.bytes + size - 4) == value);
}

static void load_mesh(struct worker *worker)
{
    struct mapped mesh = map_filled(GL_ARRAY_BUFFER, (1 + pick(worker, 40)) * PAGE);
    if (pick(worker, 2))
        require(glUnmapNamedBuffer(mesh.id));
    glBindVertexBuffer(0, mesh.id, 0, VERTEX);
    glDrawArrays(GL_POINTS, 0, mesh.size / VERTEX);
    glDeleteBuffers(1, &mesh.id);
}

static void fault_on_purpose(struct worker *worker)
{
    (void)worker;
    require(mprotect(own_page, PAGE, PROT_NONE) == 0);
    *(volatile char *)own_page = 1;
}

static void fork_sometimes(struct worker *worker)
{
    int status;
    if (pick(worker, 20))
        return;
    pid_t child = fork();
    if (!child)
        _exit(read(zeros, own_page, 1) != 1);
    require(waitpid(child, &status, 0) == child && status == 0);
}

static void *work(void *data)
{
    static void (*const steps[])(struct worker *) = {stream_through_ring, stream_through_ring, map_briefly,
                                                     map_briefly,         read_back,           load_mesh,
                                                     fault_on_purpose,    fork_sometimes};
    const char *source =
        "#version 450\nlayout(location = 0) in uvec4 v; void main() { gl_Position = vec4(v); }";
    struct worker *worker = data;
    EGLContext context = context_create(pick(worker, 2) ? lasting_context : EGL_NO_CONTEXT);
    context_enter(context);
    GLuint program = glCreateShaderProgramv(GL_VERTEX_SHADER, 1, &source);
    glUseProgram(program);
    glVertexAttribIFormat(0, 4, GL_UNSIGNED_INT, 0);
    glEnableVertexAttribArray(0);
    worker->ring = map_filled(GL_ARRAY_BUFFER, SLOTS * SLOT);
    worker->idle = map_filled(GL_ARRAY_BUFFER, REGION);
    worker->readback = map_new(GL_ARRAY_BUFFER, REGION, READBACK, READBACK);
    worker->plain = buffer_with(GL_ARRAY_BUFFER, 2 * REGION, NULL);
    own_page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    idle_bytes = worker->idle.bytes;
    for (int i = 0; i < STEPS; i++)
        steps[pick(worker, LENGTH(steps))](worker);
    idle_bytes = NULL;

    for (int slot = 0; slot < SLOTS; slot++)
        wait_and_delete(&worker->fences[slot]);
    glDeleteBuffers(4, (GLuint[]){worker->ring.id, worker->idle.id, worker->readback.id, worker->plain});
    glUseProgram(0);
    glDeleteProgram(program);
    require_gl_error(GL_NO_ERROR);
    require(eglDestroyContext(display, context) && eglReleaseThread() && munmap(own_page, PAGE) == 0);
    __atomic_store_n(&worker->done, true, __ATOMIC_RELAXED);
    return NULL;
}

static void run_round(unsigned seed, unsigned round)
{
    struct worker workers[WORKERS];
    alarm(SECONDS_OF_A_HANG);
    for (int i = 0; i < WORKERS; i++) {
        workers[i] = (struct worker){.seed = {i, round, seed}};
        require(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    }
    for (bool busy = true; busy; usleep(300)) {
        busy = false;
        for (int i = 0; i < WORKERS; i++) {
            busy |= !__atomic_load_n(&workers[i].done, __ATOMIC_RELAXED);
            pthread_kill(workers[i].thread, SIGUSR1);
        }
    }
    for (int i = 0; i < WORKERS; i++)
        require(pthread_join(workers[i].thread, NULL) == 0);
}

static void print_holdings(void)
{
    char line[128], *rest;
    FILE *usage = fopen("/proc/self/statm", "r"), *maps = fopen("/proc/self/maps", "r");
    require(usage && maps && fgets(line, sizeof line, usage));
    long kib = getpagesize() / 1024, addresses = strtol(line, &rest, 10) * kib, areas = 0;
    for (int c; (c = getc(maps)) != EOF;)
        areas += c == '\n';
    printf("holds %ld %ld %ld\n", strtol(rest, NULL, 10) * kib, addresses, areas);
    fclose(usage);
    fclose(maps);
}

static long setting(const char *name)
{
    return strtol(getenv(name) ?: "0", NULL, 10);
}

TWIN(soak, .faults = true)
{
    time_t end = time(NULL) + setting("SOAK_SECONDS");
    lasting_context = eglGetCurrentContext();
    zeros = open("/dev/zero", O_RDONLY);
    install_fault_handler();
    signal(SIGUSR1, on_rain);
    for (long round = 0; round < setting("SOAK_ROUNDS") || time(NULL) < end; round++) {
        run_round(setting("SOAK_SEED"), round);
        print_holdings();
    }
}
