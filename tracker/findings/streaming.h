/* The figures of how a buffer was streamed through, for the report. */
#ifndef TRACKER_FINDINGS_STREAMING_H
#define TRACKER_FINDINGS_STREAMING_H

#include "tracker/state/buffer.h"

void streaming_report(const struct buffer *buffer);

#endif
