"""How the quarantine is doing, for `status`, `doctor` and the gauges."""

import os

from msgspec import Struct

from spamfilter.quarantine.settings import QuarantineSettings
from spamfilter.quarantine.store import Quarantine, Usage

_NEARLY_FULL = 0.9


class QuarantineReport(Struct):
    messages: int
    bytes: int
    max_bytes: int
    days: float
    problems: list[str]

    def __str__(self) -> str:
        return (
            f"{self.messages:,} held, in {self.bytes / 2**20:,.1f} of {self.max_bytes / 2**20:,g} "
            f"MiB, for up to {self.days:g} days"
        )


def report(quarantine: Quarantine, settings: QuarantineSettings, usage: Usage) -> QuarantineReport:
    folder, problems = quarantine.folder, []
    effect = "spam is delivered flagged and viruses wait in your mail server's queue"
    if usage.bytes > _NEARLY_FULL * settings.max_bytes:
        problems.append(
            f"{folder}: is {usage.bytes / settings.max_bytes:.0%} full. When it is full, "
            f"{effect}. Raise quarantine.max_megabytes, lower quarantine.days, or delete "
            "messages."
        )
    if folder.exists():
        owner = folder.parent.stat().st_uid
        if not os.access(folder, os.W_OK) or (owner and folder.stat().st_uid != owner):
            problems.append(
                f"{folder}: cannot be written, so {effect}. Give it and its files the owner of "
                f"{folder.parent}, on a disk that can be written."
            )
    return QuarantineReport(*usage, settings.max_bytes, settings.days, problems)
