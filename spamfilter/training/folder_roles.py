"""What a folder is for, by its name."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from spamfilter.mailfiles import folders
from spamfilter.training.settings import LearningSettings

# The first two are training folders. The others are in people's mailboxes.
FolderKind = Literal["ham", "spam", "junk", "sent", "ordinary"]


def role_of(name: str, settings: LearningSettings) -> str:
    """That of the outermost level which has one. The operator's names come first."""
    own = {
        "trash": settings.trash_folders,
        "junk": settings.junk_folders,
        "sent": settings.sent_folders,
    }
    levels, sent = _levels(name), False
    for end, level in enumerate(levels, 1):
        for role, chosen in own.items():
            if any(levels[:end][-len(wanted) :] == wanted for wanted in map(_levels, chosen)):
                if role != "sent":
                    return role
                sent = True
        if (usual := folders.role(level)) != "ordinary":
            return usual
        sent = sent or level in folders.SENT
    return "sent" if sent else "ordinary"


def category_of(name: str, settings: LearningSettings) -> str | None:
    """The category that a folder teaches. Empty for the inbox, and None for any other folder."""
    if not (levels := _below_inbox(name)):
        return ""
    named = settings.category_folders.items()
    return next((str(its) for folder, its in named if _below_inbox(folder) == levels), None)


@lru_cache(4096)
def _below_inbox(name: str) -> list[str]:
    levels = _levels(name)
    return levels[1:] if levels[:1] == ["inbox"] else levels


def _levels(name: str) -> list[str]:
    text = unicodedata.normalize("NFC", folders.decode_name(name)).lower()
    return [level for level in re.split("[./]", text) if level]
