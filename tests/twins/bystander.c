/* A program that never touches GL prints what it can observe of the functions that glsan hooks. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* bystander_library.c: the answer of its own dlsym(RTLD_NEXT), which must start after that library. */
void *bystander_next(const char *name);

static void print_lookup(const char *what, void *address)
{
    Dl_info info;
    const char *error = dlerror();
    printf("%s: %s, %s\n", what, address && dladdr(address, &info) ? info.dli_fname : "not found",
           error ? "error" : "no error");
}

static void *print_signal_state(void *when)
{
    sigset_t mask;
    struct sigaction action;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    sigaction(SIGSEGV, NULL, &action);
    printf("%s: blocked %d, default %d, ignored %d\n", (char *)when, sigismember(&mask, SIGSEGV),
           action.sa_handler == SIG_DFL, action.sa_handler == SIG_IGN);
    return NULL;
}

/* What the kernel holds, which no hook can disguise. */
static void print_process_state(void)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "SigCgt:", 7) == 0 || strncmp(line, "Threads:", 8) == 0)
            fputs(line, stdout);
    if (status)
        fclose(status);
}

int main(int argc, char **argv)
{
    printf("errno at start: %d, dlerror: %s\n", errno, dlerror() ? "set" : "clear");
    print_process_state();
    print_signal_state("at start");
    if (argc > 1)
        return 0;

    const char *absent[] = {"eglGetProcAddress", "eglMakeCurrent", "glXGetProcAddressARB", "glDrawArrays"};
    void *program = dlopen(NULL, RTLD_LAZY);
    for (size_t i = 0; i < sizeof absent / sizeof *absent; i++) {
        print_lookup(absent[i], dlsym(RTLD_DEFAULT, absent[i]));
        print_lookup(absent[i], dlsym(RTLD_NEXT, absent[i]));
        print_lookup(absent[i], dlsym(program, absent[i]));
    }
    print_lookup("next after the program", dlsym(RTLD_NEXT, "bystander_next"));
    print_lookup("next after the library", bystander_next("bystander_next"));
    print_lookup("puts after the library", bystander_next("puts"));

    char line[16];
    errno = EDOM;
    print_lookup("puts", dlsym(RTLD_DEFAULT, "puts"));
    ssize_t count = read(STDIN_FILENO, line, sizeof line);
    printf("stdin: %.*s, errno %d\n", (int)count, line, errno);
    count = read(-1, line, 1);
    printf("bad read: %zd, errno %d\n", count, errno);
    count = sigaction(SIGKILL, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    printf("bad sigaction: %zd, errno %d\n", count, errno);

    sigset_t all;
    pthread_t thread;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    signal(SIGSEGV, SIG_IGN);
    pthread_create(&thread, NULL, print_signal_state, "in a new thread");
    pthread_join(thread, NULL);
    fflush(stdout);
    execl(argv[0], argv[0], "after-exec", (char *)NULL);
    return EXIT_FAILURE;
}
