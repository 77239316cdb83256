#include "reports/record/location.h"
#include <string.h>

static bool has_prefix(const char *string, const char *const *prefixes)
{
    for (; string && *prefixes; prefixes++)
        if (prefix_skip(&string, *prefixes))
            return true;
    return false;
}

/* Template functions are demangled with their result type in front. */
static const char *function_name(const char *function)
{
    const char *name = function;
    for (int depth = 0; *function && (depth || *function != '('); function++) {
        depth += (*function == '<') - (*function == '>');
        if (*function == ' ' && !depth)
            name = function + 1;
    }
    return name;
}

bool location_is_system(const struct location *location)
{
    static const char *const modules[] = {"libc.so",    "libc-2.",    "libstdc++.so", "libc++.so",
                                          "libasan.so", "libtsan.so", "libclang_rt.", NULL};
    static const char *const folders[] = {"/usr/include/", "/usr/lib/", NULL};
    /* clang links a sanitizer's runtime into the program, where an interceptor also has libc's name. */
    static const char *const runtimes[] = {"__interceptor_", "___interceptor_", "__asan", "__tsan",
                                           "__msan",         "__sanitizer",     NULL};
    static const char *const intercepted[] = {"memcpy", "memmove", "memset", "memcmp", "bcmp", "bzero", NULL};
    const char *function = location->function, *file = location->file;
    if (has_prefix(location->module, modules) || has_prefix(function, runtimes))
        return true;
    if (file)
        return has_prefix(file, folders) || strstr(file, "/include/c++/") || strstr(file, "/libsanitizer/") ||
               strstr(file, "compiler-rt/lib/");
    for (const char *const *name = intercepted; function && *name; name++)
        if (strcmp(function, *name) == 0)
            return true;
    return function && strncmp(function_name(function), "std::", strlen("std::")) == 0;
}

bool location_is_main(const struct location *location)
{
    return location->function && strcmp(location->function, "main") == 0;
}

static const struct location *first_own(const struct locations *stack, size_t from)
{
    for (size_t i = from; i < stack->count; i++)
        if (!stack->items[i].system)
            return &stack->items[i];
    return NULL;
}

const struct location *locations_blame(const struct locations *stack)
{
    const struct location *own = first_own(stack, 0);
    return own || !stack->count ? own : stack->items;
}

const struct location *locations_caller(const struct locations *stack, const struct location *callee)
{
    return callee && !location_is_main(callee) ? first_own(stack, (size_t)(callee - stack->items) + 1) : NULL;
}

bool locations_coincide(const struct locations *a, const struct locations *b)
{
    return a->count && b->count && a->items->offset == b->items->offset &&
           strcmp(a->items->module, b->items->module) == 0;
}

void text_place(struct text *text, const struct location *location)
{
    if (!location)
        text_format(text, "an unknown place");
    else if (location->file && location->line)
        text_format(text, "%s:%u", location->file, location->line);
    else if (location->module && *location->module)
        text_format(text, "%s+0x%llx", location->module, (unsigned long long)location->offset);
    else
        text_format(text, "0x%llx", (unsigned long long)location->offset);
}

static void text_frame(struct text *text, const struct location *location)
{
    if (location && location->function)
        text_format(text, "%s  ", location->function);
    text_style(text, STYLE_FAINT);
    text_place(text, location);
    text_style(text, STYLE_PLAIN);
}

void text_site(struct text *text, const struct locations *stack)
{
    const struct location *location = locations_blame(stack), *caller = locations_caller(stack, location);
    text_frame(text, location);
    if (!caller)
        return;
    text_format(text, ", from ");
    text_frame(text, caller);
}

/* Without its result, template arguments and parameters. */
static void text_bare_name(struct text *text, const char *function)
{
    const char *name = function_name(function);
    for (int depth = 0; *name && (depth || *name != '('); name++) {
        depth += *name == '<';
        if (!depth)
            text_append(text, name, 1);
        depth -= *name == '>' && depth;
    }
    if (strncmp(name, "()(", strlen("()(")) == 0)
        text_format(text, "()");
}

/* The outermost of them is the one that the user's code called. */
static void text_folded(struct text *text, const struct locations *stack, unsigned first, unsigned last)
{
    const struct location *called = &stack->items[last];
    text_style(text, STYLE_FAINT);
    text_format(text, "    #%u", first);
    if (last > first)
        text_format(text, "-%u", last);
    text_format(text, " (");
    text_bare_name(text, called->function ? called->function : called->module);
    text_format(text, ")");
    text_style(text, STYLE_PLAIN);
    text_format(text, "\n");
}

void text_stack(struct text *text, const struct locations *stack)
{
    unsigned next = 0;
    for (const struct location *at = locations_blame(stack); at; at = locations_caller(stack, at)) {
        unsigned number = (unsigned)(at - stack->items);
        if (number > next)
            text_folded(text, stack, next, number - 1);
        next = number + 1;
        text_format(text, "    #%u ", number);
        text_frame(text, at);
        text_format(text, "%s\n", at->inlined ? " (inlined)" : "");
    }
}
