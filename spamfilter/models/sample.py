"""What is learned from one message. It holds no text of the message."""

from msgspec import Struct
from xxhash import xxh3_64_intdigest

from spamfilter.features.hash_space import Ids


class Sample(Struct, frozen=True):
    identity: bytes
    spam: bool
    time: float  # when the message arrived, in seconds since 1970
    ids: Ids  # its features, sorted
    version: int  # of the features
    rules: dict[str, float]  # the tunable rules that hit, with their authored points
    fixed_points: float = 0.0  # from the other tests
    findings: tuple[str, ...] = ()  # the names of the lookup results
    correction: bool = False  # it contradicts the verdict that we gave
    fingerprint: bytes = b""  # finds a correction's near copies
    unchallenged: bool = False  # we passed it as ham, and its reader merely left it at that

    @property
    def is_doubtful(self) -> bool:
        """Whether it may well be spam that we missed and nobody troubled to move."""
        return self.unchallenged and not (self.spam or self.correction)

    @property
    def key(self) -> int:
        """The identity in 64 bits, never 0."""
        return xxh3_64_intdigest(self.identity) or 1
