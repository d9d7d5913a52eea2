"""`python -m benchmarks.faults.fuzz [--seconds N] [--seed N] [TARGET...]`, with atheris installed.

Prints each distinct failure with its input, to be kept in tests/faults/test_fuzz.py.
"""

import argparse
import logging
import os
import random
import sys
import time
import traceback
import zlib
from typing import NoReturn

import atheris

with atheris.instrument_imports(include=["spamfilter"], enable_loader_override=False):
    from benchmarks.faults.fuzz import attachments, files, mail, wire  # noqa: F401
    from benchmarks.faults.fuzz.target import TARGETS, pipeline, scratch

SLOW_SECONDS = 1.0
STRETCHED = 40_000  # bytes, at which work that is quadratic shows
# What libFuzzer would take long to find, since no branch of ours asks for it.
ODDITIES = [
    *(text.encode() for text in "\0\r\n\u0301\u0316\u200b\u2028\ufffe\U0010ffffİßﷺ²٣。"),
    *(b"\xed\xa0\x80", b"\xff", b"&#xD800;", b"\\ud800", b"+2AA-", b"xn--", b"%00", b"9" * 5000),
    *(b"-1", b"1e999", b"nan", b".inf", b"\xcb\x7f\xf8" + bytes(6), b"\xcb\x7f" + b"\xe0" * 7),
]


def fuzz(name: str, seconds: float, seed: int) -> NoReturn:
    """Ends the process after `seconds` of CPU, with status 1 if anything was found."""
    target, end, runs, found = TARGETS[name], time.process_time() + seconds, 0, set()
    latest = time.monotonic() + 5 * seconds  # for a target that mostly waits

    def mutate(data: bytes, most: int, seed: int) -> bytes:
        rng = random.Random(seed)
        if rng.random() < 0.5:
            return atheris.Mutate(data, most)
        other = rng.choice(target.seeds)
        at, start = rng.randint(0, len(data)), rng.randrange(len(other))
        piece = rng.choice([rng.choice(ODDITIES), other[start : start + rng.randint(0, 20)]])
        return (data[:at] + piece + data[at + rng.choice([0, 0, 1, 3, 9]) :])[:most]

    def run(data: bytes) -> None:
        nonlocal runs
        runs, rng, shown = runs + 1, random.Random(zlib.crc32(data)), repr(data)
        if rng.random() < 0.02:
            at, width = rng.randint(0, len(data)), rng.randint(1, 8)
            head, piece, times, tail = (
                data[:at],
                data[at : at + width],
                STRETCHED // width,
                data[at:],
            )
            data, shown = head + piece * times + tail, f"{head!r} + {piece!r} * {times} + {tail!r}"
        start, failure = time.process_time(), ""
        try:
            target(data)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            failure = f"{type(error).__name__} at {frame.filename}:{frame.lineno}"
            failure += f": {error}"[:100] * isinstance(error, AssertionError)
        if time.process_time() - start > SLOW_SECONDS:
            failure = failure or "slow"
        if failure and failure not in found:
            found.add(failure)
            print(f"{name}: {failure}\n    {shown}", flush=True)
        if time.process_time() > end or time.monotonic() > latest:
            spent = f"{time.process_time():.0f} s of CPU"
            print(f"{name}: {runs} inputs in {spent}, {len(found)} failures", flush=True)
            os._exit(bool(found))

    corpus = scratch() / name
    corpus.mkdir()
    for number, data in enumerate(target.seeds):
        (corpus / str(number)).write_bytes(data)
    options = [f"-seed={seed}", "-max_len=8192", "-len_control=0", "-verbosity=0", "-timeout=120"]
    atheris.Setup(
        [name, *options, f"-artifact_prefix={corpus}/", str(corpus)], run, custom_mutator=mutate
    )
    atheris.Fuzz()
    os._exit(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=8, help="of CPU for each target")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    options = parser.parse_args()
    logging.disable()
    pipeline()
    failed = []
    for name in options.targets or TARGETS:
        if not os.fork():  # libFuzzer can be started only once in a process
            try:
                fuzz(name, options.seconds, options.seed)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
        if os.wait()[1]:
            failed.append(name)
    sys.exit(f"failures in: {', '.join(failed)}" if failed else 0)


main()
