#include "shim/compiler/recorder.h"
#include "shim/compiler/expressions.h"
#include "shim/compiler/glsl.h"
#include "shim/compiler/splice.h"
#include "shim/compiler/usage.h"
#include "shim/compiler/walk.h"

enum { SLOT_WORDS = sizeof(struct slot_record) / sizeof(uint32_t) };
#define WORD(member) ((unsigned)(offsetof(struct slot_record, member) / sizeof(uint32_t)))

/* The program's names cannot clash with these: they come first, and those outside functions have a prefix.
 * The test before each atomic is what keeps a large draw fast. */
static void declare_record(const struct job *job, bool with_binding, struct text *out)
{
    text_print(out, "layout(std430%s) buffer " RECORD_BLOCK " { highp uint glsan_words[]; };\n",
               with_binding ? format(", binding = %u", job->watch->watch.binding) : "");
    text_print(out,
               "void glsan_fault(highp uint slot, highp int index, highp uint count) {\n"
               "  if (glsan_words[slot + %uu] == 0u && atomicOr(glsan_words[slot + %uu], 1u) == 0u) {\n"
               "    glsan_words[slot + %uu] = uint(index);\n"
               "    glsan_words[slot + %uu] = count;\n"
               "  }\n"
               "}\n",
               WORD(faulted), WORD(faulted), WORD(index), WORD(length));
    text_print(
        out,
        "void glsan_mark(highp uint slot, highp int index, highp uint scale, highp uint rest,\n"
        "                bool must_fit) {\n"
        "  highp uint limit = glsan_words[slot + %uu], element = uint(index) * scale + rest;\n"
        "  if (uint(index) <= limit / scale && element < limit) {\n"
        "    element >>= glsan_words[slot + %uu];\n"
        "    highp uint word = glsan_words[slot + %uu] + (element >> 5u), bit = 1u << (element & 31u);\n"
        "    if ((glsan_words[word] & bit) == 0u) atomicOr(glsan_words[word], bit);\n"
        "  } else if (must_fit) {\n"
        "    glsan_fault(slot, index, min(uint(index), (limit + scale - 1u) / scale));\n"
        "  }\n"
        "}\n",
        WORD(limit), WORD(shift), WORD(bitmap));
}

/* The elements of a site are numbered in steps of this many bytes, which divides every stride. */
static uint32_t common_stride(const struct site *site)
{
    uint32_t divisor = 0;
    for (EACH(index, site->indices)) {
        for (uint32_t other = index->stride, rest; other; divisor = other, other = rest)
            rest = divisor % other;
    }
    if (!divisor)
        refuse("%s has no stride", site->text);
    return divisor;
}

static uint32_t element_count(const struct site *site)
{
    uint64_t count = 1;
    for (EACH(index, site->indices)) {
        if (!index->length)
            return 0;
        count += (uint64_t)(index->length - 1) * (index->stride / common_stride(site));
    }
    return count > UINT32_MAX ? 0 : count;
}

/* Each index but the last is kept in a variable; the call round the last one records them all. */
static void define_recorder(const struct site *site, uint32_t slot, struct text *out)
{
    size_t count = site->indices.count;
    struct text checks = {0}, rest = {0};
    const char *outer = "0";
    text_print(&rest, "0u");
    if (strcmp(site->selector, "0"))
        text_print(&checks, "if (uint(target) >= %uu) { %s } else ", site->target_count,
                   site->may_select_none
                       ? ""
                       : format("glsan_fault(%uu, target, %uu);", slot * SLOT_WORDS, site->target_count));
    for (size_t i = 0; i < count; i++) {
        const struct index *index = &site->indices.items[i];
        const char *name = i + 1 < count ? format("glsan_index_%u_%zu", slot, i) : "index";
        if (i + 1 < count)
            text_print(out, "highp int %s;\nhighp int glsan_keep_%u_%zu(highp int i) { %s = i; return i; }\n",
                       name, slot, i, name);
        if (index->length)
            text_print(&checks, "if (uint(%s) >= %uu) glsan_fault(slot, %s, %uu); else ", name, index->length,
                       name, index->length);
        if (i)
            text_print(&rest, " + uint(%s) * %uu", name, index->stride / common_stride(site));
        else
            outer = name;
    }
    text_print(out,
               "highp int glsan_%u(highp int target, highp int index) {\n"
               "  highp uint slot = (%uu + uint(target)) * %uu;\n"
               "  %sglsan_mark(slot, %s, %uu, %s, %s);\n"
               "  return index;\n"
               "}\n",
               slot, slot, SLOT_WORDS, checks.bytes ?: "", outer,
               count ? site->indices.items[0].stride / common_stride(site) : 1, rest.bytes,
               site->may_leave ? "false" : "true");
}

static void call_recorder(const struct site *site, uint32_t slot)
{
    for (size_t i = 0; i < site->indices.count; i++) {
        const struct index *index = &site->indices.items[i];
        if (i + 1 < site->indices.count)
            text_print(&index->open->after, "glsan_keep_%u_%zu(int((", slot, i);
        else
            text_print(&index->open->after, "glsan_%u(%s, int((", slot, site->selector);
        text_print(&index->close->before, ")))");
    }
    if (!site->indices.count) {
        text_print(&site->outer_first->before, "(glsan_%u(%s, 0), ", slot, site->selector);
        text_print(&site->outer_last->after, ")");
    }
}

static const char *describe(const struct job *job, const struct shader *shader, const struct site *site)
{
    const char *name = (site->file && *site->file ? site->file : shader->label) ?: job->label;
    return format("%s shader%s%s: %s", stage_name(shader->stage), name ? format(" \"%s\"", name) : "",
                  site->line ? format(", line %u", site->line) : "",
                  *site->text ? site->text : "an unnamed resource");
}

/* "[]" says that an element's number is the index. With several indices, it is none of them. */
static const char *without_numbers(const char *name)
{
    for (const char *index; (index = strstr(name, "[]"));)
        name = format("%.*s[*%s", (int)(index - name), name, index + 1);
    return name;
}

static void reply_slot(const struct job *job, const struct shader *shader, const struct site *site,
                       const struct target *target)
{
    struct resource *resource = target->resource;
    struct slot_item slot = {.resource = NO_RESOURCE, .uses = site->uses, .count = element_count(site)};
    struct members members = {0};
    if (resource && resource->watched) {
        slot.resource = resource - job->resources.items;
        resource->recorded_uses[shader->stage] |= site->uses;
    }
    if (site->place.type) {
        place_list(site->place, site->uses, &members);
        slot.copied = type_is_array(site->place.type) || site->place.type->op == SpvOpTypeStruct;
    } else if (resource && resource->given.kind == KIND_COUNTERS) {
        PUSH(members, {counter_field(target), target->name, site->uses});
    } else {
        PUSH(members, {{.size = 1}, target->name, site->uses});
    }
    slot.offset = UINT32_MAX;
    for (EACH(member, members)) {
        uint32_t end = member->field.offset + member->field.size;
        slot.offset = member->field.offset < slot.offset ? member->field.offset : slot.offset;
        slot.end = end > slot.end ? end : slot.end;
    }
    slot.stride = site->indices.count ? common_stride(site) : slot.end - slot.offset;
    reply_add((struct item){.kind = ITEM_SLOT, .slot = slot}, describe(job, shader, site));
    for (EACH(member, members))
        reply_add((struct item){.kind = ITEM_FIELD, .field = member->field},
                  site->indices.count > 1 ? without_numbers(member->name) : member->name);
}

static void rewrite_source(const struct job *job, const struct shader *shader, const struct module *module,
                           uint32_t *slots)
{
    enum { UINT_VERSION = 130, STORAGE_VERSION = 430, ES_STORAGE_VERSION = 310 };
    const struct source *source = &shader->source;
    if (strstr(source->first->space, "_bindless_texture"))
        refuse("texture handles cannot be copied");
    struct sites sites = expressions_find(source, module);
    struct text declarations = {0}, out = {0};
    if (sites.count) {
        /* A stage may be linked from several shaders. */
        text_print(&declarations, "\n#define glsan_fault glsan_fault_%u\n#define glsan_mark glsan_mark_%u\n",
                   *slots, *slots);
        declare_record(job, source->es, &declarations);
    }
    for (EACH(site, sites)) {
        define_recorder(site, *slots, &declarations);
        call_recorder(site, *slots);
        for (uint32_t i = 0; i < site->target_count; i++, ++*slots)
            reply_slot(job, shader, site, &site->targets[i]);
    }
    unsigned least = source->es ? ES_STORAGE_VERSION : sites.count ? UINT_VERSION : 0;
    text_print(&out, "#version %u%s\n%s", source->version < least ? least : source->version, source->profile,
               shader->guards.bytes ?: "");
    if (sites.count && !source->es && source->version < STORAGE_VERSION)
        text_print(&out, "#extension GL_ARB_uniform_buffer_object : enable\n"
                         "#extension GL_ARB_shader_storage_buffer_object : enable\n");
    source_write(source, declarations.bytes, &out);
    reply_add((struct item){.kind = ITEM_GLSL, .shader = {shader->stage}}, out.bytes);
}

/* A function for the module to call, with the site's ids. */
static struct added_call define_call(const struct site *site, uint32_t slot, struct text *out)
{
    struct added_call call = {.before = site->instruction, .function = format("glsan_site_%u", slot)};
    struct text body = {0};
    text_print(out, "void %s(", call.function);
    for (size_t i = 0; i < site->choices.count; i++) {
        text_print(out, "%sconst int choice%zu", call.arguments.count ? ", " : "", i);
        PUSH(call.arguments, site->choices.items[i]);
    }
    for (size_t i = 0; i < site->indices.count; i++) {
        text_print(out, "%sconst int index%zu", call.arguments.count ? ", " : "", i);
        PUSH(call.arguments, site->indices.items[i].id);
        if (i + 1 < site->indices.count)
            text_print(&body, "glsan_keep_%u_%zu(index%zu); ", slot, i, i);
    }
    text_print(out, ") { %sglsan_%u(%s, %s); }\n", body.bytes ?: "", slot, site->selector,
               site->indices.count ? format("index%zu", site->indices.count - 1) : "0");
    return call;
}

/* A function's instructions come up once for each call. One recorder serves them if they mean the same. */
static bool is_repeated(const struct sites *sites, const struct site *site)
{
    bool repeated = false, differs = site->passed;
    for (const struct site *earlier = sites->items; earlier < site; earlier++) {
        if (earlier->instruction == site->instruction && earlier->uses == site->uses) {
            repeated = true;
            differs |= earlier->targets != site->targets || earlier->place.offset != site->place.offset;
        }
    }
    if (differs)
        refuse("a SPIR-V function is called with different resources");
    return repeated;
}

static void rewrite_module(const struct job *job, const struct shader *shader, const struct module *module,
                           uint32_t *slots)
{
    struct sites sites = walk_sites(module);
    struct text additions = {0}, words = {0};
    LIST(struct added_call) calls = {0};
    declare_record(job, true, &additions);
    for (EACH(site, sites)) {
        if (is_repeated(&sites, site))
            continue;
        define_recorder(site, *slots, &additions);
        PUSH(calls, define_call(site, *slots, &additions));
        for (uint32_t i = 0; i < site->target_count; i++, ++*slots)
            reply_slot(job, shader, site, &site->targets[i]);
    }
    if (calls.count)
        words = splice(module, glsl_compile_functions(additions.bytes), calls.items, calls.count);
    else
        text_add(&words, item_text(shader->code), shader->code->length);
    reply_add_bytes((struct item){.kind = ITEM_SPIRV, .length = words.length, .shader = {shader->stage}},
                    words.bytes);
    reply_add((struct item){.kind = ITEM_ENTRY}, shader->entry);
    for (EACH(constant, shader->constants))
        reply_add(**constant, "");
}

void recorder_reply(struct job *job, const struct module *const *modules)
{
    uint32_t slots = 0;
    for (EACH(resource, job->resources)) {
        resource->watched = usage_needs_watch(resource);
        if (resource->watched && resource->misplaced)
            refuse("the driver has its own layout for block %s", resource->name);
    }
    for (EACH(shader, job->shaders))
        (shader->code->kind == ITEM_SPIRV ? rewrite_module : rewrite_source)(job, shader,
                                                                             modules[shader->stage], &slots);
    /* Whatever the compiler saw must have been found in the source. */
    for (EACH(resource, job->resources))
        for (unsigned stage = 0; resource->watched && stage < STAGES; stage++)
            if (resource->stage_uses[stage] & ~resource->recorded_uses[stage])
                refuse("a use of %s was not found in the %s shader", resource->name, stage_name(stage));
}
