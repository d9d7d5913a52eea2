"""Teaching the site's own categories by hand, and taking that back."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from spamfilter.attachments.opener import read_message
from spamfilter.categories import MAX_CATEGORIES
from spamfilter.errors import SpamfilterError
from spamfilter.features import hash_space
from spamfilter.features.extract import with_signals
from spamfilter.features.topic import topic_ids
from spamfilter.mailfiles import Mail, MailFile, Skipped
from spamfilter.message.identity import identify
from spamfilter.models.sample import Sample
from spamfilter.store import filings, sample_codec
from spamfilter.store.changes import Filing
from spamfilter.store.replay import Progress, no_progress
from spamfilter.training import bulk, inputs
from spamfilter.training.learner import Learner
from spamfilter.training.parallel import chunks, ordered_map

_BATCH = 256


def lesson_of(raw: bytes) -> bytes:
    """What a Filing keeps of a message: hashes, and no text."""
    ids = topic_ids(with_signals(read_message(raw), {}, ()))
    return sample_codec.pack(Sample(b"", False, 0.0, ids, hash_space.VERSION, {}))


def train(
    learner: Learner, names: Sequence[str], paths: Sequence[Path], progress: Progress = no_progress
) -> bulk.TrainCounts:
    """Gives each message all of `names`, beside the categories that it has."""
    totals, ledger, files = bulk.TrainCounts(), learner.writer.ledger, _files(learner, paths)

    def examine(mail: Mail | Skipped) -> tuple[bytes, bytes] | Skipped:
        try:
            return mail if isinstance(mail, Skipped) else (identify(mail.raw), lesson_of(mail.raw))
        except Exception as error:
            return bulk.failed(mail.path, error)

    mail = (each for file in files for each in inputs.messages(file, any_text=True))
    examined = ordered_map(examine, mail, lambda it: len(it.raw) if isinstance(it, Mail) else 0)
    with progress(len(files)) as step:
        for batch in chunks(totals.readable(examined), _BATCH):
            for name in names:
                with ledger.reading():
                    if not filings.has_room(ledger, name):
                        raise SpamfilterError(
                            f"{name}: the site has {MAX_CATEGORIES} categories, which is the "
                            "limit. Remove one with `spamfilter forget --category NAME`."
                        )
                now = learner.now()
                new = (Filing(it, bulk.SOURCE, name, "taught", now, data) for it, data in batch)
                totals.outcomes.update(learner.writer.apply(new))
            if step:
                step(len(batch))
    if totals.outcomes:
        learner.writer.publish()
    return totals


def forget(learner: Learner, name: str, paths: Sequence[Path]) -> int:
    """Takes these messages, or else all, out of a category and its descendants. Gives how many."""
    found = learner.writer.ledger.read(lambda ledger: filings.of_category(ledger, name))
    if paths:
        files = _files(learner, paths)
        mail = (each for file in files for each in inputs.messages(file, any_text=True))
        named = {identify(each.raw) for each in mail if isinstance(each, Mail)}
        found = [each for each in found if each.identity in named]
    if found := [each for each in found if each.kind]:
        now = learner.now()
        learner.writer.apply(structs.replace(each, kind="", time=now) for each in found)
        learner.writer.publish()
    return len({each.identity for each in found})


def _files(learner: Learner, paths: Sequence[Path]) -> list[MailFile | Skipped]:
    return inputs.files_of(paths, False, learning=learner.site.learning)
