#!/bin/sh
# Replays a generated FIFO log through Dolphin's stream buffers. On llvmpipe the rings are
# GL_AMD_pinned_memory and are never mapped. Dolphin has its own SIGSEGV handler.
. "$(dirname "$0")/isolate"
python3 "$(dirname "$0")/dolphin_log.py" "$scratch/log.dff"
"$@" dolphin-emu-nogui -u "$scratch/user" -p x11 -v OGL -e "$scratch/log.dff" \
    -C Dolphin.Analytics.Enabled=False -C Dolphin.Analytics.PermissionAsked=True \
    -C Dolphin.General.UseDiscordPresence=False -C "Dolphin.DSP.Backend=No Audio Output" \
    -C Dolphin.Core.EmulationSpeed=0 -C Graphics.Hacks.ImmediateXFBEnable=True \
    -C Dolphin.FifoPlayer.LoopReplay=False
