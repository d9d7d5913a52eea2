"""The facts that need no DNS: the true client, trusted servers' results and the sender lists."""

from collections.abc import Callable

from spamfilter.checks.auth.authres import read_reports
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
    proof = read_reports(message, origin, senders) if senders.trusted_verifiers else None
    if proof is None and senders.lists is None:
        return Facts(envelope, origin.client)
    findings = sender_findings(
        message, envelope, origin, proof or AuthResults(), senders, written_to
    )
    return Facts(envelope, origin.client, tuple(findings))


def sender_findings(
    message: Message,
    envelope: Envelope,
    origin: Origin,
    proof: AuthResults,
    senders: SenderSettings,
    written_to: WrittenTo | None,
) -> list[Finding]:
    """What `proof` shows, and what follows from it for the author."""
    found = describe(proof, message)
    author = message.sender.address
    authenticated = is_authenticated(proof, message)
    if authenticated:
        found.append(Finding("sender:authenticated", author))
        if written_to and written_to(author):
            found.append(Finding("sender:correspondent", author))
    if senders.lists:
        client = origin.client.address if origin.client else ""
        bounces_to = return_path(message, envelope) or ""
        if listing := senders.lists.judge(author, authenticated, bounces_to, client):
            found.append(Finding(listing.sign, listing.entry))
    return found
