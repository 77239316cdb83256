/* glsan-compiler: answers the library's questions about shaders (protocol.h) on its standard input, a socket,
 * until that is closed. It is a process apart so that nothing a compiler does can harm the program. */
#include "shim/compiler/glsl.h"
#include "shim/compiler/recorder.h"
#include "shim/compiler/usage.h"
#include "shim/compiler/walk.h"
#include <glslang/Include/glslang_c_interface.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

enum { CPU_SECONDS = 20 }; /* for one request */
#define MOST_MEMORY ((rlim_t)2 << 30)

static void add_to_shader(struct shader *shader, const struct item *item)
{
    if (item->kind == ITEM_LABEL)
        shader->label = item_text(item);
    else if (item->kind == ITEM_ENTRY)
        shader->entry = item_text(item);
    else
        PUSH(shader->constants, item);
}

static struct job read_job(const void *request, size_t size)
{
    struct job job = {0};
    struct shader *shader = NULL;
    for (EACH_ITEM(item, request, size)) {
        if (item->kind == ITEM_EXTENSION)
            PUSH(job.extensions, item_text(item));
        else if (item->kind == ITEM_GLSL || item->kind == ITEM_SPIRV)
            shader = PUSH(job.shaders, {.stage = item->shader.stage % STAGES, .code = item, .entry = "main"});
        else if (item->kind == ITEM_RESOURCE)
            PUSH(job.resources, {.given = item->resource, .name = item_text(item)});
        else if (item->kind == ITEM_VARIABLE && item->variable.resource < job.resources.count)
            PUSH(job.resources.items[item->variable.resource].variables, item);
        else if (item->kind == ITEM_WATCH)
            job.watch = item;
        else if (shader)
            add_to_shader(shader, item);
        else
            job.label = item_text(item);
    }
    return job;
}

static void answer(const void *request, size_t size)
{
    struct job job = read_job(request, size);
    const struct module *modules[STAGES] = {0};
    for (EACH(shader, job.shaders)) {
        if (modules[shader->stage])
            continue;
        struct text words = {0};
        if (shader->code->kind == ITEM_SPIRV)
            text_add(&words, item_text(shader->code), shader->code->length);
        else
            words = glsl_compile(&job, shader->stage);
        modules[shader->stage] = module_read(&job, shader, words.bytes, words.length);
        walk_uses(modules[shader->stage]);
    }
    if (job.watch)
        recorder_reply(&job, modules);
    else
        usage_reply(&job);
}

static bool receive(void *bytes, size_t size)
{
    return recv(STDIN_FILENO, bytes, size, MSG_WAITALL) == (ssize_t)size;
}

static bool transmit(const void *bytes, size_t size)
{
    return !size || send(STDIN_FILENO, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

/* Lets go of all that came from the program: its files, folder, terminal and signal mask. */
static bool leave_program(void)
{
    sigset_t none;
    closefrom(STDIN_FILENO + 1);
    setsid();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_DATA, &(struct rlimit){MOST_MEMORY, MOST_MEMORY});
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPROF, SIG_DFL);
    return !chdir("/");
}

int main(void)
{
    if (!leave_program() || !glslang_initialize_process())
        return EXIT_FAILURE;
    for (uint32_t size; receive(&size, sizeof size);) {
        void *request = malloc(size);
        setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = CPU_SECONDS}, NULL);
        if (!request || !receive(request, size))
            _exit(EXIT_FAILURE);
        const struct item *first = request;
        if (size >= sizeof *first && first->kind == ITEM_PREPARE) {
            glsl_prepare(item_text(first));
            free(request);
            continue;
        }
        struct text reply = reply_to(answer, request, size);
        if (!transmit(&(uint32_t){reply.length}, sizeof(uint32_t)) || !transmit(reply.bytes, reply.length))
            _exit(EXIT_FAILURE);
        free(request);
    }
    _exit(EXIT_SUCCESS); /* at once: the launcher waits for this process too */
}
