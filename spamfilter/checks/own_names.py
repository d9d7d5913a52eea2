"""Mail from outside that uses the site's own domains or the names of its people.

The findings are only signs. rules/own_names.yaml says beside what they flag.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import structs

from spamfilter.checks.origin import find_origin
from spamfilter.checks.settings import SenderSettings
from spamfilter.facts import Facts, Finding
from spamfilter.features.lookalikes import Domains, People, owned_part
from spamfilter.features.signals import host_kinds
from spamfilter.features.signals.disguise import plain
from spamfilter.features.signals.sender import SHOWN, is_echoed
from spamfilter.message.memo import Memo
from spamfilter.message.types import Mailbox, Message
from spamfilter.rules.sender_lists import canonical
from spamfilter.store.own_domains import OwnDomains, domain_of

# Only here has a mail server accepted the recipients. Elsewhere the caller names whom it likes.
_ACCEPTING = frozenset(("smtp", "lmtp", "milter"))
_MAX_HOSTS = 100  # of a message's links
_NAMED = re.compile(r"(@?)((?:[\w-]{1,63}\.)+[^\W\d_][\w-]+)(?!\w*@)")
_SERVICE = re.compile(
    r"[ (](?:via|über|par|vía|tramite|przez|через|from|through|in|on) (.+)|\((.+)\)"
)
_NOTIFIER = re.compile(r"no[_.-]?reply|do[_.-]?not[_.-]?reply|notif|invit|comments?@|jira@|gitlab@")
_FAILURES = frozenset(("dmarc:fail", "spf:fail"))
_domain_of = lru_cache(1024)(domain_of)


class OwnNames:
    """`seen` gives the domains unless the settings do, and is told of new ones."""

    def __init__(self, senders: SenderSettings, seen: OwnDomains | None = None) -> None:
        self._senders = senders
        self._seen = None if senders.own_domains else seen
        self._use(frozenset(senders.own_domains))
        self._named = Memo(People(each.name for each in senders.protected_names).named)
        self._private = {each.address for each in senders.protected_names if each.address}

    def _use(self, domains: frozenset[str]) -> None:
        self._domains = Domains(domains)
        self._likeness = Memo(self._domains.likeness)
        self._source = domains  # last, since the scan's deadline may strike anywhere

    def note_recipients(self, message: Message, facts: Facts, via: str) -> None:
        """Learns the domains of the accepted recipients of mail from outside."""
        if not (self._seen and facts.client and via in _ACCEPTING):
            return
        known = self._seen.current()
        domains = {_domain_of(to[-320:]) for to in facts.envelope.recipients} - {""}
        if domains <= known or not self._is_from_outside(message, facts):
            return
        # A server of ours with a public address may relay our own mail to the world.
        senders = message.sender.address, facts.envelope.sender or "", f"@{facts.client.name}"
        if known.isdisjoint(map(domain_of, senders)):
            self._seen.add(domains)

    def checked(self, message: Message, facts: Facts) -> Facts:
        """`facts`, with what the message shows of our names."""
        if self._seen and (seen := self._seen.current()) is not self._source:
            self._use(seen)
        if not (facts.client and (self._source or self._senders.protected_names)):
            return facts
        found = dict(self._signs(message, facts))
        if not found or not self._is_from_outside(message, facts):
            return facts
        findings = (Finding(name, detail[: 2 * SHOWN]) for name, detail in found.items())
        return structs.replace(facts, findings=(*facts.findings, *findings))

    def _is_from_outside(self, message: Message, facts: Facts) -> bool:
        return not find_origin(message, facts.envelope, self._senders).submitted

    def _is_ours(self, mailbox: Mailbox) -> bool:
        return owned_part(canonical(mailbox.host)) in self._domains.all

    def _signs(self, message: Message, facts: Facts) -> Iterator[tuple[str, str]]:
        sender, reply_to = message.sender, message.reply_to
        hosts = [("from", canonical(sender.host))]
        if reply_to.host and reply_to.domain != sender.domain:
            hosts.append(("reply_to", canonical(reply_to.host)))
        if message.links:
            # A domain is one sign, in however many places it stands.
            own = [box.domain for box in (sender, reply_to) if self._likeness[canonical(box.host)]]
            sites = {x.host: x.domain for x in message.links if x.source != "image"}
            hosts += [("link", host) for host, at in sites.items() if at not in own][:_MAX_HOSTS]
        for place, host in hosts:
            if like := self._likeness[host]:
                kind = "lookalike" if like.close else "variant"
                yield f"own:{place}_{kind}", f"{host} is like {like.domain}"
        if "." in sender.name and not self._is_ours(sender):
            for at, host in _NAMED.findall(plain(sender.name[:SHOWN]).lower()):
                if owned_part(canonical(host)) in self._domains.all and not _is_service(message):
                    yield "own:address_as_name" if at else "own:domain_as_name", sender.name
        if self._senders.protected_names:
            yield from self._protected(message, facts)

    def _protected(self, message: Message, facts: Facts) -> Iterator[tuple[str, str]]:
        sender, reply_to = message.sender, message.reply_to
        replies_stray = bool(reply_to.host) and not self._is_known(reply_to)
        shown = sender if self._named[sender.name[:SHOWN]] or not replies_stray else reply_to
        if not self._named[shown.name[:SHOWN]]:
            return
        excerpt = f"{shown.name[:SHOWN]} <{shown.address}>"
        found = {finding.name for finding in facts.findings}
        if not self._is_known(sender):
            yield "own:name_via_service" if _is_service(message) else "own:name", excerpt
        elif found.isdisjoint(("sender:authenticated", "route:invitation", "route:forwarded")):
            # Without DNS, our own mail from a provider's servers looks the same as a forgery.
            if "list-id" in message.headers:
                yield "own:name_via_service", excerpt
            elif replies_stray or not found.isdisjoint(_FAILURES):
                yield "own:name", excerpt

    def _is_known(self, mailbox: Mailbox) -> bool:
        """Whether an address is the site's or a listed private one."""
        return self._is_ours(mailbox) or canonical(mailbox.address) in self._private


def _is_service(message: Message) -> bool:
    """Whether a list or a service writes under its user's name, from an address of its own."""
    sender = message.sender
    if host_kinds.is_free_mailbox(sender.host, sender.domain) or host_kinds.is_cheap(sender.host):
        return False
    if sender.domain in host_kinds.AGENTS or _NOTIFIER.search(sender.address[:100]):
        return True
    if not (service := _SERVICE.search(sender.name[:SHOWN].lower())):
        return False
    return "list-id" in message.headers or is_echoed(service[1] or service[2], sender.host)
