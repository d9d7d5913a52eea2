"""The result of a scan, with its reasons."""

from msgspec import Struct


class Hit(Struct, frozen=True):
    """A named test that applies to the message."""

    name: str
    points: float
    description: str
    excerpt: str = ""  # what it matched: a short piece of the mail, so never trusted


class Clue(Struct, frozen=True):
    """A feature that moved the models' score. A positive weight speaks for spam."""

    name: str
    weight: float


class Verdict(Struct, frozen=True):
    """The points of `hits` add up to `score`."""

    score: float
    threshold: float
    hits: tuple[Hit, ...]
    clues: tuple[Clue, ...] = ()

    @property
    def spam(self) -> bool:
        return self.score >= self.threshold
