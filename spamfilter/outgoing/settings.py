"""The `outgoing` settings."""

import unicodedata
from functools import cached_property
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct, field

from spamfilter.settings.address import LOOPBACK, Address, Network

Limit = Annotated[int, Meta(ge=0, le=100_000_000)]  # 0 for none
_MAX_LOGIN = 320


class Limits(NamedTuple):
    recipients_per_hour: int
    spam_per_day: int


class LoginSettings(Struct, frozen=True):
    """What is left out comes from the domain's entry, and then from the section."""

    recipients_per_hour: Limit | None = None
    spam_per_day: Limit | None = None


class OutgoingSettings(Struct, frozen=True, dict=True):
    # The milter to which the submission ports connect.
    listen: Address = Address("127.0.0.1:10035")
    # The mail servers that are served. A Unix socket is guarded by its permissions instead.
    allow: tuple[Network, ...] = LOOPBACK
    # A message that would take a login past this many is deferred.
    recipients_per_hour: Limit = 1000
    # A login that sends this much spam is suspended until that is lifted.
    spam_per_day: Limit = 5
    # Below that for incoming mail: no sender can be checked, and one mistake here costs nothing.
    threshold: Annotated[float, Meta(gt=0)] = 4.0
    # The domain of logins that have none, if the mail server takes both forms for one account.
    default_domain: str = ""
    # Other limits, by login or by @domain.
    logins: dict[str, LoginSettings] = field(default_factory=dict)

    def account(self, login: str) -> str:
        """The one name for all spellings of a login."""
        if "@" not in login and self.default_domain:
            login = f"{login.strip()}@{self.default_domain.lstrip('@')}"
        login = login.encode(errors="replace").decode()
        return unicodedata.normalize("NFC", login).strip().lower().rstrip(".")[:_MAX_LOGIN]

    def limits(self, account: str) -> Limits:
        recipients, spam = self.recipients_per_hour, self.spam_per_day
        for name in ("".join(account.rpartition("@")[1:]), account):
            if own := self._by_account.get(name):
                if own.recipients_per_hour is not None:
                    recipients = own.recipients_per_hour
                if own.spam_per_day is not None:
                    spam = own.spam_per_day
        return Limits(recipients, spam)

    @cached_property
    def _by_account(self) -> dict[str, LoginSettings]:
        return {self.account(name): own for name, own in self.logins.items()}
