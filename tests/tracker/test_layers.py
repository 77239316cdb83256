"""The tracker depends on nothing in the shim. That it calls nothing there, the link of check_tracker shows."""
import re
import unittest

from support import ROOT


class Layers(unittest.TestCase):
    def test_tracker_includes_only_itself_and_the_record(self):
        included = {name for path in (ROOT / "tracker").rglob("*.[ch]")
                    for name in re.findall(r'#\s*include\s*["<](.*?)[">]', path.read_text())
                    if (ROOT / name).exists() or (path.parent / name).exists()}
        self.assertIn("tracker/base/host.h", included)
        outside = {name for name in included if not name.startswith("tracker/")}
        self.assertLessEqual(outside, {"reports/record/record.h", "reports/record/rules.h"})
