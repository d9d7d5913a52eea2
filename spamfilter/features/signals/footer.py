"""The footer that a discussion list adds to each post."""

import re

_LONGEST = 700  # characters
_RULE = re.compile(r"\n(?:--|__|-=)")
_LIST_SOFTWARE = re.compile(
    r"mailing list -- |/listinfo/|google groups|groups\.io|majordomo"
    r"|[+-](?:unsubscribe|leave|request)@"
)


def before_footer(text: str) -> str:
    """`text` without a list's footer: a ruled line near the end, then a list program's words."""
    end = len(text)
    for rule in reversed(list(_RULE.finditer(text, max(end - _LONGEST, 0)))):
        if _LIST_SOFTWARE.search(text[rule.start() : end].lower()):
            return text[: rule.start()]
        end = rule.start()
    return text
