/* Knows nothing of GL: runs the scenario from a plugin, which it finds by RUNPATH and unloads before exit. */
#include "tests/twins/loaders/loader.h"
#include <dlfcn.h>

int main(int argc, char **argv)
{
    void *plugin = dlopen("libscenario.so", RTLD_NOW | RTLD_LOCAL);
    require(plugin && argc == 3);
    int status =
        ((__typeof__(&scenario_run))dlsym(plugin, "scenario_run"))(argv[1], strcmp(argv[2], "bug") == 0);
    require(dlclose(plugin) == 0 && !dlopen("libscenario.so", RTLD_NOW | RTLD_NOLOAD));
    return status;
}
