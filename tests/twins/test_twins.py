"""Every pair of twins, with one class of tests for each file under cases/. Needs only EGL."""
import unittest
from pathlib import Path

import judge
import support

CASES = judge.list_cases()
PAIRS = [case for case in CASES.values() if case.rule or case.lists]

for topic in sorted({Path(case.file).stem for case in PAIRS}):
    globals()[topic] = judge.test_class(topic, [case for case in PAIRS if Path(case.file).stem == topic])

# Mesa then runs the driver on a thread of its own, which touches the pages during later calls.
glthread = judge.test_class("glthread", [CASES[name] for name in """
    ring_never_waits append_within_page same_values_rewritten draw_elements array_command_bytes texture_upload_ring
    shader_indexed_ring fragments_write_mapped_memory readback_too_early write_races_gpu_copy unsynchronized_wrap
    gpu_writes_to_trapped_pages store_after_unmap flush_too_short storage_freed_by_deletion""".split()],
                            env={"mesa_glthread": "true"})
glthread = unittest.skipUnless("Mesa" in judge.driver(), "needs Mesa")(glthread)

# Zink packs buffers side by side and runs on threads of its own, like a hardware driver. The name hides that
# llvmpipe is underneath, so glsan treats it as one. Without glsan, too, it crashes with several contexts at work and
# leaves unwritten memory in its pictures.
ZINK = {"LIBGL_ALWAYS_SOFTWARE": "1", "GALLIUM_DRIVER": "zink", "force_gl_renderer": "Generic"}
for topic in sorted({Path(case.file).stem for case in PAIRS} - {"contexts"}) if "Mesa" in judge.driver() else ():
    globals()[f"zink_{topic}"] = judge.test_class(
        f"zink_{topic}", [case for case in PAIRS if Path(case.file).stem == topic], env=ZINK)
    globals()[f"zink_{topic}"].pictures_repeat = False
