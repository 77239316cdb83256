#include "shim/driver/compiler.h"
#include "shim/runtime/sandbox.h"
#include "shim/traps/masks.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The compiler ends a request that takes too long. This limit is for a compiler that has been stopped. */
enum { PATIENCE_MS = 60 * 1000 };
/* Out of the way of the numbers that the program is given. */
enum { HIGH_DESCRIPTOR = 700 };

/* clone under the name that sanitizers leave alone. */
int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

/* A forked child starts a compiler of its own. */
static struct {
    pid_t asker; /* the process in which a thread is asking */
    pid_t owner; /* the process that started the compiler */
    int socket;
    ino_t inode; /* the program may close the descriptor, and open something else */
} channel;

struct blob *blob_new(void)
{
    struct blob *blob = host_alloc(sizeof *blob);
    blob->references = 1;
    return blob;
}

void *blob_extend(struct blob **blob, size_t size)
{
    struct blob *old = *blob;
    if (old && size > old->capacity - old->size) {
        uint64_t capacity = (uint64_t)old->size + old->size / 2 + size;
        struct blob *grown = capacity < INT32_MAX ? host_try_alloc(sizeof *old + capacity) : NULL;
        if (grown) {
            *grown = (struct blob){.size = old->size, .capacity = capacity};
            memcpy(grown->bytes, old->bytes, old->size);
        }
        blob_refer(blob, grown);
    }
    if (!*blob)
        return NULL;
    (*blob)->size += size;
    return (*blob)->bytes + (*blob)->size - size;
}

void blob_append(struct blob **blob, const void *bytes, size_t size)
{
    void *room = blob_extend(blob, size);
    if (room)
        memcpy(room, bytes, size);
}

char *blob_add_item(struct blob **blob, struct item item)
{
    struct item *room = blob_extend(blob, item_size(&item));
    if (room)
        *room++ = item;
    return (char *)room;
}

void blob_add_text(struct blob **blob, struct item item, const char *text)
{
    item.length = strlen(text);
    char *room = blob_add_item(blob, item);
    if (room)
        memcpy(room, text, item.length + 1);
}

static bool find_compiler(char path[PATH_MAX])
{
    const char *name = sizeof(void *) == 8 ? "glsan-compiler" : "../glsan-compiler";
    Dl_info library;
    if (!dladdr(&channel, &library) || !realpath(library.dli_fname, path) ||
        strlen(path) + strlen(name) >= PATH_MAX)
        return false;
    memcpy(strrchr(path, '/') + 1, name, strlen(name) + 1);
    return true;
}

struct start {
    _Alignas(16) char stacks[2][16 * 1024];
    char path[PATH_MAX];
    int socket;
    bool failed;
};

/* These two run in children that share the program's memory, but not its descriptors. */
static int become_compiler(void *data)
{
    struct start *start = data;
    if (syscall(SYS_dup2, start->socket, STDIN_FILENO) >= 0 && !syscall(SYS_fcntl, STDIN_FILENO, F_SETFD, 0))
        syscall(SYS_execve, start->path, (char *[]){start->path, NULL}, (char *[]){NULL});
    start->failed = true;
    return EXIT_FAILURE;
}

/* It sends no signal when it ends, and wait() does not see it. Its orphan is no child of the program. */
static int start_orphan(void *data)
{
    struct start *start = data;
    return __clone(become_compiler, start->stacks[1] + sizeof *start->stacks, CLONE_VM | CLONE_VFORK, start) <
           0;
}

static bool run_starter(struct start *start)
{
    int status = -1;
    uint64_t mask = masks_block_all();
    pid_t pid =
        __clone(start_orphan, start->stacks[0] + sizeof *start->stacks, CLONE_VM | CLONE_VFORK, start);
    if (pid > 0)
        syscall(SYS_wait4, pid, &status, __WCLONE, NULL);
    masks_restore(mask);
    return !status && !start->failed;
}

static bool is_still_open(void)
{
    struct stat status;
    return channel.owner && !fstat(channel.socket, &status) && S_ISSOCK(status.st_mode) &&
           status.st_ino == channel.inode;
}

static void hang_up(void)
{
    if (is_still_open())
        close(channel.socket);
    channel.owner = 0;
}

static bool start_compiler(void)
{
    int ends[2], adopts = 0;
    hang_up();
    /* An orphan would come back to a process that adopts them. */
    prctl(PR_GET_CHILD_SUBREAPER, &adopts);
    if (adopts || getpid() == 1 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return false;
    struct start *start = host_alloc(sizeof *start);
    start->socket = ends[1];
    bool started = find_compiler(start->path) && run_starter(start);
    host_free(start, sizeof *start);
    close(ends[1]);
    channel.socket = fcntl(ends[0], F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    if (channel.socket < 0)
        channel.socket = ends[0];
    else
        close(ends[0]);
    struct stat status = {0};
    fstat(channel.socket, &status);
    channel.inode = status.st_ino;
    channel.owner = getpid();
    return started;
}

/* By system calls, which no thread is cancelled in, and which no hook sees. */
static bool transfer(short direction, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        struct pollfd wanted = {channel.socket, direction, 0};
        if (!syscall(SYS_ppoll, &wanted, 1, (long[]){PATIENCE_MS / 1000, 0}, NULL, 0))
            return false;
        long moved =
            syscall(direction == POLLOUT ? SYS_sendto : SYS_recvfrom, channel.socket,
                    (const char *)bytes + done, size - done, MSG_DONTWAIT | MSG_NOSIGNAL, NULL, NULL);
        if (!moved || (moved < 0 && errno != EAGAIN))
            return false;
        done += moved > 0 ? moved : 0;
    }
    return true;
}

static void take_channel(void)
{
    for (pid_t self = getpid(); __atomic_exchange_n(&channel.asker, self, __ATOMIC_ACQUIRE) == self;)
        usleep(1000);
}

static void drop_channel(bool works)
{
    if (!works)
        hang_up();
    __atomic_store_n(&channel.asker, 0, __ATOMIC_RELEASE);
}

static bool send_size(const struct blob *request)
{
    return (channel.owner == getpid() && is_still_open() &&
            transfer(POLLOUT, &request->size, sizeof request->size)) ||
           (start_compiler() && transfer(POLLOUT, &request->size, sizeof request->size));
}

static struct blob *exchange(const struct blob *request, const char **failure)
{
    *failure = "glsan-compiler could not be started";
    if (!send_size(request))
        return NULL;
    *failure = "glsan-compiler crashed or took too long";
    uint32_t size = 0;
    if (!transfer(POLLOUT, request->bytes, request->size) || !transfer(POLLIN, &size, sizeof size))
        return NULL;
    struct blob *reply = blob_new();
    void *room = blob_extend(&reply, size);
    if (!room || !transfer(POLLIN, room, size))
        blob_refer(&reply, NULL);
    return reply;
}

struct blob *compiler_ask(const struct blob *request, char why[WHY_SIZE])
{
    const char *failure =
        request ? "the program has a sandbox, so no compiler was started" : "memory ran out";
    struct blob *reply = NULL;
    if (request && !sandbox_is_announced()) {
        take_channel();
        reply = exchange(request, &failure);
        drop_channel(reply);
    }
    const struct item *first = reply && reply->size ? (const void *)reply->bytes : NULL;
    bool refused = first && first->kind == ITEM_REFUSAL;
    snprintf(why, WHY_SIZE, "%s", refused ? item_text(first) : failure);
    if (refused)
        blob_refer(&reply, NULL);
    return reply;
}

/* A guess, which only decides when the compiler starts. */
static bool seems_to_need_compiler(const char *source)
{
    static const char *const qualifiers[] = {"uniform ", "buffer "}, *const signs[] = {"{", "Buffer ",
                                                                                       "image",
                                                                                       "atomic_uint"};
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
        for (const char *at = source; (at = strstr(at, qualifiers[i])); at++)
            for (size_t j = 0; j < COUNT_OF(signs); j++)
                if (memmem(at, strcspn(at, ";)"), signs[j], strlen(signs[j])))
                    return true;
    return false;
}

void compiler_prepare(const char *source)
{
    static uint64_t prepared; /* a bit for each version */
    const char *line = strstr(source, "#version");
    if (!line)
        return;
    uint64_t bit = UINT64_C(1) << strtoul(line + strlen("#version"), NULL, 10) / 10 % 64;
    if (__atomic_load_n(&prepared, __ATOMIC_RELAXED) & bit || sandbox_is_announced() ||
        !seems_to_need_compiler(source))
        return;
    __atomic_or_fetch(&prepared, bit, __ATOMIC_RELAXED);
    struct item item = {.kind = ITEM_PREPARE, .length = strcspn(line, "\n")};
    struct blob *request = blob_new();
    char *room = blob_add_item(&request, item);
    if (room) {
        memcpy(room, line, item.length);
        take_channel();
        drop_channel(send_size(request) && transfer(POLLOUT, request->bytes, request->size));
    }
    blob_refer(&request, NULL);
}
