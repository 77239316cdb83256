#include <dlfcn.h>

void *bystander_next(const char *name)
{
    return dlsym(RTLD_NEXT, name);
}
