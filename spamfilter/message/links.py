"""Find links in text, and work out where a URL leads."""

import re
from itertools import islice

from spamfilter.message import redirectors
from spamfilter.message.domains import MAX_HOST, browser_host, registered_domain
from spamfilter.message.limits import ParseState
from spamfilter.message.memo import Memo
from spamfilter.message.types import Link

# (URL, text, source) in the order met. A dict, so that each stands once.
Found = dict[tuple[str, str, str], None]

# A shop's newsletter has about 200 links and a big digest about 1,000.
MAX_LINKS = 500
ABSURD_LINKS = 3000  # with nothing to click on; a guess
MAX_URL = 2048
_MAX_REDIRECTS = 5  # mail that was forwarded between firms has been through two or three gateways
# Each international name costs up to a millisecond, as Python's Punycode is quadratic.
_MAX_INTERNATIONAL = 50

_REST = r"""[^\s<>"\x00-\x1f\u3001\u300c-\u3011\uff08\uff09\uff0c]++"""
# Each pattern starts with a literal, which is searched for ten times faster than alternatives.
_AFTER_SCHEME = re.compile(r"://(?ai:(?<=(https)...)|(?<=(http)...)|(?<=(ftp)...))" + _REST)
_WWW = re.compile(r"\.(?<=[wW]{3}\.)(?<![\w/.@=%-]....)(?=\w[\w-]{0,62}+\.\w)" + _REST)
# Browsers take any run of slashes and backslashes after the scheme, and the last @ before the path.
_AUTHORITY = re.compile(r"(?:(?:https?|ftp):[/\\]*+|[/\\]{2,}+|(?=www\.))([^/\\?#]*+)", re.I)
_HOST = re.compile(r"\[[^\]]*\]|[^:]*")
_IGNORED = dict.fromkeys(b"\t\n\r")  # by browsers, anywhere in a URL
_BLANKS = "".join(map(chr, range(33)))


def find_in_text(text: str, found: Found) -> None:
    """Add the URLs that a mail program would make clickable."""
    for match in _AFTER_SCHEME.finditer(text):
        found[_trimmed((match[1] or match[2] or match[3]) + match[0]), "", "text"] = None
    for match in _WWW.finditer(text):
        found["http://" + _trimmed(text[match.start() - 3 : match.end()]), "", "text"] = None


def _trimmed(url: str) -> str:
    """Without the punctuation of the sentence around it."""
    if url[-1].isalnum() or url[-1] == "/":
        return url
    closers = (")" if "(" not in url else "") + ("]" if "[" not in url else "")
    return url.rstrip(".,;:!?'*}\u3002" + closers)


def resolve(found: Found, icons: int, notes: ParseState) -> tuple[Link, ...]:
    """The links with their hosts. Of too many, one for each host is kept first.

    So many links without text may be `icons`: one for each picture and each line of text.
    """
    if len(found) > MAX_LINKS:
        blank = sum([source == "anchor" and not text for _, text, source in found])
        notes.limits.add("links" if blank - icons > ABSURD_LINKS else "many_links")
        found = _varied(found)
    links = []
    international: set[str] = set()
    for url, text, source in found:
        url = url.strip(_BLANKS)
        if "\n" in url or "\t" in url or "\r" in url:
            url = url.replace("\n", "").replace("\t", "").replace("\r", "")
        authority = _authority(url)
        if ("%" in authority or not authority.isascii()) and authority not in international:
            if len(international) == _MAX_INTERNATIONAL:
                notes.limits.add("many_links")
                continue
            international.add(authority)
        host, domain, redirects = _places[authority]
        link = Link(url[:MAX_URL], host, domain, text, source)
        if redirects:
            links += _followed(link, international)
        else:
            links.append(link)
    return tuple(links)


def _followed(link: Link, international: set[str]) -> list[Link]:
    """The link to a redirector's target. An unusual redirector follows it, without a host."""
    unusual: list[Link] = []
    for _ in range(_MAX_REDIRECTS):
        authority = _authority(link.url)
        path = link.url.partition(authority)[2] if authority else ""
        url, usual = redirectors.target(_places[authority][2], path)
        url = url.translate(_IGNORED)
        if "%" in (authority := _authority(url)) or not authority.isascii():
            if len(international) == _MAX_INTERNATIONAL:
                break
            international.add(authority)
        host, domain, _ = _places[authority]
        if not host:
            break
        if not usual:
            unusual = [Link(link.url, "", "", "", link.source)]
        # A link that shows the redirector's own address makes no false claim.
        text = url[: len(link.text)] if _authority(link.text) == link.host else link.text
        link = Link(url, host, domain, text, link.source)
    return [link, *unusual]


def _authority(url: str) -> str:
    """The part of a URL that names a host."""
    match = _AUTHORITY.match(url)
    return match[1] if match else ""


def _place(authority: str) -> tuple[str, str, tuple[redirectors.Redirector, ...]]:
    match = _HOST.match(authority.rpartition("@")[2])
    host = browser_host(match[0]) if match else ""
    return host, registered_domain(host), redirectors.at(host)


_places = Memo(_place)
_redirectors = Memo(redirectors.at)


def _site(url: str) -> str:
    """The authority of a URL, or of its target, since a gateway gives all links its own."""
    authority = _authority(url)
    if not (known := _redirectors[authority[-MAX_HOST:].lower()]):
        return authority
    target, _ = redirectors.target(known, url[:MAX_URL].partition(authority)[2])
    return _authority(target) or authority


def _varied(found: Found) -> Found:
    by_host = list({_site(link[0]): link for link in found}.values())
    if len(by_host) > MAX_LINKS:  # the hosts of links that show no text give way
        worded = {_site(link[0]): link for link in found if link[1] or link[2] == "text"}
        by_host = [*worded.values(), *by_host][: max(len(worded), MAX_LINKS)]
    if len(by_host) > MAX_LINKS:
        by_host = by_host[: MAX_LINKS // 2] + by_host[-MAX_LINKS // 2 :]
    return dict.fromkeys(islice(dict.fromkeys([*by_host, *found]), MAX_LINKS))
