"""The recipes in the manual, so that tests run what is printed.

A recipe is the fenced block after a line `<!-- recipe: NAME -->`.
"""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def recipe(file, marker, substitutes=None):
    """The text of one recipe, with each key of `substitutes`, a port or a path, replaced."""
    pattern = rf"<!-- recipe: {re.escape(marker)} -->\s*```\w*\n(.*?)```"
    (text,) = re.findall(pattern, (ROOT / file).read_text(), re.DOTALL)
    if not substitutes:
        return text
    keys = "|".join(map(re.escape, sorted(substitutes, key=len, reverse=True)))
    return re.sub(keys, lambda match: str(substitutes[match[0]]), text)
