"""The `http` settings."""

from pathlib import Path

from msgspec import Struct

from spamfilter.settings.address import Address


class HttpSettings(Struct, frozen=True):
    # Where the dashboard, /metrics, /healthz and the API are served.
    listen: Address = Address("127.0.0.1:10030")
    # Host names that requests may use, besides localhost, IP addresses and the one in `listen`.
    hosts: tuple[str, ...] = ()
    # A file with the dashboard's password. It is required if `listen` is not on loopback.
    password_file: Path | None = None

    def __post_init__(self) -> None:
        if not self.listen.is_local and not self.password_file:
            raise ValueError(
                f"other machines can reach {self.listen}, so it needs a password. "
                "Set http.password_file, or listen on 127.0.0.1"
            )
