"""How long these take is measured by benchmarks.faults.awkward."""

import math
import tracemalloc
import unicodedata

import pytest

from benchmarks.faults import awkward
from spamfilter import headers
from spamfilter.checks.auth.canonical import Signed
from spamfilter.features.signals.disguise import normalized
from spamfilter.listeners import backpressure
from spamfilter.message.limits import ABUSE_LIMITS
from spamfilter.message.parse import parse
from testkit.awkward import AWKWARD, HEAD, MB

# For each limit, the last message that runs past it.
ABUSIVE = {limit: name for name, (_, limit) in AWKWARD.items() if limit in ABUSE_LIMITS}


def test_running_past_any_abuse_limit_is_scored_and_relayed_under_a_memory_cap():
    assert ABUSIVE.keys() == ABUSE_LIMITS
    results = awkward.run({name: awkward.SMALLER[name] for name in ABUSIVE.values()})
    for name, result in results.items():
        assert "SCAN_LIMIT_ABUSED" in result.tests, name
        assert result.seconds < math.inf and result.delay < math.inf, name


@pytest.mark.parametrize(
    ("raw", "work"),
    [
        (b"X-Spam:\r\na:\r\n" * (MB // 4), lambda message: headers.without_verdicts(message.raw)),
        (HEAD + b"\n" + b"a  b\r\n" * MB, lambda message: Signed(message).body_hash(True, None)),
    ],
    ids=["forged verdicts", "a signed body"],
)
def test_a_large_message_is_copied_about_once(raw, work):
    message, peaks = parse(raw), []
    for _ in range(2):  # since whatever else the process allocates meanwhile counts too
        tracemalloc.start()
        work(message)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert min(peaks) < len(raw) + 4 * MB


@pytest.mark.parametrize("block", range(1, 12))
def test_verdicts_are_removed_wherever_the_blocks_end(monkeypatch, block):
    monkeypatch.setattr(headers, "_BLOCK", block)
    raw = b"X-Spam: a\r\n b\r\nA: 1\rx-spam-b\r\n :c\r\nB: 2\r\n\t3\r\nX-SPAM:\r\n\r\nX-Spam: body"
    assert headers.without_verdicts(raw) == b"A: 1\r\nB: 2\r\n\t3\r\n\r\nX-Spam: body"


def test_the_quadratic_normaliser_gets_only_short_pieces(monkeypatch):
    lengths, real = [], unicodedata.normalize
    monkeypatch.setattr(
        unicodedata, "normalize", lambda form, text: lengths.append(len(text)) or real(form, text)
    )
    assert normalized("NFC", "cafe\u0301 " * 1000) == "café " * 1000
    assert len(normalized("NFC", "\u0301" * 5000 + "\u0316" * 5000)) == 10_000
    assert max(lengths) <= 1000


@pytest.mark.parametrize(
    ("workers", "gibibytes", "mebibytes"), [(2, 1, 64), (8, 1, 16), (8, 64, 64)]
)
def test_the_mail_that_workers_hold_fits_the_machine(monkeypatch, workers, gibibytes, mebibytes):
    monkeypatch.setattr(backpressure, "MAX_HELD", 0)
    backpressure.set_limit(workers, gibibytes << 30)
    assert mebibytes << 20 == backpressure.MAX_HELD
