"""DKIM's public keys (RFC 6376 section 3.6.1; Ed25519 is RFC 8463)."""

from binascii import a2b_base64
from functools import lru_cache
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.padding import PKCS1v15
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicKey
from cryptography.hazmat.primitives.asymmetric.utils import Prehashed
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import load_der_public_key

from spamfilter.checks.auth.taglist import parse_tags

# RFC 8301 forbids SHA-1 and keys under 1,024 bits, and requires support up to 4,096.
ALGORITHMS = {"rsa-sha256": RSAPublicKey, "ed25519-sha256": Ed25519PublicKey}
RSA_BITS = range(1024, 4097)
MAX_EXPONENT = 2**32  # 65,537 is usual; the time to verify grows with its length
MAX_RECORD = 2_048  # a 4,096-bit key takes 760 characters
MAX_RECORDS = 4  # at one name, where there should be one
_RSA_SHA256 = PKCS1v15(), Prehashed(SHA256())


class PublicKey(NamedTuple):
    public: RSAPublicKey | Ed25519PublicKey
    strict: bool  # t=s: it may not sign for subdomains
    testing: bool  # t=y: what it signs counts as unsigned

    def verifies(self, signature: bytes, digest: bytes) -> bool:
        try:
            if isinstance(self.public, Ed25519PublicKey):
                self.public.verify(signature, digest)
            else:
                self.public.verify(signature, digest, *_RSA_SHA256)
        except InvalidSignature:
            return False
        return True


def find_key(records: tuple[str, ...], algorithm: str) -> PublicKey | None:
    for record in records[:MAX_RECORDS]:
        key = parse_key(record) if len(record) <= MAX_RECORD else None
        if key and isinstance(key.public, ALGORITHMS[algorithm]):
            return key
    return None


@lru_cache(maxsize=1024)
def parse_key(record: str) -> PublicKey | None:
    """None for a key that is malformed, revoked, too weak, too large or not meant for mail."""
    tags = parse_tags(record.encode(errors="replace"))
    if (
        tags.get("v", "DKIM1") != "DKIM1"
        or "sha256" not in tags.get("h", "sha256").lower().split(":")
        or {"*", "email"}.isdisjoint(tags.get("s", "*").lower().split(":"))
    ):
        return None
    kind, flags = tags.get("k", "rsa").lower(), tags.get("t", "").lower().split(":")
    strict, testing = "s" in flags, "y" in flags
    try:
        data = a2b_base64(tags.get("p", "") + "==")
        if kind == "ed25519":
            return PublicKey(Ed25519PublicKey.from_public_bytes(data), strict, testing)
        public = load_der_public_key(data)
    except (ValueError, UnsupportedAlgorithm):
        return None
    if kind != "rsa" or not isinstance(public, RSAPublicKey) or public.key_size not in RSA_BITS:
        return None
    return PublicKey(public, strict, testing) if public.public_numbers().e <= MAX_EXPONENT else None
