"""Accuracy beside the peers, in each way that sites train: the tables of docs/accuracy.md.

python -m benchmarks.accuracy [--no-peers] [--sets SET ...] [--ways WAY ...] [--limit N]
"""

import argparse
import random
from collections.abc import Sequence
from functools import cache
from statistics import mean

from benchmarks import accuracy_peers, padding
from benchmarks.accuracy_peers import messages
from benchmarks.peers.scores import Figures, Message, Score, metrics, spread
from benchmarks.ways import WAYS
from spamfilter import scan
from spamfilter.attachments.opener import read_message
from spamfilter.config import Config
from spamfilter.evaluation.learners import ExaminedMessage, FilterTrial
from spamfilter.evaluation.measure import examiner
from spamfilter.models.settings import ModelSettings
from testkit import corpora

LARGE, SMALL = ("spamassassin", "csdmc2010"), "modern-mixed"
TRAINED = [way for way in WAYS if way != "untrained"]
ORDERS = 20
THRESHOLD = Config().threshold
_examiner = cache(lambda: examiner(Config()))


def examine(raw: bytes) -> scan.Evidence:
    return _examiner()(read_message(raw))


@cache
def evidence_of(message: Message) -> scan.Evidence:
    return examine(message.read())


class OurPlayer:
    """The filter as `evaluate` and the daemon run it."""

    def __init__(self, settings: ModelSettings) -> None:
        self.learner = FilterTrial(settings, THRESHOLD)
        self.verdicts: dict[Message, str] = {}

    def weigh(self, evidence: scan.Evidence) -> tuple[float, bool]:
        verdict = scan.weigh(evidence, self.learner.model, THRESHOLD, clues=0)
        return verdict.score, verdict.spam

    def score(self, message: Message) -> tuple[float, bool]:
        score, spam = self.weigh(evidence_of(message))
        self.verdicts[message] = "spam" if spam else "ham"
        return score, spam

    def learn(self, lessons: Sequence[tuple[Message, str]]) -> None:
        for message, label in lessons:
            evidence = evidence_of(message)
            time, identity = self.learner.learned, evidence.message.identity
            example = ExaminedMessage(message.name, (label,), time, identity, evidence)
            self.learner.learn(example, mistaken=self.verdicts.get(message, label) != label)
        if len(lessons) > 1:
            self.learner.settle()


def ours(mail: Sequence[Message], way: str, settings: ModelSettings | None = None) -> Figures:
    return metrics(list(WAYS[way](OurPlayer(settings or ModelSettings()), mail)))


def padded(mail: Sequence[Message], settings: ModelSettings) -> dict[str, float]:
    """The per cent of spam missed after bulk training, by what was added to the spam."""
    player = OurPlayer(settings)
    scores = list(WAYS["bulk"](player, mail))
    spam = [message.read() for message in mail[1::2] if message.label == "spam"]
    sources = {"other people's": messages("modern-ham")[:600], "the site's own": mail[::2]}
    missed = {"nothing": float(metrics(scores)["spam_missed_pct"] or 0)}
    for source, origin in sources.items():
        texts = [evidence_of(m).message.text for m in origin if m.label == "ham"]
        texts = [text for text in texts if len(text) >= padding.LENGTH]
        for style in padding.STYLES:
            choose = random.Random(0).choice
            caught = [player.weigh(examine(padding.pad(r, choose(texts), style)))[1] for r in spam]
            missed[f"{source} ham, {style}"] = 100 - 100 * mean(caught)
    return missed


def cell(figures: Figures) -> str:
    keys = ("one_minus_roca_pct", "ham_flagged_pct", "spam_missed_pct")
    return "{:.3f} / {:.2f} / {:.1f}".format(*(figures[key] for key in keys))


def peer_cells(corpus: str, way: str, peers: Sequence[str]) -> list[str]:
    scores: list[list[Score]] = [accuracy_peers.peer_scores(name, corpus, way) for name in peers]
    return [cell(metrics(each)) for each in scores]


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def untrained(limit: int | None) -> None:
    """The rules were written against the even-numbered messages, so these are the others."""
    print("\nUntrained, on the half of each set that the rules were not written against.\n")
    row("Set", "Ham", "Flagged", "Spam", "Caught")
    row(*["---"] * 5)
    for corpus in corpora.MAIL_SETS:
        mail = spread(messages(corpus)[1::2], limit)
        scores = list(WAYS["untrained"](OurPlayer(ModelSettings()), mail))
        cells = []
        for label in ("ham", "spam"):
            flagged = [score.verdict == "spam" for score in scores if score.label == label]
            cells += [f"{len(flagged):,}", f"{mean(flagged):.2%}"] if flagged else ["", ""]
        row(corpus, *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", default=[*LARGE, SMALL])
    parser.add_argument("--ways", nargs="+", default=[*TRAINED, "padding", "rules"])
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--bayes-only", action="store_true", help="with model.svm: false")
    parser.add_argument("--limit", type=int, help="messages of each set; implies --no-peers")
    options = parser.parse_args()
    peers = () if options.no_peers or options.limit else accuracy_peers.NAMES
    settings = ModelSettings(svm=not options.bayes_only)

    print("Each cell: 1-ROCA / ham flagged / spam missed, in per cent.\n")
    row("Set", "Training", "spamfilter", *peers)
    row(*["---"] * (3 + len(peers)))
    for corpus in options.sets:
        mail = spread(messages(corpus), options.limit)
        for way in (way for way in options.ways if way in WAYS):
            if corpus != SMALL or way in ("online", "split"):
                row(corpus, way, cell(ours(mail, way, settings)), *peer_cells(corpus, way, peers))
    for way in ("online", "split") if SMALL in options.sets else ():
        orders = [spread(messages(SMALL, order), options.limit) for order in range(1, ORDERS + 1)]
        runs = [ours(mail, way, settings) for mail in orders]
        means: Figures = {key: mean(float(run[key] or 0) for run in runs) for key in runs[0]}
        row(SMALL, f"{way}, mean of {ORDERS} orders", cell(means), *[""] * len(peers))

    large = [corpus for corpus in options.sets if corpus in LARGE and "padding" in options.ways]
    if results := [padded(spread(messages(corpus), options.limit), settings) for corpus in large]:
        print("\nSpam missed, in per cent.\n")
        row("Added to the spam", *large)
        row(*["---"] * (1 + len(large)))
        for added in results[0]:
            row(added, *(f"{result[added]:.1f}" for result in results))
    if "rules" in options.ways:
        untrained(options.limit)


if __name__ == "__main__":
    main()
