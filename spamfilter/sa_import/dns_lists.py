"""SpamAssassin's tests on DNS lists, as lists of the operator's own in `dns.lists`."""

import re
from collections.abc import Callable
from ipaddress import IPv4Address, IPv4Network, summarize_address_range
from typing import Any, Literal

from spamfilter.checks.dns.presets import PRESETS
from spamfilter.checks.settings import DnsList, Host, ListCode
from spamfilter.rules.hyperscan.charclasses import union
from spamfilter.sa_import.cf_file import Line, switch
from spamfilter.settings.address import Network

_Key = tuple[str, Literal["address", "domain"], bool]  # zone, kind and whole_host

BY_DOMAIN = ("urirhsbl", "urirhssub")
BY_ADDRESS = ("check_rbl", "check_rbl_txt", "check_rbl_sub")
_SWITCHES = {"skip_rbl_checks": "address", "skip_uribl_checks": "domain"}
_LOOPBACK = IPv4Network("127.0.0.0/8")
_FIRST, _LAST = int(_LOOPBACK[0]), int(_LOOPBACK[-1])
_MAX_CODES = 256  # enough for one last number under every third, as dnswl.org answers


class DnsListsImport:
    """Each method raises ValueError, or returns how the test differs here."""

    def __init__(self) -> None:
        self.zones: dict[str, str] = {}  # by the name of a check_rbl set
        self._lists: dict[_Key, dict[str, Any]] = {}
        self._skipped: dict[str, bool] = {}

    def take(self, line: Line) -> bool:
        if line.key in _SWITCHES:
            self._skipped[_SWITCHES[line.key]] = switch(line.value)
        return line.key in _SWITCHES

    def lists(self) -> list[dict[str, Any]]:
        return list(self._lists.values())

    def by_address(self, function: str, arguments: list[str], code: dict[str, Any]) -> list[str]:
        """`code` has the test's name, points and description."""
        group, *rest = arguments or [""]
        if function == "check_rbl_sub":
            rest.insert(0, self.zones.get(group, ""))
        if not (rest and rest[0]):
            raise ValueError(f"no check_rbl in these files gives the zone of the set {group!r}")
        if group.endswith("-untrusted"):
            raise ValueError(
                "lists are asked only about the originating client, not the hosts before it"
            )
        differences = []
        if not group.endswith(("-lastexternal", "-firsttrusted")):
            differences.append("it asks only about the originating client, not the hosts before it")
        if function == "check_rbl_txt":
            differences.append("it asks for an address record, not for text, and any one counts")
            del rest[1:]
        answers = _address_answers(rest[1]) if rest[1:] else [_LOOPBACK]
        return differences + self._add((rest[0], "address", False), answers, code)

    def by_domain(self, text: str, flags: list[str], code: dict[str, Any]) -> list[str]:
        """`text` is what follows the name on a urirhsbl or urirhssub line."""
        zone, record, subtest = (*text.split(), "", "")[:3]
        if record.upper() not in ("A", "TXT") or (subtest and record.upper() != "A"):
            raise ValueError("expected a zone, the record type A and, for urirhssub, an answer")
        if "ips_only" in flags:
            raise ValueError("links to IP addresses are not looked up")
        answers = _domain_answers(subtest) if subtest else [_LOOPBACK]
        cause = ["it asks for an address record, not for text"] * (record.upper() == "TXT")
        return cause + self._add((zone, "domain", "notrim" in flags), answers, code)

    def _add(self, key: _Key, answers: list[IPv4Network], code: dict[str, Any]) -> list[str]:
        zone, kind, whole_host = key = (str(Host(key[0])), *key[1:])
        if self._skipped.get(kind):
            raise ValueError("these files turn such lookups off with a skip_..._checks line")
        if not 0 < len(answers) <= _MAX_CODES:
            raise ValueError(f"its answers must be 1 to {_MAX_CODES} ranges within {_LOOPBACK}")
        if abs(code["points"]) > 100:
            raise ValueError("a list's points must lie within ±100")
        # The list is named after its first test, since a zone may hold a subscription key.
        name = "list-" + code["test"].lower().replace("_", "-")[-35:]
        checked = ListCode(Network(str(answers[0])), **code)
        DnsList(name, zone=Host(zone), kind=kind, codes=(checked,))
        differences = []
        if key not in self._lists:
            if any(name == other["name"] for other in self._lists.values()):
                name = f"list-{len(self._lists)}"
            own: dict[str, Any] = {"name": name, "zone": zone, "kind": kind}
            for preset in PRESETS.values():
                if preset.keyed_zone and zone.endswith(f".{preset.keyed_zone}"):
                    own["key"] = zone.removesuffix(f".{preset.keyed_zone}")
                    own["zone"] = preset.keyed_zone
                if own["zone"] in (preset.zone, preset.keyed_zone) and kind == preset.kind:
                    own["listed"] = preset.listed
            if "listed" not in own:
                entry = "127.0.0.2" if kind == "address" else "`test`"
                differences.append(
                    f"the list is used only while it lists its test entry, {entry}. If it has "
                    "another, name that in `listed`"
                )
            self._lists[key] = own | ({"whole_host": True} if whole_host else {}) | {"codes": []}
        self._lists[key]["codes"] += [{"answer": str(answer)} | code for answer in answers]
        return differences


def _address_answers(subtest: str) -> list[IPv4Network]:
    if re.fullmatch(r"\d{1,10}", subtest):
        return _with_bits(int(subtest))
    if re.fullmatch(r"\d+(?:\.\d+){3}", subtest):
        return _between(_number(subtest), _number(subtest))
    try:
        search = re.compile(subtest).search
    except (re.error, OverflowError, RecursionError):
        raise ValueError(f"{subtest!r} is no address, number or pattern") from None
    return _such_that(lambda n: search(f"127.0.{n >> 8 & 255}.{n & 255}"), 0xFFFF)


def _domain_answers(subtest: str) -> list[IPv4Network]:
    first, *rest = re.split("([-/])", subtest, maxsplit=1)
    value = _number(first)
    if not rest:
        return _between(value, value) if "." in first else _with_bits(value)
    other = _number(rest[1])
    if rest[0] == "-":
        return _between(value, other)
    return _such_that(lambda n: n & other == value & other, 0xFFFF if value & 0xFF00 else 0xFF)


def _number(text: str) -> int:
    try:
        return int(IPv4Address(text)) if "." in text else int(text, 16 if "x" in text else 10)
    except ValueError:
        raise ValueError(f"{text!r} is no address or number") from None


def _with_bits(mask: int) -> list[IPv4Network]:
    return _such_that(lambda n: n & mask, 0xFFFF if mask > 0xFF else 0xFF)


def _such_that(holds: Callable[[int], object], last: int) -> list[IPv4Network]:
    spans = union((n, n) for n in range(_FIRST, _FIRST + last + 1) if holds(n))
    return [network for span in spans for network in _between(*span)]


def _between(first: int, last: int) -> list[IPv4Network]:
    first, last = max(first, _FIRST), min(last, _LAST)
    if first > last:
        return []
    return list(summarize_address_range(IPv4Address(first), IPv4Address(last)))
