"""The HTML report, in a real browser."""
import json
import unittest

from browser import CHROMIUM, Browser
from journals import CALL, HOSTILE, Journal, ReportTest, Sample, gl_sample, late_gpu, ring_events
from measure import many_findings
from support import glsan

BOX = "(({x, y, width, height}) => ({x, y, width, height}))(node.getBBox())"
RECT = "node.getBoundingClientRect().toJSON()"
BARRIER_EVENTS = [("barrier", 0, 3, 0, 0xFFFFFFFF, 0), ("guilty", 0, 4, 0, 0, 4096), ("barrier", 0, 5, 0, 0x2004, 0),
                  ("collision", 0, 7, 0, 1024, 1024)]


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
        self.show(self.journal().race().invalid_call().race("unfenced-reuse", label="sparks", cause="no-fence"))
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
        self.assertEqual(self.browser.each("[role=tabpanel]:not([hidden])", "node.id"), ["streaming"])

    def three(self) -> Journal:
        return (self.journal().race(buffer_name=3).invalid_call(buffer_name=13, frame=3)
                .race("unfenced-reuse", buffer_name=31, label="sparks & ash", cause="no-fence"))

    def fingerprints(self) -> list[str]:
        return self.browser.evaluate("report.findings.map(finding => finding.fingerprint)")

    def paste(self, fragment: str):
        self.browser.call("Runtime.evaluate", awaitPromise=True, expression=f"""new Promise(done => {{
            addEventListener("hashchange", () => setTimeout(done)); location.hash = {json.dumps(fragment)}; }})""")

    def state(self) -> tuple:
        return (self.browser.each("[role=tabpanel]:not([hidden])", "node.id"), self.browser.each("input", "node.value"),
                self.browser.each("article h2"), self.browser.each("[role=status]"))

    def test_address_follows_the_filter_and_the_tab(self):
        self.show(self.three())
        self.browser.press("/", *"& ash")
        self.assertEqual(self.browser.evaluate("location.hash"), f"#{self.fingerprints()[2]}?filter=%26+ash")
        for tab in 0, 2:
            self.browser.evaluate(f"document.querySelectorAll('[role=tab]')[{tab}].click()")
            before, address = self.state(), self.browser.evaluate("location.hash")
            self.browser.open(self.folder / "report.html", fragment=address)
            self.assertEqual(self.state(), before)
        self.assertEqual(address, "#Coverage?filter=%26+ash")

    def test_link_pasted_into_an_open_page(self):
        self.show(self.three(), fragment="#Streaming?filter=sparks")
        self.paste(self.fingerprints()[1])
        tab, typed, [heading], _ = self.state()
        self.assertEqual((tab, typed, "coherent-without-persistent" in heading), (["findings"], [""], True))

    def test_link_to_a_missing_finding_says_so(self):
        for journal in self.journal(), self.three():
            self.show(journal, fragment="#0123456789abcdef")
            self.assertIn("no finding 0123456789abcdef", self.browser.each(".notice:not([hidden])")[0])
        self.browser.press("j")
        self.assertEqual(self.browser.each(".notice:not([hidden])"), [])

    def test_filter_counts_and_takes_a_buffer_by_its_number(self):
        self.show(self.three())
        self.assertEqual(self.browser.each("[role=status]"), ["3 findings"])
        for words, count in ("buffer 3", 1), ("Buffer 1", 0), ("13", 1), ("error buffer 31", 0), (self.fingerprints()[0], 1):
            self.browser.press("/", *words)
            self.assertEqual(self.browser.each("[role=status]"), [f"{count} of 3 findings"], words)
            self.browser.press("Escape")

    def test_filter_is_left_by_enter_or_escape(self):
        self.show(self.three())
        for key, kept in ("Escape", ""), ("Enter", "error"):
            self.browser.press("Home", "/", *"error", key, "j")
            self.assertEqual(self.browser.each("input", "node.value"), [kept])
            self.assertIn("coherent-without-persistent", self.heading())

    def test_merged_finding_says_whose_details_it_shows(self):
        journals = [self.journal("first").race(access=[], mark="a"), self.journal("second").race(mark="b")]
        glsan("sh", "-c", "; ".join(each.shell() for each in journals), options=["--html", self.folder / "report.html"])
        self.browser.open(self.folder / "report.html")
        self.assertEqual(self.browser.each(".origin"), ["The details are those of one occurrence, in second, under the mark b."])

    def test_findings_stand_under_their_cause(self):
        self.show(self.journal().race(label="a").invalid_call().race(label="b"))
        self.assertEqual(self.browser.each("[role=option]", "node.className"), ["error", "error follower", "error"])
        self.paste(self.browser.each("dd a", "node.hash")[0])
        self.assertIn('"b"', self.heading())

    def test_earlier_calls_and_fences_are_named(self):
        self.show(self.journal().race(earlier="unmapped in frame 7", related=["create_other"], deletion=["fill_other"],
                                      shader="sky, line 12", fence_name=[12, 3]))
        self.assertEqual(self.browser.each(".related h3, .deletion h3, .site.fence h3", "node.firstChild.data"),
                         ["Unmapped in frame 7", "The buffer was deleted", "The fence that was needed: fence 12 of frame 3"])
        self.assertIn("sky, line 12", self.browser.each("dd"))

    def test_barriers_are_named_and_the_missing_one_is_placed(self):
        self.show(self.journal().race("missing-shader-barrier", cause="", access_kind=CALL, events=BARRIER_EVENTS,
                                      fix="call glMemoryBarrier(GL_COMMAND_BARRIER_BIT)"))
        self.assertEqual(self.browser.each("figcaption .barrier"), ["B1 barrier: ALL", "B2 barrier: UNIFORM | SHADER_STORAGE"])
        self.assertEqual(self.browser.each("g.missing text"), ["missing: COMMAND"])
        early, late = self.browser.each("g.barrier path", "node.getBBox().x")
        store, missing, use = (self.browser.each(f".plot {part}", "node.getBBox().x")[0]
                               for part in ("g.guilty .solid", "g.missing path", "g.collision rect"))
        self.assertTrue(early < store < late < missing < use)

    def test_narrow_screens(self):
        journal = (self.three().race(id=0, events=ring_events(20)).gap("readback", label="picks", call="glReadPixels")
                   .stream(id=1, name=2, label="a rather long label", size=3 << 20, frames=10, blocked_ns=10**8))
        for width in 390, 840, 1120:
            self.show(journal, size=(width, 844))
            for box in self.browser.each(".plot g.collision rect", RECT) + self.browser.each(".plot .callout", RECT):
                self.assertTrue(0 <= box["left"] and box["right"] <= width and box["bottom"] <= 844, (width, box))
            self.assertGreaterEqual(min(box["height"] for box in self.browser.each(".plot text", RECT)), 11)
            for tab in "Streaming", "Coverage":
                self.paste(tab)
                for box in self.browser.each(f"#{tab.lower()} td:not(:empty)", RECT):
                    self.assertTrue(box["right"] <= width and box["width"] >= 60 and box["height"] < 200, (width, box))

    def test_coverage_counts_in_words(self):
        self.show(self.journal().step("totals", {"mappings": 2, "indexed_commands": 9, "watched_commands": 4})
                  .gap("readback", buffer_name=3, label="picks", call="glReadPixels"))
        self.assertEqual(self.browser.each("#coverage .tiles > div")[:3], ["1 process", "1 context", "2 mappings"])
        self.assertRegex(self.browser.each("#findings dl")[0], "^Racesnothing to check.*Shader indices.*: 9, 4 of them watched")
        self.assertEqual(self.browser.each("#coverage td .place"), ['buffer 3 "picks", glReadPixels at src/ring.c:28'])

    def test_ring_that_stalls_with_room_to_spare_gets_a_hint(self):
        ring = {"size": 3 << 20, "frames": 1000, "peak_flight": 1 << 20, "lifetime_ns": 10**9, "persistent": 1}
        self.show(self.journal("game", "--level=2").stream(id=1, blocked_ns=7 * 10**8, **ring).stream(id=2, blocked_ns=10**7, **ring))
        slow, calm = self.browser.each("#streaming tbody tr", "[...node.cells].map(cell => cell.textContent)")
        self.assertEqual((slow[4], "more slots" in slow[-1], calm[-1]), ("700 ms (70%)", True, ""))
        self.assertEqual(self.browser.each("#streaming .process"), ["game --level=2"] * 2)
        self.assertEqual(self.browser.each("#streaming dt"), self.browser.each("#streaming th"))

    def test_real_ring_that_polls_gets_the_hint_that_fits(self):
        paced, page = gl_sample(self.folder, "paced.c"), self.folder / "report.html"
        for words, hint in (["roomy"], "more slots help"), ([], "a larger ring helps"):
            glsan(paced.path, "poll", "persistent", *words, options=["--html", page], env=late_gpu(self.folder))
            self.browser.open(page)
            self.assertIn(hint, self.browser.each("#streaming td:last-child")[0])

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
                                                 events=ring_events(), **dict.fromkeys(["earlier", "shader", "mark"], markup))
                  .stream(id=1, label=markup).gap("readback", label=markup, call=markup))
        self.assertEqual(self.browser.each("img, #injected"), [])
        self.assertIn("<i>&amp;</script><!--]]>\\u{1b}[31m", self.heading())
        self.assertIn(markup, self.browser.each(".access .here")[0])

    def test_streaming_figures_and_hints(self):
        self.show(self.journal()
                  .stream(id=1, name=2, label="ring", size=3 << 20, frames=10, bytes=10 << 20, peak_flight=3 << 20,
                          blocked_ns=40_000_000, persistent=1)
                  .stream(id=2, name=3, size=4096, frames=10, bytes=40960, orphanings=20))
        ring, orphaned = self.browser.each("#streaming tbody tr", "[...node.cells].map(cell => cell.textContent)")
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
