/* A child starts with the signal mask that the program asked for. The C library reads the real one for it,
 * past the hooks, so SIGSEGV is really blocked while these calls last. */
#include "shim/loader/hook.h"
#include "shim/traps/masks.h"

#define SPAWN(type, names, arguments, ...) \
    SYSTEM_HOOK(type, names, __VA_ARGS__)  \
    {                                      \
        uint64_t mask = masks_reveal();    \
        type result = forward arguments;   \
        masks_restore(mask);               \
        return result;                     \
    }

// clang-format off
SPAWN(int, (posix_spawn, posix_spawnp), (child, path, actions, attributes, arguments, variables),
      (void *, child), (const char *, path), (const void *, actions), (const void *, attributes),
      (char *const *, arguments), (char *const *, variables))
SPAWN(int, (system), (command), (const char *, command))
SPAWN(void *, (popen), (command, mode), (const char *, command), (const char *, mode))
// clang-format on
