"""The `antivirus` section of the settings."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from spamfilter.checks.antivirus.file_kinds import FileKind
from spamfilter.settings.address import Address

DEBIAN_LIMIT_MB = 25  # MaxFileSize and StreamMaxLength in Debian's clamd.conf


class AntivirusSettings(Struct, frozen=True):
    clamd: Address | None = None
    # Seconds for one message, its wait for a free connection included. With our own scan this
    # stays inside the 100 s that Postfix gives a filter before the queue.
    timeout: Annotated[float, Meta(gt=0, le=600)] = 60.0
    # Past its MaxFileSize clamd reads nothing and says OK, so past this size an OK is doubted.
    max_size_mb: Annotated[float, Meta(gt=0, le=4096)] = DEBIAN_LIMIT_MB
    # `reject` flags instead where the sender is no longer connected.
    on_virus: Literal["flag", "reject", "quarantine"] = "flag"
    on_too_large: Literal["mark", "flag", "reject"] = "mark"
    on_failure: Literal["defer", "mark"] = "defer"
    refuse_attachments: tuple[FileKind, ...] = ()
