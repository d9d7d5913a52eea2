"""The address at which a browser on this machine finds the dashboard."""

from urllib.parse import quote

from spamfilter.settings.address import Address

_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def from_here(listen: Address) -> Address:
    """Where to connect to reach what listens on `listen`."""
    loopback = _LOOPBACK_FOR.get(listen.host)
    return Address(f"[{loopback}]:{listen.port}") if loopback else listen


def link(listen: Address, token: str) -> str:
    """The token is in the fragment, which a browser sends to no server, proxy or log."""
    return f"http://{from_here(listen)}/#token={quote(token, safe='')}"
