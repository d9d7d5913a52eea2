"""Find the files that are uuencoded in plain text, which mail programs show as attachments."""

import re

from spamfilter.message.mime import Leaf
from spamfilter.message.types import Part

MAX_FILES = 100
_NAME = rb" ++[0-7]{3,4} ++([^\n]{1,255}+)\n"
# Lines of capitals are no data: one with spaces is of full length, or else the last.
_LINES = (
    rb"(?>\n*+(?:[!-_][!-`]++|M[ -`]{60,62}+)(?:\n|\Z))*+(?:[!-M][ -`]{0,62}+\n(?=[ `]?\n?end))?"
)
_FILE = re.compile(
    rb"begin(?<![^\n]begin)(?:%b(%b)(?>[ `]?\n)?+(?:end\b)?" % (_NAME, _LINES)
    + rb"|-base64%b((?>[\w+/][\w+/=]*+(?:\n|\Z))++)(?:====)?)" % _NAME
)


def split_files(text: bytes, room: int) -> tuple[bytes, list[Leaf]]:
    """The text without its first `room` files, and those."""
    files = []

    def take(found: re.Match[bytes]) -> bytes:
        name, data = found[1] or found[3], found[2] or found[4]
        if not data:
            return found[0]
        encoding = "x-uuencode" if found[1] else "base64"
        part = Part("application/octet-stream", "", encoding, 1, len(data) * 45 // 62)
        files.append(Leaf(part, data, 0, len(data), {}, {b"name": name.strip()}, True, False))
        return b""

    return _FILE.sub(take, text, room) if room > 0 else text, files
