"""The program's own regular expressions."""

import importlib
import pkgutil
import re
from re import _parser

import spamfilter

ONE_STEP = {"LITERAL", "NOT_LITERAL", "IN", "ANY", "ATOMIC_GROUP"}


def patterns():
    for module in pkgutil.walk_packages(spamfilter.__path__, "spamfilter."):
        if not module.name.endswith("__main__") and ".shipped_" not in module.name:
            for name, value in vars(importlib.import_module(module.name)).items():
                if isinstance(value, re.Pattern):
                    yield f"{module.name}.{name}", value


def repeats_a_plain_group(tree):
    if not isinstance(tree, _parser.SubPattern | list | tuple):
        return False
    if len(tree) == 2 and tree[0] is _parser.POSSESSIVE_REPEAT:
        body = tree[1][2]
        if len(body) > 1 or str(body[0][0]) not in ONE_STEP:
            return True
    return any(map(repeats_a_plain_group, tree))


def test_a_possessive_repeat_of_a_group_is_found():
    assert repeats_a_plain_group(_parser.parse("x(y|(?:ab?c)*+)"))
    assert not repeats_a_plain_group(_parser.parse("x(y|(?>ab?c)*+)z++"))


def test_each_group_that_is_repeated_possessively_is_atomic():
    """Before Python 3.11.5, `(?:ab?c)*+` matches all of `aca`. Debian 12 has 3.11.2."""
    found = dict(patterns())
    assert len(found) > 200
    trees = {name: _parser.parse(each.pattern, each.flags) for name, each in found.items()}
    assert [name for name, tree in trees.items() if repeats_a_plain_group(tree)] == []
