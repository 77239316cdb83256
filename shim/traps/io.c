/* Calls in which the kernel touches the program's memory. On a protected page they would fail or come up
 * short, so the page is opened first. A signal handler may call all of them. */
#include "shim/loader/hook.h"
#include "shim/traps/kernel.h"
#include <aio.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#define STORES(bytes, size) kernel_prepare(kernel, bytes, size, ACCESS_STORE)
#define LOADS(bytes, size) kernel_prepare(kernel, bytes, size, ACCESS_LOAD)

/* The plain names take a `long` offset, whatever off_t is in this build. */
#define SIMPLE(type, names, touch, arguments, ...)                         \
    SYSTEM_HOOK(type, names, __VA_ARGS__)                                  \
    {                                                                      \
        struct kernel_call *kernel = &(struct kernel_call){call.pc, NULL}; \
        touch;                                                             \
        type result = forward arguments;                                   \
        kernel_finish(kernel);                                             \
        return result;                                                     \
    }

static void prepare_parts(const struct iovec *parts, size_t count, enum access_kind kind,
                          struct kernel_call *kernel)
{
    for (size_t i = 0; regions_high && parts && count <= IOV_MAX && i < count; i++)
        kernel_prepare(kernel, parts[i].iov_base, parts[i].iov_len, kind);
}

static void prepare_message(const struct msghdr *message, enum access_kind kind, struct kernel_call *kernel)
{
    if (regions_high && message)
        prepare_parts(message->msg_iov, message->msg_iovlen, kind, kernel);
}

static void prepare_messages(const struct mmsghdr *messages, unsigned count, enum access_kind kind,
                             struct kernel_call *kernel)
{
    for (size_t i = 0; messages && i < lesser(count, IOV_MAX); i++)
        prepare_message(&messages[i].msg_hdr, kind, kernel);
}

/* These go on after the call. On 32-bit systems `struct aiocb64` differs only after these members. */
static void prepare_request(const struct aiocb *request, enum access_kind kind, struct kernel_call *kernel)
{
    kernel_prepare(kernel, (void *)request->aio_buf, request->aio_nbytes, kind);
    if (kernel->bytes)
        kernel_stand_down();
}

static void prepare_requests(struct aiocb *const *requests, int count, struct kernel_call *kernel)
{
    for (int i = 0; regions_high && requests && i < count; i++)
        if (requests[i] && requests[i]->aio_lio_opcode != LIO_NOP)
            prepare_request(requests[i], requests[i]->aio_lio_opcode == LIO_READ ? ACCESS_STORE : ACCESS_LOAD,
                            kernel);
}

static bool is_readable(int fd)
{
    int saved = errno, flags = regions_high ? fcntl(fd, F_GETFL) : 0;
    errno = saved;
    return (flags & O_ACCMODE) == O_RDONLY;
}

#define BYTES (int, fd), (void *, bytes), (size_t, size)
#define PARTS (int, fd), (const struct iovec *, parts), (int, count)
#define BETWEEN_PROCESSES                                                                                \
    (int, fd), (const struct iovec *, parts), (size_t, count), (const void *, far), (size_t, far_count), \
        (long, flags)
#define SCATTERS prepare_parts(parts, count, ACCESS_STORE, kernel)
#define GATHERS prepare_parts(parts, count, ACCESS_LOAD, kernel)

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
SIMPLE(ssize_t, (recvmsg), prepare_message(message, ACCESS_STORE, kernel), (fd, message, flags),
       (int, fd), (struct msghdr *, message), (int, flags))
SIMPLE(int, (recvmmsg), prepare_messages(messages, count, ACCESS_STORE, kernel), (fd, messages, count, flags, timeout),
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
SIMPLE(ssize_t, (sendmsg), prepare_message(message, ACCESS_LOAD, kernel), (fd, message, flags),
       (int, fd), (const struct msghdr *, message), (int, flags))
SIMPLE(int, (sendmmsg), prepare_messages(messages, count, ACCESS_LOAD, kernel), (fd, messages, count, flags),
       (int, fd), (struct mmsghdr *, messages), (unsigned, count), (int, flags))
SIMPLE(size_t, (fwrite, fwrite_unlocked), LOADS(bytes, size * count), (bytes, size, count, file),
       (const void *, bytes), (size_t, size), (size_t, count), (void *, file))

SIMPLE(int, (getentropy), STORES(bytes, size), (bytes, size), (void *, bytes), (size_t, size))
SIMPLE(ssize_t, (vmsplice), prepare_parts(parts, count, is_readable(fd) ? ACCESS_STORE : ACCESS_LOAD, kernel),
       (fd, parts, count, flags), (int, fd), (const struct iovec *, parts), (size_t, count), (unsigned, flags))
SIMPLE(ssize_t, (process_vm_readv), SCATTERS, (fd, parts, count, far, far_count, flags), BETWEEN_PROCESSES)
SIMPLE(ssize_t, (process_vm_writev), GATHERS, (fd, parts, count, far, far_count, flags), BETWEEN_PROCESSES)
SIMPLE(ssize_t, (msgrcv), STORES(bytes, size + sizeof(long)), (fd, bytes, size, kind, flags), BYTES, (long, kind), (int, flags))
SIMPLE(ssize_t, (mq_receive), STORES(bytes, size), (fd, bytes, size, priority), BYTES, (void *, priority))
SIMPLE(ssize_t, (mq_timedreceive), STORES(bytes, size), (fd, bytes, size, priority, timeout), BYTES, (void *, priority), (void *, timeout))

SIMPLE(int, (aio_read, aio_read64), prepare_request(request, ACCESS_STORE, kernel), (request), (struct aiocb *, request))
SIMPLE(int, (aio_write, aio_write64), prepare_request(request, ACCESS_LOAD, kernel), (request), (struct aiocb *, request))
SIMPLE(int, (lio_listio, lio_listio64), prepare_requests(requests, count, kernel), (mode, requests, count, event),
       (int, mode), (struct aiocb *const *, requests), (int, count), (void *, event))
// clang-format on

/* Which bytes the following calls touch is not known, but they fail whole. So they are made again, with every
 * page open. Another thread can have protected it once more by then. */
static OUT_OF_LINE bool may_retry(int *tries, int old_errno)
{
    enum { MOST_TRIES = 8 };
    if (errno != EFAULT || ++*tries == MOST_TRIES || !kernel_open_all())
        return false;
    errno = old_errno;
    return true;
}

#define RETURN_RETRIED(failure, attempt)                                  \
    for (int tries = 0, old_errno = errno;;) {                            \
        __auto_type result = attempt;                                     \
        if (LIKELY(result != (failure)) || !may_retry(&tries, old_errno)) \
            return result;                                                \
    }
#define RETRIED(type, failure, ...)                                                                    \
    SYSTEM_HOOK(type, (__VA_ARGS__), (long, a), (long, b), (long, c), (long, d), (long, e), (long, f)) \
    {                                                                                                  \
        RETURN_RETRIED(failure, ((type(*)(long, ...))(void *)forward)(a, b, c, d, e, f))               \
    }

// clang-format off
RETRIED(int, -1, ioctl, getsockopt, setsockopt, msgsnd, mq_send, mq_timedsend)
RETRIED(int, -1, stat, stat64, fstat, fstat64, lstat, lstat64, fstatat, fstatat64, statx)
RETRIED(ssize_t, -1, readlink, readlinkat, getxattr, fgetxattr, lgetxattr, getdents64)
RETRIED(char *, NULL, getcwd)
// clang-format on

/* Some runtimes make the same calls by number. */
static void prepare_by_number(long number, void *bytes, long size, struct kernel_call *kernel)
{
    switch (number) {
    case SYS_read:
    case SYS_pread64:
    case SYS_recvfrom:
        STORES(bytes, size);
        break;
    case SYS_write:
    case SYS_pwrite64:
    case SYS_sendto:
        LOADS(bytes, size);
        break;
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_process_vm_readv:
        prepare_parts(bytes, size, ACCESS_STORE, kernel);
        break;
    case SYS_writev:
    case SYS_pwritev:
    case SYS_pwritev2:
    case SYS_process_vm_writev:
        prepare_parts(bytes, size, ACCESS_LOAD, kernel);
        break;
    case SYS_recvmsg:
    case SYS_sendmsg:
        prepare_message(bytes, number == SYS_recvmsg ? ACCESS_STORE : ACCESS_LOAD, kernel);
        break;
    case SYS_recvmmsg:
    case SYS_sendmmsg:
        prepare_messages(bytes, size, number == SYS_recvmmsg ? ACCESS_STORE : ACCESS_LOAD, kernel);
        break;
    case SYS_io_setup:
    case SYS_io_uring_setup:
    case SYS_vmsplice:
        kernel_stand_down();
        break;
    default:
        break;
    }
}

SYSTEM_HOOK(long, (syscall), (long, number), (long, a), (long, b), (long, c), (long, d), (long, e), (long, f))
{
    struct kernel_call prepared __attribute__((cleanup(kernel_finish))) = {call.pc, NULL},
                                *kernel = &prepared;
    if (number == SYS_getrandom)
        STORES((void *)a, b);
    else
        prepare_by_number(number, (void *)b, c, kernel);
    RETURN_RETRIED(-1, ((long (*)(long, ...))(void *)forward)(number, a, b, c, d, e, f))
}
