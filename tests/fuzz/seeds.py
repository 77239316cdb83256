"""Write the first inputs of each fuzz target."""
import json

from journals import HERE, HOSTILE, Journal, Sample, ring_events
from support import BUILD, glsan

FOLDER = BUILD / "fuzz"


def journal_bytes(journal: Journal) -> bytes:
    copy = FOLDER / "seed.journal"
    glsan("sh", "-c", f'{journal.shell()}; cp "$GLSAN_RUN"/*.journal "$0"', copy)
    return copy.read_bytes()


def main() -> None:
    sample = Sample(FOLDER / "sample")
    tally_size = len(journal_bytes(Journal(sample, []))) - 8  # less the header of an empty command line
    journals = [Journal(sample).race(label=HOSTILE, events=ring_events(), gpu_use=["inlined"]).race(id=0),
                Journal(sample).invalid_call().stream(id=1, frames=2, bytes=9).gap("readback", label="a")]
    seeds = {"options": [b"slow-gpu=1:log='a:b': fail-on = never", b"--json\0a\0--fail-on=warning\0--\0game"],
             "suppressions": [(HERE / "fixtures/known.supp").read_bytes(), b"\xef\xbb\xbf*:a\\#b\r\nunchecked:readback:site:callers=a/1|b"],
             "saved": [(HERE / "fixtures/streamer-0.1.0.json").read_bytes(),
                       *(json.dumps(glsan(*journal.command()).report).encode() for journal in journals)],
             "journal": [journal_bytes(journal)[tally_size:] for journal in journals]}
    for target, inputs in seeds.items():
        (FOLDER / "corpus" / target).mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(inputs):
            (FOLDER / "corpus" / target / f"seed-{number}").write_bytes(content)


if __name__ == "__main__":
    main()
