"""The project's example messages, which the package holds as `shipped_examples`."""

import re
from pathlib import Path
from typing import NamedTuple

from spamfilter.features.builtin_model import SPAM_KINDS

FOLDER = Path(__file__).parents[1] / "shipped_examples"
_MESSAGE = re.compile(r"^== (\S+) (\S+) \|([^|\n]*)\|(.*)\n((?:(?!== ).*\n)*)", re.M)


class Example(NamedTuple):
    category: str
    language: str
    name: str
    subject: str
    text: str

    @property
    def spam(self) -> bool:
        return self.category.startswith(SPAM_KINDS)


def read_examples() -> list[Example]:
    texts = [path.read_text("utf-8") for path in sorted(FOLDER.glob("*/*.txt"))]
    return [Example(*map(str.strip, found)) for text in texts for found in _MESSAGE.findall(text)]
