"""Host names: how a browser reads one, and who registered it."""

import re
from contextlib import suppress
from functools import cache, lru_cache
from ipaddress import IPv4Address, IPv6Address
from unicodedata import normalize
from urllib.parse import unquote

from publicsuffixlist import PublicSuffixList

MAX_HOST = 253  # RFC 1035 section 2.3.4
_CACHED_HOSTS = 1024  # most mail names hosts that recent mail named too
_NUMBER = r"(?:0x[0-9a-f]*|[0-9]+)"
_NUMERIC = re.compile(rf"{_NUMBER}(?:\.{_NUMBER}){{0,3}}")
# Code points that UTS 46 drops from a host name.
_IGNORED = re.compile("[\xad\u034f\u180b-\u180f\u200b-\u200d\u2060-\u2064\ufe00-\ufe0f\ufeff]")
_NAME = re.compile(r"[a-z0-9_.*!$&'()+,;=~-]+")


@cache
def _suffix_list() -> PublicSuffixList:
    """In Unicode only. With Punycode too it takes three times as long to load."""
    return PublicSuffixList(accept_encoded_idn=False)


def registered_domain(host: str) -> str:
    """The name one label below the public suffix. An address or a bare suffix gives itself."""
    return _registered_domain(host[-MAX_HOST:])


@lru_cache(_CACHED_HOSTS)
def _registered_domain(host: str) -> str:
    host = host.lower().strip(".")
    if host.count(".") < 2 or host.rpartition(".")[2].isdigit() or host.endswith("]"):
        return host
    labels = host.split(".")
    found = _suffix_list().privatesuffix(".".join(map(_in_unicode, labels)))
    return ".".join(labels[-1 - found.count(".") :]) if found else host


def _in_unicode(label: str) -> str:
    if label.startswith("xn--") and len(label) < 64:
        with suppress(UnicodeError):
            if punycoded(decoded := label[4:].encode().decode("punycode")) == label:
                return decoded
    return label


def browser_host(written: str) -> str:
    """The ASCII name or address that a URL's host leads to (WHATWG URL, section 3.5), or ""."""
    if written.startswith("["):
        with suppress(ValueError):
            return str(IPv6Address(written.strip("[]")))
        return ""
    host = unquote(written).lower()
    if not host.isascii():
        host = _IGNORED.sub("", host)[: 2 * MAX_HOST]  # normalising is quadratic in marks
        host = normalize("NFKC", host).lower().replace("\u3002", ".")
        if len(host) > MAX_HOST or max(map(len, host.split("."))) > 63:
            return ""
        host = punycoded(host)
    host = host.rstrip(".")
    if len(host) > MAX_HOST or not _NAME.fullmatch(host):
        return ""
    return _dotted_quad(host) if _NUMERIC.fullmatch(host) else host


def punycoded(host: str) -> str:
    """Not by the idna codec, which turns ß into ss and so gives one domain another's name."""
    labels = host.split(".")
    return ".".join(x if x.isascii() else "xn--" + x.encode("punycode").decode() for x in labels)


def _dotted_quad(host: str) -> str:
    try:
        *leading, last = (
            int(part[2:] or "0", 16) if "x" in part else int(part, 8 if part[0] == "0" else 10)
            for part in host.split(".")
        )
        return str(IPv4Address(bytes(leading) + last.to_bytes(4 - len(leading))))
    except (ValueError, OverflowError):
        return ""
