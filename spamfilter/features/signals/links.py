"""Where links lead, against what they show and who sent them."""

import re
from functools import lru_cache

from pybase64 import b64encode_as_string

from spamfilter.features.signals import brands, host_kinds, hostnames
from spamfilter.features.signals.footer import before_footer
from spamfilter.features.signals.gibberish import is_gibberish, is_made_up
from spamfilter.features.signals.received import relay
from spamfilter.features.signals.sender import SHOWN, author, is_echoed, speaks_for
from spamfilter.message.domains import registered_domain
from spamfilter.message.types import Link, Message

NAMES = """
    formatting:borrowed_image formatting:link_address formatting:link_borrows_brand
    formatting:link_cheap_domain formatting:link_fragment_has_recipient
    formatting:link_free_hosting formatting:link_has_recipient formatting:link_homograph
    formatting:link_imitates_brand formatting:link_none formatting:link_one_site
    formatting:link_punycode formatting:link_random_domain formatting:link_shortener
    formatting:link_shows_brand formatting:link_shows_other_site
    formatting:link_shows_recipient_domain formatting:link_to_sender formatting:links_all_elsewhere
    formatting:links_unlike_name formatting:own_site_unencrypted formatting:link_random_host
"""

_SHOWN_HOST = re.compile(
    r"(?:https?://|(?=www\.))((?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24})(?![\w@.-])", re.IGNORECASE
)
_PRIVATE = re.compile(r"(?:10|127|0|192\.168|169\.254|172\.(?:1[6-9]|2\d|3[01]))\.")
_LIST_HOST = re.compile(r"@([\w.-]+)")
_USED_BY_ALL = host_kinds.SOCIAL | host_kinds.AGENTS | host_kinds.LINK_WRAPPERS
# Enough for any honest mail's different sites; the parser caps the links themselves.
_MAX_HOSTS = 100


def find(message: Message, signals: dict[str, str]) -> None:
    """`signals` must already hold the sender's."""
    targets = [link for link in message.links if link.source != "image" and link.host]
    if targets and (added := _footers_domain(message)):
        targets = [link for link in targets if link.domain != added or link.source != "text"]
    if not targets:
        signals["formatting:link_none"] = ""
        return
    writer = author(message)
    sender = writer.domain
    places = {link.host: link.domain for link in targets}
    if len(places) > _MAX_HOSTS:
        places = dict(list(places.items())[:_MAX_HOSTS])
    name = writer.name[:SHOWN].lower()
    strange = _examine(places, sender, name, signals)
    if strange and (desk := relay(message)):
        strange = [host for host in strange if places[host] != desk]
    domains = set(places.values())
    if len(domains) == 1:
        signals["formatting:link_one_site"] = targets[0].domain[:SHOWN]
    if sender in domains or _has_related(domains, sender):
        signals["formatting:link_to_sender"] = ""
        # Click counters often lack TLS, but have a host name of their own.
        if places.keys() <= {sender, f"www.{sender}"} and all(
            link.url.startswith("http:") for link in targets
        ):
            signals["formatting:own_site_unencrypted"] = sender[:SHOWN]
    elif strange:
        first = strange[0]
        signals["formatting:links_all_elsewhere"] = first[:SHOWN]
        if "header:name_unrelated" in signals and not is_echoed(name, " ".join(strange)):
            signals["formatting:links_unlike_name"] = first[:SHOWN]
        if first != places[first] and _has_made_up_name(first):
            signals["formatting:link_random_host"] = first[:SHOWN]
        _borrowed_image(message, domains, signals)
    for link in targets:
        if "." in link.text and link.domain != sender:
            _shown(message, link, signals)
    if message.to and "." in message.to[0].host:
        _recipient(message.to[0].address, targets, signals)


def _examine(places: dict[str, str], sender: str, name: str, signals: dict[str, str]) -> list[str]:
    """Adds each host's signals. Returns those that are neither known nor in the sender's name."""
    strange = []
    for host, domain in places.items():
        if domain != sender or not sender:
            found, known = _of_host(host, domain)
            for signal in found:
                signals[signal] = host
            if not known and (found or name.replace(" ", "") != host_kinds.label(domain)):
                strange.append(host)
    return strange


def _footers_domain(message: Message) -> str:
    """A list's domain, if it is named only in the footer that the list has added."""
    if not (post := _LIST_HOST.search(message.headers.get("list-post", "")[:300].lower())):
        return ""
    domain, text = registered_domain(post[1]), message.text
    return domain if len(before_footer(text)) <= text.find(domain) else ""


def _has_related(domains: set[str], sender: str) -> bool:
    for domain in domains:
        if host_kinds.are_related(sender, domain) and not host_kinds.is_free_hosting(domain):
            return True
    return False


def _has_made_up_name(host: str) -> bool:
    """Free hosting names every customer's site so, and has a signal of its own."""
    return is_made_up(host.partition(".")[0]) and not host_kinds.is_free_hosting(host)


@lru_cache(maxsize=2048)  # the same few sites are in most mail
def _of_host(host: str, domain: str) -> tuple[list[str], bool]:
    """The signals of a site, and whether it is a well-known one or a click counter."""
    if host.replace(".", "").isdigit() or ":" in host:
        return [] if _PRIVATE.match(host) else ["formatting:link_address"], False
    owned = brands.owner_of(domain) is not None
    found = hostnames.oddities(host, domain, owned)
    if domain in host_kinds.SHORTENERS or host in host_kinds.SHORTENERS:
        found.append("shortener")
    if "xn--" not in host and is_gibberish(host_kinds.label(domain)):
        found.append("random_domain")
    known = domain in _USED_BY_ALL or (owned and not found)
    return [f"formatting:link_{oddity}" for oddity in found], known


def _shown(message: Message, link: Link, signals: dict[str, str]) -> None:
    host = _SHOWN_HOST.match(link.text.strip()[:300])
    if not host or link.domain in host_kinds.LINK_WRAPPERS:
        return
    shown = registered_domain(host[1].lower())
    if host_kinds.are_related(shown, link.domain):
        return
    excerpt = f"{shown} leads to {link.host[:SHOWN]}"
    signals["formatting:link_shows_other_site"] = excerpt
    brand = brands.owner_of(shown)
    if brand and shown not in host_kinds.SOCIAL and not brand.owns(link.domain):
        signals["formatting:link_shows_brand"] = excerpt
    if message.to and shown == message.to[0].domain:
        signals["formatting:link_shows_recipient_domain"] = excerpt


def _borrowed_image(message: Message, targets: set[str], signals: dict[str, str]) -> None:
    """A picture from a brand's own site, in mail that is neither from there nor leads there."""
    for domain in sorted({link.domain for link in message.links} - targets)[:_MAX_HOSTS]:
        brand = brands.owner_of(domain)
        if (
            brand
            and host_kinds.label(domain) == brand.name
            and not speaks_for(author(message), brand)
        ):
            signals["formatting:borrowed_image"] = domain


def _recipient(address: str, targets: list[Link], signals: dict[str, str]) -> None:
    """Phishing kits fill in their form from the address in the link."""
    urls = "\n".join([link.url for link in targets])
    coded = b64encode_as_string(address.encode(errors="ignore")).rstrip("=")
    for form in (address, coded):
        at = urls.find(form)
        if at >= 0:
            signals["formatting:link_has_recipient"] = ""
            if "#" in urls[max(0, at - 12) : at]:
                signals["formatting:link_fragment_has_recipient"] = ""
