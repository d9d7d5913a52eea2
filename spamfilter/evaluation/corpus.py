"""The labelled mail to measure on: an index, or folders of ham and spam in order of arrival."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple, TypeAlias

from msgspec import Struct

from spamfilter.categories import MAX_DEPTH, most_specific
from spamfilter.errors import SpamfilterError
from spamfilter.evaluation.hierarchy import Fork, forks
from spamfilter.evaluation.spool import Spool
from spamfilter.mailfiles import IndexEntry, Mail, MailFile, Skipped, read_index, read_message
from spamfilter.mailfiles.reading import looks_like_mail
from spamfilter.mailfiles.walking import named_file
from spamfilter.models.classifier import interleaved, spread
from spamfilter.training.inputs import files_of

# Wraps one pass over the mail, given its name and length, in a progress bar.
Track: TypeAlias = Callable[[Iterable[Any], str, int], Iterable[Any]]

MAX_LABELS = 100  # each is a model of up to 20 MB


def untracked(items: Iterable[Any], name: str, count: int) -> Iterable[Any]:
    return items


class Classes(NamedTuple):
    labels: tuple[str, ...]
    several: bool  # some message has more than one label
    forks: dict[str, Fork]

    @property
    def ham_and_spam(self) -> bool:
        return not self.several and {"ham", "spam"}.issuperset(self.labels)

    @property
    def scored(self) -> tuple[str, ...]:
        return ("spam",) if self.ham_and_spam else self.labels


class Item(Struct, frozen=True):
    name: str  # the path as the user gave it
    labels: tuple[str, ...]
    place: str  # for an error to name
    source: str | int  # its file or, out of an mbox, its position in `Corpus.unpacked`


class Corpus(Struct, frozen=True):
    items: list[Item]
    notes: list[str] = []
    unpacked: Sequence[Mail] = ()
    track: Track = untracked  # for each later pass over this mail

    @property
    def classes(self) -> Classes:
        sets = {item.labels for item in self.items}
        labels = sorted({label for each in sets for label in each})
        return Classes(tuple(labels), any(len(each) > 1 for each in sets), forks(sets))

    def read(self) -> Iterator[tuple[Item, Mail]]:
        """Times never go back, as the order outranks them."""
        latest = 0.0
        for item in self.items:
            source = item.source
            mail = self.unpacked[source] if isinstance(source, int) else read_message(source)
            if isinstance(mail, Skipped):
                if mail.reason != "empty":  # the daemon scores an empty message too
                    raise _unusable(item.place, item.name, mail)
                mail = Mail(mail.path, b"", latest)
            latest = max(latest, mail.time)
            yield item, Mail(mail.path, mail.raw, latest)


def from_index(index: Path, limit: int | None = None, track: Track = untracked) -> Corpus:
    """`limit` takes so many messages, evenly spread."""
    entries = read_index(index, labels=None)
    if not entries:
        raise SpamfilterError(f"{index}: lists no message. Write lines such as `ham mail/1.eml`.")
    labels: set[str] = set()
    for entry in entries:
        labels.update(entry.labels)
        if any(label.count("/") >= MAX_DEPTH for label in entry.labels):
            raise SpamfilterError(
                f"{index}:{entry.line}: a label has more than {MAX_DEPTH} levels."
            )
        if len(labels) > MAX_LABELS:
            raise SpamfilterError(
                f"{index}:{entry.line}: more than {MAX_LABELS} labels. A line is the label, then "
                "the path."
            )
    unpacked: Spool[Mail] = Spool()

    def messages(entry: IndexEntry) -> Iterator[Item]:
        place, file = f"{index}:{entry.line}", named_file(entry.path)
        given = tuple(filter(most_specific(entry.labels).__contains__, entry.labels))
        for number, mail in enumerate(file.read() if isinstance(file, MailFile) else [file]):
            if isinstance(mail, Skipped) and number:
                raise _unusable(place, entry.name, mail)
            if isinstance(mail, Skipped) or mail.path == entry.path:
                yield Item(entry.name, given, place, entry.path)
            else:
                yield Item(f"{entry.name}:{number + 1}", given, place, len(unpacked))
                unpacked.append(mail)

    items = [item for entry in track(entries, "listing", len(entries)) for item in messages(entry)]
    return Corpus([items[at] for at in spread(len(items), limit)], [], unpacked, track)


def _unusable(place: str, name: str, mail: Skipped) -> SpamfilterError:
    return SpamfilterError(f"{place}: cannot use {name!r}: {mail.reason}. Leave it out.")


def from_paths(
    ham: Sequence[Path], spam: Sequence[Path], limit: int | None = None, track: Track = untracked
) -> Corpus:
    """What `train` would skip is left out, and counted in a note."""
    unpacked: Spool[Mail] = Spool()
    skipped: Counter[str] = Counter()

    def arrivals(label: str, paths: Sequence[Path]) -> Iterator[tuple[float, Item]]:
        files = files_of(paths, label == "spam", (*ham, *spam))
        for file in track(files, f"listing {label}", len(files)):
            for mail in file.read() if isinstance(file, MailFile) else [file]:
                if isinstance(mail, Skipped) or not looks_like_mail(mail.raw):
                    skipped[mail.reason if isinstance(mail, Skipped) else "not a message"] += 1
                elif mail.path == file.path:
                    yield mail.time, Item(mail.path, (label,), f"--{label}", mail.path)
                else:
                    yield mail.time, Item(mail.path, (label,), f"--{label}", len(unpacked))
                    unpacked.append(mail)

    for path in (*ham, *spam):
        path.stat()  # a mistyped path is an error, not a skipped file
    sides = list(arrivals("ham", ham)), list(arrivals("spam", spam))
    notes = [f"Left out {count:,}: {reason}." for reason, count in skipped.items()]
    items = [item for _, item in sorted(sides[0] + sides[1], key=lambda pair: pair[0])]
    if not items:
        named = ", ".join(map(str, (*ham, *spam)))
        raise SpamfilterError(f"{named}: no message was found. {' '.join(notes)}")
    if all(sides) and _in_blocks(items) and any(map(_written_at_once, sides)):
        items = [sides[is_spam][at][1] for is_spam, at in interleaved(*map(len, sides))]
        notes.append(
            "The files' times do not show when the mail arrived, as with an mbox or a fresh copy, "
            "so ham and spam were mixed evenly. An index can give the true order."
        )
    return Corpus([items[at] for at in spread(len(items), limit)], notes, unpacked, track)


def _in_blocks(items: Sequence[Item]) -> bool:
    """Whether the label hardly ever changes."""
    return sum(1 for _ in groupby(item.labels for item in items)) <= 3 + len(items) // 100


def _written_at_once(side: Sequence[tuple[float, Item]]) -> bool:
    gaps = [later[0] - earlier[0] for earlier, later in pairwise(side)]
    return bool(gaps) and median(gaps) < 1
