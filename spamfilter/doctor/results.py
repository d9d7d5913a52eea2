"""What a check has to say."""

from typing import Literal, NamedTuple

RUN_INIT = "Run the Postfix lines that `spamfilter init --dry-run` prints."


class Diagnosis(NamedTuple):
    """A problem names its path or address and its cure. A note is advice, and fails nothing."""

    level: Literal["ok", "note", "problem"]
    text: str


def ok(text: str) -> Diagnosis:
    return Diagnosis("ok", text)


def note(text: str) -> Diagnosis:
    return Diagnosis("note", text)


def problem(cause: object) -> Diagnosis:
    return Diagnosis("problem", str(cause))
