"""piglit's tests give the same results under glsan, and glsan's invalid calls are the driver's errors."""
import re
import unittest
from concurrent.futures import ThreadPoolExecutor

import piglit

# The calls whose validity glsan judges, as `family` spells them.
JUDGED = {"glBufferData", "glBufferStorage", "glGetBufferData", "glCopyBufferData", "glClearBufferData",
          "glInvalidateBufferData", "glMapBuffer", "glUnmapBuffer", "glFlushMappedBuffer", "glClientWaitSync",
          "glWaitSync", "glGetSynciv", "glDeleteSync"}
# Errors of those calls for which glsan has no rule.
NO_RULE = re.compile(r"GL_INVALID_ENUM|Sync\(flags=")

# Findings other than the driver's errors, each worked out from the test's source.
TRUE_FINDINGS = {
    # They publish writes to a non-coherent map by a barrier alone, as OpenGL 4.4 allowed.
    r"bufferstorage-persistent(_gles3)? draw( client-storage)?$": "nonportable-flush",
    # They read back what a shader stored, with no GL_BUFFER_UPDATE_BARRIER_BIT.
    r"storage_buffer_object@(array-ssbo-binding|layout-std(140|430)-write-shader)$"
    r"|atomic_counters@(fragment-discard|function-argument)$|query_buffer_object@coherency$"
    r"|indirect_parameters@conditional-render$|no_attachments-atomic$": "missing-shader-barrier",
    # So do these scripts: shader_runner puts barriers round its dispatches, but none between a draw and a probe.
    r"(?<!int64@execution)@ssbo-atomic((add|exchange|compswap)-int|(add|exchange)-float|(min|max)-float-nan)$"
    r"|counter_ops@execution@add$|@memory-layouts-struct-deref$": "missing-shader-barrier",
    # The first has GL_TEXTURE_FETCH_BARRIER_BIT before an imageLoad. The second leaves its barriers out on purpose,
    # in its control runs.
    r"@write-to-rendered-image$|@host-mem-barrier$": "missing-shader-barrier",
    r"@host-mem-barrier$": "maybe-missing-shader-barrier",  # where the use is a sampler's
    # One thread uploads and only flushes, and another draws.
    r"@glx-multithread-texture$": "unsynchronized-contexts",
    # Its vertex shader stores to the second of an array of blocks, whose binding is empty.
    r"@array-ssbo-binding$": "binding-too-small",
    # These two overrun on purpose.
    r"texture_buffer_object@fetch-outside-bounds$": "shader-out-of-bounds",
    r"draw-vbo-bounds$": "fetch-out-of-bounds",
    # It invalidates a range under GL_MAP_FLUSH_EXPLICIT_BIT, never flushes, and draws from it.
    r"map_buffer_alignment-map-invalidate-range$": "undefined-contents",
}


def family(call):
    return re.sub("Named|Sub|Range|[123]D$|EXT$|ARB$|OES$", "", call)


def refused_by_driver(outcome):
    errors = (error for error in piglit.driver_errors(outcome) if not NO_RULE.search(error))
    return {family(call) for error in errors for call in re.findall(r" in (gl\w+)", error)}


class Piglit(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        tests = piglit.select()
        with ThreadPoolExecutor(2) as pool:
            pairs = pool.map(lambda test: (test.run(checked=False), test.run(checked=True)), tests)
            cls.runs = {test.name: pair for test, pair in zip(tests, pairs) if pair[0]}

    def each(self, check):
        for name, (bare, checked) in self.runs.items():
            with self.subTest(name):
                self.assertIsNotNone(checked, "timed out under glsan")
                check(name, bare, checked)

    def test_selection_is_broad(self):
        passed = [checked for bare, checked in self.runs.values() if checked and '"pass"' in bare.stdout]
        self.assertGreater(len(passed), 600)
        self.assertGreater(sum(run.coverage["mappings"] > 0 for run in passed), 150)
        self.assertGreater(sum(bool(refused_by_driver(run) & JUDGED) for run in passed), 10)

    def test_same_results_and_errors(self):
        def check(_name, bare, checked):
            self.assertEqual(piglit.results(checked), piglit.results(bare))
            self.assertEqual(checked.returncode, bare.returncode if bare.returncode >= 0 else 128 - bare.returncode)
            self.assertEqual(*([re.sub(r"\d+|0x\w+", "N", error) for error in piglit.driver_errors(run)]
                               for run in (checked, bare)))
        self.each(check)

    def test_every_refused_call_is_reported(self):
        def check(_name, bare, checked):
            reported = {family(finding.get("call", "")) for finding in checked.findings}
            self.assertEqual(refused_by_driver(bare) & JUDGED - reported, set())
        self.each(check)

    def test_every_finding_is_a_refused_call_or_a_known_fault(self):
        def check(name, bare, checked):
            refused = refused_by_driver(bare)
            rules = {finding["rule"] for finding in checked.findings if family(finding.get("call", "")) not in refused}
            known = {rule for pattern, rule in TRUE_FINDINGS.items() if re.search(pattern, name)}
            self.assertEqual(rules, known, checked.stderr)
        self.each(check)

    def test_no_trap_without_a_finding(self):
        self.each(lambda _name, _bare, checked: checked.findings or self.assertEqual(checked.coverage["traps"], 0))
