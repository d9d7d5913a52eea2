"""The target of a link to a redirector that carries it in the link. Nothing is fetched.

Only known redirectors are believed: any other site could name one target and lead to another.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

from pybase64 import b64decode

_WEB = re.compile(r"https?:[/\\]", re.I)
_BARE = re.compile(r"[\w-]++(?>\.[\w-]++)++(?:[/?#]|$)")
_PROOFPOINT = str.maketrans("-_", "%/")
_ESCAPED_RUN = re.compile(r"\*\*[\w-]|\*", re.A)
_RUN_LENGTHS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"  # from 2


def _base64(text: str) -> str:
    text = unquote(text).rstrip("=").replace("-", "+").replace("_", "/")
    with suppress(ValueError):
        return b64decode(text + "=" * (-len(text) % 4)).decode()
    return ""


def _proofpoint_3(text: str) -> str:
    """Each * stands for characters that follow the target in base64."""
    url, _, rest = text.partition("__;")
    removed = iter(_base64(rest.partition("!")[0]))

    def restore(run: re.Match[str]) -> str:
        length = _RUN_LENGTHS.index(run[0][2]) + 2 if len(run[0]) > 1 else 1
        return "".join([next(removed, "") for _ in range(length)])

    return re.sub(r"^(https?:)/(?!/)", r"\1//", _ESCAPED_RUN.sub(restore, url))


class Redirector(NamedTuple):
    hosts: str  # a pattern for the end of the host
    path: str  # a pattern for what follows the host. Its group is the target
    decode: Callable[[str], str] = unquote
    usual: bool = True  # gateways or mail programs put honest links through it


def _query(path: str, names: str) -> str:
    return rf"/*+{path}/?\?(?:[^#]*?&)??(?:{names})=([^&#]+)"


_GOOGLE = r"google\.(?:com|(?:com?\.)?[a-z]{2})"
_REDIRECTORS = (
    Redirector(_GOOGLE, _query("url", "q|url")),
    Redirector(_GOOGLE, r"/+amp/(?:s/)?([^#]+)", usual=False),
    Redirector(r"cdn\.ampproject\.org", r"/+[cv]/(?:s/)?([^#]+)", usual=False),
    Redirector(r"translate\." + _GOOGLE, _query("(?:translate|website)", "u"), usual=False),
    Redirector(r"googleadservices\.com|doubleclick\.net", _query("[^?]*", "adurl"), usual=False),
    Redirector(r"youtube\.com", _query("redirect", "q"), usual=False),
    Redirector(r"bing\.com", _query("ck/a", "u"), lambda text: _base64(text[2:]), usual=False),
    Redirector(r"duckduckgo\.com", _query("l", "uddg"), usual=False),
    Redirector(r"lm?\.(?:facebook|instagram|messenger)\.com", _query(r"(?:l\.php)?", "u")),
    Redirector(r"linkedin\.com", _query("(?:redir/redirect|safety/go)", "url"), usual=False),
    Redirector(r"vk\.com", _query(r"away\.php", "to"), usual=False),
    Redirector(r"slack-redir\.net", _query("link", "url")),
    Redirector(r"safelinks\.protection\.(?:outlook\.com|office365\.us)", _query("[^?]*", "url")),
    Redirector(
        r"urldefense\.(?:proofpoint\.com|com|us)",
        _query("v[12]/url", "u"),
        lambda text: unquote(text if _WEB.match(text) else text.translate(_PROOFPOINT)),
    ),
    Redirector(r"urldefense\.(?:proofpoint\.com|com|us)", r"/+v3/__(.+)", _proofpoint_3),
    Redirector(r"linkprotect\.cudasvc\.com", _query("url", "a")),
    Redirector(r"secure-web\.cisco\.com", r"/+[\w-]++/(http[^/#]+)"),
    Redirector(r"protection\.sophos\.com", _query("", "u"), _base64),
    Redirector(r"trendmicro\.com", _query("wis/clicktime/v1/query", "url")),
    Redirector(r"deref-(?:gmx\.(?:net|com)|web\.de|mail\.com)", _query("[^?]*", "redirectUrl")),
    Redirector(r"awstrack\.me", r"/+L0/(http[^/]+)"),
)
_ANY_HOST = re.compile(rf"\.(?:{'|'.join(each.hosts for each in _REDIRECTORS)})$")


def at(host: str) -> tuple[Redirector, ...]:
    """The redirectors on a host."""
    if not _ANY_HOST.search(host := f".{host}"):
        return ()
    return tuple(each for each in _REDIRECTORS if re.search(rf"\.(?:{each.hosts})$", host))


def target(redirectors: tuple[Redirector, ...], path: str) -> tuple[str, bool]:
    """Where `path` leads, or "", and whether that way is usual in honest mail."""
    for each in redirectors:
        if found := re.match(each.path, path):
            url = each.decode(found[1]).strip()
            if _WEB.match(url):
                return url, each.usual
            if _BARE.match(url):
                return f"https://{url}", each.usual
    return "", True
