"""How each rule does on labelled mail, and which verdicts a change would flip."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from spamfilter import scan
from spamfilter.attachments.opener import read_message
from spamfilter.checks.offline import offline_facts
from spamfilter.checks.own_names import OwnNames
from spamfilter.checks.settings import SenderSettings
from spamfilter.errors import SpamfilterError
from spamfilter.evaluation.corpus import Item
from spamfilter.facts import Envelope
from spamfilter.mailfiles import Mail
from spamfilter.models.ensemble import Model
from spamfilter.rules.ruleset import Ruleset
from spamfilter.verdict import Verdict


class Setup(Struct, frozen=True):
    """What a trial may change."""

    ruleset: Ruleset
    threshold: float


class RuleFigures(Struct):
    name: str
    points: float  # as written, before tuning
    ham: int = 0
    spam: int = 0
    flagged_ham: int = 0  # of its ham hits, those on messages that reached the threshold


class Errors(Struct):
    threshold: float
    flagged_ham: int = 0
    missed_spam: int = 0

    def count(self, spam: bool, verdict: Verdict) -> None:
        self.flagged_ham += verdict.spam and not spam
        self.missed_spam += spam and not verdict.spam


class Flip(Struct, frozen=True):
    path: str
    label: str
    subject: str
    before: float
    after: float
    verdict: str  # the new one
    changes: dict[str, float]  # the points that each test gained or lost


class Stats(Struct):
    """With a trial, `rules` are the trial's."""

    live: Errors
    trial: Errors | None
    ham: int = 0
    spam: int = 0
    rules: list[RuleFigures] = []
    flips: list[Flip] = []
    notes: list[str] = []


def measure(
    mails: Iterable[tuple[Item, Mail]],
    senders: SenderSettings,
    model: Model,
    live: Setup,
    trial: Setup | None,
) -> Stats:
    """Scores as `scan` does, without DNS. Nothing is learned."""
    stats = Stats(Errors(live.threshold), Errors(trial.threshold) if trial else None)
    ruleset = (trial or live).ruleset
    figures = {name: RuleFigures(name, rule.points) for name, rule in ruleset.rules.items()}
    own_names = OwnNames(senders)
    for item, mail in mails:
        if item.labels not in (("ham",), ("spam",)):
            raise SpamfilterError(f"{item.place}: the label must be ham or spam")
        spam = item.labels == ("spam",)
        message = read_message(mail.raw)
        facts = own_names.checked(message, offline_facts(message, Envelope(), senders))
        evidence = scan.examine(message, facts, live.ruleset)
        verdict = before = scan.weigh(evidence, model, live.threshold, clues=0)
        stats.live.count(spam, before)
        if trial and stats.trial:
            if trial.ruleset is not live.ruleset:
                evidence = scan.examine(message, facts, trial.ruleset)
            verdict = scan.weigh(evidence, model, trial.threshold, clues=0)
            stats.trial.count(spam, verdict)
            if verdict.spam != before.spam:
                stats.flips.append(_flip(item.name, spam, message.subject, before, verdict))
        stats.ham += not spam
        stats.spam += spam
        for hit in evidence.hits + [hit for hit in verdict.hits if hit.name in ruleset.graded]:
            rule = figures.setdefault(hit.name, RuleFigures(hit.name, hit.points))
            rule.ham += not spam
            rule.spam += spam
            rule.flagged_ham += verdict.spam and not spam
    stats.rules = sorted(figures.values(), key=lambda rule: (-rule.spam, -rule.ham, rule.name))
    return stats


def _flip(path: str, spam: bool, subject: str, before: Verdict, after: Verdict) -> Flip:
    old, new = ({hit.name: hit.points for hit in verdict.hits} for verdict in (before, after))
    changes = {name: round(new.get(name, 0) - old.get(name, 0), 3) for name in sorted(old | new)}
    changes = {name: change for name, change in changes.items() if change}
    labels = ("ham", "spam")
    return Flip(path, labels[spam], subject, before.score, after.score, labels[after.spam], changes)


def report(stats: Stats) -> Iterator[str]:
    """The figures as lines of text. They quote mail, so they are not yet safe for a terminal."""
    hit = [rule for rule in stats.rules if rule.ham or rule.spam]
    width = max((len(rule.name) for rule in hit), default=4)
    yield f"{'Rule':{width}}   Points    Spam       %     Ham       %  Flagged ham"
    for rule in hit:
        counts = (rule.spam, stats.spam), (rule.ham, stats.ham)
        spam, ham = (f"{count:7} {100 * count / max(total, 1):7.2f}" for count, total in counts)
        yield f"{rule.name:{width}} {rule.points:8g} {spam} {ham} {rule.flagged_ham:12}"
    yield ""
    yield f"Rules without a hit: {len(stats.rules) - len(hit)} (--json lists them)"
    yield from stats.notes
    for name, errors in (("Live", stats.live), ("Trial", stats.trial)):
        if errors:
            yield (
                f"{name}, at {errors.threshold:g}: {errors.flagged_ham} of {stats.ham} ham "
                f"flagged, {errors.missed_spam} of {stats.spam} spam missed"
            )
    if stats.trial:
        yield f"Verdicts that would flip: {len(stats.flips)}"
    for flip in sorted(stats.flips, key=lambda flip: (flip.verdict == flip.label, flip.label)):
        outcome = "better" if flip.verdict == flip.label else "WORSE "
        yield f"{outcome} {flip.label:4} {flip.before:6.2f} -> {flip.after:6.2f}  {flip.path}"
        changes = ", ".join(f"{name} {change:+g}" for name, change in flip.changes.items())
        yield f"       {flip.subject[:60]!r}  {changes}".rstrip()
