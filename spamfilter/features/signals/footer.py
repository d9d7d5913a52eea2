"""The footer that a discussion list adds to each post."""

import re
from functools import lru_cache

_LONGEST = 700  # characters
_RULE = re.compile(r"\n(?:--|__|-=)")
_LIST_SOFTWARE = re.compile(
    r"mailing list -- |/listinfo/|google groups|groups\.io|majordomo"
    r"|[+-](?:unsubscribe|leave|request)@"
)


def before_footer(text: str) -> str:
    """`text` without a list's footer: a ruled line near the end, then a list program's words."""
    return text[: len(text) - _footer_length(text[-_LONGEST:])]


@lru_cache(1)  # each message is asked about several times
def _footer_length(ending: str) -> int:
    end = len(ending)
    for rule in reversed(list(_RULE.finditer(ending))):
        if _LIST_SOFTWARE.search(ending[rule.start() : end].lower()):
            return len(ending) - rule.start()
        end = rule.start()
    return 0
