#include "shim/driver/record.h"
#include "shim/driver/compiler.h"
#include "tracker/state/texture.h"

/* For all bitmaps together; every driver allows a block of this size. Beyond it, a bit stands for several
 * elements. */
#define MOST_BYTES MIB(15)
#define UNKNOWN_EXTENT UINT64_MAX

static GLint64 indexed_integer(const struct driver *driver, GLenum what, GLuint index)
{
    GLint64 value = 0;
    driver->GetInteger64i_v(what, index, &value);
    return value;
}

static uint64_t block_extent(const struct driver *driver, const struct resource *resource)
{
    static const GLenum queries[][3] = {
        {GL_UNIFORM_BUFFER_BINDING, GL_UNIFORM_BUFFER_START, GL_UNIFORM_BUFFER_SIZE},
        {GL_SHADER_STORAGE_BUFFER_BINDING, GL_SHADER_STORAGE_BUFFER_START, GL_SHADER_STORAGE_BUFFER_SIZE},
        {GL_ATOMIC_COUNTER_BUFFER_BINDING, GL_ATOMIC_COUNTER_BUFFER_START, GL_ATOMIC_COUNTER_BUFFER_SIZE}};
    const GLenum *query = queries[resource->role - ROLE_UNIFORM];
    GLuint buffer = indexed_integer(driver, query[0], resource->binding);
    if (!buffer || !driver->IsBuffer(buffer))
        return buffer ? UNKNOWN_EXTENT : 0;
    GLint64 whole = 0, start = indexed_integer(driver, query[1], resource->binding);
    driver->BindBuffer(GL_SHADER_STORAGE_BUFFER, buffer);
    driver->GetBufferParameteri64v(GL_SHADER_STORAGE_BUFFER, GL_BUFFER_SIZE, &whole);
    return lesser(whole > start ? whole - start : 0,
                  indexed_integer(driver, query[2], resource->binding) ?: whole);
}

static uint64_t bound_texels(const struct driver *driver)
{
    GLint width = 0;
    driver->GetTexLevelParameteriv(GL_TEXTURE_BUFFER, 0, GL_TEXTURE_WIDTH, &width);
    return width;
}

/* In bytes or texels. */
static uint64_t extent_of(const struct context *context, const struct resource *resource)
{
    const struct driver *driver = context->driver;
    if (resource->role < ROLE_TEXTURE)
        return block_extent(driver, resource);
    if (resource->target != GL_TEXTURE_BUFFER)
        return 1;
    if (resource->role == ROLE_TEXTURE) {
        GLint active = driver_integer(driver, GL_ACTIVE_TEXTURE);
        driver->ActiveTexture(GL_TEXTURE0 + resource->binding);
        uint64_t texels = bound_texels(driver);
        driver->ActiveTexture(active);
        return texels;
    }
    GLuint image = indexed_integer(driver, GL_IMAGE_BINDING_NAME, resource->binding),
           bound = driver_integer(driver, GL_TEXTURE_BINDING_BUFFER);
    const struct texture *known = context->units->images[resource->binding].texture;
    if (!image)
        return 0;
    if (!known || known->name != image || known->target != GL_TEXTURE_BUFFER || !driver->IsTexture(image) ||
        (bound && !driver->IsTexture(bound)))
        return UNKNOWN_EXTENT;
    driver->BindTexture(GL_TEXTURE_BUFFER, image);
    uint64_t texels = bound_texels(driver);
    driver->BindTexture(GL_TEXTURE_BUFFER, bound);
    return texels;
}

static const struct resource *find_resource(const struct resource *resources, uint32_t count, uint32_t number)
{
    for (uint32_t i = 0; i < count; i++)
        if (resources[i].number == number)
            return &resources[i];
    return NULL;
}

static uint32_t elements_within(const struct slot_item *slot, uint64_t extent)
{
    uint64_t fitting = extent < slot->end ? 0 : (extent - slot->end) / slot->stride + 1;
    return lesser(fitting, slot->count ?: INT32_MAX);
}

static uint32_t bitmap_words(const struct slot_record *slot)
{
    return slot->limit ? ((slot->limit - 1) >> slot->shift) / 32 + 1 : 0;
}

/* Returns the size of the whole record. */
static size_t place_bitmaps(struct slot_record *slots, size_t count)
{
    for (uint32_t most = UINT32_MAX;; most /= 2) {
        uint64_t words = count * sizeof *slots / sizeof(uint32_t);
        for (struct slot_record *slot = slots; slot < slots + count; slot++) {
            slot->shift += bitmap_words(slot) > most;
            slot->bitmap = words;
            words += bitmap_words(slot);
        }
        if (words * sizeof(uint32_t) <= MOST_BYTES || most == 1)
            return words * sizeof(uint32_t);
    }
}

/* A struct slot_record for each slot; NULL where an extent is not known. */
static struct blob *limit_slots(const struct context *context, const struct replica *replica,
                                const struct resource *resources, uint32_t count)
{
    struct blob *slots = blob_new();
    uint64_t *extents = host_try_alloc(count * sizeof *extents);
    for (uint32_t i = 0; extents && i < count; i++)
        extents[i] = resources[i].needs_watch ? extent_of(context, &resources[i]) : 0;
    for (EACH_ITEM_OF(item, replica->slots)) {
        if (item->kind != ITEM_SLOT)
            continue;
        const struct resource *resource = find_resource(resources, count, item->slot.resource);
        uint64_t extent = !extents ? UNKNOWN_EXTENT : resource ? extents[resource - resources] : 0;
        if (extent == UNKNOWN_EXTENT)
            blob_refer(&slots, NULL);
        blob_append(&slots, &(struct slot_record){.limit = elements_within(&item->slot, extent)},
                    sizeof(struct slot_record));
    }
    host_free(extents, count * sizeof *extents);
    return slots;
}

/* Of what is bound to GL_SHADER_STORAGE_BUFFER. */
static bool read_back(const struct driver *driver, void *out, size_t size)
{
    const void *bytes = driver->MapBufferRange(GL_SHADER_STORAGE_BUFFER, 0, size, GL_MAP_READ_BIT);
    if (bytes)
        memcpy(out, bytes, size);
    return bytes && driver->UnmapBuffer(GL_SHADER_STORAGE_BUFFER);
}

bool record_is_possible(const struct driver *driver)
{
    const uint64_t mark = UINT64_C(0x676c73616e3f2121), sent[2] = {0, mark};
    uint64_t copied = 0;
    GLuint buffer;
    driver->GenBuffers(1, &buffer);
    driver->BindBuffer(GL_SHADER_STORAGE_BUFFER, buffer);
    driver->BufferData(GL_SHADER_STORAGE_BUFFER, sizeof sent, sent, GL_STREAM_READ);
    driver->CopyBufferSubData(GL_SHADER_STORAGE_BUFFER, GL_SHADER_STORAGE_BUFFER, sizeof mark, 0,
                              sizeof mark);
    read_back(driver, &copied, sizeof copied);
    driver->DeleteBuffers(1, &buffer);
    return copied == mark;
}

bool record_bind(const struct context *context, const struct replica *replica,
                 const struct resource *resources, uint32_t count, struct record *record)
{
    const struct driver *driver = context->driver;
    GLuint binding = replica->record_binding;
    *record =
        (struct record){.displaced = indexed_integer(driver, GL_SHADER_STORAGE_BUFFER_BINDING, binding),
                        .displaced_start = indexed_integer(driver, GL_SHADER_STORAGE_BUFFER_START, binding),
                        .displaced_size = indexed_integer(driver, GL_SHADER_STORAGE_BUFFER_SIZE, binding)};
    if (record->displaced && !driver->IsBuffer(record->displaced))
        return false;
    struct blob *slots = limit_slots(context, replica, resources, count);
    if (slots) {
        record->size = place_bitmaps((void *)slots->bytes, slots->size / sizeof(struct slot_record));
        record->words = record->size ? host_try_alloc(record->size) : NULL;
    }
    if (slots && record->words) {
        memcpy(record->words, slots->bytes, slots->size);
        driver->GenBuffers(1, &record->buffer);
        driver->BindBufferBase(GL_SHADER_STORAGE_BUFFER, binding, record->buffer);
        driver->BufferData(GL_SHADER_STORAGE_BUFFER, record->size, record->words, GL_STREAM_READ);
    }
    blob_refer(&slots, NULL);
    return record->words;
}

bool record_fetch(const struct driver *driver, const struct replica *replica, struct record *record)
{
    driver->MemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    driver->BindBuffer(GL_SHADER_STORAGE_BUFFER, record->buffer);
    bool read = read_back(driver, record->words, record->size);
    if (record->displaced && record->displaced_size)
        driver->BindBufferRange(GL_SHADER_STORAGE_BUFFER, replica->record_binding, record->displaced,
                                record->displaced_start, record->displaced_size);
    else
        driver->BindBufferBase(GL_SHADER_STORAGE_BUFFER, replica->record_binding, record->displaced);
    driver->DeleteBuffers(1, &record->buffer);
    return read;
}

struct report {
    void (*touched)(const struct touch *, void *);
    void *data;
    const struct blob *slots;
};

/* A command mostly touches a small part of a large binding. */
enum { STRETCH = 256 };

static bool is_empty_stretch(const uint32_t *words)
{
    return !*words && !memcmp(words, words + 1, (STRETCH - 1) * sizeof *words);
}

/* The touched elements of a slot, with the mask cut down to whole bytes round them. False if none. */
static bool read_bitmap(const uint32_t *words, const struct slot_record *slot, uint64_t *first,
                        struct touch *touch)
{
    const uint32_t *low = words + slot->bitmap, *high = low + bitmap_words(slot);
    while (high - low >= STRETCH && is_empty_stretch(low))
        low += STRETCH;
    while (high - low >= STRETCH && is_empty_stretch(high - STRETCH))
        high -= STRETCH;
    while (low < high && !*low)
        low++;
    if (low == high)
        return false;
    while (!high[-1])
        high--;
    uint64_t begin = 32 * (uint64_t)(low - words - slot->bitmap) + __builtin_ctz(*low), set = 0;
    uint64_t end = 32 * (uint64_t)(high - words - slot->bitmap) - __builtin_clz(high[-1]);
    for (const uint32_t *word = low; word < high; word++)
        set += __builtin_popcount(*word);
    touch->exact = !slot->shift;
    if (touch->exact && set < end - begin) {
        begin -= begin % 8;
        touch->mask = (const uint8_t *)(words + slot->bitmap) + begin / 8;
    }
    *first = begin << slot->shift;
    touch->count = lesser(end << slot->shift, slot->limit) - *first;
    return true;
}

/* Indices into nested arrays may step by less than a member's size. Such a member is reported in parts. */
static void report_member(const struct report *report, const struct item *field, uint64_t first,
                          unsigned uses, struct touch touch)
{
    touch.first = first;
    touch.member = item_text(field);
    touch.component = field->field.component;
    for (uint32_t done = 0; done < field->field.size; done += touch.width) {
        touch.offset = field->field.offset + done + first * touch.stride;
        touch.width = lesser(field->field.size - done, touch.stride);
        touch.components = (uint64_t)field->field.components * touch.width / field->field.size;
        FOR_EACH_BIT (use, uses) {
            touch.uses = 1U << use;
            report->touched(&touch, report->data);
        }
    }
}

static void report_slot(const struct report *report, const uint32_t *words, const struct slot_record *slot,
                        const struct item *item, const struct resource *resource)
{
    const struct item *field = item_next(item);
    struct touch touch = {.resource = resource,
                          .uses = 1U << (31 - __builtin_clz(item->slot.uses)),
                          .stride = item->slot.stride,
                          .copied = item->slot.copied,
                          .member = item_text(field),
                          .where = item_text(item)};
    if (slot->faulted) {
        struct touch fault = touch;
        fault.out_of_bounds = true;
        fault.index = (int32_t)slot->index;
        fault.length = slot->length;
        report->touched(&fault, report->data);
    }
    uint64_t first;
    if (!read_bitmap(words, slot, &first, &touch))
        return;
    touch.exact &= resource->role != ROLE_IMAGE || resource->target == GL_TEXTURE_BUFFER;
    for (; blob_has_item(report->slots, field, ITEM_FIELD); field = item_next(field))
        report_member(report, field, first, item->slot.uses, touch);
}

void record_report(const struct record *record, const struct replica *replica, const struct program *program,
                   void (*touched)(const struct touch *, void *), void *data)
{
    const struct report report = {touched, data, replica->slots};
    const struct slot_record *slot = (const void *)record->words;
    for (EACH_ITEM_OF(item, replica->slots)) {
        if (item->kind != ITEM_SLOT)
            continue;
        const struct resource *resource =
            find_resource(program->resources, program->resource_count, item->slot.resource);
        if (resource)
            report_slot(&report, record->words, slot, item, resource);
        slot++;
    }
}

void record_free(struct record *record)
{
    host_free(record->words, record->size);
    *record = (struct record){0};
}
