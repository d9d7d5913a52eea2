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


class Facts(Struct, frozen=True):
    envelope: Envelope = Envelope()
    client: Client | None = None  # the originating client, behind any trusted relays
    findings: tuple[Finding, ...] = ()
