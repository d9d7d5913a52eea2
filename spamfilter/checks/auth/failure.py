"""What a DMARC failure means: a forgery, or mail that a list or forwarder has passed on."""

import re
from itertools import islice

from spamfilter.checks.auth.results import AuthResults
from spamfilter.checks.origin import Origin, return_path
from spamfilter.facts import Envelope, Finding
from spamfilter.message.domains import registered_domain
from spamfilter.message.received import is_login, read_hop
from spamfilter.message.types import Message

# In these a list, forwarder or help desk names itself.
_RELAY_FIELDS = (
    *("list-id", "list-post", "mailing-list", "x-mailing-list", "x-beenthere", "sender"),
    *("resent-from", "resent-sender", "x-forwarded-for", "x-forwarded-by"),
)
_HOST = re.compile(r"[\w-]++(?>\.[\w-]++)++")
# The Sender Rewriting Scheme, and Microsoft's and Google's forms of it.
_REWRITTEN = re.compile(r"^srs[01][=+-]|\+srs=|\+caf_=", re.I)
_HOPS = 10  # that are read below our own


def is_signed_invitation(auth: AuthResults, message: Message) -> bool:
    """Google Calendar writes in its users' names, with addresses that it has verified.

    A valid signature always covers From (RFC 6376 section 5.4).
    """
    return any(x.result == "pass" and x.domain == "google.com" for x in auth.dkim or ()) and any(
        part.content_type in ("text/calendar", "application/ics") for part in message.parts
    )


def explain(
    auth: AuthResults, message: Message, envelope: Envelope, origin: Origin
) -> list[Finding]:
    """`route:direct` or `route:forwarded`, if the author's policy is to be honoured."""
    if auth.dmarc.result != "fail" or auth.policy not in ("quarantine", "reject"):
        return []
    if auth.tentative or auth.vouched or origin.submitted or not origin.client:
        return []
    checks = [x for x in (auth.spf, *(auth.dkim or ()), auth.helo) if x.domain]
    proven = [registered_domain(x.domain) for x in checks if x.result == "pass"]
    if auth.arc == "pass":
        return [Finding("route:forwarded", next(iter(proven), ""))]
    bounces_to = return_path(message, envelope, origin) or ""
    if relay := _relay(proven, message, bounces_to, origin):
        return [Finding("route:forwarded", relay)]
    # An answer that DNS did not give might have proved the relay's name.
    unanswered = [registered_domain(x.domain) for x in checks if not x.result]
    if _relay(unanswered, message, bounces_to, origin):
        return []
    return [Finding("route:direct", auth.dmarc.domain)]


def _relay(domains: list[str], message: Message, bounces_to: str, origin: Origin) -> str:
    """The first of `domains` that shows itself to have passed on somebody else's message."""
    if not domains:
        return ""
    fields = " ".join([message.headers.get(name, "")[:300] for name in _RELAY_FIELDS])
    named = {registered_domain(host) for host in _HOST.findall(fields)}
    named.update(mailbox.domain for mailbox in message.to)  # it was addressed to the forwarder
    if _REWRITTEN.search(bounces_to):
        named.add(registered_domain(bounces_to.rpartition("@")[2]))
    lines = (value for name, value in message.fields if name == b"received")
    for hop in map(read_hop, islice(lines, origin.border, origin.border + _HOPS)):
        receiver = registered_domain(hop.by)
        if hop.public and not is_login(hop.protocol) and registered_domain(hop.name) != receiver:
            named.add(receiver)  # it took the message from a stranger's server
    return next((domain for domain in domains if domain in named), "")
