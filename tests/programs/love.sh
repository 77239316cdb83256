#!/bin/sh
# 450 frames of batched 2D drawing through LOVE's own stream buffers; prints a hash of the last.
# With SOAK_SECONDS set (and LIMIT above it), runs that long and prints its resident memory.
. "$(dirname "$0")/isolate"
"$@" love "$(dirname "$0")/love"
