"""Whether the message that a bounce returns was plainly never sent by us.

A site's mail may leave through any provider, so a route that we do not know is no evidence.
"""

import re

from msgspec import structs

from spamfilter.features.signals import received
from spamfilter.message.domains import registered_domain
from spamfilter.message.received import is_login, route
from spamfilter.message.types import Message

_BAD_HELO = frozenset(("header:helo_address", "header:helo_no_domain", "header:helo_forged"))
_BETWEEN_SERVERS = ("smtp", "esmtp", "esmtps")  # and not a provider's webmail or inner hops
_REPORTS = (b"authentication-results", b"received-spf")
_FAILED = re.compile(rb"\b(?:spf|dmarc)=fail|^fail", re.I)


def forgery(bounce: Message, returned: Message) -> str:
    """The address of the stranger's machine that sent `returned` in our name, or ""."""
    client = next((hop for hop in returned.hops if hop.public), None)
    returned = structs.replace(returned, arrival=client)
    ours = {mailbox.domain for mailbox in bounce.to}
    if not (client and bounce.arrival) or returned.sender.domain not in ours:
        return ""
    if client.protocol not in _BETWEEN_SERVERS:
        return ""
    ours.update(registered_domain(hop.by) for hop in bounce.hops if "." in hop.by)
    for hop in route(returned):
        names = map(registered_domain, (hop.name, hop.helo, hop.by))
        if is_login(hop.protocol) or not ours.isdisjoint(names):
            return ""
    if "dkim-signature" in returned.headers:
        return ""
    signals: dict[str, str] = {}
    received.find(returned, signals)
    bad_helo = not _BAD_HELO.isdisjoint(signals)
    unnamed = "header:client_unnamed" in signals or "header:client_dynamic" in signals
    failed = any(name in _REPORTS and _FAILED.search(value) for name, value in returned.fields)
    foreign_id = "header:id_other_domain" in signals or "header:id_malformed" in signals
    return client.address if 2 * bad_helo + unnamed + failed + foreign_id >= 3 else ""
