"""Refuse requests that were meant for another host.

A web page can point its own name at 127.0.0.1 and then read from us through the operator's
browser (DNS rebinding). Its requests still carry that name in Host. A page that simply sends a
request to our own name gives itself away in Origin.
"""

import re

from spamfilter.settings.address import LOOPBACK, Network, within
from spamfilter.web.settings import HttpSettings

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+?)\.?)(?::[0-9]{1,5})?")
_ANYWHERE = (Network("0.0.0.0/0"), Network("::/0"))


def is_ours(host: str, settings: HttpSettings) -> bool:
    """Whether the value of a Host field names us. Any port will do, as a tunnel changes it."""
    match = _HOST.fullmatch(host.lower())
    if not match:
        return False
    name = match[1] or match[2]
    names = ("localhost", settings.listen.host, *settings.hosts)
    if name in (each.lower().rstrip(".") for each in names):
        return True
    return within(name, LOOPBACK if settings.listen.is_local else _ANYWHERE)


def is_own_origin(origin: str, host: str, settings: HttpSettings) -> bool:
    """Whether the page at `origin` is ours. Another port of loopback may be another user's."""
    scheme, _, authority = origin.lower().partition("://")
    if scheme not in ("http", "https") or not (match := _HOST.fullmatch(authority)):
        return False
    # A reverse proxy may have put our own address into Host.
    named = (name.lower().rstrip(".") for name in settings.hosts)
    return authority == host.lower() or match[2] in named
