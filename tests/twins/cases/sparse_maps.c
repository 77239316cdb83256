/* Large maps of which little is written. Each fault comes once, long after such maps have stopped being
 * copied whole; and the buffer must end up with exactly what was written. */
#include "tests/twins/streaming.h"
#include <aio.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/syscall.h>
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
        if (!at && twin->variant / HABITS == FALLS_SHORT)
            glBufferData(GL_ARRAY_BUFFER, SIZE, NULL, GL_STREAM_DRAW);
        size_t first = habit == REST_OF_RING ? at : 0;
        char *map = glMapBufferRange(GL_ARRAY_BUFFER, first, SIZE - first,
                                     UNSYNCHRONIZED | GL_MAP_FLUSH_EXPLICIT_BIT);
        char *bytes = map - first;
        put(bytes, at, size - (slip == FALLS_SHORT) * VERTEX);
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
SPARSE(stale_pointer_to_a_large_map, AT_START, IS_STALE, "use-after-unmap");
SPARSE(stale_pointer_into_a_large_map, ANYWHERE, IS_STALE, "use-after-unmap");
SPARSE(unflushed_byte_of_two_places, TWO_PLACES, IS_UNFLUSHED, "missing-flush");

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
    begin();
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

static void store_on_a_fiber(void)
{
    static char stack[1 << 16];
    ucontext_t here, there;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    there.uc_link = &here;
    sigfillset(&there.uc_sigmask);
    makecontext(&there, store, 0);
    require(!swapcontext(&here, &there));
}

static void store_by_timer(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                             .sigev_notify_function = store_for_timer,
                             .sigev_value.sival_ptr = &stored};
    require(!timer_create(CLOCK_MONOTONIC, &event, &timer) &&
            !timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL) &&
            !sem_wait(&stored));
    timer_delete(timer);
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

static aio_context_t queue;

static void read_through_a_queue(void)
{
    struct iocb request = {.aio_fildes = zeros, .aio_buf = (uintptr_t)target, .aio_nbytes = 1};
    struct io_event done;
    require(syscall(SYS_io_submit, queue, 1, (struct iocb *[]){&request}) == 1 &&
            syscall(SYS_io_getevents, queue, 1, 1, &done, NULL) == 1 && done.res == 1);
}

static void unusual_stores(bool bug)
{
    static void (*const ways[])(void) = {store_while_polling, store_on_a_fiber,       store_by_timer,
                                         read_by_number,      read_on_another_thread, read_through_a_queue};
    size_t count = LENGTH(ways) - !twin->variant;
    if (twin->variant && syscall(SYS_io_setup, 1, &queue))
        skip("needs the kernel's AIO");
    zeros = open("/dev/zero", O_RDONLY);
    sem_init(&stored, 0, 0);
    begin();
    for (size_t i = 0; i < 5 * count; i++) {
        size_t at = below(SIZE);
        char *bytes = glMapBuffer(GL_ARRAY_BUFFER, GL_WRITE_ONLY);
        target = bytes + at;
        model[at] = 0;
        ways[i % count]();
        if (bug && i == 4 * count)
            scribble(bytes + SIZE, 1);
        glUnmapBuffer(GL_ARRAY_BUFFER);
    }
    require_model();
}
VARIANT(unusual_stores_to_a_large_map, unusual_stores, .rule = "write-past-mapping", .faults = true);
VARIANT(kernel_queue_fills_a_large_map, unusual_stores, .rule = "write-past-mapping", .variant = 1);
