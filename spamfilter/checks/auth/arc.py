"""Validates an ARC chain (RFC 8617 section 5.2). Whom to believe is decided in authres.py."""

from spamfilter.checks.auth import dkim
from spamfilter.checks.auth.authres import MAX_ARC_SETS, ArcSet
from spamfilter.checks.auth.canonical import Signed
from spamfilter.checks.dns.resolver import MessageResolver
from spamfilter.message.types import Message


class Chain:
    """The signatures that count: every seal, and the newest set's signature of the message."""

    def __init__(self, message: Message, sets: list[ArcSet]) -> None:
        self._sets = sets
        self._newest = dkim.read_signature(message, sets[-1].signature)
        self._seals = [dkim.read_signature(message, each.seal) for each in sets[:MAX_ARC_SETS]]
        self.key_names = [signature.key_name for signature in (self._newest, *self._seals)]

    async def verify(self, dns: MessageResolver, signed: Signed) -> str:
        """One of pass, fail, unusable and testing, or empty after DNS trouble."""
        if len(self._sets) > MAX_ARC_SETS:
            return "unusable"
        for number, seal in enumerate(self._seals):
            if (
                seal.tags.get("cv", "").lower() != ("pass" if number else "none")
                or "h" in seal.tags
            ):
                return "fail"
        result = await dkim.verify(dns, signed, self._newest)
        if result != "pass":
            return "fail" if result == "partial" else result
        places = [place for each in self._sets for place in each]
        for number, seal in enumerate(self._seals):
            key = await dkim.fetch_key(dns, seal)
            if isinstance(key, str):
                return key
            digest = signed.header_hash(places[: 3 * number + 2], seal.place, relaxed=True)
            if not key.verifies(seal.decoded("b"), digest):
                return "fail"
        return "pass"
