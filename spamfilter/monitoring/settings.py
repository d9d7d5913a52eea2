"""The `log` settings."""

from msgspec import Struct


class LogSettings(Struct, frozen=True):
    # false leaves the sender, the recipients and the login out of each message's line.
    addresses: bool = True
