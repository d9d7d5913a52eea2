"""The `learning.imap` settings."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from spamfilter.settings.address import Address


class ImapLogin(Struct, frozen=True):
    user: str
    # A file that holds the password and nothing else.
    password_file: Path


class ImapServer(Struct, frozen=True):
    # The server's name, as its certificate has it.
    host: str
    # 993, or 143 if `tls` is not implicit.
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    # `none` is allowed only on loopback.
    tls: Literal["implicit", "starttls", "none"] = "implicit"
    # The certificate of a private authority, to be trusted in place of the system's.
    ca_file: Path | None = None
    # Mailboxes, each with its own password.
    accounts: tuple[ImapLogin, ...] = ()
    # One login that may open the mailboxes of `users` and `users_file`.
    master: ImapLogin | None = None
    # Log in as USER*MASTER, with this in place of the *. Unset, SASL PLAIN names both.
    master_separator: str = ""
    users: tuple[str, ...] = ()
    # A file with one user on each line. Changes to it need no reload.
    users_file: Path | None = None
    # The domain of those logins that have none.
    domain: str = ""
    # Dovecot's default is 100 TLS connections in all, which its users need too.
    connections: Annotated[int, Meta(ge=1, le=500)] = 20
    # How often the Junk folder of an account without a connection of its own is checked.
    poll_seconds: Annotated[float, Meta(ge=1)] = 54
    # How long the server may be silent.
    timeout_seconds: Annotated[float, Meta(gt=0)] = 30

    def __post_init__(self) -> None:
        if self.host.count(":") == 1 or "/" in self.host or not self.host:
            raise ValueError("host must be a name, such as mail.example.org. The port goes in port")
        if self.tls == "none" and not Address(self.place).is_local:
            raise ValueError(
                f"without TLS, passwords would travel to {self.host} in the clear. "
                "Set tls to implicit or starttls"
            )
        if bool(self.master) != bool(self.users or self.users_file):
            raise ValueError("master needs users or users_file, and those need master")
        if not (self.master or self.accounts):
            raise ValueError("no mailbox is named. Set accounts, or master and users")

    @property
    def chosen_port(self) -> int:
        return self.port or (993 if self.tls == "implicit" else 143)

    @property
    def place(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.chosen_port}"
