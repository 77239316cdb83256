#!/bin/sh
# Redraws Blender's default window 20 times. Its interface streams through unsynchronized maps, in
# several contexts, and it has its own SIGSEGV handler.
. "$(dirname "$0")/isolate"
export TMPDIR="$scratch"
"$@" blender --factory-startup -noaudio --window-geometry 0 0 800 600 --python-expr '
import bpy
def redraw():
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
        bpy.ops.wm.redraw_timer(type="DRAW_WIN_SWAP", iterations=20)
        print("redrawn")
        bpy.ops.wm.quit_blender()
bpy.app.timers.register(redraw, first_interval=0.1)'
