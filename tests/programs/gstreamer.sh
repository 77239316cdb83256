#!/bin/sh
# 200 video frames go up and come down through pixel buffers that other threads fill and read;
# prints a hash of the result.
. "$(dirname "$0")/isolate"
gst-inspect-1.0 >/dev/null # builds the plugin registry
"$@" gst-launch-1.0 -q videotestsrc num-buffers=200 pattern=ball ! video/x-raw,format=I420,width=320,height=240 \
    ! glupload ! glcolorconvert ! gleffects_sepia ! gldownload ! video/x-raw,format=RGBA \
    ! queue ! filesink location="$scratch/frames"
md5sum <"$scratch/frames"
