"""The formatter that a signal handler may call."""
import unittest

import support


class Format(unittest.TestCase):
    def test_prints_what_snprintf_does(self):
        result = support.run(support.BUILD / "tests/process/format")
        self.assertRegex(result.stdout, r"\A[1-9]\d{4} compared, 0 differ\n\Z", result.stderr)
