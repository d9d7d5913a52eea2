"""The `quarantine` settings. What is held is a matter of `policy` and `antivirus`."""

import re
from pathlib import Path
from typing import Annotated, Self

from msgspec import Meta, Struct

from spamfilter.policy import Recipient
from spamfilter.settings.address import Address


class Author(str):
    """An address that can stand in a From field as it is."""

    def __new__(cls, text: str) -> Self:
        if not re.fullmatch(r"[\w.+=-]+@[\w.-]+", text, re.ASCII):
            raise ValueError(f"{text!r} is not a plain address, such as postmaster@example.net")
        return super().__new__(cls, text)


class QuarantineSettings(Struct, frozen=True):
    # How long a message is held. Then it is deleted.
    days: Annotated[float, Meta(gt=0, le=36500)] = 30.0
    # While this much is held, further spam is delivered flagged and a virus is deferred.
    max_megabytes: Annotated[float, Meta(gt=0, le=1 << 30)] = 1024.0
    # Where releases and digests go. Default: where the message would have gone.
    next_hop: Address | None = None
    # As under `smtp`, for that address.
    next_hop_tls: bool | None = None
    next_hop_ca: Path | None = None
    # The domains and addresses that are told what is held for them.
    digest_to: tuple[Recipient, ...] = ()
    # When, in local time.
    digest_hours: Annotated[tuple[Annotated[int, Meta(ge=0, le=23)], ...], Meta(min_length=1)] = (
        7,
    )
    # Whom replies to a digest reach. Default: postmaster at the recipient's domain.
    digest_from: Author | None = None

    @property
    def max_bytes(self) -> int:
        return int(self.max_megabytes * (1 << 20))
