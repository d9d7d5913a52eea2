"""The lines of a local.cf that become settings."""

import ipaddress
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from itertools import islice
from typing import Any

from spamfilter.checks.settings import Host
from spamfilter.config import Config
from spamfilter.policy import Tag
from spamfilter.sa_import import globs
from spamfilter.sa_import.cf_file import ImportNote, Line, number

_Network = ipaddress.IPv4Network | ipaddress.IPv6Network
_LISTS = {
    "welcomelist_from": "allow",
    "welcomelist_auth": "allow",
    "welcomelist_from_spf": "allow",
    "welcomelist_from_dkim": "allow",
    "blocklist_from": "block",
}
# The rule that each list of recipients has in SpamAssassin, and its points there.
_RECIPIENTS = {
    "welcomelist_to": ("USER_IN_WELCOMELIST_TO", -6.0),
    "more_spam_to": ("USER_IN_MORE_SPAM_TO", -20.0),
    "all_spam_to": ("USER_IN_ALL_SPAM_TO", -100.0),
}
_ORDER_CHECKED = 200  # networks. SpamAssassin's own warning stops there too, to save time.


class SettingsImport:
    def __init__(self) -> None:
        self.notes: list[ImportNote] = []
        self._values: dict[str, Any] = {}
        self._lists: dict[str, dict[str, None]] = {"allow": {}, "block": {}}
        self._networks: dict[str, dict[_Network, bool]] = {"trusted": {}, "internal": {}}
        self._trusted_lines: list[Line] = []
        self._recipients: dict[str, dict[str, Line]] = {}
        self._skipped: dict[str, None] = {}

    def take(self, line: Line) -> bool:
        """Whether the line is a setting that is known here. Raises ValueError if it is bad."""
        key = line.key
        if key in ("required_score", "required_hits"):
            if (threshold := number(line.value)) <= 0:
                raise ValueError("the threshold must be above 0")
            self._values["threshold"] = threshold
        elif key == "rewrite_header":
            self._tag(line)
        elif key == "dns_available" and line.value.lower() in ("yes", "no"):
            self._values["dns"] = {"enabled": line.value.lower() == "yes"}
        elif key == "welcomelist_from_dkim" and len(line.value.split()) > 1:
            raise ValueError("an allow entry cannot name another domain's signature")
        elif key.removeprefix("un") in _LISTS:
            self._each(line, self._sender)
        elif key in _RECIPIENTS:
            self._each(line, self._recipient)
        elif key == "uridnsbl_skip_domain":
            self._each(line, lambda _, word: self._skipped.setdefault(str(Host(word))))
        elif key == "clear_uridnsbl_skip_domain":
            for domain in line.value.lower().split() or list(self._skipped):
                self._skipped.pop(domain, None)
        elif key in ("trusted_networks", "internal_networks"):
            self._trusted_lines += [line] * (key == "trusted_networks")
            self._each(line, self._network)
        elif key in ("clear_trusted_networks", "clear_internal_networks"):
            self._networks[key.split("_")[1]].clear()
        else:
            return False
        return True

    def settings(self, points: Callable[[str, float], float]) -> dict[str, Any]:
        """Call it once, after the last line. `points` gives a rule's score, from the usual one."""
        lists = {"trusted_relays": self._relays(), **self._lists}
        sections = {
            "senders": {key: list(entries) for key, entries in lists.items() if entries},
            "dns": {"skip_domains": list(self._skipped)} if self._skipped else {},
            "policy": {"recipients": own} if (own := self._thresholds(points)) else {},
        }
        return self._values | {
            key: self._values.get(key, {}) | more for key, more in sections.items() if more
        }

    def _relays(self) -> dict[str, None]:
        """The hosts behind the one that SPF and the lists judge, which are the internal ones."""
        if self._networks["internal"]:
            cause = (
                "with internal_networks set, only those are your relays. Any other host here is "
                "judged as the client, by DNS lists too: to welcome one, add it to senders.allow"
            )
            if self._networks["trusted"] != self._networks["internal"]:
                self.notes += [ImportNote(line, cause) for line in self._trusted_lines]
        listed = self._networks["internal"] or self._networks["trusted"]
        return dict.fromkeys(map(str, _included(listed)))

    def _thresholds(self, points: Callable[[str, float], float]) -> dict[str, Any]:
        """A recipient's threshold rises by the points that their lists took off the score."""
        usual = self._values.get("threshold", Config().threshold)
        lists = [
            (points(*_RECIPIENTS[key]), entries, [e for e in entries if re.search("[*?]", e)])
            for key, entries in self._recipients.items()
        ]
        thresholds = {}
        notes: dict[ImportNote, None] = {}
        for entry, line in (pair for _, entries, _ in lists for pair in entries.items()):
            threshold = usual - sum(
                score
                for score, entries, patterns in lists
                if entry in entries or any(fnmatchcase(entry, pattern) for pattern in patterns)
            )
            cause = "with its score, the recipient's threshold would not be above 0"
            if threshold > 0:
                thresholds[entry] = {"threshold": round(threshold, 6)}
                cause = (
                    f"it is a threshold of {threshold:g} for mail delivered to this recipient. "
                    "Naming the address in To or Cc, which anyone can do, earns nothing"
                )
            notes[ImportNote(line, cause, threshold > 0)] = None
        self.notes += notes
        return thresholds

    def _tag(self, line: Line) -> None:
        field, tag = (*line.value.split(None, 1), "", "")[:2]
        if field.lower() != "subject":
            raise ValueError("only the subject can be tagged")
        fixed = re.sub(r" ?[(\[]?(?:_[A-Z]+(?:\([^()]*\))?_/?)+[)\]]?", _unpaired, tag).strip()
        Tag(fixed)  # or the settings that are written would not load
        if fixed != tag:
            self.notes.append(ImportNote(line, f"a tag is fixed text, so it is {fixed!r}", True))
        self._values.pop("policy", None)
        if fixed:
            self._values["policy"] = {"subject_tag": fixed}

    def _each(self, line: Line, take: Callable[[Line, str], None]) -> None:
        words = line.value.split()
        if not words:
            raise ValueError("it lists nothing")
        for word in words:
            try:
                take(line, word)
            except ValueError as error:
                self.notes.append(ImportNote(line, f"this entry is left out: {error}"))

    def _sender(self, line: Line, word: str) -> None:
        entries = self._lists[_LISTS[line.key.removeprefix("un")]]
        for entry in globs.entries(word):
            if line.key.startswith("un"):
                entries.pop(entry, None)
            else:
                entries[entry] = None

    def _recipient(self, line: Line, word: str) -> None:
        self._recipients.setdefault(line.key, {}).update(dict.fromkeys(globs.entries(word), line))

    def _network(self, line: Line, word: str) -> None:
        listed, wanted = self._networks[line.key.split("_")[0]], not word.startswith("!")
        for network in _networks(re.sub(r"[\[\]]", "", word.removeprefix("!").rstrip(","))):
            for earlier in islice(listed, _ORDER_CHECKED):
                if network[0] in earlier and network[-1] in earlier:
                    if listed[earlier] != wanted and earlier != network:
                        cause = f"{word} counts here, though {earlier} comes first. SpamAssassin"
                        cause += " ignores it, unless Net::Patricia is installed"
                        self.notes.append(ImportNote(line, cause, True))
                    break
            listed.setdefault(network, wanted)


def _unpaired(template: re.Match[str]) -> str:
    """What stays of a template such as ` (_SCORE_)`: a bracket that pairs with one outside it."""
    text = template[0].strip()
    opens, closes = text[0] in "([", text[-1] in ")]"
    return "" if opens == closes else text[0] if opens else text[-1]


def _networks(text: str) -> list[_Network]:
    if "-" in text:
        first, last = (ipaddress.ip_address(end) for end in text.split("-", 1))
        if first.version != last.version:
            raise ValueError(f"{text!r} mixes IPv4 and IPv6")
        return list(ipaddress.summarize_address_range(first, last))
    # 192.168. and 10.0.1/24 leave out their zeros.
    if short := re.fullmatch(r"(\d+(?:\.\d+){0,2})(?:\.|\.?/(\d+))", text):
        octets = short[1].count(".") + 1
        text = f"{short[1]}{'.0' * (4 - octets)}/{short[2] or 8 * octets}"
    return [ipaddress.ip_network(text, strict=False)]


def _included(listed: dict[_Network, bool]) -> Iterator[_Network]:
    """The networks with the narrower `!` entries cut out, as our settings have no exclusions."""
    holes = sorted(_span(network) for network, wanted in listed.items() if not wanted)
    for network in (network for network, wanted in listed.items() if wanted):
        version, first, last = _span(network)
        address = type(network.network_address)
        begin = bisect_left(holes, (version, first, first))
        inside = holes[begin : bisect_right(holes, (version, last, last))]
        for _, start, end in (*inside, (version, last + 1, last)):
            if end <= last:
                if first < start:
                    yield from ipaddress.summarize_address_range(address(first), address(start - 1))
                first = max(first, end + 1)


def _span(network: _Network) -> tuple[int, int, int]:
    return network.version, int(network[0]), int(network[-1])
