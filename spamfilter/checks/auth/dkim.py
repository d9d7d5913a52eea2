"""DKIM signatures (RFC 6376), and what ARC's two kinds share with them."""

import re
import time
from binascii import a2b_base64

from msgspec import Struct

from spamfilter.checks.auth.canonical import Signed
from spamfilter.checks.auth.keys import ALGORITHMS, PublicKey, find_key
from spamfilter.checks.auth.results import author_domain, same_registrant
from spamfilter.checks.auth.taglist import parse_tags
from spamfilter.checks.dns.resolver import MessageResolver
from spamfilter.message.types import Message
from spamfilter.rules.sender_lists import canonical

# Mail through a list, with RSA and Ed25519 from both the author and the list, carries four.
MAX_READ = 20
MAX_VERIFIED = 6

_FORMS = re.compile(r"(simple|relaxed)(?:/(simple|relaxed))?")
_NUMBER = re.compile(r"[0-9]{1,18}")


class Signature(Struct, frozen=True):
    place: int  # in Message.fields
    tags: dict[str, str]
    domain: str
    algorithm: str
    key_name: str  # empty if the signature is not worth a lookup

    def decoded(self, tag: str) -> bytes:
        try:
            return a2b_base64(self.tags.get(tag, "") + "==")
        except ValueError:
            return b""


def read_signature(message: Message, place: int) -> Signature:
    name, value = message.fields[place]
    tags = parse_tags(value)
    domain, algorithm = canonical(tags.get("d", "")), tags.get("a", "").lower()
    usable = (
        algorithm in ALGORITHMS
        and all(map(tags.get, "bds"))
        and (name == b"arc-seal" or _can_cover_a_message(tags))
        and (name != b"dkim-signature" or (tags.get("v") == "1" and _within(tags, domain)))
    )
    key_name = f"{canonical(tags['s'])}._domainkey.{domain}" if usable else ""
    return Signature(place, tags, domain, algorithm, key_name)


def _can_cover_a_message(tags: dict[str, str]) -> bool:
    return bool(
        tags.get("bh")
        and "from" in tags.get("h", "").lower().split(":")
        and _FORMS.fullmatch(tags.get("c", "simple").lower())
        and _NUMBER.fullmatch(tags.get("l", "0"))
        and _NUMBER.fullmatch(tags.get("x", "0"))
        and not ("x" in tags and int(tags["x"]) < time.time())
    )


def _identity(tags: dict[str, str], domain: str) -> str:
    return canonical(tags.get("i", domain).rpartition("@")[2])


def _within(tags: dict[str, str], domain: str) -> bool:
    return f".{_identity(tags, domain)}".endswith(f".{domain}")


def signatures(message: Message) -> list[Signature]:
    """Those worth verifying. The author's come first, so that others cannot crowd them out."""
    places = [place for place, (name, _) in enumerate(message.fields) if name == b"dkim-signature"]
    found = [read_signature(message, place) for place in places[:MAX_READ]]
    if len(found) > MAX_VERIFIED:
        author = author_domain(message)
        found.sort(key=lambda x: (x.domain != author, not same_registrant(x.domain, author)))
    return found[:MAX_VERIFIED]


async def fetch_key(dns: MessageResolver, signature: Signature) -> PublicKey | str:
    """The key, or else the signature's result: unusable, testing, or empty after DNS trouble."""
    records = await dns.ask(signature.key_name, "TXT") if signature.key_name else ()
    if records is None:
        return ""
    key = find_key(records, signature.algorithm)
    return "testing" if key and key.testing else key or "unusable"


async def verify(dns: MessageResolver, signed: Signed, signature: Signature) -> str:
    """One of pass, fail, partial, unusable and testing, or empty after DNS trouble. Partial is a
    valid signature on mail that has gained text beyond `l=`, or a second From or the like."""
    key = await fetch_key(dns, signature)
    if isinstance(key, str):
        return key
    tags, domain = signature.tags, signature.domain
    is_dkim = signed.message.fields[signature.place][0] == b"dkim-signature"
    if key.strict and is_dkim and _identity(tags, domain) != domain:
        return "unusable"
    if not signed.is_sound:
        return "fail"
    header_form, _, body_form = tags.get("c", "simple").lower().partition("/")
    # The header first: a made-up signature then costs nothing that grows with the body.
    places, twinned = signed.select(tags["h"].lower().encode().split(b":"), signature.place)
    digest = signed.header_hash(places, signature.place, header_form == "relaxed")
    if not key.verifies(signature.decoded("b"), digest):
        return "fail"
    length = int(tags["l"]) if "l" in tags else None
    digest, appended = signed.body_hash(body_form == "relaxed", length)
    if digest != signature.decoded("bh"):
        return "fail"
    return "partial" if twinned or appended else "pass"
