#include "tracker/bounce.h"
#include "tracker/finding.h"
#include "tracker/guard.h"

enum { ALIGNMENT = 64, CANARY = 0xa5, QUARANTINE = 256, KEPT_BYTES = 64 * 1024 };

struct bounce {
    struct subject subject;
    char label[sizeof((struct finding *)0)->label];
    struct region *region;
    uint8_t *pages, *inner, *bytes; /* all of it; the writable pages; what the program was given */
    size_t size, inner_size;
    uint8_t *real, *pristine;
    struct range range;
    bool writable, quarantined;
    struct bounce *prev, *next;
};

/* Bytes before the start of the buffer are reported at offset 0. */
static void report(struct bounce *bounce, enum rule rule, const uint8_t *at, size_t size,
                   const struct witness *witness)
{
    int64_t offset = (int64_t)bounce->range.begin + (at - bounce->bytes);
    struct range range = {offset < 0 ? 0 : offset, (offset < 0 ? 0 : offset) + size};
    finding_pointer(&bounce->subject, rule, range, witness);
}

static bool handle_fault(void *owner, uint8_t *address, const struct witness *witness)
{
    struct bounce *bounce = owner;
    bool inner = address >= bounce->inner && address < bounce->inner + bounce->inner_size;
    bool mapped = address >= bounce->bytes && address < bounce->bytes + range_size(bounce->range);
    if (!bounce->quarantined && (witness->kind == ACCESS_LOAD || (inner && bounce->writable)))
        return false;
    if (witness->certain)
        report(bounce,
               bounce->quarantined ? RULE_USE_AFTER_UNMAP
               : mapped            ? RULE_WRITE_TO_READ_ONLY_MAPPING
                                   : RULE_WRITE_PAST_MAPPING,
               address, 1, witness);
    uint8_t *inner_end = bounce->inner + bounce->inner_size;
    if (bounce->quarantined || inner)
        host_protect(bounce->pages, bounce->size, PROTECT_OPEN);
    else if (address < bounce->inner)
        host_protect(bounce->pages, bounce->inner - bounce->pages, PROTECT_OPEN);
    else
        host_protect(inner_end, bounce->pages + bounce->size - inner_end, PROTECT_OPEN);
    return true;
}

void bounce_begin(struct buffer *buffer, struct call call)
{
    struct mapping *mapping = buffer->mapping;
    uint8_t *real = mapping->base + mapping->range.begin;
    size_t length = range_size(mapping->range), lead = (uintptr_t)real % ALIGNMENT;
    size_t padded = (lead + length + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT, inner_size = whole_pages(padded);
    size_t before = whole_pages(lesser(mapping->range.begin, MAX_BOUNCED) + 1);
    size_t after = whole_pages(lesser(buffer->size - mapping->range.end + length, MAX_BOUNCED));
    uint8_t *pristine = host_try_alloc(length),
            *pages = pristine ? host_pages(before + inner_size + after) : NULL;
    if (!pages) {
        host_free(pristine, length);
        return;
    }
    struct bounce *bounce = mapping->bounce = host_alloc(sizeof *bounce);
    *bounce = (struct bounce){
        .subject = finding_subject(buffer),
        .pages = pages,
        .size = before + inner_size + after,
        .inner = pages + before,
        .inner_size = inner_size,
        .bytes = pages + before + inner_size - padded + lead,
        .real = real,
        .pristine = pristine,
        .range = mapping->range,
        .writable = mapping->access & GL_MAP_WRITE_BIT,
    };
    bounce->subject.map_pc = call.pc;
    bounce->subject.label =
        buffer->label ? memcpy(bounce->label, buffer->label, strlen(buffer->label)) : NULL;
    memset(bounce->inner, CANARY, bounce->bytes - bounce->inner);
    memset(bounce->bytes + length, CANARY, padded - lead - length);
    memcpy(bounce->bytes, memcpy(pristine, real, length), length);
    mapping->base = bounce->bytes - mapping->range.begin;
    host_count_bounce(1);

    if (!host_checks.no_traps)
        bounce->region = host_region_add(buffer->group, pages, bounce->size, handle_fault, bounce);
    bool guarded = bounce->region && host_protect(pages, before, PROTECT_READ_ONLY) &&
                   host_protect(bounce->inner + inner_size, after, PROTECT_READ_ONLY) &&
                   (bounce->writable || host_protect(bounce->inner, inner_size, PROTECT_READ_ONLY));
    if (!guarded && !host_checks.no_traps)
        host_unchecked(UNCHECKED_TRAPS_REFUSED);
}

void bounce_copy_back(struct buffer *buffer, struct range range)
{
    enum { STRIDE = 256 };
    struct bounce *bounce = buffer->mapping->bounce;
    if (!bounce || !bounce->writable)
        return;
    guard_unseal(buffer, range);
    /* The GPU may be writing the bytes in between, so those that did not change are not stored. */
    const uint8_t *bytes = bounce->bytes;
    uint8_t *pristine = bounce->pristine;
    for (size_t at = range.begin - bounce->range.begin, end = range.end - bounce->range.begin; at < end;) {
        if (end - at >= STRIDE && !memcmp(bytes + at, pristine + at, STRIDE)) {
            at += STRIDE;
            continue;
        }
        for (size_t stop = lesser(at + STRIDE, end); at < stop; at++)
            if (bytes[at] != pristine[at])
                bounce->real[at] = pristine[at] = bytes[at];
    }
}

/* Reports the bytes that differ from `expected`, or from the canary where that is NULL. */
static void check_untouched(struct bounce *bounce, enum rule rule, const uint8_t *bytes,
                            const uint8_t *expected, size_t size)
{
    struct range touched = {0};
    if (expected && !memcmp(bytes, expected, size))
        return;
    for (size_t i = 0; i < size; i++)
        if (bytes[i] != (expected ? expected[i] : CANARY))
            touched = range_hull(touched, (struct range){i, i + 1});
    if (!range_empty(touched))
        report(bounce, rule, bytes + touched.begin, range_size(touched), NULL);
}

static void release(struct group *group, struct bounce *bounce)
{
    DL_DELETE(group->bounces, bounce);
    group->bounce_count--;
    if (bounce->region) {
        host_protect(bounce->pages, bounce->size, PROTECT_OPEN);
        host_region_remove(bounce->region);
    }
    host_discard(bounce->pages, bounce->size);
    host_free(bounce, sizeof *bounce);
}

void bounce_end(struct buffer *buffer)
{
    struct group *group = buffer->group;
    struct bounce *bounce = buffer->mapping->bounce;
    if (!bounce)
        return;
    size_t length = range_size(bounce->range);
    const uint8_t *end = bounce->bytes + length;
    bounce_copy_back(buffer, bounce->range);
    check_untouched(bounce, RULE_WRITE_PAST_MAPPING, bounce->inner, NULL, bounce->bytes - bounce->inner);
    check_untouched(bounce, RULE_WRITE_PAST_MAPPING, end, NULL, bounce->inner + bounce->inner_size - end);
    if (!bounce->writable)
        check_untouched(bounce, RULE_WRITE_TO_READ_ONLY_MAPPING, bounce->bytes, bounce->pristine, length);
    host_free(bounce->pristine, length);
    buffer->mapping->bounce = NULL;
    host_count_bounce(-1);

    bounce->quarantined = true;
    if (length > KEPT_BYTES)
        host_discard(bounce->pages, bounce->size);
    if (bounce->region)
        host_protect(bounce->pages, bounce->size, PROTECT_SEALED);
    DL_APPEND(group->bounces, bounce);
    if (++group->bounce_count > QUARANTINE)
        release(group, group->bounces);
}

void bounce_free_all(struct group *group)
{
    while (group->bounces)
        release(group, group->bounces);
}
