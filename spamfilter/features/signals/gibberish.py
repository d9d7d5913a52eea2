"""Tell a name drawn at random from one that somebody chose."""

import re

# Each letter, then those that seldom follow it in European languages, pinyin or romaji, even
# where two words meet. About 3 in 10 random pairs are here.
_RARE = (
    "b:fgkqvwxz c:bfgjvwx d:kqx f:bhjkmqvwxz g:fjkqvxz h:gjqvxz i:wy j:bcfghjlmqrtvwxyz "
    "k:dfgjqvxz l:qxz m:gjkqvxz n:x o:q p:bgjkqvwxz q:bcdefghjklmnopqrstvwxyz r:qx s:jxz t:qx "
    "u:oquw v:bcdfghjkmnpqtvwxz w:bcfgjkmpqtuvxz x:bdfghjklnqrvwxz y:fhjkqvxyz z:bcfgjlmpqrsvx"
)
_RARE_PAIR = re.compile("|".join(f"{row[0]}(?=[{row[2:]}])" for row in _RARE.split()))
_CONSONANTS = re.compile("[b-df-hj-np-tv-xz]{6}")
_SERIAL = re.compile(r"(?=[a-f]*\d+[a-f]+\d|\d{3})[0-9a-f]{4,}")
_SHORTEST = 7  # a shorter one may be initials


def is_gibberish(name: str) -> bool:
    """Whether a lower-case label or mailbox name cannot be read out."""
    if len(name) < _SHORTEST:
        return False
    rare = len(_RARE_PAIR.findall(name))
    if rare == 2:
        return len(name) < 14 and bool(_CONSONANTS.search(name))
    return rare > 2 and rare * 5 >= len(name)


def is_made_up(label: str) -> bool:
    """Whether the first label of a host is a random word or number, where www would stand."""
    if 5 <= len(label) < _SHORTEST and label.isalpha():
        return len(_RARE_PAIR.findall(label)) >= 2
    return bool(_SERIAL.fullmatch(label)) or is_gibberish(label)


def ends_at_random(text: str) -> bool:
    """Whether the last word of a text is random letters, perhaps among digits."""
    words = text[-200:].rsplit(None, 1)
    last = words[-1] if words else ""
    return last.replace("-", "").isalnum() and not last.isupper() and is_gibberish(last.lower())
