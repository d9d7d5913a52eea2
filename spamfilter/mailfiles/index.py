"""An index: lines of `LABEL PATH`, oldest first, with paths relative to the index."""

import os
from collections.abc import Collection
from pathlib import Path

from msgspec import Struct

from spamfilter.errors import SpamfilterError


class IndexEntry(Struct, frozen=True):
    labels: tuple[str, ...]  # lower case
    path: str  # to open
    name: str  # the path as the index has it
    line: int

    @property
    def spam(self) -> bool:
        return "spam" in self.labels


def read_index(
    path: str | os.PathLike[str],
    labels: Collection[str] | None = ("ham", "spam"),
    *,
    must_exist: bool = True,
) -> list[IndexEntry]:
    """Each line has one of `labels` or, if that is None, any labels joined by commas.

    Blank lines and lines that start with # are passed over. A bad line is an error that names it.
    """
    # A file name need not be UTF-8, and surrogates carry its bytes through.
    text = Path(path).read_text("utf-8-sig", "surrogateescape")
    if "\0" in text:
        raise SpamfilterError(f"{path}: is not UTF-8 text. If it is an index, save it as UTF-8.")
    folder = os.path.dirname(path)
    entries = []
    for number, line in enumerate(text.split("\n"), 1):
        words = line.strip().split(None, 1)
        if not words or words[0].startswith("#"):
            continue
        place = f"{path}:{number}"
        found = tuple(dict.fromkeys(words[0].lower().split(",")))
        if len(words) < 2 or not all(found):
            raise SpamfilterError(
                f"{place}: expected a label and a path, such as `ham mail/1.eml`, "
                f"but found {line[:60]!r}."
            )
        if labels is not None and (len(found) > 1 or found[0] not in labels):
            raise SpamfilterError(
                f"{place}: the label is {words[0][:60]!r}. Write {' or '.join(labels)}."
            )
        entry = IndexEntry(found, os.path.join(folder, words[1]), words[1], number)
        if must_exist and not os.path.isfile(entry.path):
            raise SpamfilterError(
                f"{place}: there is no file {entry.path!r}. Paths start from the index's folder."
            )
        entries.append(entry)
    return entries
