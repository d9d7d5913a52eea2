"""DMARC (RFC 9989): whether SPF or DKIM vouches for the domain that the reader sees."""

import asyncio
import re
from collections.abc import Container
from itertools import takewhile

from spamfilter.checks.auth.results import AuthResult, AuthResults, same_registrant
from spamfilter.checks.dns.resolver import MessageResolver, Unanswered
from spamfilter.checks.dns.transport import NO_SUCH_NAME, Answer
from spamfilter.message.domains import registered_domain

MAX_WALK = 8  # queries for one domain (section 4.10)

_VERSION = re.compile(r"[vV]\s*=\s*DMARC1\s*(?:;|$)")
_URI = re.compile(r"(?:^|,)\s*[a-z][a-z0-9+.-]*:[^\s,]")
_BELOW_100 = re.compile(r"0*[0-9]{1,2}(?:\.[0-9]*)?%?")
_POLICIES = ("none", "quarantine", "reject")  # the mildest first
_MILDER = {"reject": "quarantine"}

Tags = dict[str, str]


def parse_policy(text: str) -> Tags:
    """The tags in lower case. Unlike DKIM, DMARC passes over what is malformed (section 4.8)."""
    pairs = (item.partition("=") for item in text.lower().split(";"))
    return {name.strip(): value.strip() for name, _, value in pairs}


def _record(answer: Answer) -> Tags:
    """Empty unless there is exactly one."""
    records = [text for text in answer or () if _VERSION.match(text)]
    return parse_policy(records[0]) if len(records) == 1 else {}


def _usable(tags: Tags) -> Tags:
    """A record with a bad policy counts only if it asks for reports (section 4.10.1)."""
    if "p" in tags and all(tags.get(name, "none") in _POLICIES for name in ("p", "sp", "np")):
        return tags
    mild = dict.fromkeys(("p", "sp", "np"), "none")
    return tags | mild if _URI.search(tags.get("rua", "")) else {}


def _walk_names(domain: str) -> list[str]:
    parents = domain.split(".")[1:][1 - MAX_WALK :]
    return [domain, *(".".join(parents[start:]) for start in range(len(parents)))]


def _common_parent(one: str, other: str) -> str:
    pairs = zip(one.split(".")[::-1], other.split(".")[::-1], strict=False)
    return ".".join([label for label, _ in takewhile(lambda x: x[0] == x[1], pairs)][::-1])


class Dmarc:
    """What DNS says of one author's domain. Nothing is asked until it can change a result."""

    def __init__(self, dns: MessageResolver, author: str) -> None:
        self._dns, self._author = dns, author
        self._found: tuple[str, Tags] | None = None

    def start(self, signers: list[str], sender: str) -> None:
        """Sends the queries that can be foreseen. Else a sender could escape the author's policy
        by spending our time on a slow record of its own."""
        author = self._author

        def ask_parents(own: asyncio.Future[Answer]) -> None:
            answer = None if own.cancelled() else own.result()
            if answer is not None and sum(1 for text in answer if _VERSION.match(text)) != 1:
                self._ask_ahead(author, whole=True)

        own = self._ask(author)
        if own.done():  # cached, as for most mail
            ask_parents(own)
        else:
            own.add_done_callback(ask_parents)
        for domain in {*signers, sender} - {author}:
            if not same_registrant(domain, author):
                if "." in _common_parent(domain, author):  # as under co.uk
                    self._ask_ahead(author, whole=True)
            elif author not in signers and (domain != sender or not signers):
                self._ask_ahead(domain)
                self._ask_ahead(author)

    async def check(self, auth: AuthResults) -> tuple[AuthResult, str]:
        """The result, and the policy if it is a failure. No result if an answer that is missing
        could have turned a failure into a pass."""
        author = self._author
        try:
            source, tags = await self._policy()
            if not tags:
                return AuthResult("none", author), ""
            if await self._first_aligned(_identifiers(auth, "pass")):
                return AuthResult("pass", author), ""
            if auth.spf == AuthResult() or await self._first_aligned(_identifiers(auth, "")):
                return AuthResult(), ""
        except Unanswered:
            return AuthResult(), ""
        policy = tags["p"] if source == author else await self._inherited(tags)
        # Section A.6: t=y replaces pct=0, which records written for RFC 7489 still say.
        on_trial = tags.get("t") == "y" or tags.get("pct") == "0"
        return AuthResult("fail", author), _MILDER.get(policy, "none") if on_trial else policy

    async def is_tentative(self) -> bool:
        """Whether the policy has t=y or a pct below 100, or may have."""
        try:
            _, tags = await self._policy()
        except Unanswered:
            return True
        return tags.get("t") == "y" or bool(_BELOW_100.fullmatch(tags.get("pct", "")))

    async def align(self, auth: AuthResults) -> bool:
        """Sets `auth.aligned`. False if DNS trouble may have left it empty."""
        if AuthResult("pass", self._author) in (auth.dkim or [auth.spf]):
            auth.aligned = self._author
            return True
        auth.aligned = ""
        passed = [x for x in _identifiers(auth, "pass") if same_registrant(x[0], self._author)]
        signed = [(domain, mode) for domain, mode in passed if mode == "adkim"]
        certain = True
        for candidates in (signed, passed):  # a signature first, since it earns dkim:author too
            try:
                auth.aligned = auth.aligned or await self._first_aligned(candidates)
            except Unanswered:
                certain = False
        return certain

    async def _first_aligned(self, identifiers: list[tuple[str, str]]) -> str:
        if any(domain == self._author for domain, _ in identifiers):
            return self._author
        unanswered = False
        for domain, mode in identifiers:
            try:
                if await self._is_aligned(domain, mode):
                    return domain
            except Unanswered:
                unanswered = True
        if unanswered:
            raise Unanswered
        return ""

    async def _is_aligned(self, domain: str, mode: str) -> bool:
        """For a domain other than the author's own (section 4.10.2)."""
        parent = _common_parent(domain, self._author)
        if "." not in parent or (await self._policy())[1].get(mode) == "s":
            return False
        # Two walks that reach the same record end alike, so neither need go further.
        shared = _walk_names(f"*.{parent}")
        own, _ = await self._walk(self._author, shared)
        return f".{domain}".endswith(f".{own}") and own == (await self._walk(domain, shared))[0]

    async def _policy(self) -> tuple[str, Tags]:
        """The record that applies to the author, and whose it is (section 4.10.1)."""
        if self._found is None:
            source, tags = self._author, await self._read(self._author)
            if not tags:
                organisation, records = await self._walk(self._author)
                # Failing the organisation's, the last is its public suffix's.
                source = organisation if organisation in records else next(reversed(records), "")
                tags = records.get(source, {})
            self._found = source, _usable(tags)
        return self._found

    async def _walk(self, domain: str, ends: Container[str] = ()) -> tuple[str, dict[str, Tags]]:
        """The organisational domain and the records on the way, as far as one at any of `ends`.

        A top-level domain counts as a public suffix whatever it says. With no record at all DMARC
        does not apply, and the registered domain stands in.
        """
        self._ask_ahead(domain)
        records: dict[str, Tags] = {}
        for name in _walk_names(domain):
            if not (tags := await self._read(name)):
                continue
            records[name] = tags
            if name != domain and (tags.get("psd") == "y" or "." not in name):
                return ".".join(domain.split(".")[-name.count(".") - 2 :]), records
            if tags.get("psd") in ("y", "n") or name.count(".") == 1 or name in ends:
                break
        return next(reversed(records), registered_domain(domain)), records

    async def _inherited(self, tags: Tags) -> str:
        """The policy for a subdomain. If it may or may not exist, the milder of the two."""
        existing = tags.get("sp", tags["p"])
        missing = tags.get("np", existing)
        answer = await self._dns.ask(self._author, "TXT") if missing != existing else ()
        if answer is None:
            return min(existing, missing, key=_POLICIES.index)
        return missing if answer is NO_SUCH_NAME else existing

    def _ask_ahead(self, domain: str, whole: bool = False) -> None:
        """Asks at once as far as the registered domain, where most walks end. A `whole` one goes on
        past a suffix of several labels."""
        registered = registered_domain(domain)
        for name in _walk_names(domain):
            if len(name) >= len(registered) or (whole and registered.count(".") > 1):
                self._ask(name)

    async def _read(self, domain: str) -> Tags:
        answer = await self._ask(domain)
        if answer is None:
            raise Unanswered
        return _record(answer)

    def _ask(self, domain: str) -> asyncio.Future[Answer]:
        return self._dns.ask(f"_dmarc.{domain}", "TXT")


def _identifiers(auth: AuthResults, result: str) -> list[tuple[str, str]]:
    """The domains whose check had this result, each with the tag that sets its alignment."""
    checks = [*((check, "adkim") for check in auth.dkim or ()), (auth.spf, "aspf")]
    return [(check.domain, mode) for check, mode in checks if check.result == result]
