"""The settings that bound what is stored."""

from typing import Annotated

from msgspec import Meta, Struct


class LedgerSettings(Struct, frozen=True):
    # Beyond this many ham, or this many spam, the oldest learned messages expire. Each takes under
    # 10 KB.
    max_lessons_per_class: Annotated[int, Meta(ge=1)] = 100_000


class HistorySettings(Struct, frozen=True):
    # How long a verdict is kept. Within this time, giving the opposite label counts as a
    # correction.
    days: Annotated[int, Meta(ge=1)] = 30
    # The oldest verdicts go sooner if the history grows past this size. The default holds a
    # million.
    max_megabytes: Annotated[int, Meta(ge=1)] = 2048
    # false: keep no subjects, nor the matched text and words that could give them away.
    subjects: bool = True
