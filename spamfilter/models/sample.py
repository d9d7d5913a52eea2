"""What is learned from one message. It holds no text of the message."""

from time import gmtime, strftime

from msgspec import Struct
from xxhash import xxh3_64_intdigest

from spamfilter.features.hash_space import Ids
from spamfilter.models.mailboxes import OPERATOR, key_of


class Label(Struct, frozen=True):
    """What one mailbox, or the operator, says that a message is."""

    source: str  # the mailbox, or "" for the operator
    spam: bool
    deliberate: bool  # false if the message merely lay there
    time: float
    correction: bool  # near copies are to follow it

    @property
    def mailbox(self) -> int:
        return key_of(self.source) if self.source else OPERATOR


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
    sender: bytes = b""  # from features.sender_keys
    labels: tuple[Label, ...] | None = None  # None: `spam` is the operator's word
    signature: bytes = b""  # from the encoder, if it read the message

    @property
    def labels_in_force(self) -> tuple[Label, ...]:
        if self.labels is None:
            return (Label("", self.spam, True, self.time, self.correction),)
        return self.labels

    @property
    def is_doubtful(self) -> bool:
        """Whether it may well be spam that we missed and nobody troubled to move."""
        return self.unchallenged and not (self.spam or self.correction)

    @property
    def key(self) -> int:
        """The identity in 64 bits, never 0."""
        return xxh3_64_intdigest(self.identity) or 1


def cite(seconds: float, identity: bytes) -> str:
    """When which message was corrected, as a verdict's reasons give it and `explain` reads it."""
    date = strftime("%Y-%m-%d %H:%M UTC", gmtime(min(max(seconds, 0), 1e11)))
    return f"on {date}, message {identity.hex()}"
