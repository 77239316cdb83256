/* The three ways in which a call can name its buffer, so that they can share one body. */
#ifndef SHIM_HOOKS_KEYS_H
#define SHIM_HOOKS_KEYS_H

#include "shim/loader/hook.h"
#include "tracker/command/map.h"

/* Hooks the bound, the direct and the EXT_direct_state_access form of a call. `body` is a function that
 * takes the call, its `forward`, the buffer's key and then `arguments`. */
#define BUFFER_HOOKS(type, body, bound, named, extension, arguments, ...) \
    BUFFER_HOOK(type, body, bound, BY_TARGET, arguments, __VA_ARGS__)     \
    BUFFER_HOOK(type, body, named, BY_NAME, arguments, __VA_ARGS__)       \
    BUFFER_HOOK(type, body, extension, BY_NAME_OR_NEW, arguments, __VA_ARGS__)

#define BUFFER_HOOK(type, body, names, by, arguments, ...)                                      \
    HOOK(type, names, (GLuint, buffer)__VA_OPT__(, ) __VA_ARGS__)                               \
    {                                                                                           \
        return body(call, forward, (struct buffer_key){by, buffer} BUFFER_ARGUMENTS arguments); \
    }
#define BUFFER_ARGUMENTS(...) __VA_OPT__(, ) __VA_ARGS__

/* Once checking has stopped, passes on what the program wrote in place of the driver's memory. */
#define RESCUE_MAP(key, ends) \
    TRACK_STAND_IN((key).by == BY_TARGET ? (key).value : GL_NONE, (key).value, map_rescue(group, name, ends))

#endif
