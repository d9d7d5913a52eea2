"""The `cluster` settings."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct

from spamfilter.settings.address import Address
from spamfilter.settings.scalar import Scalar

_FORMS = "write redis://HOST:PORT/DB, rediss://HOST:PORT/DB for TLS, or unix:///PATH?db=DB"


class RedisUrl(Scalar):
    """Only `text` holds the password. Neither str, repr nor any error shows it."""

    def __init__(self, text: str) -> None:
        self.text = text
        try:
            parts = urlsplit(text)
            # An unescaped / ? or # ends the host early, and the password would pass for one.
            sound = parts.port != 0 and "@" not in parts.path + parts.query + parts.fragment
        except ValueError:
            sound = False
        if not sound or parts.fragment:
            raise ValueError(f"not a URL: {_FORMS}. Percent-encode a password, as in %2F for /")
        self.scheme = parts.scheme
        self.host = parts.netloc.rpartition("@")[2]
        if self.scheme == "unix":
            sound = parts.path.startswith("/") and not self.host
        else:
            sound = self.scheme in ("redis", "rediss") and bool(parts.hostname)
            sound = sound and bool(re.fullmatch(r"/?[0-9]*", parts.path))
        if not sound:
            raise ValueError(f"not a Redis URL: {_FORMS}")
        self._shown = f"{self.scheme}://{self.host}{parts.path}"

    def __str__(self) -> str:
        return self._shown


class ClusterSettings(Struct, frozen=True):
    # The Redis or Valkey through which all nodes learn together, as redis://HOST:PORT/DB, or
    # rediss:// for TLS. USER:PASSWORD@ may precede the host. Unset, this machine learns alone.
    redis: RedisUrl | None = None
    # A file that holds the password, to keep it out of this one.
    password_file: Path | None = None
    # Begins every key, so that several clusters can share a server.
    prefix: str = "spamfilter"
    # What `status` calls this node. Default: the host's name.
    name: str = ""
    # Sentinels to ask for the master. The host in `redis` is then the master's name.
    sentinels: tuple[Address, ...] = ()
    # A file that holds the Sentinels' own password, if they have one.
    sentinel_password_file: Path | None = None
    # For rediss://: an authority to trust besides the system's.
    ca_file: Path | None = None
    # For rediss://: this node's certificate and key, if the server asks for one.
    cert_file: Path | None = None
    key_file: Path | None = None
    # false: keep no copy of the other nodes' verdicts. For a node on which nobody trains.
    keep_verdicts: bool = True

    def __post_init__(self) -> None:
        scheme = self.redis.scheme if self.redis else ""
        if not self.redis and (self.sentinels or self.password_file):
            raise ValueError("redis is missing")
        if not re.fullmatch(r"[\w.:-]{1,100}", self.prefix, re.ASCII):
            raise ValueError("prefix must be 1 to 100 letters, digits or . : - _")
        if len(self.name) > 64:
            raise ValueError("name must be at most 64 characters")
        if (self.ca_file or self.cert_file or self.key_file) and scheme != "rediss":
            raise ValueError("certificates are set, but redis is not a rediss:// URL")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file is set, but cert_file is missing")
        if self.sentinels and (scheme == "unix" or any(at.path for at in self.sentinels)):
            raise ValueError("with sentinels, give them as HOST:PORT and redis as redis://NAME/DB")
