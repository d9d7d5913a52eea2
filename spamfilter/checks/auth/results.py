"""What is known of who sent a message, and the findings that say so.

A check that DNS trouble cut short leaves its part empty. It gives no finding, so that neither a
rule nor a model can put points on it. Every failure's name ends in `:fail` or `:softfail`.
"""

from msgspec import Struct

from spamfilter.facts import Finding
from spamfilter.message.domains import registered_domain
from spamfilter.message.types import Message
from spamfilter.rules.sender_lists import canonical

SPF_RESULTS = ("pass", "fail", "softfail", "neutral", "none", "permerror")


class AuthResult(Struct, frozen=True):
    result: str = ""
    domain: str = ""


class AuthResults(Struct):
    spf: AuthResult = AuthResult()  # of the envelope's sender, or of HELO for a bounce
    helo: AuthResult = AuthResult()
    # One per signature: pass, fail, partial (valid, but content was added), unusable or empty.
    # None until they have been checked.
    dkim: list[AuthResult] | None = None
    dmarc: AuthResult = AuthResult()  # pass, fail or none (no policy)
    dmarc_reported: bool = False  # by another server, which need not say what passed
    # A domain that passed and that DNS shows to be aligned with the author's. None without DNS.
    aligned: str | None = None
    policy: str = ""  # what a failing domain asks for: none, quarantine or reject
    tentative: bool = False  # that policy is on trial, or is for only a share of the mail
    arc: str = ""  # pass, fail, unusable or testing
    vouched: str = ""  # a trusted sealer who saw the author authenticated


def same_registrant(domain: str, author: str) -> bool:
    """By the Public Suffix List, which knows of shared domains that publish no psd=y."""
    return bool(domain and author) and (
        domain == author or registered_domain(domain) == registered_domain(author)
    )


def _speaks_for(auth: AuthResults, domain: str, author: str) -> bool:
    if auth.aligned is None:
        return same_registrant(domain, author)
    return bool(domain) and domain in (author, auth.aligned)


def author_domain(message: Message) -> str:
    return canonical(message.sender.host)


def is_authenticated(auth: AuthResults, message: Message) -> bool:
    """Whether the domain in From stands behind the whole message."""
    author = author_domain(message)
    # With two From fields, a signature may cover one while the reader is shown the other.
    authors = [name for name, _ in message.fields].count(b"from")
    if not author or authors != 1 or "headers" in message.limits:
        return False
    if auth.vouched:
        return True
    if auth.dmarc.result == "fail":
        return False
    checks = (auth.spf, *(auth.dkim or ()))
    if any(x.result == "pass" and _speaks_for(auth, x.domain, author) for x in checks):
        return True
    partial = any(x.result == "partial" and same_registrant(x.domain, author) for x in checks)
    return auth.dmarc_reported and auth.dmarc.result == "pass" and not partial


def describe(auth: AuthResults, message: Message) -> list[Finding]:
    found = []
    if auth.spf.result in SPF_RESULTS:
        found.append(Finding(f"spf:{auth.spf.result}", auth.spf.domain))
    if auth.helo.result in ("pass", "fail", "softfail"):
        found.append(Finding(f"spf:helo:{auth.helo.result}", auth.helo.domain))
    if auth.dkim is not None:
        found += _describe_signatures(auth, author_domain(message))
    if auth.dmarc.result in ("pass", "none"):
        found.append(Finding(f"dmarc:{auth.dmarc.result}", auth.dmarc.domain))
    elif auth.dmarc.result == "fail" and not auth.vouched:
        found.append(Finding("dmarc:fail", auth.dmarc.domain))
        if auth.policy in ("quarantine", "reject"):
            found.append(Finding(f"dmarc:{auth.policy}:fail", auth.dmarc.domain))
    if auth.arc in ("pass", "fail"):
        found.append(Finding(f"arc:{auth.arc}"))
    if auth.vouched:
        found.append(Finding("arc:vouched", auth.vouched))
    return found


def _describe_signatures(auth: AuthResults, author: str) -> list[Finding]:
    if not (checks := auth.dkim):
        return [Finding("dkim:none")]
    valid = [check.domain for check in checks if check.result == "pass"]
    if valid:
        own = [Finding("dkim:author", name) for name in valid if _speaks_for(auth, name, author)]
        return [Finding("dkim:pass", valid[0]), *own[:1]]
    domains = {check.result: check.domain for check in checks}
    if "" in domains:
        return []
    result = next(result for result in ("partial", "fail", "unusable") if result in domains)
    return [
        Finding("dkim:partial:fail" if result == "partial" else f"dkim:{result}", domains[result])
    ]
