"""The names of signals that a rule may use."""

from collections.abc import Sequence

from spamfilter.features.signals.find import NAMES
from spamfilter.settings.yamlfile import suggest

# What the lookups can find, by family. docs/authentication.md gives the meanings.
_FINDINGS = {
    "spf": "pass fail softfail neutral none permerror helo:pass helo:fail helo:softfail",
    "dkim": "pass author fail partial:fail unusable none",
    "dmarc": "pass none fail quarantine:fail reject:fail",
    "arc": "pass fail vouched",
    "sender": "authenticated submitted correspondent allowed blocked unproven",
    "route": "direct forwarded invitation",
    # docs/senders.md gives the meanings of these.
    "own": "name name_via_service address_as_name domain_as_name from_lookalike from_variant"
    " reply_to_lookalike reply_to_variant link_lookalike link_variant",
    # Of the sender's own part of a message that quotes: see docs/internals/checks.md.
    "quote": "lines report word remark attached delivered received",
}
KNOWN = NAMES | {f"{kind}:{name}" for kind, names in _FINDINGS.items() for name in names.split()}


def complaint(name: str) -> str:
    """Why no message can have the signal `name`, or nothing if one can."""
    # The operator names the DNS lists, so any of that family may exist.
    if name in KNOWN or name.startswith("dnslist:"):
        return ""
    return f"no signal is named {name!r}. {nearest(name, sorted(KNOWN))}"


def nearest(name: str, choices: Sequence[str]) -> str:
    """Offers the nearest of `choices`, which are too many to list."""
    sentence = suggest(name, choices)
    return (
        sentence if sentence.endswith("?") else "`spamfilter rules list --signals` shows the names."
    )
