"""The facts that need no waiting: the originating client, trusted results and the sender lists."""

from collections.abc import Callable

from spamfilter.checks.auth import failure
from spamfilter.checks.auth.authres import trusted_results
from spamfilter.checks.auth.results import AuthResults, describe, is_authenticated
from spamfilter.checks.origin import Origin, find_origin, return_path
from spamfilter.checks.settings import SenderSettings
from spamfilter.facts import Envelope, Facts, Finding
from spamfilter.message.types import Message

WrittenTo = Callable[[str], bool]  # whether a user has sent mail to this address


def offline_facts(
    message: Message,
    envelope: Envelope,
    senders: SenderSettings,
    written_to: WrittenTo | None = None,
) -> Facts:
    origin = find_origin(message, envelope, senders)
    if not (senders.trusted_verifiers or senders.lists):
        return Facts(envelope, origin.client)
    auth = trusted_results(message, origin, senders)
    findings = sender_findings(message, envelope, origin, auth, senders, written_to)
    return Facts(envelope, origin.client, tuple(findings))


def sender_findings(
    message: Message,
    envelope: Envelope,
    origin: Origin,
    auth: AuthResults,
    senders: SenderSettings,
    written_to: WrittenTo | None,
) -> list[Finding]:
    """What `auth` shows, and what follows from it for the author."""
    found = describe(auth, message)
    author = message.sender.address
    authenticated = is_authenticated(auth, message)
    if authenticated:
        found.append(Finding("sender:authenticated", author))
        if written_to and written_to(author):
            found.append(Finding("sender:correspondent", author))
    elif failure.is_signed_invitation(auth, message):
        found.append(Finding("route:invitation", author))
    elif senders.honour_dmarc:
        found += failure.explain(auth, message, envelope, origin)
    if senders.lists:
        client = origin.client.address if origin.client else ""
        bounces_to = return_path(message, envelope) or ""
        if listing := senders.lists.lookup(author, authenticated, bounces_to, client):
            found.append(Finding(listing.signal, listing.entry))
    return found
