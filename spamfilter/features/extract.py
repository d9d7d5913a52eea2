"""A message's features: three named groups, and the sequences that the SVM adds."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from spamfilter.features import groups, hash_space
from spamfilter.features.hash_space import Ids
from spamfilter.features.signals.find import find_signals
from spamfilter.features.tokens import Tokens, grams, pairs, tokenise
from spamfilter.message.types import Message

MAX_FEATURES = 6000  # so that a stored sample stays under 10 KB

# One long field, such as a signature, must not crowd out the others.
FIELD_BYTES, MAX_FIELDS, HEAD_BYTES = 400, 100, 6000
# How much of each source the sequences cover. More made no difference to accuracy.
HEAD_GRAMS, TEXT_GRAMS, HTML_GRAMS, WORD_PAIRS = 1500, 1000, 500, 300

_SHIFTS = np.array([32 - bits for bits in hash_space.BLOCK_BITS], np.uint32)
_STARTS = np.array(hash_space.BOUNDS[:-1], np.uint32)


class Features(Struct, frozen=True):
    ids: Ids  # sorted, each once
    terms: Ids  # the id of each named token, in order and with repeats
    tokens: Tokens

    def name(self, index: int) -> str:
        """What `terms[index]` stands for."""
        return self.tokens.name(index)


def extract(message: Message, findings: Sequence[str] = ()) -> Features:
    """`findings` are the names of the lookup results."""
    return with_signals(message, find_signals(message), findings)


def with_signals(message: Message, signals: dict[str, str], findings: Sequence[str]) -> Features:
    """`extract`, given the message's signals."""
    head = _shortened(message.head)
    header_signals, formatting_signals, body_signals = _by_group(signals)
    header = groups.header(message, head, findings, header_signals)
    formatting = groups.formatting(message, formatting_signals)
    body = groups.body(message, body_signals)
    tokens = tokenise(b"".join((header, formatting, body, groups.text(message))))
    named = tokens.hashes
    in_body = len(header) + len(formatting)
    a, b, c = tokens.starts.searchsorted((len(header), in_body, in_body + len(body))).tolist()

    head = head[:HEAD_GRAMS]
    content = message.text[:TEXT_GRAMS].encode()[:TEXT_GRAMS]
    if message.html:
        content += message.html.markup[:HTML_GRAMS].replace(b"\n", b"")
    ids = placed(
        (named, grams(head + content), pairs(named[c : c + WORD_PAIRS])),
        (a, b - a, len(named) - b, max(len(head) - 3, 0)),
    )
    terms = ids[: len(named)].copy()
    return Features(distinct(ids)[:MAX_FEATURES], terms, tokens)


def signal_ids(signals: Sequence[str]) -> Ids:
    """The features that these signals of the body group become."""
    hashes = tokenise(groups.BODY_SIGNALS + " ".join(signals).encode()).hashes[1:]
    return placed([hashes], (0, 0, len(hashes), 0))


def placed(hashes: Sequence[Ids], sizes: Sequence[int]) -> Ids:
    """The ids of `hashes`. `sizes` says how many go to each block but the last."""
    ids = np.concatenate(hashes)
    sizes = (*sizes, len(ids) - sum(sizes))
    ids >>= _SHIFTS.repeat(sizes)
    ids += _STARTS.repeat(sizes)
    return ids


def _shortened(head: bytes) -> bytes:
    lines = head.split(b"\n", MAX_FIELDS)
    return b"\n".join([line[:FIELD_BYTES] for line in lines])[:HEAD_BYTES]


def _by_group(signals: dict[str, str]) -> tuple[list[str], list[str], list[str]]:
    header: list[str] = []
    formatting: list[str] = []
    body: list[str] = []
    for signal in sorted(signals):
        # The built-in model's score is no feature, or the site's models would count it again.
        if not signal.startswith("text:"):
            group = header if signal[0] == "h" else body if signal[0] == "b" else formatting
            group.append(signal)
    return header, formatting, body


def distinct(ids: Ids) -> Ids:
    """As np.unique, which is ten times slower on arrays of this size."""
    ids.sort()
    first = np.empty(len(ids), np.bool_)
    first[0] = True
    np.not_equal(ids[1:], ids[:-1], out=first[1:])
    return ids.compress(first)
