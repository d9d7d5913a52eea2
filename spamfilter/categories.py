"""Categories are paths such as `topic/billing`. The first part names the tree."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

from spamfilter.errors import SpamfilterError

BUILT_IN_TREES = (
    *("personal", "discussion", "transactional", "marketing", "automatic"),
    *("fraud", "phishing", "solicitation"),
)
MAX_NAME = 120  # bytes of UTF-8
MAX_DEPTH = 6
MAX_CATEGORIES = 250  # of the site's own
MIN_EXAMPLES = 3  # with fewer, a category is not given out

_REMEMBERED = 4096  # paths, since every message needs the same few
_ESCAPED = re.compile(rb"[^!-~]|%")


def valid_name(text: str) -> str:
    """`text` as a site's category: in lower case, with composed accents. Raises SpamfilterError."""
    name = unicodedata.normalize("NFC", text.lower())
    parts = name.split("/")
    if not all(map(is_name_character, name.replace("/", ""))):
        cause = "use only letters, digits and - _ . + & with / between the levels"
    elif not all(any(map(str.isalnum, part)) for part in parts):
        cause = "each level needs a letter or a digit"
    elif len(name.encode()) > MAX_NAME or len(parts) > MAX_DEPTH:
        cause = f"it may have at most {MAX_NAME} bytes and {MAX_DEPTH} levels"
    elif parts[0] in BUILT_IN_TREES:
        cause = f"{parts[0]} is built in. Put it in a tree of your own, such as site/{name}"
    else:
        return name
    raise SpamfilterError(f"{text[: 2 * MAX_NAME]!r} cannot be the name of a category: {cause}.")


def is_valid(name: str) -> bool:
    """Whether `valid_name` could have given it."""
    try:
        return valid_name(name) == name
    except SpamfilterError:
        return False


def is_name_character(character: str) -> bool:
    return character in "-_.+&" or unicodedata.category(character)[0] in "LMN"


@lru_cache(_REMEMBERED)
def in_ascii(path: str) -> str:
    """For a header or the log: all else is written as in a URL, so `büro` is `b%C3%BCro`."""
    return _ESCAPED.sub(lambda byte: b"%%%02X" % byte[0][0], path.encode()).decode()


def parent(path: str) -> str:
    """Empty at the top."""
    return path.rpartition("/")[0]


@lru_cache(_REMEMBERED)
def lineage(path: str) -> tuple[str, ...]:
    """`a/b/c` gives `a`, `a/b` and `a/b/c`."""
    return (*lineage(parent(path)), path) if path else ()


def is_within(path: str, ancestor: str) -> bool:
    return path == ancestor or path.startswith(f"{ancestor}/")


def most_specific(paths: Iterable[str]) -> tuple[str, ...]:
    """Sorted, without those that are another's ancestor."""
    paths = set(paths)
    return tuple(sorted(paths.difference(*[lineage(path)[:-1] for path in paths])))


def choose(shares: Mapping[str, float], sure: float) -> str:
    """The deepest path that has the share `sure` with its descendants, or else an empty one.

    `shares` are probabilities of paths that exclude each other, and `sure` is above a half. So
    doubt between two children gives their parent.
    """
    totals: dict[str, float] = {}
    for path, share in shares.items():
        for each in lineage(path):
            totals[each] = totals.get(each, 0.0) + share
    return max((path for path in totals if totals[path] >= sure), key=len, default="")
