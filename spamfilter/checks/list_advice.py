"""What the operator must know about a new allow or block entry."""

from typing import Protocol

from spamfilter.checks.settings import SenderSettings
from spamfilter.rules.sender_lists import ListEntry


class Entry(Protocol):
    @property
    def kind(self) -> str: ...
    @property
    def sender(self) -> str: ...
    @property
    def recipient(self) -> str: ...


def notes(entry: Entry, senders: SenderSettings, dns_enabled: bool) -> list[str]:
    """Whole sentences, or none."""
    sender, found = ListEntry(entry.sender), []
    name = sender.text.removeprefix("*").removeprefix(".")
    if name.replace("-", "").isalnum() and not sender.text.startswith(f"*{name}"):
        found.append(f"This covers every sender under the top-level domain .{name}.")
    if entry.kind == "block":
        if not entry.recipient and sender.text in (each.text for each in senders.allow):
            found.append("senders.allow in the settings has the same entry, and wins. Remove it.")
    elif sender.network:
        pass
    elif dns_enabled or senders.trusted_verifiers:
        found.append(
            "Anyone can forge a From address, so this counts only for authenticated mail, which "
            "passes SPF or DKIM for its domain. If the sender has neither, allow the IP address "
            "of their server."
        )
    else:
        found.append(
            "This has no effect yet. It counts only for authenticated mail, which passes SPF or "
            "DKIM, and with dns.enabled: false nothing checks those. Turn DNS on, set "
            "senders.trusted_verifiers, or allow the IP address of the sender's server."
        )
    return found
