"""Read the names and addresses in From, To and the like (RFC 5322 section 3.4), however broken."""

import re
from functools import lru_cache

from spamfilter.message.domains import registered_domain
from spamfilter.message.encoded_words import decode_words, field_text
from spamfilter.message.limits import ParseState
from spamfilter.message.types import Mailbox

NOBODY = Mailbox()
_MAX_BYTES = 4096  # several times what the few mailboxes that are read can honestly take
_MAX_CACHED = 200  # bytes

_ADDRESS = r"""([^\s<>()",;:@]++@([^\s<>()",;:@]++))"""
_ONE = re.compile(rf"""(?:(?:"([^"\\]*+)"\s*+|([^"<>(),;:@]*+))<)?{_ADDRESS}>?""")
_TOKEN = re.compile(
    r"""(=\?[^?\s]{1,60}+\?[bBqQ]\?[^?\s<>]*+\?=|[^"<(,;:=]++)|"((?>[^"\\]++|\\.)*+)"|<([^<>]*+)>?
    |\(((?>[^()\\]++|\\.|\([^()]*+\))*+)\)|(.)""",
    re.X | re.S,
)
_BARE = re.compile(r"(?<!\S)[^\s@]++@\S++")
_AROUND_AT = re.compile(r"\([^()]*+\)|\s++")
_QUOTED_PAIR = re.compile(r"\\(.)")


def read_mailboxes(value: bytes | None, charset: str, most: int) -> tuple[Mailbox, ...]:
    """The first `most` mailboxes of a raw value.

    Encoded words are undone only after the split, so that a name cannot pose as the address.
    """
    if not value:
        return ()
    read = _cached_mailboxes if len(value) <= _MAX_CACHED else _mailboxes
    return read(value, "" if value.isascii() else charset, most)


def _mailboxes(value: bytes, charset: str, most: int) -> tuple[Mailbox, ...]:
    if len(value) > _MAX_BYTES:
        value = b" ".join(value.split())
        if most == 1 and len(value) > _MAX_BYTES:  # a long name must not push the address out
            value = value[:200].translate(None, b'"(<,;') + b" " + value[-300:].replace(b'"', b"")
        value = value[:_MAX_BYTES]
    notes = ParseState()
    text = field_text(value, charset, notes)
    if one := _ONE.fullmatch(text):
        name, address, host = one[1] or one[2], one[3].lower(), one[4].lower().rstrip(".")
        name = decode_words(name, notes) if name else ""
        return (Mailbox(name, address, host, registered_domain(host)),)
    found: list[Mailbox] = []
    phrase = outside = angled = comment = ""
    for words, quoted, inside, remark, mark in _TOKEN.findall(text + ","):
        if mark in (",", ";") and (angled or "@" in outside):
            found.append(_mailbox(phrase, outside, angled, comment, notes))
            if len(found) == most:
                return tuple(found)
            phrase = outside = angled = comment = ""
        elif mark == ":" and most > 1 and not angled:  # what came before names a group
            phrase = outside = ""
        else:
            phrase += (
                words or mark or (_QUOTED_PAIR.sub(r"\1", quoted) if "\\" in quoted else quoted)
            )
            outside += words or mark or (quoted and "_".join(quoted.replace("@", " ").split()))
            angled = inside if "@" in inside and "@" not in angled else angled or inside
            comment = comment or remark
    name = decode_words(phrase.strip(" ,;"), notes) or comment
    return tuple(found) or ((Mailbox(name),) if name else ())


# A site has few recipients, and most mail is from someone who has written before.
_cached_mailboxes = lru_cache(512)(_mailboxes)


def _mailbox(phrase: str, outside: str, angled: str, comment: str, notes: ParseState) -> Mailbox:
    if angled:
        address = _AROUND_AT.sub("", angled)
        if address.startswith("@"):  # a source route
            address = address.rpartition(":")[2]
    else:
        bare = _BARE.findall(outside)
        address = bare[-1] if bare else "".join(outside.split())
        phrase = phrase.replace(address, "") if bare and address in phrase else ""
    address = address.lower()
    host = address.rpartition("@")[2].rstrip(".") if "@" in address else ""
    name = decode_words(phrase.strip(" ,") or comment, notes)
    return Mailbox(name, address, host, registered_domain(host))
