"""Learning and forgetting many messages. Each batch is durable, so a broken run can be repeated."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from msgspec import Struct, field

from spamfilter.errors import SpamfilterError
from spamfilter.mailfiles import Mail, Skipped, read_paths
from spamfilter.message.identity import identify
from spamfilter.store.changes import FEW, Rank, Vote
from spamfilter.store.replay import Progress, no_progress
from spamfilter.store.voting import VoteOutcome
from spamfilter.training.inputs import Labelled, LabelledInput
from spamfilter.training.learner import Learner, PendingVote
from spamfilter.training.parallel import chunks, ordered_map
from spamfilter.training.semisupervised import self_label

T = TypeVar("T")

SOURCE = "train"
GUESS = "guess"
_BATCH = 256  # holds the write lock for some 40 ms
_EXAMPLES = 5
_GUESSED_TOGETHER = 2000  # all are in memory, with their features
_GUESSED_BYTES = 64 << 20


class TrainCounts(Struct):
    outcomes: Counter[VoteOutcome] = field(default_factory=Counter)
    learned: Counter[str] = field(default_factory=Counter)  # the new samples, by label
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    examples: dict[str, list[str]] = field(default_factory=dict)  # the first paths for each reason
    corrections: int = 0

    def count(self, votes: list[Vote], outcomes: list[VoteOutcome]) -> None:
        self.outcomes.update(outcomes)
        for vote, outcome in zip(votes, outcomes, strict=True):
            self.learned["spam" if vote.spam else "ham"] += outcome == VoteOutcome.LEARNED
            self.corrections += vote.correction and outcome != VoteOutcome.KNOWN

    def readable(self, items: Iterable[T | Skipped]) -> Iterator[T]:
        """Passes on all but the skipped, which it counts."""
        for item in items:
            if isinstance(item, Skipped):
                self.skip(item)
            else:
                yield item

    def skip(self, item: Skipped) -> None:
        self.skipped[item.reason] += 1
        if self.skipped[item.reason] <= _EXAMPLES:
            self.examples.setdefault(item.reason, []).append(item.path)


def train(
    learner: Learner, labelled: LabelledInput, progress: Progress = no_progress
) -> TrainCounts:
    totals = TrainCounts()
    with progress(labelled.count) as step:
        lopsided = _record(learner, labelled, totals, step)
    if totals.outcomes:
        learner.writer.publish(refit="order" if lopsided else "")
    return totals


def _record(
    learner: Learner,
    labelled: LabelledInput,
    totals: TrainCounts,
    step: Callable[[int], object] | None,
) -> bool:
    """Puts the votes into the ledger. True if the model then needs a rebuild."""
    lopsided = False
    for batch in chunks(_votes(learner, labelled), _BATCH):
        if votes := list(totals.readable(batch)):
            totals.count(votes, learner.writer.apply(votes))
            if learner.writer.local.needs_compaction():
                learner.writer.publish(interim=True)
            # The model learns here while other cores parse, until a rebuild is sure to undo that.
            lopsided = lopsided or learner.writer.local.model().wants_rebuild
        if step and totals.outcomes:
            step(len(batch))
    return lopsided


def guess(learner: Learner, paths: Sequence[Path], totals: TrainCounts) -> None:
    """Learns unlabelled mail by the filter's own labels, which every other vote outranks."""
    if not all(learner.counts().values()):
        raise SpamfilterError(
            "--unlabelled needs some ham and some spam to start from. Add --ham and --spam."
        )
    mail = totals.readable(read_paths(paths))
    for pool in chunks(mail, _GUESSED_TOGETHER, lambda item: len(item.raw), _GUESSED_BYTES):
        new = [item for item in pool if not learner.learned(identify(item.raw))]
        evidences = [learner.examine(item.raw) for item in new]
        labels = self_label(learner.writer.local.model(), evidences, learner.threshold)
        votes = [
            learner.complete(
                learner.draft(new[at].raw, spam, GUESS, Rank.GUESS, arrived=new[at].time)
            )
            for at, spam in labels.items()
        ]
        totals.count(votes, learner.writer.apply(votes))
        totals.outcomes[VoteOutcome.KNOWN] += len(pool) - len(new)
        for at, item in enumerate(new):
            if at not in labels:
                totals.skip(Skipped(item.path, "too uncertain to guess, or a copy"))
    learner.writer.publish()


def forget(learner: Learner, mail: Iterable[Mail | Skipped]) -> TrainCounts:
    totals = TrainCounts()
    for batch in chunks((identify(item.raw) for item in totals.readable(mail)), _BATCH):
        changes = [change for identity in batch if (change := learner.forgetting(identity))]
        totals.outcomes.update(learner.writer.apply(changes))
        totals.outcomes[VoteOutcome.UNKNOWN] += len(batch) - len(changes)
    if totals.outcomes[VoteOutcome.FORGOTTEN]:
        learner.writer.publish()
    return totals


def _votes(learner: Learner, labelled: LabelledInput) -> Iterator[Vote | Skipped]:
    ham: set[bytes] = set()

    def draft(item: Labelled) -> tuple[str, PendingVote] | Skipped:
        mail, spam = item
        if isinstance(mail, Skipped):
            return mail
        try:
            made = learner.draft(
                mail.raw, spam, SOURCE, arrived=mail.time, judge=labelled.count <= FEW
            )
        except Exception as error:
            return failed(mail.path, error)
        if not spam:
            ham.add(made.vote.identity)
        elif made.vote.identity in ham and not labelled.ordered:
            return Skipped(mail.path, "given as ham too")
        return mail.path, made

    def complete(item: tuple[str, PendingVote] | Skipped) -> Vote | Skipped:
        if isinstance(item, Skipped):
            return item
        try:
            return learner.complete(item[1])
        except Exception as error:
            return failed(item[0], error)

    def size(item: tuple[str, PendingVote] | Skipped) -> int:
        return 0 if isinstance(item, Skipped) else len(item[1].raw or b"")

    return ordered_map(complete, map(draft, labelled.items), size)


def failed(path: str, error: Exception) -> Skipped:
    """A fault with one message must not cost the run. One with the state or the rules ends it."""
    if isinstance(error, SpamfilterError):
        raise error
    return Skipped(path, f"could not be examined ({type(error).__name__})")
