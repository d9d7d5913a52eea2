"""SpamAssassin's address patterns, which match the whole address. Each raises ValueError."""

import re
from contextlib import suppress

from spamfilter.rules.sender_lists import MAX_ADDRESS, ListEntry


def entries(glob: str) -> list[str]:
    """The entries of our lists that together match the same addresses."""
    _check(glob)
    if "@" in glob or glob.startswith("*"):
        if (entry := ListEntry(glob)).network:
            raise ValueError(f"{glob!r} is not a mail address")
        return [entry.text]
    # Here a pattern with no @ is tried on the domain too. There, one of its wildcards takes the @.
    found = []
    for wildcard in re.finditer(r"\*+|\?", glob):
        at = "@" if wildcard[0] == "?" else "*@*"
        with suppress(ValueError):
            found.append(ListEntry(glob[: wildcard.start()] + at + glob[wildcard.end() :]).text)
    return found or [ListEntry(glob).text]


def address_pattern(glob: str) -> str:
    _check(glob)
    wildcards = {"*": "[^ ]*", "?": "[^ ]"}
    return "".join(wildcards.get(c) or re.escape(c) for c in re.sub(r"\*+", "*", glob))


def _check(glob: str) -> None:
    if len(glob) > MAX_ADDRESS:
        raise ValueError(f"an address is at most {MAX_ADDRESS} characters long")
    if "," in glob:
        cure = "Only spaces part entries"
    elif glob.startswith(("@", ".")):
        cure = f"You may have meant *{glob}"
    elif glob.endswith((".", "@")):
        cure = "No address ends so"
    elif not re.search(r"[@*?]", glob):
        cure = f"For a whole domain, write *@{glob}"
    else:
        return
    raise ValueError(f"{glob!r} matches no address in SpamAssassin. {cure}")
