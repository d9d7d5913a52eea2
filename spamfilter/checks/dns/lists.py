"""DNS block and allow lists (RFC 5782), and whether each can be believed.

A list's zone may hold a key, so nothing that leaves this module names more than the list.
"""

import logging
from ipaddress import IPv4Address, IPv6Address, ip_address

from msgspec import Struct

from spamfilter.checks.dns.link_names import Site, askable, choose_names
from spamfilter.checks.dns.presets import PRESETS
from spamfilter.checks.dns.resolver import MessageResolver
from spamfilter.checks.settings import DnsList
from spamfilter.facts import Finding
from spamfilter.message.domains import MAX_HOST

log = logging.getLogger(__name__)

_SILENT = "gives no answer. Check dns.resolvers, and that your resolver can reach the list."
_REFUSED = (
    "refuses our questions. Lists refuse public resolvers and heavy users: run a resolver of your "
    "own and name it in dns.resolvers, or get or check your key."
)
_LISTS_ALL = (
    "lists an entry that must never be listed. It has closed, or your resolver invents answers: "
    "remove the list from dns.lists, or change dns.resolvers."
)
_LISTS_NONE = (
    "does not list its test entry. Check its zone and key, and that your resolver is your own and "
    "lets answers in 127.0.0.0/8 through."
)


class ListState(Struct, frozen=True):
    name: str
    working: bool | None = None  # None until its first probe has ended
    problem: str = ""  # one line with cause and cure; never holds a key


class Zone:
    """One list."""

    def __init__(self, settings: DnsList) -> None:
        self._own = settings
        self._preset = preset = PRESETS.get(settings.name.lower())
        self.state = ListState(settings.name.lower())
        self.kind = preset.kind if preset else settings.kind
        usual = (preset.keyed_zone if settings.key else preset.zone) if preset else ""
        key = f"{settings.key.text}." if settings.key else ""
        self._zone = key + (settings.zone or usual)
        by_address = self.kind == "address"
        listed = preset.listed if preset else settings.listed
        self._listed = self._name(listed or ("127.0.0.2" if by_address else "test"))
        self._unlisted = self._name("127.0.0.1" if by_address else "invalid")

    def takes(self, ip: IPv4Address | IPv6Address) -> bool:
        return self.kind == "address" and (ip.version == 4 or not self._preset or self._preset.ipv6)

    def names_in(self, sites: list[Site]) -> list[str]:
        """What a list of domains is asked about. An operator's own may hold a popular site."""
        preset = self._preset
        names = choose_names(sites, (preset or self._own).whole_host, skip_popular=bool(preset))
        room = MAX_HOST - len(self._zone) - 1
        return list(filter(None, (askable(name, room) for name in names)))

    def start(self, dns: MessageResolver, subjects: list[str]) -> list[tuple[str, str]]:
        """Sends the queries, and returns what `finish` needs."""
        asked = [(subject, self._name(subject)) for subject in subjects]
        for _, name in asked:
            dns.ask(name, "A")
        dns.ask(self._unlisted, "A")
        return asked

    async def finish(self, dns: MessageResolver, asked: list[tuple[str, str]]) -> list[Finding]:
        found: dict[str, Finding] = {}
        for subject, name in asked:
            for code in await dns.ask(name, "A") or ():
                if problem := self._problem_with(code):
                    self._report(problem)
                for finding in self._read(code, subject):
                    found.setdefault(finding.name, finding)
        if not found:
            return []
        # Between two probes a list can begin to list the world.
        control = await dns.ask(self._unlisted, "A")
        if control:
            self._report(self._problem_with(control[0]) or _LISTS_ALL)
        return list(found.values()) if control == () and self.state.working else []

    async def probe(self, dns: MessageResolver) -> None:
        asked = dns.ask(self._listed, "A"), dns.ask(self._unlisted, "A")
        listed, unlisted = await asked[0], await asked[1]
        if listed is None or unlisted is None:
            self._report(_SILENT)
        elif problem := next(filter(None, map(self._problem_with, listed + unlisted)), ""):
            self._report(problem)
        else:
            self._report(_LISTS_ALL if unlisted else "" if listed else _LISTS_NONE)

    def _name(self, subject: str) -> str:
        if self.kind == "address":
            if ":" in subject:
                return f"{'.'.join(ip_address(subject).packed.hex()[::-1])}.{self._zone}"
            subject = ".".join(subject.split(".")[::-1])
        return f"{subject}.{self._zone}"

    def _problem_with(self, code: str) -> str:
        if not code.startswith("127."):
            return _LISTS_ALL
        # Spamhaus refuses with 127.255.255.x, SURBL and URIBL with .1, and dnswl.org with .255.
        usual = code in ("127.0.0.1", "127.0.0.255") and (self._preset or not self._read(code, ""))
        return _REFUSED if usual or code.startswith("127.255.255.") else ""

    def _read(self, code: str, subject: str) -> list[Finding]:
        """What one address in an answer means: nothing, unless it is documented."""
        answer = IPv4Address(code)
        name, preset = self.state.name, self._preset
        if not preset:
            return [
                Finding(
                    known.test or name.upper().replace("-", "_"),
                    subject,
                    known.points,
                    known.description or f"Listed in the DNS list {name}",
                )
                for known in self._own.codes
                if answer in known.answer.range
            ]
        first, second, third, last = answer.packed
        if (first, second) != (127, 0) or third not in preset.third or code == preset.void:
            return []
        return [
            Finding(f"dnslist:{name}:{meaning}", subject)
            for number, meaning in preset.codes.items()
            if (last & number if preset.bits else last == number)
        ]

    def _report(self, cause: str) -> None:
        name = self.state.name
        problem = f"dns.lists: {name} is suspended, as it {cause}" if cause else ""
        if problem and problem != self.state.problem:
            log.warning("%s", problem)
        elif not problem and self.state.problem:
            log.info("dns.lists: %s works again", name)
        self.state = ListState(name, not problem, problem)
