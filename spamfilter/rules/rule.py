"""A rule as its file spells it, and as the engine keeps it."""

import re
from typing import Annotated

from msgspec import Meta, Struct, field

from spamfilter.rules.meta_parser import Condition

NAME = re.compile(r"[A-Z0-9_]{1,64}")
# RFC 5322 allows a dot too, but here it would far more often be a misspelt from.name.
FIELD = re.compile(r"[!-\-/-9;-~]+")
# Room for GTUBE's customary 1,000. Anything larger is a slip of the hand.
MAX_POINTS = 10_000
Points = Annotated[float, Meta(ge=-MAX_POINTS, le=MAX_POINTS)]


class Example(Struct, frozen=True):
    """The parts of an example message that matter to a rule."""

    sender: str = field(default="sender@example.org", name="from")
    to: str = "reader@example.net"
    reply_to: str = field(default="", name="reply-to")
    subject: str = "A note"
    headers: dict[str, str] = {}
    body: str = ""
    html: str = ""
    url: tuple[str, ...] = ()
    attachment: tuple[str, ...] = ()
    message: str = ""
    signs: tuple[str, ...] = ()  # signals, by their key in a rule file


class RuleSpec(Struct, frozen=True):
    """One entry of a rule file. docs/rules.md explains the keys."""

    points: Points | None = None
    description: str = ""
    body: tuple[str, ...] = ()
    header: dict[str, tuple[str, ...]] = {}
    raw: tuple[str, ...] = ()
    url: tuple[str, ...] = ()
    attachment: tuple[str, ...] = ()
    feature: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    when: str = ""
    case: bool = False
    fixed: bool = False
    hit: tuple[str | Example, ...] = ()
    miss: tuple[str | Example, ...] = ()

    @property
    def kinds(self) -> tuple[str, ...]:
        keys = ("body", "header", "raw", "url", "attachment", "feature", "missing", "when")
        return tuple(key for key in keys if getattr(self, key))


class Rule(Struct, frozen=True, array_like=True):
    """A checked rule. Its patterns live in the compiled databases."""

    name: str
    points: float
    description: str
    kinds: tuple[str, ...]
    file: str
    enabled: bool
    fixed: bool
    signals: tuple[str, ...]
    missing: tuple[str, ...]
    condition: Condition | None
    reads_quotes: bool  # it counts what a message quotes too
    authored: float  # the points where it is written, which another file may have changed


def is_part(name: str) -> bool:
    return name.startswith("__")
