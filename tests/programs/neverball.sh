#!/bin/sh
# The title scene for 8 s, from static buffers. It has no end of its own, so this prints the mean time of a frame,
# from Mesa's count.
. "$(dirname "$0")/isolate"
SDL_AUDIODRIVER=dummy GALLIUM_HUD=fps GALLIUM_HUD_VISIBLE=false GALLIUM_HUD_DUMP_DIR="$scratch" \
    "$@" timeout --foreground --preserve-status -k 10 8 neverball > /dev/null 2>&1
awk 'NR > 2 { sum += $1; count++ } END { print "seconds a frame:", count / sum }' "$scratch/fps"
