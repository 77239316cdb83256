// A loader whose objects load themselves as the library starts. It also uses a variable of another library.
#include <EGL/egl.h>
#include <cstdlib>

struct Function {
    const char *name;
    void (*address)();
    explicit Function(const char *wanted) : name(wanted), address(eglGetProcAddress(wanted))
    {
    }
};

Function glBufferData("glBufferData");
inline Function glBufferSubData("glBufferSubData");
extern void (*glFinish)();
void (**address_inside)() = &glBufferData.address;

static struct Check {
    Check()
    {
        if (glFinish || !glBufferSubData.address || *address_inside != eglGetProcAddress(glBufferData.name))
            std::abort();
        glFinish = eglGetProcAddress("glFinish");
    }
} check;
