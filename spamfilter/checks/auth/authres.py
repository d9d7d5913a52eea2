"""Other servers' results: Authentication-Results (RFC 8601), and its copy in an ARC set."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from spamfilter.checks.auth.results import AuthResult, AuthResults, author_domain, is_authenticated
from spamfilter.checks.auth.taglist import MAX_LENGTH, parse_tags
from spamfilter.checks.origin import Origin, own_fields
from spamfilter.checks.settings import SenderSettings
from spamfilter.message.types import Message
from spamfilter.rules.sender_lists import canonical

MAX_FIELDS = 20  # a server that runs one milter for each method writes about five
MAX_FIELD_BYTES = 4_096  # a full one, with comments, takes about 1,000
MAX_ARC_SETS = 10  # RFC 8617 allows 50; real mail has up to five
ARC_FIELDS = (b"arc-authentication-results", b"arc-message-signature", b"arc-seal")

_TOKEN = re.compile(r'\\.?|[()";=]|\s+|[^\\()";=\s]+', re.DOTALL)
_INSTANCE = re.compile(rb"(?:^|;)\s*i\s*=\s*([0-9]{1,2})\s*(?:;|$)")
_POLICY = re.compile(r"\bp(?:olicy)?=(none|quarantine|reject)\b")
_TENTATIVE = re.compile(r"\bt=y\b|\bpct=[0-9]{1,2}\b|sampled_out")
_DKIM_RESULTS = {"pass": "pass", "fail": "fail", "temperror": ""}


class ReportedResult(NamedTuple):
    method: str
    result: str
    properties: dict[str, str]
    comment: str


class ArcSet(NamedTuple):
    """Where one sealer's three fields are in Message.fields, in the order of ARC_FIELDS."""

    results: int
    signature: int
    seal: int


def parse_authres(value: bytes) -> tuple[str, list[ReportedResult]]:
    """The server's name and its results, in lower case. Nothing, if the field is malformed.

    Quoted strings and comments repeat the sender's words, so nothing in them is read as syntax.
    """
    if len(value) > MAX_FIELD_BYTES:
        return "", []
    clauses, comments = [[""]], [""]
    depth, quoted = 0, False
    for token in _TOKEN.findall(value.decode(errors="replace").lower()):
        words = clauses[-1]
        if depth or (token == "(" and not quoted):
            depth += (token == "(") - (token == ")")
            comments[-1] += token
            words.append("")
        elif token == '"':
            quoted = not quoted
        elif quoted:
            words[-1] += token.replace("=", "_")
        elif token == ";":
            clauses.append([""])
            comments.append("")
        elif token.isspace():
            words.append("")
        else:
            words[-1] += token
    if depth or quoted:
        return "", []
    results = []
    for words, comment in zip(clauses, comments, strict=True):
        if pairs := _pairs([word for word in words if word]):
            (method, result), *properties = pairs
            results.append(
                ReportedResult(method.split("/")[0], result, dict(properties[::-1]), comment)
            )
    return next(filter(None, clauses[0]), ""), results


def _pairs(words: list[str]) -> list[tuple[str, str]]:
    joined: list[str] = []
    for word in words:
        # White space may stand around the equals sign.
        if joined and (word[0] == "=" or (joined[-1].endswith("=") and "=" not in word)):
            joined[-1] += word
        else:
            joined.append(word)
    return [(name, value) for name, sign, value in (w.partition("=") for w in joined) if sign]


def trusted_results(message: Message, origin: Origin, senders: SenderSettings) -> AuthResults:
    """What the trusted verifiers found. A sender can write their names too, but only below our
    side's Received line."""
    if not senders.trusted_verifiers:
        return AuthResults()
    fields = message.fields
    if not senders.verifiers_remove_forgeries:
        fields = fields[: own_fields(message, origin)]
    results: dict[str, list[ReportedResult]] = {}
    values = [value for name, value in fields if name == b"authentication-results"]
    for value in values[:MAX_FIELDS]:
        server, reported = parse_authres(value)
        if server in senders.trusted_verifiers:
            # For each method the top field counts, since it was written last.
            settled = set(results)
            for result in reported:
                if result.method not in settled:
                    results.setdefault(result.method, []).append(result)
    auth = _as_results([result for group in results.values() for result in group], message)
    if auth.arc == "pass" and senders.trusted_sealers:
        seen = sealed_results(message, arc_sets(message, origin) or [], senders)
        auth.vouched = next((name for name, saw in seen if is_authenticated(saw, message)), "")
    return auth


def _as_results(results: list[ReportedResult], message: Message) -> AuthResults:
    auth = AuthResults()
    for method, result, properties, comment in results:
        if method == "spf" and result != "temperror":
            helo = AuthResult(result, _domain(properties, "smtp.helo"))
            if "smtp.mailfrom" in properties:
                domain = _domain(properties, "smtp.mailfrom").strip("<>")
                auth.spf = AuthResult(result, domain) if domain else helo
            elif helo.domain:
                auth.helo = helo
        elif method == "dkim":
            auth.dkim = auth.dkim or []
            if result != "none" and "test mode" not in comment:  # Gmail's words for t=y
                domain = _domain(properties, "header.d") or _domain(properties, "header.i")
                auth.dkim.append(AuthResult(_DKIM_RESULTS.get(result, "unusable"), domain))
        elif method == "dmarc" and result in ("pass", "fail", "none"):
            if _domain(properties, "header.from") == author_domain(message):
                auth.dmarc = AuthResult(result, author_domain(message))
                auth.dmarc_reported = True
                policy = _POLICY.search(comment)
                auth.policy = policy[1] if policy else ""
                auth.tentative = bool(_TENTATIVE.search(comment))
        elif method == "arc" and result in ("pass", "fail"):
            auth.arc = result
    if auth.dkim:
        # The field does not say whether text follows the signed length.
        limited = _signers_with_a_length(message)
        auth.dkim = [
            AuthResult("partial", check.domain)
            if check.result == "pass" and check.domain in limited
            else check
            for check in auth.dkim
        ]
    return auth


def _domain(properties: dict[str, str], name: str) -> str:
    return canonical(properties.get(name, "").rpartition("@")[2])


def _signers_with_a_length(message: Message) -> set[str]:
    signatures = (parse_tags(value) for name, value in message.fields if name == b"dkim-signature")
    return {canonical(tags.get("d", "")) for tags in signatures if "l" in tags}


def arc_sets(message: Message, origin: Origin) -> list[ArcSet] | None:
    """The ARC sets that the message arrived with, oldest first. None if they form no chain."""
    places: dict[tuple[int, bytes], int] = {}
    start = own_fields(message, origin)
    for place, (name, value) in enumerate(message.fields[start:], start):
        if name in ARC_FIELDS:
            instance = _INSTANCE.search(value[:MAX_LENGTH])
            if not instance or places.setdefault((int(instance[1]), name), place) != place:
                return None
    count = len(places) // 3
    if places.keys() != {(i + 1, name) for i in range(count) for name in ARC_FIELDS}:
        return None
    return [ArcSet(*(places[i + 1, name] for name in ARC_FIELDS)) for i in range(count)]


def sealed_results(
    message: Message, chain: list[ArcSet], senders: SenderSettings
) -> Iterator[tuple[str, AuthResults]]:
    """Each trusted sealer of a valid `chain`, the newest first, and what it saw.

    Every later sealer must be trusted too, since each could have replaced the content.
    """
    for arc_set in reversed(chain[-MAX_ARC_SETS:]):
        sealer = canonical(parse_tags(message.fields[arc_set.seal][1]).get("d", ""))
        signature = parse_tags(message.fields[arc_set.signature][1])
        if sealer not in senders.trusted_sealers or "l" in signature:
            break
        _, results = parse_authres(message.fields[arc_set.results][1])
        yield sealer, _as_results(results, message)
