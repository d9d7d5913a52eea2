"""Socket addresses and networks, as the settings spell them."""

import ipaddress
import re

from spamfilter.settings.scalar import Scalar

_HOST_AND_PORT = re.compile(r"(?:\[([0-9A-Fa-f:.]+)\]|([\w.-]+)):([0-9]{1,5})")


class Address(Scalar):
    """A TCP endpoint, or a Unix socket if `path` is set."""

    def __init__(self, text: str) -> None:
        self.host, self.port, self.path = "", 0, ""
        match = _HOST_AND_PORT.fullmatch(text)
        if text.startswith("/"):
            self.path = text
        elif match and 0 < int(match[3]) < 65536:
            self.host, self.port = match[1] or match[2], int(match[3])
        else:
            raise ValueError(f"{text!r} is not HOST:PORT, [IPv6]:PORT or an absolute socket path")
        host = f"[{self.host}]" if ":" in self.host else self.host
        self.text = self.path or f"{host}:{self.port}"

    @property
    def is_local(self) -> bool:
        """Whether only this machine can reach it."""
        return bool(self.path) or self.host.lower() == "localhost" or within(self.host, LOOPBACK)


class Network(Scalar):
    """An IP network such as 192.0.2.0/24, or one address."""

    def __init__(self, text: str) -> None:
        self.range = ipaddress.ip_network(text, strict=False)
        self.text = str(self.range)


LOOPBACK = (Network("127.0.0.0/8"), Network("::1"))


def within(host: str, networks: tuple[Network, ...]) -> bool:
    """Whether `host` is an IP address inside one of `networks`."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    return any(address in network.range for network in networks)
