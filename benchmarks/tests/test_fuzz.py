import pytest

from benchmarks.faults.fuzz import attachments, files, mail, wire  # noqa: F401
from benchmarks.faults.fuzz.target import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_seeds_are_taken_and_their_beginnings_break_nothing(name):
    target = TARGETS[name]
    for seed in target.seeds:
        target.read(seed)
        for length in range(0, len(seed), len(seed) // 5):
            target(seed[:length])


FOUND = {
    "an invisible sign in the tag": ("local_cf", lambda s: s.replace(b"SPAM", "\u200b".encode())),
    "a long tag": ("local_cf", lambda seed: seed.replace(b"SPAM", b"SPAM" * 99)),
    "a size without end": ("others_settings", lambda seed: seed.replace(b"25M", b"9" * 5000)),
    "a header nested without end": (
        "tables",
        lambda seed: seed[:12] + b"\xff\xff\0\0" + seed[16:24] + b'{"x":' + b"[" * 60_000,
    ),
    "a type that numpy cannot parse": (
        "tables",
        lambda seed: seed.replace(b'"<i4"', b'",i4"'),
    ),
}


@pytest.mark.parametrize(("name", "make"), FOUND.values(), ids=FOUND)
def test_what_the_fuzzer_found(name, make):
    """`make` turns the target's first seed into the input."""
    target = TARGETS[name]
    assert make(target.seeds[0]) != target.seeds[0]
    target(make(target.seeds[0]))
