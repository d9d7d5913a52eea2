"""Which of an account's folders are learned from, and as what."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from spamfilter.training.folder_roles import FolderKind, role_of
from spamfilter.training.settings import LearningSettings

# RFC 6154 and 8457. The last three show mail that lies elsewhere, as Gmail's All Mail does.
_USES = {
    "\\junk": "junk",
    "\\trash": "trash",
    "\\drafts": "drafts",
    "\\sent": "sent",
    "\\all": "virtual",
    "\\flagged": "virtual",
    "\\important": "virtual",
}
_KINDS: dict[str, FolderKind] = {"junk": "junk", "sent": "sent", "ordinary": "ordinary"}
_VIRTUAL = re.compile(r"virtual(/|$)|(\[(gmail|google mail)\]/)?all mail$", re.IGNORECASE)
_USUAL = LearningSettings()


class Listed(NamedTuple):
    name: str  # as the server spells it, in modified UTF-7
    delimiter: str
    flags: Collection[str]  # in lower case


def choose(
    listed: Sequence[Listed],
    personal: Sequence[str],
    shared: Sequence[str],
    settings: LearningSettings,
) -> dict[str, FolderKind]:
    """By name, the server's own Junk first. `personal` and `shared` are namespaces' prefixes."""
    uses = {it.name: _USES[flag] for it in listed for flag in it.flags if flag in _USES}
    # Further personal namespaces hold such things as virtual folders and expunged mail.
    own = min(personal, key=lambda it: (it != "", it[:5].upper() != "INBOX"), default="")
    prefixes = sorted({*personal, *shared, own}, key=len, reverse=True)
    chosen = {}
    for name, delimiter, flags in sorted(listed, key=lambda it: uses.get(it.name) != "junk"):
        space = next((it for it in prefixes if (name + delimiter).startswith(it)), None)
        foreign = space != own and name.upper() != "INBOX"
        if foreign or "\\noselect" in flags or "\\nonexistent" in flags:
            continue
        if not (name.isascii() and name.isprintable()):  # or it could end a command early
            continue
        levels = name.split(delimiter) if delimiter else [name]
        path = "/".join(levels)
        role = role_of(path, settings)
        if role == role_of(path, _USUAL):  # else the operator has named it
            outer = (delimiter.join(levels[:end]) for end in range(len(levels), 0, -1))
            use = next((uses[it] for it in outer if it in uses), None)
            if use and (name in uses or role == "ordinary"):
                role = use
            elif _VIRTUAL.match(path):
                continue
        if role in _KINDS:
            chosen[name] = _KINDS[role]
    return chosen
