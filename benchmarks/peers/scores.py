"""Corpus indexes, scores files and the accuracy figures computed from them."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from spamfilter.mailfiles import index
from spamfilter.models import classifier

Figures = dict[str, float | str | None]


class Message(NamedTuple):
    name: str  # the path as the index gives it
    label: str
    path: Path

    def read(self) -> bytes:
        """The message without its mbox "From " line, which SMTP never carries."""
        raw = self.path.read_bytes()
        return raw.partition(b"\n")[2] if raw.startswith(b"From ") else raw


class Score(NamedTuple):
    name: str
    label: str
    score: float
    verdict: str


def read_index(path: str | Path) -> list[Message]:
    return [Message(e.name, e.labels[0], Path(e.path)) for e in index.read_index(path)]


def spread(messages: Sequence[Message], limit: int | None) -> list[Message]:
    """At most `limit` messages, evenly spaced, order kept."""
    return [messages[at] for at in classifier.spread(len(messages), limit)]


def read_scores(path: str | Path) -> list[Score]:
    rows = (line.rsplit(maxsplit=3) for line in Path(path).read_text().splitlines() if line)
    return [Score(name, label, float(score), verdict) for name, label, score, verdict in rows]


def metrics(scores: Sequence[Score]) -> Figures:
    """Accuracy figures in percent; None where the class they need is absent."""
    for s in scores:
        if {s.label, s.verdict} - {"ham", "spam"} or s.score != s.score:
            raise ValueError(f"bad label, verdict or score: {s}")
    ham, spam = (sorted(s.score for s in scores if s.label == c) for c in ("ham", "spam"))

    def percent(part: float, whole: int) -> float | None:
        return round(100 * part / whole, 4) if whole else None

    def missed_at(per_mille: int) -> float | None:
        """Spam missed at the lowest threshold that flags at most this share of the ham."""
        if not ham:
            return None
        return percent(bisect_right(spam, ham[-1 - len(ham) * per_mille // 1000]), len(spam))

    misordered = sum(bisect_left(spam, h) + bisect_right(spam, h) for h in ham) / 2
    wrong = [s.label for s in scores if s.verdict != s.label]
    return {
        "messages": len(scores),
        "ham": len(ham),
        "spam": len(spam),
        "one_minus_roca_pct": percent(misordered, len(ham) * len(spam)),
        "ham_flagged_pct": percent(wrong.count("ham"), len(ham)),
        "spam_missed_pct": percent(wrong.count("spam"), len(spam)),
        "spam_missed_pct_at_0.1": missed_at(1),
        "spam_missed_pct_at_1": missed_at(10),
    }
