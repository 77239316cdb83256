/* Large maps of which little is written. Each fault comes once, long after such maps have stopped being
 * copied whole; and the buffer must end up with exactly what was written. */
#include "tests/twins/streaming.h"
#include <aio.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum { SIZE = 2 << 20, MAPS = 3000, LATE = 2700, MOST = 2048 };
enum habit { REST_OF_RING, WHOLE_RING, AT_START, ANYWHERE, TWO_PLACES, HABITS };
enum slip { UNDERRUNS, OVERRUNS, IS_STALE, IS_UNFLUSHED, RACES, FALLS_SHORT };

static char model[SIZE];
static uint32_t seed = 1;

static size_t below(size_t bound)
{
    seed = seed * 1664525 + 1013904223;
    return (uint64_t)seed * bound >> 32;
}

static void begin(void)
{
    fill(model, SIZE);
    vertices_from(buffer_with(GL_ARRAY_BUFFER, SIZE, model));
}

static void put(char *bytes, size_t offset, size_t size)
{
    memcpy(bytes + offset, memset(model + offset, (int)(1 + below(100)), size), size);
}

static void require_model(void)
{
    static char stored[SIZE];
    glGetBufferSubData(GL_ARRAY_BUFFER, 0, SIZE, stored);
    require(!memcmp(stored, model, SIZE));
}

static void *(*during_each_map)(void *); /* on another thread */

static void stream(bool bug)
{
    enum habit habit = twin->variant % HABITS;
    bool in_ring = habit <= WHOLE_RING;
    begin();
    for (size_t i = 0, at = 0; i < MAPS; i++) {
        int slip = bug && i == LATE ? twin->variant / HABITS : -1;
        size_t size = VERTEX * (1 + below(i % 100 ? MOST / VERTEX : 20 * MOST / VERTEX));
        if (!in_ring || at + size > SIZE - 32 * MOST) {
            at = habit >= ANYWHERE ? VERTEX * below((SIZE - 32 * MOST) / VERTEX) : 0;
            glFinish();
        }
        if ((!at || !in_ring) && twin->variant / HABITS == FALLS_SHORT)
            glBufferData(GL_ARRAY_BUFFER, SIZE, NULL, GL_STREAM_DRAW);
        size_t first = habit == REST_OF_RING ? at : 0;
        char *map = glMapBufferRange(GL_ARRAY_BUFFER, first, SIZE - first,
                                     UNSYNCHRONIZED | GL_MAP_FLUSH_EXPLICIT_BIT);
        char *bytes = map - first;
        put(bytes, at, size - (slip == FALLS_SHORT) * VERTEX);
        if (during_each_map)
            run_in_thread(during_each_map, NULL);
        if (slip == UNDERRUNS || slip == OVERRUNS)
            scribble(slip == OVERRUNS ? bytes + SIZE : map - 1, 1);
        if (slip == RACES)
            scribble(bytes + at / 2, 1);
        if (habit == TWO_PLACES) {
            put(bytes, at + 24 * MOST, VERTEX);
            glFlushMappedBufferRange(GL_ARRAY_BUFFER, at + 24 * MOST, VERTEX);
        }
        if (slip == IS_UNFLUSHED)
            scribble(bytes + at + size - 1, 1);
        glFlushMappedBufferRange(GL_ARRAY_BUFFER, at - first, size - (slip == IS_UNFLUSHED));
        glUnmapBuffer(GL_ARRAY_BUFFER);
        if (slip == IS_STALE)
            scribble(bytes + at, 1);
        glDrawArrays(GL_POINTS, (GLint)(at / VERTEX), (GLsizei)(size / VERTEX));
        at += size;
    }
    if (!bug && twin->variant / HABITS != FALLS_SHORT)
        require_model();
}

#define SPARSE(id, habit, slip, found) \
    VARIANT(id, stream, .variant = (slip)*HABITS + (habit), .rule = (found), .faults = true)

SPARSE(store_before_the_rest_of_a_ring, REST_OF_RING, UNDERRUNS, "write-past-mapping");
SPARSE(store_past_a_whole_ring, WHOLE_RING, OVERRUNS, "write-past-mapping");
SPARSE(store_before_a_whole_ring, WHOLE_RING, UNDERRUNS, "write-past-mapping");
SPARSE(race_far_back_in_a_whole_ring, WHOLE_RING, RACES, "write-in-flight");
SPARSE(unflushed_byte_in_a_whole_ring, WHOLE_RING, IS_UNFLUSHED, "missing-flush");
SPARSE(unwritten_vertex_in_a_whole_ring, WHOLE_RING, FALLS_SHORT, "undefined-contents");
SPARSE(unwritten_vertex_anywhere_in_a_large_map, ANYWHERE, FALLS_SHORT, "undefined-contents");
SPARSE(stale_pointer_to_a_large_map, AT_START, IS_STALE, "use-after-unmap");
SPARSE(stale_pointer_into_a_large_map, ANYWHERE, IS_STALE, "use-after-unmap");
SPARSE(unflushed_byte_of_two_places, TWO_PLACES, IS_UNFLUSHED, "missing-flush");

/* Copied whole, these show that nothing but the CPU writes to the buffer's maps. */
static void begin_sparse(void)
{
    begin();
    for (int i = 0; i < 4; i++)
        require(glMapBuffer(GL_ARRAY_BUFFER, GL_WRITE_ONLY) && glUnmapBuffer(GL_ARRAY_BUFFER));
}

/* A whole buffer, mapped once a frame for a few changes that lie far apart. */
TWIN(scattered_changes_in_each_frame, .rule = "write-past-mapping", .faults = true)
{
    begin();
    for (size_t frame = 0; frame < 200; frame++) {
        char *bytes =
            glMapBufferRange(GL_ARRAY_BUFFER, 0, SIZE, twin->variant ? GL_MAP_WRITE_BIT : UNSYNCHRONIZED);
        put(bytes, below(PAGE), VERTEX);
        put(bytes, SIZE - VERTEX - below(PAGE), VERTEX);
        if (bug && frame == 190)
            scribble(bytes + SIZE, 1);
        glUnmapBuffer(GL_ARRAY_BUFFER);
        glDrawArrays(GL_POINTS, 0, 1);
        if (!twin->variant)
            wait_and_delete(&(GLsync){fence()});
    }
    require_model();
}
VARIANT(scattered_changes_with_no_fence, scattered_changes_in_each_frame, .rule = "write-past-mapping",
        .faults = true, .variant = 1);

static void *play_sound(void *unused)
{
    int sink = open("/dev/null", O_WRONLY);
    require(write(sink, "", 1) == 1 && !close(sink));
    return unused;
}

static void stream_beside_writes(bool bug)
{
    during_each_map = play_sound;
    stream(bug);
}
VARIANT(whole_ring_beside_a_busy_thread, stream_beside_writes, .variant = OVERRUNS * HABITS + WHOLE_RING,
        .rule = "write-past-mapping", .faults = true);

static char *shared_map;

static void *put_every_other_page(void *first)
{
    for (size_t at = (size_t)first * PAGE; at < 64 * PAGE; at += 2 * PAGE)
        shared_map[at + 1] = ++model[at + 1];
    return NULL;
}

TWIN(threads_and_the_kernel_fill_a_large_map, .rule = "write-past-mapping", .faults = true)
{
    int ends[2];
    require(!pipe(ends));
    begin_sparse();
    for (size_t i = 0; i < 60; i++) {
        pthread_t thread;
        size_t at = SIZE / 2 + below(SIZE / 4), size = 3 * PAGE;
        shared_map = glMapBuffer(GL_ARRAY_BUFFER, GL_WRITE_ONLY);
        require(!pthread_create(&thread, NULL, put_every_other_page, (void *)1));
        put_every_other_page(0);
        pthread_join(thread, NULL);
        require(write(ends[1], memset(model + at, (int)i % 100, size), size) == (ssize_t)size);
        require(read(ends[0], shared_map + at, size) == (ssize_t)size);
        if (bug && i == 55)
            scribble(shared_map + SIZE, 1);
        glUnmapBuffer(GL_ARRAY_BUFFER);
    }
    require_model();
}

/* Each of these makes one byte zero, in the kernel or where SIGSEGV would be blocked. */
static char *target;
static int zeros;
static sem_t stored;

static void store(void)
{
    *target = 0;
}

static void store_for_signal(int number)
{
    (void)number;
    store();
}

static void store_for_timer(union sigval value)
{
    store();
    sem_post(value.sival_ptr);
}

static void store_while_polling(void)
{
    sigset_t mask, one;
    sigemptyset(&one);
    sigaddset(&one, SIGUSR1);
    sigprocmask(SIG_BLOCK, &one, NULL);
    signal(SIGUSR1, store_for_signal);
    raise(SIGUSR1);
    sigfillset(&mask);
    sigdelset(&mask, SIGUSR1);
    require(ppoll(NULL, 0, NULL, &mask) < 0 && errno == EINTR);
}

static ucontext_t fiber, outside;

static void prepare_fiber(void)
{
    static char stack[1 << 16];
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &outside;
    sigfillset(&fiber.uc_sigmask);
    makecontext(&fiber, store, 0);
}

static void store_on_a_fiber(void)
{
    prepare_fiber();
    require(!swapcontext(&outside, &fiber));
}

static void store_after_setcontext(void)
{
    static volatile bool returned;
    returned = false;
    getcontext(&outside);
    if (!returned) {
        returned = true;
        prepare_fiber();
        setcontext(&fiber);
    }
}

static void store_under_an_old_mask(void)
{
    int (*set_mask)(int) = dlsym(RTLD_DEFAULT, "sigsetmask"), old = set_mask(-1);
    store();
    require(set_mask(old) >> (SIGSEGV - 1) & 1);
}

static void store_for_own_fault(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    store();
    mprotect(info->si_addr, PAGE, PROT_READ);
}

static void store_in_own_fault_handler(void)
{
    char *page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = store_for_own_fault, .sa_flags = SA_SIGINFO},
              NULL);
    require(!peek(page));
    munmap(page, PAGE);
}

static timer_t timer_for(void (*function)(union sigval))
{
    timer_t timer;
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD, .sigev_notify_function = function, .sigev_value.sival_ptr = &stored};
    require(!timer_create(CLOCK_MONOTONIC, &event, &timer));
    return timer;
}

static void store_by_timer(void)
{
    timer_t timer = timer_for(store_for_timer);
    require(!timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL) &&
            !sem_wait(&stored));
    timer_delete(timer);
}

/* The others are never started, so any address will do for them. */
static void store_by_one_timer_of_many(void)
{
    for (uintptr_t i = 1; i <= 20; i++)
        timer_delete(timer_for((void (*)(union sigval))i));
    store_by_timer();
}

static void read_by_number(void)
{
    require(syscall(SYS_read, zeros, target, 1) == 1);
}

static void read_on_another_thread(void)
{
    struct aiocb request = {.aio_fildes = zeros, .aio_buf = target, .aio_nbytes = 1};
    require(!aio_read(&request) && !aio_suspend((const struct aiocb *[]){&request}, 1, NULL) &&
            aio_return(&request) == 1);
}

static void read_through_a_queue(void)
{
    static aio_context_t queue;
    if (!queue && syscall(SYS_io_setup, 1, &queue))
        skip("needs the kernel's AIO");
    struct iocb request = {.aio_fildes = zeros, .aio_buf = (uintptr_t)target, .aio_nbytes = 1};
    struct io_event done;
    require(syscall(SYS_io_submit, queue, 1, (struct iocb *[]){&request}) == 1 &&
            syscall(SYS_io_getevents, queue, 1, 1, &done, NULL) == 1 && done.res == 1);
}

static void read_without_libc(void)
{
#ifdef __x86_64__
    long result = SYS_read;
    __asm__ volatile("syscall" : "+a"(result) : "D"(zeros), "S"(target), "d"(1) : "rcx", "r11", "memory");
    require(result == 1);
#else
    skip("needs x86-64");
#endif
}

static void read_as_liburing_does(void)
{
    require(dlopen("$ORIGIN/liburing.so", RTLD_LAZY));
    read_without_libc();
}

static void read_as_go_does(void)
{
    require(dlopen("$ORIGIN/libgo_note.so", RTLD_LAZY));
    read_without_libc();
}

/* These leave other bytes, which the model gets by the same call. */
static char *modelled;

static void ask_for_the_folder(void)
{
    errno = EDOM;
    require(getcwd(target, PAGE) && errno == EDOM && getcwd(modelled, PAGE));
}

static void ask_about_a_file(void)
{
    require(!fstat(zeros, (struct stat *)target));
    memcpy(modelled, target, sizeof(struct stat));
}

static void control_a_device(void)
{
    int ends[2];
    require(!pipe(ends) && !ioctl(ends[0], FIONREAD, target) && !ioctl(ends[0], FIONREAD, modelled));
    require(ioctl(ends[0], FIONREAD, NULL) < 0 && errno == EFAULT && !close(ends[0]) && !close(ends[1]));
}

static void pass_through_a_pipe(void)
{
    int ends[2];
    struct iovec parts[] = {{target + 2 * PAGE, PAGE}, {target, PAGE}};
    require(!pipe(ends) && syscall(SYS_writev, ends[1], parts, 1) == PAGE &&
            vmsplice(ends[0], parts + 1, 1, 0) == PAGE && !close(ends[0]) && !close(ends[1]));
    memcpy(modelled, modelled + 2 * PAGE, PAGE);
}

static void (*const ways[])(void) = {
    read_without_libc,       store_while_polling,        store_on_a_fiber,     store_after_setcontext,
    store_under_an_old_mask, store_in_own_fault_handler, store_by_timer,       store_by_one_timer_of_many,
    read_by_number,          read_on_another_thread,     read_through_a_queue, ask_for_the_folder,
    ask_about_a_file,        control_a_device,           pass_through_a_pipe,  read_as_liburing_does,
    read_as_go_does};

/* A call that passes by the C library cannot be prepared for, so it must be the program's way from the start.
 */
static void unusual_stores(bool bug)
{
    zeros = open("/dev/zero", O_RDONLY);
    sem_init(&stored, 0, 0);
    (twin->variant ? begin_sparse : begin)();
    for (size_t i = 0; i < 12; i++) {
        size_t at = VERTEX * below(SIZE / VERTEX - PAGE);
        char *bytes = glMapBuffer(GL_ARRAY_BUFFER, GL_WRITE_ONLY);
        target = bytes + at;
        *(modelled = model + at) = 0;
        ways[twin->variant]();
        if (bug && i == 10)
            scribble(bytes + SIZE, 1);
        glUnmapBuffer(GL_ARRAY_BUFFER);
    }
    require_model();
}

#define UNUSUAL(id, way) \
    VARIANT(large_map_##id, unusual_stores, .rule = "write-past-mapping", .variant = (way), .faults = true)

UNUSUAL(read_without_libc, 0);
UNUSUAL(store_while_polling, 1);
UNUSUAL(store_on_a_fiber, 2);
UNUSUAL(store_after_setcontext, 3);
UNUSUAL(store_under_an_old_mask, 4);
UNUSUAL(store_in_own_fault_handler, 5);
UNUSUAL(store_by_timer, 6);
UNUSUAL(store_by_one_timer_of_many, 7);
UNUSUAL(read_by_number, 8);
UNUSUAL(read_on_another_thread, 9);
UNUSUAL(read_through_a_queue, 10);
UNUSUAL(gets_the_folder, 11);
UNUSUAL(gets_a_file_status, 12);
UNUSUAL(given_to_ioctl, 13);
UNUSUAL(passed_through_a_pipe, 14);
UNUSUAL(read_by_liburing, 15);
UNUSUAL(read_by_go, 16);
