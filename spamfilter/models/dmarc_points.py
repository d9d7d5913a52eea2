"""The points with which a failure under DMARC's `quarantine` or `reject` is honoured.

They depend on the score so far, since a forgery may read like the best of ham, and a list must not
lose its honest posts. checks/auth/failure.py says which way the message came.
"""

from msgspec import structs

from spamfilter.facts import Facts, Finding
from spamfilter.features.sender_keys import sender_keys, unpack
from spamfilter.message.types import Mailbox, Message
from spamfilter.models.sender_history import SenderHistory
from spamfilter.verdict import Hit

LURE = "__TIPS_DMARC"  # in rules/own_names.yaml

_FORGED, _FORWARDED = 4.2, 2.6  # with DMARC_QUAR, just over 5 and well short of it
_MARGIN = 1.0  # points from the threshold, either way
_MOST = 15.0  # so that neither an allow list nor a threshold that means "never" is overcome
_SUSPECT = 3.0  # points besides the failure's, which are as good as a lure
_FAILURES = ("DMARC_", "SPF_", "DKIM_", "FROM_YOUR_DOMAIN_OUTSIDE", "FORGED_PROVIDER")


def hit(
    message: Message,
    facts: Facts,
    hits: list[Hit],
    lure: bool,
    history: SenderHistory,
    threshold: float,
) -> Hit | None:
    """`hits` are those of the rules and models."""
    for finding in facts.findings:
        if finding.name in ("route:direct", "route:forwarded"):
            break
    else:
        return None
    lacking = threshold - sum([each.points for each in hits])
    if finding.name == "route:direct":
        points = max(lacking + _MARGIN, _FORGED) if lacking < _MOST else _FORGED
        description = "Came directly, from a server that the author's domain disowns (DMARC)"
        return Hit("DMARC_FORGED", points, description, finding.detail)
    if _has_good_history(message, facts, finding.detail, history):
        return None
    if lure:
        points = _FORGED
    elif sum([each.points for each in hits if not each.name.startswith(_FAILURES)]) >= _SUSPECT:
        points = _FORWARDED
    else:
        points = min(max(lacking - _MARGIN, 0.0), _FORWARDED)
    description = "Fails DMARC after a list or forwarder that has no good history here"
    return Hit("DMARC_FORWARDED", points, description, finding.detail)


def _has_good_history(message: Message, facts: Facts, relay: str, history: SenderHistory) -> bool:
    """Mail that was learned from files had no lookups, so its list is known by its network."""
    if not history:
        return False
    for known in (facts, structs.replace(facts, findings=())):
        keys = unpack(sender_keys(message, known))
        if keys and history.standing(keys._replace(domain=keys.mailing_list)).good:
            return True
    if "list-id" in message.headers:  # a host of many lists does not answer for each
        return False
    # A forwarder has the history of the mail that is written at its own domain.
    own = structs.replace(message, sender=Mailbox("", f"@{relay}", relay, relay), headers={})
    keys = unpack(sender_keys(own, Facts(findings=(Finding("sender:authenticated"),))))
    return bool(keys and history.standing(keys).good)
