"""What is odd about a host name, be it a sender's or a link's."""

import re

from spamfilter.features.signals import brands, host_kinds
from spamfilter.features.signals.disguise import TWINS

_HOMOGRAPH = re.compile(f"[a-z0-9{TWINS}-]+")


def oddities(host: str, domain: str, owned: bool) -> list[str]:
    """The last words of each signal's name. `owned` says that the domain is some brand's own."""
    found = []
    if host_kinds.is_cheap(host):
        found.append("cheap_domain")
    if host_kinds.is_free_hosting(host):
        found.append("free_hosting")
    if "xn--" in host:
        found.append("punycode")
    if ("xn--" in host or not host.isascii()) and _is_homograph(host):
        found.append("homograph")
    if not owned:
        if brands.is_imitation(domain):
            found.append("imitates_brand")
        if brands.is_borrowed(host, domain):
            found.append("borrows_brand")
    return found


def _is_homograph(host: str) -> bool:
    """Whether a label is made of letters that pass for Latin ones, under a Latin suffix."""
    *labels, suffix = host.split(".")
    if not suffix.isascii() or suffix.startswith("xn--"):
        return False
    shown = (brands.decoded(label) if label.startswith("xn--") else label for label in labels)
    return any(not label.isascii() and _HOMOGRAPH.fullmatch(label) for label in shown)
