"""What a check has to say."""

from functools import partial
from typing import Literal, NamedTuple

RUN_INIT = "Run the Postfix lines that `spamfilter init --dry-run` prints."


class Diagnosis(NamedTuple):
    """A problem names its path or address and its cure. A note is advice, and fails nothing."""

    level: Literal["ok", "note", "problem"]
    text: str


ok = partial(Diagnosis, "ok")
note = partial(Diagnosis, "note")
problem = partial(Diagnosis, "problem")
