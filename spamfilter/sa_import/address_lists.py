"""The lists of link hosts and of addresses that SpamAssassin's rules ask, as our patterns."""

import re
from collections.abc import Iterable

from spamfilter.rules.sender_lists import canonical
from spamfilter.sa_import.cf_file import ImportNote, Line
from spamfilter.sa_import.globs import address_pattern
from spamfilter.sa_import.pattern_tests import Entry, Test

HOSTS, ADDRESSES = "uri_host", "addrlist"
_SHORTHANDS = {
    "blocklist_uri_host": (HOSTS, "BLOCK"),
    "welcomelist_uri_host": (HOSTS, "WELCOME"),
    "blocklist_to": (ADDRESSES, "blocklist_to"),
}
_OLD_NAMES = {"BLACK": "BLOCK", "WHITE": "WELCOME"}
# SpamAssassin's own rule for a list: its name, test, points and description.
_STOCK = {
    (HOSTS, "BLOCK"): ("URI_HOST_IN_BLOCKLIST", "uri_host_listed", 100, "Links to a blocked host"),
    (HOSTS, "WELCOME"): (
        "URI_HOST_IN_WELCOMELIST",
        "uri_host_listed",
        -100,
        "Links to a welcome host",
    ),
    (ADDRESSES, "blocklist_to"): ("USER_IN_BLOCKLIST_TO", "to_in_list", 10, "To a blocked address"),
}
TESTS = {
    "check_uri_host_listed": "",
    "check_from_in_list": "from.address",
    "check_replyto_in_list": "reply-to.address",
    "check_to_in_list": "to.address",
}
_PER_PATTERN = 2000  # characters of alternatives, well within a pattern's limit


class ListsImport:
    def __init__(self) -> None:
        self.notes: list[ImportNote] = []
        self._lists: dict[tuple[str, str], dict[str, Line]] = {}
        self._lines: dict[tuple[str, str], list[Line]] = {}
        self._used: set[tuple[str, str]] = set()

    def take(self, line: Line) -> bool:
        """Whether the line adds to a list, or takes from one."""
        named = re.fullmatch(r"(?:\((.+?)\)\s+)?(.*)", line.value)
        assert named
        name, words = _OLD_NAMES.get(named[1], named[1]), named[2].lower().split()
        if line.key == "delist_uri_host":
            for (kind, other), members in self._lists.items():
                for word in words if kind == HOSTS and name in (None, other) else ():
                    members.pop(word.lstrip("!"), None)
                    members.pop("!" + word.lstrip("!"), None)
            return True
        if line.key in _SHORTHANDS:
            key = _SHORTHANDS[line.key]
        elif line.key in (f"enlist_{HOSTS}", f"enlist_{ADDRESSES}"):
            key = line.key.removeprefix("enlist_"), name
        else:
            return False
        if not (words and key[1]):
            raise ValueError("it lists nothing" if key[1] else "expected a list's name in brackets")
        self._lines.setdefault(key, []).append(line)
        for word in words:
            try:
                (_host_pattern if key[0] == HOSTS else address_pattern)(word)
                self._lists.setdefault(key, {})[word] = line
            except ValueError as error:
                self.notes.append(ImportNote(line, f"this entry is left out: {error}"))
        return True

    def stock_rules(self) -> Iterable[Line]:
        """The lines with which SpamAssassin itself scores the lists that are in use."""
        for key, (name, test, points, description) in _STOCK.items():
            if self._lists.get(key):
                for text in (
                    f"header {name} eval:check_{test}('{key[1]}')",
                    f"score {name} {points}",
                    f"describe {name} {description}",
                ):
                    yield self._lines[key][0]._replace(key=text.split()[0], meaning=text)

    def test(self, function: str, name: str) -> Test:
        """One of TESTS, for the list of that name."""
        field = TESTS[function]
        key = (ADDRESSES, name) if field else (HOSTS, _OLD_NAMES.get(name, name))
        if not (members := self._lists.get(key)):
            raise ValueError(f"these files put nothing on the list {name}")
        self._used.add(key)
        if not field:
            return _hosts(list(members))
        groups = _groups(map(address_pattern, members))
        header = {field: [f"^{group}$" for group in groups]}
        if field == "to.address":
            header["received"] = [f" for <?{group}>?;" for group in groups]
        return Test({"header": header}, [])

    def unused_parts(self) -> dict[str, Entry]:
        """The lists of hosts that no rule asks, as parts. Call it after the rules are made."""
        parts = {}
        for (kind, name), members in self._lists.items():
            if (kind, name) in self._used or not members:
                continue
            cause = f"no rule in these files asks the list {name}"
            if carried := kind == HOSTS and not any(host.startswith("!") for host in members):
                part = "__URI_HOST_" + re.sub("[^A-Z0-9]", "_", name.upper())[:50]
                parts[part] = _linked(list(members))
                cause += f", so it is the part {part}, which scores nothing until a `when` names it"
            self.notes += [ImportNote(at, cause, carried) for at in self._lines[kind, name]]
        return parts


def _hosts(members: list[str]) -> Test:
    listed = [host for host in members if not host.startswith("!")]
    if not listed:
        raise ValueError("its list holds only exceptions")
    if exceptions := [host for host in members if host.startswith("!")]:
        cause = "a link to a host marked with ! clears the whole message here, not just that link"
        return Test(_linked(listed), [cause], unless=_linked(exceptions))
    return Test(_linked(listed), [])


def _linked(hosts: list[str]) -> Entry:
    """Links to these hosts or below, and their bare names, which SpamAssassin takes for links."""
    groups = _groups(map(_host_pattern, hosts))
    start = r"^(?:(?:https?|ftp):[/\\]*|//|www\.)(?:[^/\\?#]*[.@])?"
    return {
        "url": [rf"{start}{group}\.?(?::\d*)?(?:[/\\?#]|$)" for group in groups],
        "body": [
            rf"""(?:^|[ (<\["'])(?:[a-z0-9.-]+\.)?{group}(?:[.,:;!?]?(?:[ )>\]"']|$)|/)"""
            for group in groups
        ],
    }


def _host_pattern(word: str) -> str:
    host = word.removeprefix("!")
    if len(host) > 253 or not re.fullmatch(r"[\w-]+(?:\.[\w-]+)*", host):
        raise ValueError(f"{word[:253]!r} is no host name, and matches nothing in SpamAssassin")
    spellings = "|".join(
        name.replace(".", r"\.") for name in dict.fromkeys([host, canonical(host)])
    )
    return spellings if "." in host else rf"[a-z0-9-]+\.(?:{spellings})"


def _groups(patterns: Iterable[str]) -> list[str]:
    groups = [""]
    for pattern in patterns:
        if len(groups[-1]) > _PER_PATTERN:
            groups.append("")
        groups[-1] += f"|{pattern}"
    return [f"(?:{group[1:]})" for group in groups]
