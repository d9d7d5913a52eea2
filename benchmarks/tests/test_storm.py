import pytest

from benchmarks.faults.accounts import FORGED, Books, letter
from benchmarks.faults.injection import FAULTS, NEED_MOUNT
from benchmarks.faults.storm import MUST_BE_ZERO, Storm, schedule

RECEIVED = b"Received: from a\r\n\tby b\r\n"
ADDED = RECEIVED + b"X-Spam-Status: No,\r\n\tscore=0.0\r\n" + RECEIVED
FLAGGED = ADDED.replace(b"X-Spam-Status", b"X-Spam-Flag: YES\r\nX-Spam-Status")
RELEASED = ADDED.replace(b"score=0.0", b"quarantine=released")


def test_no_fault_loses_alters_or_bounces_mail():
    storm = Storm(1000, schedule(list(FAULTS), rounds=1, seed=1), seed=1, moment=0.3)
    figures = storm.run()
    assert figures["faults"] >= len(FAULTS) - len(NEED_MOUNT)
    assert figures["acknowledged"] >= 1000
    assert {name: figures[name] for name in MUST_BE_ZERO} == dict.fromkeys(MUST_BE_ZERO, 0)
    assert "Traceback" not in storm.log


def test_with_the_quarantine_on_all_mail_is_delivered_or_held():
    faults = ["worker killed", "daemon killed", "next hop refuses", "disk full"]
    storm = Storm(400, faults, seed=1, moment=0.3, quarantine=True)
    figures = storm.run()
    assert figures["held"] and "Traceback" not in storm.log
    assert {name: figures[name] for name in MUST_BE_ZERO} == dict.fromkeys(MUST_BE_ZERO, 0)


@pytest.mark.parametrize(
    ("finding", "arrivals"),
    {
        "intact": (None, lambda to, raw: [(to, ADDED + raw)]),
        "lost": ("lost", lambda to, raw: []),
        "cut short": ("altered", lambda to, raw: [(to, ADDED + raw[:-3])]),
        "unstamped": ("altered", lambda to, raw: [(to, RECEIVED * 2 + raw)]),
        "forged verdict kept": ("altered", lambda to, raw: [(to, ADDED + FORGED + raw)]),
        "in parts": (None, lambda to, raw: [(to[:2], ADDED + raw), (to[:1] + to[2:], ADDED + raw)]),
        "misdirected": ("altered", lambda to, raw: [([*to, b"eve@example.net"], ADDED + raw)]),
        "a recipient missing": ("lost", lambda to, raw: [(to[:-1], ADDED + raw)]),
        "flagged": ("good mail flagged", lambda to, raw: [(to, FLAGGED + raw)]),
        "held": ("good mail flagged", lambda to, raw: [(to, RELEASED + raw)]),
        "bounced": ("bounced", lambda to, raw: [(to, ADDED + raw), ([b"", to[0]], raw)]),
        "twice": ("duplicates without a lost reply", lambda to, raw: [(to, ADDED + raw)] * 2),
    }.values(),
)
def test_the_books_notice(finding, arrivals):
    books = Books()
    books.acknowledged.add(7)
    for arrival in arrivals(*letter(7)):
        books.arrive(*arrival)
    assert [name for name in MUST_BE_ZERO if books.figures()[name]] == [finding] * bool(finding)
