#include "tracker/findings/streaming.h"
#include "tracker/base/clock.h"
#include "tracker/findings/finding.h"
#include "tracker/memory/monitor.h"

enum { MAX_RECORDS = 1024 };

void streaming_report(const struct buffer *buffer)
{
    struct group *group = buffer->group;
    bool streams = buffer->streamed && (buffer->watched || buffer->streamed > buffer->size);
    if (!buffer->creation || !(streams || buffer->orphanings) ||
        group->findings->stream_records >= MAX_RECORDS)
        return;
    group->findings->stream_records++;
    uint64_t swaps = group->frame - buffer->first_frame;
    struct stream_record record = {
        .id = buffer->id,
        .size = buffer->size,
        .frames = swaps ? swaps : greater((uint32_t)group->fences - buffer->first_fence, 1),
        .bytes = buffer->streamed,
        .peak_flight =
            buffer->watched ? lesser(greater(buffer->log->peak, buffer->log->bytes), buffer->size) : 0,
        .blocked_ns = buffer->monitor ? buffer->monitor->blocked_ns : 0,
        .lifetime_ns = clock_ns() - buffer->created_ns,
        .orphanings = buffer->orphanings,
        .name = buffer->name,
        .persistent = buffer->was_persistent,
        .creation = buffer->creation->frames[0],
    };
    if (buffer->label)
        memcpy(record.label, buffer->label, strlen(buffer->label));
    host_report_stream(&record);
}
