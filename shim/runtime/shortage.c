#include "shim/runtime/shortage.h"
#include "shim/loader/entries.h"
#include "shim/runtime/contexts.h"
#include "shim/runtime/process.h"
#include "shim/traps/regions.h"
#include <errno.h>

static int stand_ins;

void shortage_begin(void)
{
    if (__atomic_exchange_n(&process_stopped, true, __ATOMIC_RELAXED))
        return;
    host_unchecked(UNCHECKED_OUT_OF_MEMORY);
    regions_close(false);
}

void host_count_bounce(int change)
{
    __atomic_add_fetch(&stand_ins, change, __ATOMIC_RELAXED);
}

bool shortage_has_stand_ins(void)
{
    return __atomic_load_n(&process_stopped, __ATOMIC_RELAXED) &&
           __atomic_load_n(&stand_ins, __ATOMIC_RELAXED);
}

static GLenum binding_of(GLenum target)
{
#define TARGET(name)                                   \
    {                                                  \
        GL_##name##_BUFFER, GL_##name##_BUFFER_BINDING \
    }
    static const GLenum pairs[][2] = {
        TARGET(ARRAY),         TARGET(ELEMENT_ARRAY),      TARGET(PIXEL_PACK), TARGET(PIXEL_UNPACK),
        TARGET(COPY_READ),     TARGET(COPY_WRITE),         TARGET(UNIFORM),    TARGET(SHADER_STORAGE),
        TARGET(DRAW_INDIRECT), TARGET(DISPATCH_INDIRECT),  TARGET(PARAMETER),  TARGET(ATOMIC_COUNTER),
        TARGET(TEXTURE),       TARGET(TRANSFORM_FEEDBACK), TARGET(QUERY)};
#undef TARGET
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (pairs[i][0] == target)
            return pairs[i][1];
    return GL_NONE;
}

/* Where the context lacks the target, this raises the very error that the program's own call will. */
GLuint shortage_bound_buffer(GLenum target)
{
    int saved = errno;
    void (*get)(GLenum, GLint *) = entries_driver_function(contexts_current_is_egl(), "glGetIntegerv");
    GLint name = 0;
    if (get && binding_of(target))
        get(binding_of(target), &name);
    errno = saved;
    return name;
}
