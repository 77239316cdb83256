#!/bin/sh
# glmark2's buffer scene rewrites parts of a mesh through glMapBuffer, in two layouts.
. "$(dirname "$0")/isolate"
"$@" glmark2 --size 320x240 \
    -b buffer:update-method=map:interleave=false:nframes=100 \
    -b buffer:update-method=map:interleave=true:update-fraction=0.5:update-dispersion=0.9:nframes=100
