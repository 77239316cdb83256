#!/bin/sh
# wined3d turns a Direct3D 9 vertex ring into GL. Wine has its own SIGSEGV handler and stacks.
. "$(dirname "$0")/isolate"
x86_64-w64-mingw32-gcc -O1 -o "$scratch/ring.exe" "$(dirname "$0")/d3d9_ring.c" -ld3d9
export TMPDIR="$scratch" WINEPREFIX="$scratch/prefix" WINEDEBUG=-all
export WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe=" # no Mono or Gecko download
trap 'wineserver -k || true; wineserver -w' EXIT              # this prefix's server only
timeout 120 /usr/lib/wine/wine64 wineboot -i >/dev/null 2>&1
"$@" /usr/lib/wine/wine64 "$scratch/ring.exe"
