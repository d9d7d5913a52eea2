"""The one scan. Every interface, `evaluate` and training included, goes through it."""

from collections.abc import Generator
from typing import TypeAlias, TypeVar

from msgspec import Struct

from spamfilter.facts import Facts
from spamfilter.features import fingerprint, hash_space
from spamfilter.features.extract import Features, with_signs
from spamfilter.features.signals.find import find_signals
from spamfilter.features.windows import text_windows
from spamfilter.message.types import Message
from spamfilter.models.ensemble import Model
from spamfilter.models.prediction import Prediction
from spamfilter.models.sample import Sample
from spamfilter.rules.ruleset import Ruleset
from spamfilter.verdict import Clue, Hit, Verdict

_Result = TypeVar("_Result")
# Work that pauses between its stages, so that a busy worker can take one stage for several messages
# in a row, while its code and tables are in the processor's cache.
Steps: TypeAlias = Generator[None, None, _Result]

CORRECTION_MARGIN = 3.0  # points beyond the threshold, so that a recipient's own is passed too
DECISIVE_POINTS = 100.0

# Passages are read only where they could matter, which spares most mail the work: where the content
# has earned fewer points than the first figure, and all else at least the second.
PLAINLY_SPAM, PLAINLY_HAM = 3.0, -2.0
SURELY_SPAM = 10.0  # nor are they read in a message that has so many points already
PASSAGE_DISCOUNT = 1.5  # points, since the worst of several passages looks bad by chance alone


class Evidence(Struct, frozen=True):
    """All that a scan finds before the learned models have a say."""

    message: Message
    facts: Facts
    features: Features
    hits: list[Hit]  # with authored points, or the operator's
    fixed: frozenset[str]  # the hits that tuning must leave alone


def examine(message: Message, facts: Facts, ruleset: Ruleset) -> Evidence:
    return finish(examining(message, facts, ruleset))


def weigh(evidence: Evidence, snapshot: Model, threshold: float, clues: int = 6) -> Verdict:
    """The verdict, with the `clues` weightiest features."""
    return finish(weighing(evidence, snapshot, threshold, clues))


def finish(steps: Steps[_Result]) -> _Result:
    try:
        while True:
            next(steps)
    except StopIteration as done:
        result: _Result = done.value
        return result


def scanning(
    message: Message,
    facts: Facts,
    ruleset: Ruleset,
    snapshot: Model,
    threshold: float,
    clues: int = 6,
) -> Steps[Verdict]:
    evidence = yield from examining(message, facts, ruleset)
    yield
    return (yield from weighing(evidence, snapshot, threshold, clues))


def examining(message: Message, facts: Facts, ruleset: Ruleset) -> Steps[Evidence]:
    results = {f.name: f.detail for f in facts.findings if f.points is None}
    signs = find_signals(message)
    yield
    features = with_signs(message, signs, [*results])
    yield
    hits = ruleset.match(message, signs | results)
    tests = [
        Hit(f.name, f.points, f.description, f.detail)
        for f in facts.findings
        if f.points is not None
    ]
    fixed = ruleset.fixed.union(test.name for test in tests) if tests else ruleset.fixed
    return Evidence(message, facts, features, hits + tests, fixed)


def weighing(evidence: Evidence, snapshot: Model, threshold: float, clues: int) -> Steps[Verdict]:
    hits = [hit if hit.name in evidence.fixed else _tuned(hit, snapshot) for hit in evidence.hits]
    judgement = snapshot.judge(evidence.features.ids)
    if judgement:
        hits += judgement.hits()
    score = sum([hit.points for hit in hits], 0.0)
    yield
    if judgement and (passage := _spam_passage(evidence.message, snapshot, judgement, score)):
        hits.append(passage)
        score += passage.points
    if correction := _correction(evidence, snapshot, score, threshold):
        hits.append(correction)
        score += correction.points
    found = _clues(judgement, evidence.features, clues) if judgement and clues else ()
    return Verdict(score, threshold, tuple(hits), found)


def lesson(evidence: Evidence, spam: bool, time: float, correction: bool = False) -> Sample:
    """What there is to learn from a message that arrived at `time`."""
    findings = _results(evidence)
    return Sample(
        identity=evidence.message.identity,
        spam=spam,
        time=time,
        ids=evidence.features.ids,
        version=hash_space.VERSION,
        rules={hit.name: hit.points for hit in evidence.hits if hit.name not in evidence.fixed},
        fixed_points=sum(hit.points for hit in evidence.hits if hit.name in evidence.fixed),
        findings=findings,
        correction=correction,
        fingerprint=fingerprint.fingerprint(evidence.message, findings),
    )


def _results(evidence: Evidence) -> tuple[str, ...]:
    return tuple(finding.name for finding in evidence.facts.findings if finding.points is None)


def _tuned(hit: Hit, snapshot: Model) -> Hit:
    shift = snapshot.rule_shift(hit.name)
    return Hit(hit.name, hit.points + shift, hit.description, hit.excerpt) if shift else hit


def _spam_passage(message: Message, snapshot: Model, whole: Prediction, score: float) -> Hit | None:
    """Gives back the points that padding took from the text."""
    content = whole.content_points
    if content > PLAINLY_SPAM or score - content < PLAINLY_HAM or score >= SURELY_SPAM:
        return None
    found = text_windows(message)
    best = max(snapshot.content_points(found)) if found else 0.0
    points = best - content - PASSAGE_DISCOUNT
    if best <= 0 or points <= 0:
        return None
    return Hit("SPAM_PASSAGE", points, "Part of the text reads as spam, more than the whole does")


def _correction(evidence: Evidence, snapshot: Model, score: float, threshold: float) -> Hit | None:
    """The points that take a near copy of a corrected message well to the right side."""
    known, message = snapshot.corrections, evidence.message
    if not (len(known) and known.may_cover(fingerprint.anchors(message))):
        return None
    spam = known.verdict(fingerprint.fingerprint(message, findings=_results(evidence)))
    # GTUBE and the operator's allow and block lists outrank what users taught.
    if spam is None or any(abs(hit.points) >= DECISIVE_POINTS for hit in evidence.hits):
        return None
    if spam:
        points = max(threshold + CORRECTION_MARGIN - score, 0.0)
        return Hit("CORRECTED_SPAM", points, "A near copy of mail that someone marked as spam")
    points = min(threshold - CORRECTION_MARGIN - score, 0.0)
    return Hit("CORRECTED_HAM", points, "A near copy of mail that someone marked as not spam")


def _clues(judgement: Prediction, features: Features, count: int) -> tuple[Clue, ...]:
    ids, points = judgement.feature_points()
    # A few to spare, as the fields that we make up are in every message and tell a reader nothing.
    top = abs(points).argsort()[: -count - 5 : -1]
    places = (features.terms == ids.take(top)[:, None]).argmax(1).tolist()
    clues: list[Clue] = []
    for place, weight in zip(places, points.take(top).tolist(), strict=True):
        name = features.name(place)
        if weight and (":" in name or "." not in name):
            clues.append(Clue(name, weight))
            if len(clues) == count:
                break
    return tuple(clues)
