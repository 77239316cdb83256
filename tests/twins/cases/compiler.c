/* The program does not notice the compiler, and cannot get in its way. Each case ends with a race that is an
 * error only if the compiler has answered. */
#include "tests/twins/cases/sources.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void use_block(void)
{
    use_shader(GL_VERTEX_SHADER, "layout(std140, binding = 0) uniform Block { uvec4 first, second; };",
               "second");
}

static void race_on_member(bool bug)
{
    struct mapped buffer = bound_everywhere();
    use_block();
    DRAW_POINTS(1);
    PROVOKE(buffer, BYTES(16, 16));
}

static volatile sig_atomic_t children_ended;

static void count_child(int number)
{
    children_ended += number == SIGCHLD;
}

TWIN(compiler_is_no_child, RACE)
{
    signal(SIGCHLD, count_child);
    race_on_member(bug);
    require(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
    require(!children_ended);
}

TWIN(compiler_takes_no_low_descriptor, RACE)
{
    int before = dup(STDOUT_FILENO);
    close(before);
    race_on_member(bug);
    require(dup(STDOUT_FILENO) == before);
}

TWIN(compiler_holds_no_pipe_open, RACE)
{
    int ends[2];
    require(!pipe(ends));
    race_on_member(bug);
    close(ends[1]);
    require(!read(ends[0], &(char){0}, 1));
}

/* Every high descriptor becomes the program's own socket, which must get nothing and stay open. */
TWIN(descriptors_replaced_under_the_compiler, RACE)
{
    enum { FIRST = 100, END = 1000 };
    int ends[2];
    use_block();
    require(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    for (int number = FIRST; number < END; number++)
        require(dup2(ends[0], number) == number);
    race_on_member(bug);
    require(recv(ends[1], &(char){0}, 1, MSG_DONTWAIT) < 0);
    for (int number = FIRST; number < END; number++)
        require(fcntl(number, F_GETFD) >= 0);
}

static void *use_blocks(void *share)
{
    context_enter(context_create(share));
    for (int i = 0; i < 8; i++)
        use_block();
    return NULL;
}

TWIN(two_threads_ask_the_compiler, RACE)
{
    pthread_t thread;
    require(!pthread_create(&thread, NULL, use_blocks, eglGetCurrentContext()));
    for (int i = 0; i < 8; i++)
        use_block();
    pthread_join(thread, NULL);
    race_on_member(bug);
}

TWIN(no_compiler_in_a_sandbox, .lists = "unknown-shader")
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socketpair, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_execve, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (bug)
        need_filter(steps, LENGTH(steps));
    race_on_member(false);
}

TWIN(no_compiler_for_a_process_that_adopts_orphans, .lists = "unknown-shader")
{
    require(!prctl(PR_SET_CHILD_SUBREAPER, bug, 0, 0, 0));
    race_on_member(false);
    require(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
}

/* For test_compiler.py. */
TWIN(program_without_blocks, )
{
    USE_SHADERS(source_shader(GL_VERTEX_SHADER,
                              "#version 450\nuniform sampler2D plain;"
                              "void main() { gl_Position = textureLod(plain, vec2(0), 0.0); }"));
    DRAW_POINTS(1);
}

/* No command has run the program yet, and afterwards the driver tells nothing of the code that stays in use.
 */
TWIN(first_draw_after_a_link_that_failed, RACE)
{
    struct mapped buffer = bound_everywhere();
    use_block();
    glAttachShader(program_in_use(), source_shader(GL_VERTEX_SHADER, "#version 450\nvoid main() {}"));
    glLinkProgram(program_in_use());
    DRAW_POINTS(1);
    PROVOKE(buffer, BYTES(16, 16));
}

/* For test_compiler.py. */
TWIN(program_that_never_runs, )
{
    use_block();
}
