/* opener WORDS LIBRARY HOW ok|bug: opens a library as WORDS say, and runs its scenario. */
#include "tests/twins/loaders/loader.h"
#include <dlfcn.h>

static void *open_library(const char *words, const char *path)
{
    int mode = (strstr(words, "lazy") ? RTLD_LAZY : RTLD_NOW) | (strstr(words, "deep") ? RTLD_DEEPBIND : 0) |
               (strstr(words, "global") ? RTLD_GLOBAL : 0);
    void *library = strstr(words, "namespace") ? dlmopen(LM_ID_NEWLM, path, mode) : dlopen(path, mode);
    require(library);
    return library;
}

int main(int argc, char **argv)
{
    require(argc == 5);
    if (strstr(argv[1], "primed")) /* so that the library is all that its dlopen loads */
        require(dlopen("libOpenGL.so.0", RTLD_NOW) && dlopen("libGLX.so.0", RTLD_NOW) &&
                dlopen("libEGL.so.1", RTLD_NOW));
    if (strstr(argv[1], "again"))
        require(dlclose(open_library(argv[1], argv[2])) == 0);
    void *library = open_library(argv[1], argv[2]);
    if (strstr(argv[1], "namespace")) /* Mesa cannot start there: it opens its driver with RTLD_GLOBAL */
        return puts("finished") < 0;
    return ((__typeof__(&scenario_run))dlsym(library, "scenario_run"))(argv[3], !strcmp(argv[4], "bug"));
}
