#include "shim/traps/alignment.h"
#include "shim/loader/hook.h"

static __thread size_t given_size __attribute__((tls_model("initial-exec")));
static __thread size_t wanted __attribute__((tls_model("initial-exec")));
static __thread void *given __attribute__((tls_model("initial-exec")));

void alignment_begin(size_t size)
{
    wanted = size;
    given = NULL;
}

void *alignment_end(size_t *size)
{
    *size = given_size;
    wanted = 0;
    return given;
}

SYSTEM_HOOK(int, (posix_memalign), (void **, memory), (size_t, alignment), (size_t, size))
{
    /* The driver adds a little to the size that the program asked for. */
    if (LIKELY(!wanted) || size - wanted >= host_page_size || alignment > host_page_size)
        return forward(memory, alignment, size);
    given_size = whole_pages(size);
    int error = forward(memory, host_page_size, given_size);
    given = error ? NULL : *memory;
    if (given)
        memset((char *)given + wanted, 0, given_size - wanted);
    return error;
}
