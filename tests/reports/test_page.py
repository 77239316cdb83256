"""The HTML report, in a real browser."""
import unittest

from browser import CHROMIUM, Browser
from journals import HOSTILE, Journal, ReportTest, Sample, ring_events
from measure import many_findings

BOX = "(({x, y, width, height}) => ({x, y, width, height}))(node.getBBox())"


@unittest.skipUnless(CHROMIUM, "needs chromium")
class Page(ReportTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.browser = cls.enterClassContext(Browser())

    def show(self, journal: Journal, **arguments):
        self.render(journal, "html")
        self.browser.open((self.folder / "html").rename(self.folder / "report.html"), **arguments)

    def tearDown(self):
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])
        self.assertEqual([event["request"]["url"] for event in self.browser.seen("Network.requestWillBeSent")],
                         [(self.folder / "report.html").as_uri()])

    def heading(self) -> str:
        return self.browser.each("article h2")[0]

    def test_finding_shows_its_source_lines(self):
        self.show(self.journal().race(damage="vertex 12 moved"))
        self.assertIn('write-in-flight: buffer 2 "particles", bytes 0..16383', self.heading())
        self.assertIn('puts("store")', self.browser.each(".access .here")[0])
        self.assertIn('puts("first draw")', self.browser.each(".gpu_use .here")[0])
        self.assertIn("vertex 12 moved", self.browser.each("dd"))

    def test_collision_is_drawn_inside_the_guilty_use(self):
        self.show(self.journal().race(events=ring_events(8)))
        [hit] = self.browser.each(".plot g.collision rect", BOX)
        [guilty] = self.browser.each(".plot .guilty .flight", BOX)
        self.assertEqual((hit["y"], hit["height"]), (guilty["y"], guilty["height"]))
        self.assertTrue(guilty["x"] < hit["x"] < guilty["x"] + guilty["width"])
        self.assertEqual(len({box["y"] for box in self.browser.each(".plot .flight", BOX)}), 3)
        self.assertEqual(len(self.browser.each(".plot g.wait")), 4)
        self.assertEqual(self.browser.each(".plot g.failed title"), ["Wait in frame 7 proved nothing"])
        self.assertEqual(self.browser.each(".plot g.needed title"), ["Fence of frame 4: the one to wait on"])

    def test_odd_histories_draw_finite_shapes(self):
        self.show(self.journal().race(events=[("collision", 0, 0, 0, 0, 0)], buffer_size=0)
                  .race(events=[("wait", 0, 5, 9, 0, 0), ("guilty", 0, -1, 0, -4, 1 << 62)], gpu_use=["inlined"])
                  .invalid_call(offset=-8, length=64, buffer_size=16))
        for _ in range(3):
            self.assertNotRegex(self.browser.each(".plot", "node.innerHTML")[0], "NaN|Infinity|undefined")
            self.browser.press("j")

    def test_keyboard_reaches_everything(self):
        self.show(self.journal().race().invalid_call().race("unfenced-reuse", label="sparks"))
        self.browser.press("ArrowDown")
        self.assertIn("coherent-without-persistent", self.heading())
        self.browser.press("End")
        self.assertIn("unfenced-reuse", self.heading())
        self.browser.press("Home", "/", *"sparks")
        self.assertIn("unfenced-reuse", self.heading())
        self.assertEqual(len(self.browser.each("[role=option]:not([hidden])")), 1)
        self.browser.open(self.folder / "report.html")
        self.browser.evaluate("document.querySelector('[role=tab]').focus()")
        self.browser.press("ArrowRight")
        self.assertEqual(self.browser.each("[role=tabpanel]:not([hidden])", "node.id"), ["Streaming"])

    def test_follows_the_colour_scheme(self):
        self.show(self.journal().race())
        for scheme, is_dark in ("light", False), ("dark", True):
            self.browser.open(self.folder / "report.html", scheme)
            red = self.browser.evaluate(r"+getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]")
            self.assertEqual(red < 128, is_dark)

    def test_hostile_text_stays_text(self):
        markup = "<img src=x onerror=alert(1)><b id=injected>"
        sample = Sample(self.folder / "a<b id=injected>", edit=lambda text: text.replace("@fill ", f"@fill {markup}"))
        self.show(Journal(sample, [markup]).race(label=HOSTILE, thread="<img>", role=markup, call=markup,
                                                 events=ring_events()).stream(id=1, label=markup))
        self.assertEqual(self.browser.each("img, #injected"), [])
        self.assertIn("<i>&amp;</script><!--]]>\\u{1b}[31m", self.heading())
        self.assertIn(markup, self.browser.each(".access .here")[0])

    def test_streaming_figures_and_hints(self):
        self.show(self.journal()
                  .stream(id=1, name=2, label="ring", size=3 << 20, frames=10, bytes=10 << 20, peak_flight=3 << 20,
                          blocked_ns=40_000_000, persistent=1)
                  .stream(id=2, name=3, size=4096, frames=10, bytes=40960, orphanings=20))
        ring, orphaned = self.browser.each("#Streaming tbody tr", "[...node.cells].map(cell => cell.textContent)")
        self.assertEqual(ring[1:6], ["3 MiB", "1 MiB", "3 MiB (100%)", "40 ms", "0"])
        self.assertIn("larger ring", ring[-1])
        self.assertEqual(orphaned[5], "2")
        self.assertIn("persistent", orphaned[-1])
        self.assertEqual(self.browser.each("header .pill"), ["no findings"])

    def test_failed_run_does_not_look_clean(self):
        self.show(self.journal().step("control", {"lost": 1}))
        self.assertEqual(self.browser.each("header .pill"), ["exit status 70"])
        self.assertIn("may be lost", self.browser.each(".alert")[0])

    def test_thousand_findings_build_one_detail(self):
        self.show(many_findings(self.folder, 1000))
        self.browser.press("End")
        self.assertIn('"ring 999"', self.heading())
        self.assertEqual(len(self.browser.each("[role=option]")), 1000)
        self.assertEqual(len(self.browser.each(".plot")), 1)
