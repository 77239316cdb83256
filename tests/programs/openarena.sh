#!/bin/sh
# About 300 frames of one map with a bot, each a fixed step of game time. It maps no buffer.
. "$(dirname "$0")/isolate"
"$@" openarena +set cl_renderer opengl2 +set r_fullscreen 0 +set r_mode 3 +set s_initsound 0 +set net_enabled 0 \
    +set com_introplayed 1 +set com_maxfps 0 +set fixedtime 16 +map oa_dm1 +addbot sarge +wait 600 +quit
