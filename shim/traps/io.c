/* Calls in which the kernel touches the program's memory. On a protected page they would fail or come up
 * short, so the page is opened first; they are never retried. A signal handler may call all of them. */
#include "shim/loader/hook.h"
#include "shim/traps/fault.h"
#include <aio.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#define STORES(bytes, size) fault_prepare(bytes, size, ACCESS_STORE, call.pc)
#define LOADS(bytes, size) fault_prepare(bytes, size, ACCESS_LOAD, call.pc)

/* The plain names take a `long` offset, whatever off_t is in this build. */
#define SIMPLE(type, names, touch, arguments, ...) \
    SYSTEM_HOOK(type, names, __VA_ARGS__)          \
    {                                              \
        touch;                                     \
        return forward arguments;                  \
    }

static void prepare_parts(const struct iovec *parts, size_t count, enum access_kind kind, struct call call)
{
    for (size_t i = 0; regions_high && parts && count <= IOV_MAX && i < count; i++)
        fault_prepare(parts[i].iov_base, parts[i].iov_len, kind, call.pc);
}

static void prepare_message(const struct msghdr *message, enum access_kind kind, struct call call)
{
    if (regions_high && message)
        prepare_parts(message->msg_iov, message->msg_iovlen, kind, call);
}

static void prepare_messages(const struct mmsghdr *messages, unsigned count, enum access_kind kind,
                             struct call call)
{
    for (size_t i = 0; messages && i < lesser(count, IOV_MAX); i++)
        prepare_message(&messages[i].msg_hdr, kind, call);
}

/* On 32-bit systems `struct aiocb64` differs only after these members. */
static void prepare_requests(struct aiocb *const *requests, int count, struct call call)
{
    for (int i = 0; regions_high && requests && i < count; i++)
        if (requests[i] && requests[i]->aio_lio_opcode != LIO_NOP)
            fault_prepare((void *)requests[i]->aio_buf, requests[i]->aio_nbytes,
                          requests[i]->aio_lio_opcode == LIO_READ ? ACCESS_STORE : ACCESS_LOAD, call.pc);
}

#define BYTES (int, fd), (void *, bytes), (size_t, size)
#define PARTS (int, fd), (const struct iovec *, parts), (int, count)
#define SCATTERS prepare_parts(parts, count, ACCESS_STORE, call)
#define GATHERS prepare_parts(parts, count, ACCESS_LOAD, call)

// clang-format off
SIMPLE(ssize_t, (read), STORES(bytes, size), (fd, bytes, size), BYTES)
SIMPLE(ssize_t, (__read_chk), STORES(bytes, size), (fd, bytes, size, room), BYTES, (size_t, room))
SIMPLE(ssize_t, (pread), STORES(bytes, size), (fd, bytes, size, at), BYTES, (long, at))
SIMPLE(ssize_t, (pread64), STORES(bytes, size), (fd, bytes, size, at), BYTES, (int64_t, at))
SIMPLE(ssize_t, (__pread_chk), STORES(bytes, size), (fd, bytes, size, at, room), BYTES, (long, at), (size_t, room))
SIMPLE(ssize_t, (__pread64_chk), STORES(bytes, size), (fd, bytes, size, at, room), BYTES, (int64_t, at), (size_t, room))
SIMPLE(ssize_t, (readv), SCATTERS, (fd, parts, count), PARTS)
SIMPLE(ssize_t, (preadv), SCATTERS, (fd, parts, count, at), PARTS, (long, at))
SIMPLE(ssize_t, (preadv64), SCATTERS, (fd, parts, count, at), PARTS, (int64_t, at))
SIMPLE(ssize_t, (preadv2), SCATTERS, (fd, parts, count, at, flags), PARTS, (long, at), (int, flags))
SIMPLE(ssize_t, (preadv64v2), SCATTERS, (fd, parts, count, at, flags), PARTS, (int64_t, at), (int, flags))
SIMPLE(ssize_t, (recv), STORES(bytes, size), (fd, bytes, size, flags), BYTES, (int, flags))
SIMPLE(ssize_t, (__recv_chk), STORES(bytes, size), (fd, bytes, size, room, flags), BYTES, (size_t, room), (int, flags))
SIMPLE(ssize_t, (recvfrom), STORES(bytes, size), (fd, bytes, size, flags, from, from_size),
       BYTES, (int, flags), (void *, from), (socklen_t *, from_size))
SIMPLE(ssize_t, (__recvfrom_chk), STORES(bytes, size), (fd, bytes, size, room, flags, from, from_size),
       BYTES, (size_t, room), (int, flags), (void *, from), (socklen_t *, from_size))
SIMPLE(ssize_t, (recvmsg), prepare_message(message, ACCESS_STORE, call), (fd, message, flags),
       (int, fd), (struct msghdr *, message), (int, flags))
SIMPLE(int, (recvmmsg), prepare_messages(messages, count, ACCESS_STORE, call), (fd, messages, count, flags, timeout),
       (int, fd), (struct mmsghdr *, messages), (unsigned, count), (int, flags), (void *, timeout))
SIMPLE(ssize_t, (getrandom), STORES(bytes, size), (bytes, size, flags), (void *, bytes), (size_t, size), (unsigned, flags))
SIMPLE(size_t, (fread, fread_unlocked), STORES(bytes, size * count), (bytes, size, count, file),
       (void *, bytes), (size_t, size), (size_t, count), (void *, file))
SIMPLE(size_t, (__fread_chk, __fread_unlocked_chk), STORES(bytes, size * count), (bytes, room, size, count, file),
       (void *, bytes), (size_t, room), (size_t, size), (size_t, count), (void *, file))

SIMPLE(ssize_t, (write), LOADS(bytes, size), (fd, bytes, size), BYTES)
SIMPLE(ssize_t, (pwrite), LOADS(bytes, size), (fd, bytes, size, at), BYTES, (long, at))
SIMPLE(ssize_t, (pwrite64), LOADS(bytes, size), (fd, bytes, size, at), BYTES, (int64_t, at))
SIMPLE(ssize_t, (writev), GATHERS, (fd, parts, count), PARTS)
SIMPLE(ssize_t, (pwritev), GATHERS, (fd, parts, count, at), PARTS, (long, at))
SIMPLE(ssize_t, (pwritev64), GATHERS, (fd, parts, count, at), PARTS, (int64_t, at))
SIMPLE(ssize_t, (pwritev2), GATHERS, (fd, parts, count, at, flags), PARTS, (long, at), (int, flags))
SIMPLE(ssize_t, (pwritev64v2), GATHERS, (fd, parts, count, at, flags), PARTS, (int64_t, at), (int, flags))
SIMPLE(ssize_t, (send), LOADS(bytes, size), (fd, bytes, size, flags), BYTES, (int, flags))
SIMPLE(ssize_t, (sendto), LOADS(bytes, size), (fd, bytes, size, flags, to, to_size),
       BYTES, (int, flags), (const void *, to), (socklen_t, to_size))
SIMPLE(ssize_t, (sendmsg), prepare_message(message, ACCESS_LOAD, call), (fd, message, flags),
       (int, fd), (const struct msghdr *, message), (int, flags))
SIMPLE(int, (sendmmsg), prepare_messages(messages, count, ACCESS_LOAD, call), (fd, messages, count, flags),
       (int, fd), (struct mmsghdr *, messages), (unsigned, count), (int, flags))
SIMPLE(size_t, (fwrite, fwrite_unlocked), LOADS(bytes, size * count), (bytes, size, count, file),
       (const void *, bytes), (size_t, size), (size_t, count), (void *, file))

SIMPLE(int, (aio_read, aio_read64), STORES((void *)request->aio_buf, request->aio_nbytes), (request), (struct aiocb *, request))
SIMPLE(int, (aio_write, aio_write64), LOADS((void *)request->aio_buf, request->aio_nbytes), (request), (struct aiocb *, request))
SIMPLE(int, (lio_listio, lio_listio64), prepare_requests(requests, count, call), (mode, requests, count, event),
       (int, mode), (struct aiocb *const *, requests), (int, count), (void *, event))
// clang-format on

/* Some runtimes make the same calls by number. */
SYSTEM_HOOK(long, (syscall), (long, number), (long, fd), (long, bytes), (long, size), (long, d), (long, e),
            (long, f))
{
    if (number == SYS_read || number == SYS_pread64)
        STORES((void *)bytes, size);
    else if (number == SYS_write || number == SYS_pwrite64)
        LOADS((void *)bytes, size);
    else if (number == SYS_readv || number == SYS_preadv || number == SYS_preadv2)
        prepare_parts((void *)bytes, size, ACCESS_STORE, call);
    return ((long (*)(long, ...))(void *)forward)(number, fd, bytes, size, d, e, f);
}
