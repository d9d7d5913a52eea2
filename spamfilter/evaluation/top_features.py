"""The strongest features, by name. No vocabulary is stored, so names come from the mail."""

from collections import Counter

import numpy as np
from msgspec import Struct

from spamfilter.errors import SpamfilterError
from spamfilter.evaluation.corpus import Corpus
from spamfilter.evaluation.learners import split_by
from spamfilter.evaluation.measure import examples
from spamfilter.evaluation.spool import Spool
from spamfilter.features.extract import Features, extract, signal_ids
from spamfilter.features.hash_space import GROUPS, NAMED_SIZE, Ids
from spamfilter.features.signals.content import KINDS
from spamfilter.message.opened import with_files
from spamfilter.message.types import Message
from spamfilter.models.selection.select import MERITS, strongest

# What the built-in model takes a text for is nothing that a reader could find in it.
_OPINIONS = signal_ids(KINDS)


class TopFeature(Struct, frozen=True):
    label: str  # the class that it speaks for
    name: str
    group: str
    merit: float
    inside: int  # messages of that class that have it
    outside: int  # other messages that have it


class _Named(Struct, frozen=True):
    ids: Ids  # of `features.terms`, each once
    features: Features


def top_features(corpus: Corpus, method: str, top: int, group: str | None) -> list[TopFeature]:
    """Up to `top` features for each label, best first. Copies of a message count once."""
    classes = corpus.classes
    if len(classes.labels) < 2:
        raise SpamfilterError(
            f"all the mail is {classes.labels[0]!r}, and a feature tells one class from another. "
            "Give mail of two classes."
        )
    span = GROUPS[group] if group else range(NAMED_SIZE)

    def named(message: Message) -> _Named:
        features = extract(with_files(message))
        ids = np.setdiff1d(features.terms, _OPINIONS)
        return _Named(ids[(ids >= span.start) & (ids < span.stop)], features)

    mail: Spool[_Named] = Spool()
    distinct: dict[bytes, tuple[str, ...]] = {}
    for example in corpus.track(examples(corpus, named), "reading", len(corpus.items)):
        if example.identity not in distinct:
            distinct[example.identity] = example.labels
            mail.append(example.content)
    labels = list(distinct.values())
    found = []
    for label in classes.scored:
        rest, having = split_by(label, mail, labels)
        if rest and having:
            merits = MERITS[method](rest, having)
            sides = {label: merits, "ham": -merits} if classes.ham_and_spam else {label: merits}
            found += [
                (side, int(id_), float(values[id_]))
                for side, values in sides.items()
                for id_ in strongest(values, top)
            ]
    wanted = np.unique(np.array([id_ for _, id_, _ in found], np.uint32))
    everywhere: Counter[int] = Counter()
    inside: dict[str, Counter[int]] = {label: Counter() for label in classes.labels}
    names: dict[int, tuple[str, str]] = {}  # with the group
    for message, given in zip(mail, labels, strict=True):
        present = np.intersect1d(wanted, message.ids, assume_unique=True).tolist()
        for id_ in set(present).difference(names):
            name = message.features.name(int((message.features.terms == id_).argmax()))
            names[id_] = name, next(key for key, ids in GROUPS.items() if id_ in ids)
        for counts in (everywhere, *map(inside.__getitem__, given)):
            counts.update(present)
    return [
        TopFeature(side, *names[id_], merit, inside[side][id_], everywhere[id_] - inside[side][id_])
        for side, id_, merit in found
    ]
