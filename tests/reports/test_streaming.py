"""The Streaming figures, against those that a program keeps itself."""
import itertools
import json

from journals import ReportTest, gl_sample, late_gpu
from support import glsan


class Streaming(ReportTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.paced, cls.environment = gl_sample(cls.home, "paced.c"), late_gpu(cls.home)

    def figures(self, *words: str) -> tuple[dict, dict]:
        """The report's and the program's, after checking what holds for any buffer."""
        result = glsan(self.paced.path, *words, env=self.environment)
        [stream], own = result.report["streams"], json.loads(result.stdout)
        self.assertEqual((stream["frames"], stream["bytes_per_frame"]), (own["frames"], own["bytes"]), words)
        self.check_between(stream["lifetime_ms"], own["lifetime"], words)
        return stream, own

    def check_between(self, value: float, bounds: list[float], words: tuple):
        """The program reads the same clock just inside and just outside, and prints six decimals."""
        self.assertTrue(bounds[0] - 1e-5 <= value <= bounds[1] + 1e-5, (words, value, bounds))

    def test_rings(self):
        for words in itertools.product(["block", "poll", "status", "never"], ["persistent", "unsynchronized"],
                                       ["", "roomy", "twice"]):
            stream, own = self.figures(*words)
            self.assertEqual((stream["peak_bytes_in_flight"], stream["persistent"], stream["orphanings_per_frame"]),
                             (3 * own["bytes"], "persistent" in words, 0), words)
            self.check_between(stream["blocked_ms"], own["blocked"], words)

    def test_uploads(self):
        for fill, orphanings in ("upload", 0), ("orphan", 1):
            stream, _ = self.figures("poll", fill)
            self.assertEqual((stream["orphanings_per_frame"], stream["blocked_ms"], stream["creation"]["function"]),
                             (orphanings, 0, "main"))
