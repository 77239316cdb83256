/* The kernel meets protected pages, or refuses to protect them. No call may fail or come up short. */
#include "tests/twins/streaming.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* What _FORTIFY_SOURCE turns the calls into. */
ssize_t __read_chk(int, void *, size_t, size_t);
ssize_t __pread_chk(int, void *, size_t, off_t, size_t);
ssize_t __pread64_chk(int, void *, size_t, off64_t, size_t);
ssize_t __recv_chk(int, void *, size_t, size_t, int);
size_t __fread_chk(void *, size_t, size_t, size_t, FILE *);
size_t __fread_unlocked_chk(void *, size_t, size_t, size_t, FILE *);

/* A file and a socket pair, each ready to give `payload` or to take as much. */
static char payload[REGION];
static FILE *stream;
static int file, sockets[2];

static void channels_open(void)
{
    scribble(payload, REGION);
    stream = tmpfile();
    require(stream && socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    file = fileno(stream);
    require(pwrite(file, payload, REGION, 0) == REGION && write(sockets[1], payload, REGION) == REGION);
}

#define HALVES                             \
    (struct iovec[])                       \
    {                                      \
        {bytes, REGION / 2},               \
        {                                  \
            bytes + REGION / 2, REGION / 2 \
        }                                  \
    }
#define MESSAGE                            \
    &(struct msghdr)                       \
    {                                      \
        .msg_iov = HALVES, .msg_iovlen = 2 \
    }

#define LOADING(id, call)                             \
    TWIN(id, RACE, .writer = #id)                     \
    {                                                 \
        expect_bytes(0, REGION);                      \
        channels_open();                              \
        char *bytes = map_vertices(REGION).bytes;     \
        draw_slot(0);                                 \
        if (!bug)                                     \
            glFinish();                               \
        require((call) == REGION);                    \
        require(memcmp(bytes, payload, REGION) == 0); \
    }                                                 \
    struct twin

LOADING(loaded_by_read, read(file, bytes, REGION));
LOADING(loaded_by_pread, pread(file, bytes, REGION, 0));
LOADING(loaded_by_pread64, pread64(file, bytes, REGION, 0));
LOADING(loaded_by_readv, readv(file, HALVES, 2));
LOADING(loaded_by_preadv, preadv(file, HALVES, 2, 0));
LOADING(loaded_by_recv, recv(sockets[0], bytes, REGION, MSG_WAITALL));
LOADING(loaded_by_recvfrom, recvfrom(sockets[0], bytes, REGION, MSG_WAITALL, NULL, NULL));
LOADING(loaded_by_recvmsg, recvmsg(sockets[0], MESSAGE, MSG_WAITALL));
LOADING(loaded_by_fread, fread(bytes, VERTEX, COUNT, stream) * VERTEX);
LOADING(loaded_by_fread_unlocked, (fread_unlocked)(bytes, 1, REGION, stream));
LOADING(loaded_by_read_chk, __read_chk(file, bytes, REGION, REGION));
LOADING(loaded_by_pread_chk, __pread_chk(file, bytes, REGION, 0, REGION));
LOADING(loaded_by_pread64_chk, __pread64_chk(file, bytes, REGION, 0, REGION));
LOADING(loaded_by_recv_chk, __recv_chk(sockets[0], bytes, REGION, REGION, MSG_WAITALL));
LOADING(loaded_by_fread_chk, __fread_chk(bytes, REGION, 1, REGION, stream));
LOADING(loaded_by_fread_unlocked_chk, __fread_unlocked_chk(bytes, REGION, 1, REGION, stream));

/* The read offers the whole ring, but the file ends before the slot in flight. */
TWIN(short_read_stops_before_the_range, RACE)
{
    channels_open();
    struct mapped ring = map_vertices(2 * REGION);
    draw_slot(bug ? 0 : 1);
    require(read(file, ring.bytes, 2 * REGION) == REGION);
}

#define SAVING(name, call)                                                                 \
    TWIN(name, EARLY_READ, .writer = #name)                                                \
    {                                                                                      \
        channels_open();                                                                   \
        struct mapped results = map_new(GL_COPY_WRITE_BUFFER, REGION, READBACK, READBACK); \
        char *bytes = results.bytes;                                                       \
        gpu_clear(results.id, 0, REGION, 7);                                               \
        if (!bug)                                                                          \
            glFinish();                                                                    \
        require((call) == REGION);                                                         \
    }                                                                                      \
    struct twin

SAVING(saved_by_write, write(file, bytes, REGION));
SAVING(saved_by_pwrite, pwrite(file, bytes, REGION, 0));
SAVING(saved_by_writev, writev(file, HALVES, 2));
SAVING(saved_by_send, send(sockets[0], bytes, REGION, 0));
SAVING(saved_by_sendmsg, sendmsg(sockets[0], MESSAGE, 0));
SAVING(saved_by_fwrite, fwrite(bytes, 1, REGION, stream));
SAVING(saved_by_fwrite_unlocked, (fwrite_unlocked)(bytes, 1, REGION, stream));

/* Makes mprotect fail for addresses in the buffer. The filter sees the low half of the address. */
static void refuse_mprotect(struct mapped buffer)
{
    uint32_t start = (uintptr_t)buffer.bytes, low_half = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0 : 4;
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) + low_half),
        BPF_STMT(BPF_ALU | BPF_SUB | BPF_K, start),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, buffer.size, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    need_filter(steps, LENGTH(steps));
}

#define REFUSED RACE, .lists = "traps-refused", .gaps = "traps-refused"

TWIN(mprotect_refused, REFUSED)
{
    expect_bytes(0, REGION);
    struct mapped vertices = map_vertices(REGION);
    run_shader_once();
    refuse_mprotect(vertices);
    draw_then_overwrite(vertices, bug);
}

TWIN(memory_map_count_exhausted, REFUSED)
{
    enum { MOST_PAGES = 1 << 21 };
    need_software_driver();
    draw_then_overwrite(map_vertices(REGION), false);
    struct mapped vertices = map_vertices(3 * REGION); /* protecting its middle splits its area */
    glVertexAttribIPointer(0, 4, GL_UNSIGNED_INT, VERTEX, AT(REGION));
    vertices.bytes += REGION;
    glDrawArrays(GL_POINTS, 0, 1);
    glFinish();
    size_t size = (size_t)MOST_PAGES * PAGE, split = 0;
    char *pages = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(pages != MAP_FAILED);
    while (split < size && mprotect(pages + split, PAGE, PROT_READ) == 0)
        split += 2 * PAGE;
    if (split == size)
        skip("a lower vm.max_map_count");
    draw_then_overwrite(vertices, bug);
    munmap(pages, size);
}

static size_t count_areas(void)
{
    size_t count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    require(maps);
    for (int letter; (letter = getc(maps)) != EOF;)
        count += letter == '\n';
    fclose(maps);
    return count;
}

TWIN(padded_rows_take_few_areas, RACE)
{
    enum { ROWS = 1000, PITCH = 2 * PAGE, WIDTH = PITCH / 4 - 64 };
    GLuint texture;
    struct mapped staging = map_new(GL_PIXEL_UNPACK_BUFFER, (size_t)ROWS * PITCH, COHERENT, COHERENT);
    glCreateTextures(GL_TEXTURE_2D, 1, &texture);
    glTextureStorage2D(texture, 1, GL_RGBA8, WIDTH, ROWS);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, PITCH / 4);
    size_t before = count_areas();
    glTextureSubImage2D(texture, 0, 0, 0, WIDTH, ROWS, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    require(count_areas() < before + ROWS / 2);
    scribble(staging.bytes + (ROWS - 1) * PITCH + (bug ? 0 : 4 * WIDTH), 4);
    glFinish();
}

TWIN(countless_unmapped_buffers_leave_areas, .rule = "write-past-mapping", .gaps = "persistent-overrun")
{
    enum { BUFFERS = 12000 };
    need_software_driver();
    size_t before = count_areas();
    FILE *setting = fopen("/proc/sys/vm/max_map_count", "r");
    char text[32];
    require(setting && fgets(text, sizeof text, setting) && fclose(setting) == 0);
    size_t limit = strtoul(text, NULL, 10);
    for (int i = 0; i < BUFFERS; i++) {
        struct mapped mesh = map_new(GL_ARRAY_BUFFER, VERTEX, COHERENT, COHERENT);
        if (i % 2)
            glUnmapNamedBuffer(mesh.id);
    }
    require(count_areas() < before + limit / 8);
    buffer_with(GL_ARRAY_BUFFER, PAGE, NULL);
    scribble(glMapBufferRange(GL_ARRAY_BUFFER, 0, VERTEX, GL_MAP_WRITE_BIT), VERTEX + bug);
    glUnmapBuffer(GL_ARRAY_BUFFER);
}

TWIN(zeros_read_past_a_map, .rule = "write-past-mapping")
{
    buffer_with(GL_ARRAY_BUFFER, PAGE, NULL);
    char *bytes = glMapBuffer(GL_ARRAY_BUFFER, GL_WRITE_ONLY);
    require(read(open("/dev/zero", O_RDONLY), bytes, PAGE + bug) == PAGE + bug);
    glUnmapBuffer(GL_ARRAY_BUFFER);
}

/* The page is open only while the call lasts. */
TWIN(early_read_after_saving_another_result, EARLY_READ, .writer = "peek", .faults = true)
{
    struct mapped results = map_new(GL_COPY_WRITE_BUFFER, PAGE, READBACK, READBACK);
    need_software_driver();
    gpu_clear(results.id, 0, 4, 1);
    require(write(memfd_create("saved", 0), results.bytes + 4, 100) == 100);
    if (!bug)
        glFinish();
    checksum_add(peek(results.bytes));
}

enum { PICTURE = 8 * PAGE + 100 };
static int recording[2];

static void *record_picture(void *picture)
{
    require(write(recording[1], picture, PICTURE) == PICTURE && !close(recording[1]));
    return NULL;
}

/* The next picture begins on the last page of one that a thread is still writing to a pipe. */
TWIN(readback_beside_a_blocked_write, EARLY_READ, .writer = "peek", .faults = true)
{
    static char copy[PICTURE];
    struct mapped ring = map_new(GL_COPY_WRITE_BUFFER, 2 * PICTURE, READBACK, READBACK);
    pthread_t recorder;
    gpu_clear(ring.id, 0, PICTURE, 1);
    glFinish();
    require(!pipe(recording) && fcntl(recording[1], F_SETPIPE_SZ, PAGE) > 0 &&
            !pthread_create(&recorder, NULL, record_picture, ring.bytes) && read(recording[0], copy, 1) == 1);
    gpu_clear(ring.id, PICTURE, PICTURE, 2);
    while (read(recording[0], copy, sizeof copy) > 0)
        continue;
    pthread_join(recorder, NULL);
    if (!bug)
        glFinish();
    checksum_add(peek(ring.bytes + PICTURE + 2 * PAGE));
}
