"""Take our own subject tag off again, so that tagged mail is read as it arrived.

The operator may choose any tag, and may have changed it since. So a tagged message names its tag,
byte for byte, in a field of its own: `prefix=TAG`, or `subject=TAG` if it had no Subject.
"""

import re
from collections.abc import Container

from spamfilter.message.fields import Fields

TAG_FIELD = "X-Spam-Tag"
TAG_KEY = TAG_FIELD.lower().encode()

_NOTE = re.compile(rb"(prefix|subject)=([ -~]{1,75})")  # 75: the longest encoded word
_GAP = re.compile(rb"\A[ \t]*+(?>\n[ \t]++)*+")


def without_tag(fields: Fields, believed: Container[bytes] | None = None) -> tuple[Fields, str]:
    """`fields` with the subject as it was, and the note that was followed, if one was.

    A sender can write the note too, so for arriving mail give the tags that are `believed`.
    """
    first = dict(reversed(fields))
    note, tagged = _NOTE.fullmatch(first.get(TAG_KEY, b"")), first.get(b"subject", b"")
    if not (note and tagged.startswith(note[2]) and (believed is None or note[2] in believed)):
        return fields, ""
    rest = _GAP.sub(b"", tagged.removeprefix(note[2]))
    subject = [(b"subject", rest)] if rest or note[1] == b"prefix" else []
    at = fields.index((b"subject", tagged))
    return [*fields[:at], *subject, *fields[at + 1 :]], note[0].decode()
