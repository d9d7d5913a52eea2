"""What is known about a message beyond its bytes."""

from msgspec import Struct


class Client(Struct, frozen=True):
    """A host that handed the message over. An unknown part is empty."""

    address: str
    name: str = ""  # verified reverse DNS
    helo: str = ""


class Envelope(Struct, frozen=True):
    """What the mail server said about the message. A file has an empty envelope."""

    sender: str | None = None  # "" is the null sender; None is unknown
    recipients: tuple[str, ...] = ()
    client: Client | None = None  # from XFORWARD or the milter, never our own loopback peer
    queue_id: str = ""
    login: str = ""  # set on an authenticated submission


class Finding(Struct, frozen=True):
    """One result of a lookup or a list, such as `spf:pass`.

    Its name is a signal that feature rules score, and a feature that the models learn. A finding
    with `points`, such as one from an operator's own list, is instead a test by that name.
    """

    name: str
    detail: str = ""
    points: float | None = None
    description: str = ""


class EncoderReading(Struct, frozen=True):
    """What the optional encoder makes of a message's text."""

    spam: float  # above 0, it lies nearer to the examples of spam. Most texts are within 2 of that
    category: str  # of the nearest example on that side
    signature: bytes  # for comparing it with the site's lessons


class Facts(Struct, frozen=True):
    envelope: Envelope = Envelope()
    client: Client | None = None  # the originating client, behind any trusted relays
    findings: tuple[Finding, ...] = ()
    reading: EncoderReading | None = None
