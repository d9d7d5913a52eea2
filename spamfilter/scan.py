"""The one scan. Every interface, `evaluate` and training included, goes through it."""

from collections.abc import Mapping

from msgspec import Struct, structs

from spamfilter.facts import Facts
from spamfilter.features import fingerprint, hash_space
from spamfilter.features.extract import Features, extract, with_signals
from spamfilter.features.sender_keys import sender_keys, unpack
from spamfilter.features.signals.content import has_spam_window
from spamfilter.features.signals.find import find_signals, signals_and_odds
from spamfilter.features.topic import topic_ids
from spamfilter.features.windows import text_windows
from spamfilter.message import returned
from spamfilter.message.opened import alone, with_files
from spamfilter.message.quotes import without_attached_mail
from spamfilter.message.types import Message
from spamfilter.models import bounce_points, dmarc_points, experience, file_points, second_opinion
from spamfilter.models.builtin_category import Traits, category, traits
from spamfilter.models.calibration import THRESHOLD
from spamfilter.models.ensemble import Model
from spamfilter.models.personal import Personaliser
from spamfilter.models.prediction import Prediction
from spamfilter.models.sample import Sample
from spamfilter.rules.files import judge_files
from spamfilter.rules.ruleset import Ruleset
from spamfilter.verdict import Clue, Hit, Verdict

CLUES = 6  # how many features a verdict lists, unless the caller asks for another number

# Text windows are scored only where they could matter, which spares most mail the work: where the
# content has earned fewer points than the first figure, and all else at least the second.
PLAINLY_SPAM, PLAINLY_HAM = 3.0, -2.0
SURELY_SPAM = 10.0  # nor are they scored in a message that has so many points already
WINDOW_DISCOUNT = 1.5  # points, since the worst of several windows looks bad by chance alone


class Evidence(Struct, frozen=True):
    """All that a scan finds without the learned models."""

    message: Message
    facts: Facts
    features: Features
    hits: list[Hit]  # with authored points, or the operator's
    fixed: frozenset[str]  # the hits that tuning must leave alone
    appearance: experience.Appearance
    traits: Traits
    sender: bytes  # from sender_keys
    tips_dmarc: bool = False
    bounce: bounce_points.Notice | None = None
    returned: "Evidence | None" = None  # of the message that a bounce returns
    encoder_parts: frozenset[str] = frozenset()  # those that say how much the encoder counts
    reads_files: bool = False  # whether what its files hold counts
    unopened: "Evidence | None" = None  # of the message without its files, if honest or reported
    file: "tuple[str, Evidence] | None" = None  # or else of the worst one alone, after its name

    @property
    def read(self) -> Message:
        """The message as the models read it."""
        return with_files(self.message) if self.reads_files else self.message


def scan(
    message: Message,
    facts: Facts,
    ruleset: Ruleset,
    model: Model,
    recipients: Mapping[str, float],
    clues: int = CLUES,
) -> dict[str, Verdict]:
    """The verdict for each of `recipients`, which gives each address's threshold.

    The address "" gets the site's verdict. Nobody's personal correction counts in it, unless only
    one person receives mail here.
    """
    return weigh_each(examine(message, facts, ruleset), model, recipients, clues)


def weigh_each(
    evidence: Evidence, model: Model, recipients: Mapping[str, float], clues: int = CLUES
) -> dict[str, Verdict]:
    """The second half of `scan`."""
    thresholds, personal = set(recipients.values()), _personaliser(evidence, model)
    plain = {each: weigh(evidence, model, each, clues, plain=True) for each in thresholds}
    verdicts = {to: personal.verdict(plain[threshold], to) for to, threshold in recipients.items()}
    own = model.categoriser.categorise(topic_ids(evidence.features)) if model.categoriser else ()
    for to, threshold in recipients.items():
        verdict = verdicts[to]
        in_doubt = verdict.in_doubt or plain[threshold].in_doubt
        categories = _categories(evidence, model, verdict) + own
        verdicts[to] = structs.replace(verdict, in_doubt=in_doubt, categories=categories)
    return verdicts


def _categories(evidence: Evidence, model: Model, verdict: Verdict) -> tuple[str, ...]:
    """They follow from the finished verdict, and so never change it."""
    spam = verdict.spam
    # A flagged bounce is of the kind that it returns.
    found = (evidence.returned if spam and evidence.returned else evidence).traits
    built_in = category(found, verdict.score, spam)
    return (built_in,) if built_in else ()


def examine(message: Message, facts: Facts, ruleset: Ruleset) -> Evidence:
    """Finds the message's features, and the rules that match."""
    evidence = _examine(message, facts, ruleset)
    if not any(hit.name == bounce_points.RULE for hit in evidence.hits):
        return evidence
    own, sent = returned.split(message)
    points = sum([hit.points for hit in ruleset.match(own, find_signals(own))])
    return structs.replace(
        evidence,
        bounce=bounce_points.notice(message, own, points, sent),
        returned=sent and _examine(sent, Facts(), ruleset),
    )


def _examine(message: Message, facts: Facts, ruleset: Ruleset) -> Evidence:
    results = {f.name: f.detail for f in facts.findings if f.points is None}
    files = judge_files(message, results, ruleset) if message.opened else None
    read = with_files(message) if files and not files.reported else message
    signals, odds = signals_and_odds(read)
    # The site's own names change with its settings, so the models do not learn from them.
    learned = [x for x in results if not x.startswith("own:")]
    features = with_signals(read, signals, learned)
    matches = files.matches if files else ruleset.matches(message, signals | results)
    tests = [
        Hit(f.name, f.points, f.description, f.detail)
        for f in facts.findings
        if f.points is not None
    ]
    fixed = ruleset.fixed.union(test.name for test in tests) if tests else ruleset.fixed
    hits = (files.hits if files else ruleset.hits(matches)) + tests
    looks = experience.appearance(signals, matches, ruleset.graded_hits(matches))
    lure, parts = dmarc_points.LURE in matches, second_opinion.parts_of(matches)
    kind, sender = traits(message, odds, matches), sender_keys(message, facts)
    evidence = Evidence(
        message, facts, features, hits, fixed, looks, kind, sender, lure, encoder_parts=parts
    )
    if not files:
        return evidence
    if files.honest or files.reported:
        note = without_attached_mail(message)[0] if files.reported else message
        unopened = _examine(structs.replace(note, opened=()), facts, ruleset)
        # Evidence passes between processes, which have no need of the bytes again.
        unopened = structs.replace(unopened, message=structs.replace(unopened.message, raw=b""))
        evidence = structs.replace(evidence, unopened=unopened)
    elif file := files.suspect:
        bare = alone(file, message)
        of_file = structs.replace(evidence, message=bare, features=extract(bare, learned))
        evidence = structs.replace(evidence, file=(file.name, of_file))
    return structs.replace(evidence, reads_files=not files.reported)


def weigh(
    evidence: Evidence, model: Model, threshold: float, clues: int = CLUES, *, plain: bool = False
) -> Verdict:
    """The site's verdict, with its `clues` top features. If `plain`, by rules and models alone."""
    hits = [hit if hit.name in evidence.fixed else _tuned(hit, model) for hit in evidence.hits]
    prediction = model.predict(evidence.features.ids)
    if prediction:
        hits += _model_hits(evidence, model, prediction, sum([hit.points for hit in hits]))
        if evidence.message.opened and (of_files := _file_hit(evidence, model, hits)):
            hits.append(of_files)
    if model.people.history and (text := experience.text_points(hits)) > 0:
        hits += experience.excuse(text, _history(evidence, model))
    parts, reading = evidence.encoder_parts, evidence.facts.reading
    doubt = second_opinion.is_in_doubt(parts, model, threshold - sum([hit.points for hit in hits]))
    if doubt and reading:
        regard = _history(evidence, model) if model.people.history else 0.0
        hits += second_opinion.hits(reading, parts, model, evidence.appearance.text_score, regard)
    if last := _bounce_or_dmarc(evidence, model, hits, threshold):
        hits.append(last)
    score = sum([hit.points for hit in hits], 0.0)
    found = _clues(prediction, evidence.features, clues) if prediction and clues else ()
    verdict = Verdict(score, threshold, tuple(hits), found, doubt and not reading)
    return verdict if plain else _personaliser(evidence, model).verdict(verdict, "")


def sample(
    evidence: Evidence,
    spam: bool,
    time: float,
    correction: bool = False,
    *,
    fingerprinted: bool = True,
) -> Sample:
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
        fingerprint=fingerprint.fingerprint(evidence.message, findings) if fingerprinted else b"",
        sender=evidence.sender,
        signature=evidence.facts.reading.signature if evidence.facts.reading else b"",
    )


def _file_hit(evidence: Evidence, model: Model, hits: list[Hit]) -> Hit | None:
    """Corrects the models' points among `hits` by what they make of the body or a file alone."""
    score = sum([hit.points for hit in hits])
    rules = sum([hit.points for hit in hits[: len(evidence.hits)]])
    if evidence.unopened:
        return file_points.honest(score, _model_score(evidence.unopened, model), rules)
    if evidence.file:
        name, file = evidence.file
        return file_points.spam(score, _model_score(file, model), rules, name)
    return None


def _model_score(evidence: Evidence, model: Model) -> float:
    """By the rules and the site's models alone."""
    tuned = [hit if hit.name in evidence.fixed else _tuned(hit, model) for hit in evidence.hits]
    points = sum([hit.points for hit in tuned], 0.0)
    prediction = model.predict(evidence.features.ids)
    hits = _model_hits(evidence, model, prediction, points) if prediction else []
    return sum([hit.points for hit in hits], points)


def _bounce_or_dmarc(
    evidence: Evidence, model: Model, hits: list[Hit], threshold: float
) -> Hit | None:
    """The test that settles a bounce or a DMARC failure, given all other `hits`."""
    if bounce := evidence.bounce:
        sent = evidence.returned
        verdict = (
            weigh(sent, model, threshold, 0, plain=True) if sent and sent.message.text else None
        )
        hit = bounce_points.hit(bounce, verdict, hits, threshold)
        if hit or bounce.plain:  # many servers sign no bounces, and so fail DMARC
            return hit
    message, facts, history = evidence.message, evidence.facts, model.people.history
    return dmarc_points.hit(message, facts, hits, evidence.tips_dmarc, history, threshold)


def _results(evidence: Evidence) -> tuple[str, ...]:
    return tuple(finding.name for finding in evidence.facts.findings if finding.points is None)


def _tuned(hit: Hit, model: Model) -> Hit:
    points = model.rule_points(hit.name, hit.points)
    return hit if points == hit.points else Hit(hit.name, points, hit.description, hit.excerpt)


def _model_hits(evidence: Evidence, model: Model, whole: Prediction, others: float) -> list[Hit]:
    """The points of the site's models, given those of all `others`."""
    message, looks = evidence.read, evidence.appearance
    hits = whole.hits()
    if window := _spam_window(message, model, whole, others + sum([hit.points for hit in hits])):
        hits.append(window)
    if leaning := experience.leaning(looks, whole.trust):
        hits.append(leaning)
    points = sum([hit.points for hit in hits])
    discount = experience.discount(looks, model.bayes, whole.header_ids, points, others)
    if not discount or _history(evidence, model) < 0:
        return hits
    # Padding can make a text look honest. It is dear to look for, so only where it would pay.
    frees = others + points + discount.points < THRESHOLD <= others + points
    return hits if frees and has_spam_window(message) else [*hits, discount]


def _history(evidence: Evidence, model: Model) -> float:
    """From -1, for a proven sender whose mail people here junk, to 1. Others have 0."""
    history = model.people.history
    keys = unpack(evidence.sender) if history else None
    return history.regard(keys) if keys else 0.0


def _spam_window(message: Message, model: Model, whole: Prediction, score: float) -> Hit | None:
    """Gives back the points that padding took from the text."""
    content = whole.content_points
    if content > PLAINLY_SPAM or score - content < PLAINLY_HAM or score >= SURELY_SPAM:
        return None
    found = text_windows(message)
    best = max(model.content_points(found)) if found else 0.0
    points = best - content - WINDOW_DISCOUNT
    if best <= 0 or points <= 0:
        return None
    return Hit("SPAM_PASSAGE", points, "Part of the text reads as spam, more than the whole does")


def _personaliser(evidence: Evidence, model: Model) -> Personaliser:
    rule_points = sum([hit.points for hit in evidence.hits if hit.name not in evidence.fixed])
    message, facts, ids = evidence.message, evidence.facts, evidence.features.ids
    return Personaliser(model.people, message, facts, unpack(evidence.sender), ids, rule_points)


def _clues(prediction: Prediction, features: Features, count: int) -> tuple[Clue, ...]:
    ids, points = prediction.feature_points()
    # A few to spare, as the fields that we make up are in every message and tell a reader nothing.
    top = abs(points).argsort()[: -count - 5 : -1]
    places = (features.terms == ids.take(top)[:, None]).argmax(1).tolist()
    clues: list[Clue] = []
    for place, weight in zip(places, points.take(top).tolist(), strict=True):
        name = features.name(place)
        if weight and (":" in name or "." not in name) and ":body:like_" not in name:
            clues.append(Clue(name, weight))
            if len(clues) == count:
                break
    return tuple(clues)
