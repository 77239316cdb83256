#include "shim/compiler/splice.h"
#include <spirv-tools/libspirv.h>
#include <stdlib.h>

/* Where the additions' instructions go. */
enum section { IMPORTS, DECORATIONS, DECLARATIONS, FUNCTIONS, SECTIONS };

struct named {
    const char *name;
    uint32_t id;
};

struct splice {
    const struct module *module;
    uint32_t *same; /* for an id of the additions, the module's id of the same type, or 0 */
    uint32_t bound, void_type, int_type;
    struct text sections[SECTIONS];
    LIST(struct named) names;
};

static uint32_t new_id(const struct splice *splice, uint32_t id)
{
    return splice->same[id] ?: splice->module->bound + id;
}

/* SPIR-V lets only arrays, structs and pointers be declared twice. */
static uint32_t find_type(const struct module *module, const uint32_t *words)
{
    SpvOp op = op_of(words);
    if ((op < SpvOpTypeVoid || op > SpvOpTypeVector) && op != SpvOpTypeFunction)
        return 0;
    for (const uint32_t *at = module->code; at < module->end; at += word_count(at))
        if (*at == *words && !memcmp(at + 2, words + 2, (word_count(at) - 2) * sizeof *at))
            return at[1];
    return 0;
}

static enum section section_of(const struct splice *splice, SpvOp op)
{
    if (op == SpvOpFunction || splice->sections[FUNCTIONS].length)
        return FUNCTIONS;
    if (op == SpvOpExtInstImport)
        return IMPORTS;
    if (op == SpvOpDecorate || op == SpvOpMemberDecorate)
        return DECORATIONS;
    return op >= SpvOpTypeVoid ? DECLARATIONS : SECTIONS;
}

static spv_result_t take_instruction(void *data, const spv_parsed_instruction_t *parsed)
{
    struct splice *splice = data;
    size_t size = parsed->num_words * sizeof(uint32_t);
    uint32_t *words = memcpy(allocate(size), parsed->words, size);
    for (const spv_parsed_operand_t *each = parsed->operands; each < parsed->operands + parsed->num_operands;
         each++)
        if (each->type >= SPV_OPERAND_TYPE_ID && each->type <= SPV_OPERAND_TYPE_SCOPE_ID)
            words[each->offset] = new_id(splice, words[each->offset]);
    SpvOp op = parsed->opcode;
    enum section section = section_of(splice, op);
    uint32_t same = find_type(splice->module, words);
    if (same)
        splice->same[parsed->result_id] = same;
    else if (section != SECTIONS)
        text_add(&splice->sections[section], words, size);
    if (op == SpvOpName)
        PUSH(splice->names, {(const char *)(words + 2), words[1]});
    else if (op == SpvOpTypeVoid)
        splice->void_type = same ?: words[1];
    else if (op == SpvOpTypeInt && words[3])
        splice->int_type = same ?: words[1];
    return SPV_SUCCESS;
}

/* glslang names a function with the types of its parameters. */
static uint32_t find_function(const struct splice *splice, const char *name)
{
    for (EACH(named, splice->names))
        if (!strncmp(named->name, name, strlen(name)) && named->name[strlen(name)] == '(')
            return named->id;
    refuse("the recording function %s is missing", name);
}

static void add_call(struct splice *splice, const struct added_call *call, struct text *out)
{
    uint32_t first = splice->bound, count = call->arguments.count;
    /* x | x is a signed x, whichever x was. */
    for (EACH(argument, call->arguments)) {
        uint32_t words[] = {5 << SpvWordCountShift | SpvOpBitwiseOr, splice->int_type, splice->bound++,
                            *argument, *argument};
        text_add(out, words, sizeof words);
    }
    uint32_t words[] = {(4 + count) << SpvWordCountShift | SpvOpFunctionCall, splice->void_type,
                        splice->bound++, find_function(splice, call->function)};
    text_add(out, words, sizeof words);
    for (uint32_t id = first; id < first + count; id++)
        text_add(out, &id, sizeof id);
}

static int compare_calls(const void *left, const void *right)
{
    const struct added_call *a = left, *b = right;
    return a->before < b->before ? -1 : a->before > b->before;
}

static void add_section(struct splice *splice, enum section section, struct text *out)
{
    if (splice->sections[section].length)
        text_add(out, splice->sections[section].bytes, splice->sections[section].length);
    splice->sections[section].length = 0;
}

static void check_valid(spv_context tools, struct text words)
{
    spv_diagnostic diagnostic = NULL;
    if (spvValidateBinary(tools, (const void *)words.bytes, words.length / sizeof(uint32_t), &diagnostic)) {
        const char *error = format("%.*s", diagnostic ? (int)strcspn(diagnostic->error, "\n") : 0,
                                   diagnostic ? diagnostic->error : "");
        spvDiagnosticDestroy(diagnostic);
        refuse("the recording module is not valid: %s", error);
    }
}

struct text splice(const struct module *module, struct text additions, struct added_call *calls, size_t count)
{
    static spv_context tools;
    tools = tools ?: spvContextCreate(SPV_ENV_UNIVERSAL_1_3);
    uint32_t *added = (void *)additions.bytes;
    added[VERSION_WORD] = module->code[VERSION_WORD - HEADER_WORDS]; /* glslang has left it out */
    struct splice splice = {.module = module,
                            .same = NEW(uint32_t, added[BOUND_WORD]),
                            .bound = module->bound + added[BOUND_WORD]};
    spvBinaryParse(tools, &splice, added, additions.length / sizeof *added, NULL, take_instruction, NULL);
    qsort(calls, count, sizeof *calls, compare_calls);
    struct text out = {0};
    text_add(&out, module->code - HEADER_WORDS, HEADER_WORDS * sizeof *added);
    for (const uint32_t *at = module->code; at < module->end; at += word_count(at)) {
        if (op_of(at) == SpvOpMemoryModel)
            add_section(&splice, IMPORTS, &out);
        if (op_of(at) == SpvOpDecorate || (op_of(at) >= SpvOpTypeVoid && op_of(at) <= SpvOpTypeFunction))
            add_section(&splice, DECORATIONS, &out);
        if (op_of(at) == SpvOpFunction)
            add_section(&splice, DECLARATIONS, &out);
        for (; count && calls->before == at; count--)
            add_call(&splice, calls++, &out);
        text_add(&out, at, word_count(at) * sizeof *at);
    }
    add_section(&splice, FUNCTIONS, &out);
    memcpy(out.bytes + BOUND_WORD * sizeof *added, &splice.bound, sizeof splice.bound);
    check_valid(tools, out); /* a driver trusts what it is given */
    return out;
}
