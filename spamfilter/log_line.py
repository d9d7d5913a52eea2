"""A message's line in the daemon's log."""

from json.encoder import encode_basestring_ascii

from spamfilter import headers
from spamfilter.categories import in_ascii
from spamfilter.outcome import OWN_MAIL, SKIPPED, ScanOutcome

MAX_LOGGED_TEXT = 200
MAX_LOGGED_RECIPIENTS = 20


def log_line(outcome: ScanOutcome, result: str, addresses: bool = True) -> str:
    """KEY=VALUE pairs. Text from outside is quoted and escaped as in JSON, and cut short."""
    verdict, envelope = outcome.verdict, outcome.envelope
    message_id = outcome.message.headers.get("message-id", "") if outcome.message else ""
    client = (outcome.facts and outcome.facts.client) or envelope.client
    if verdict:
        score = f" score={headers.printed_score(verdict)} required={verdict.threshold:.1f}"
        reasons = f"tests={headers.listed_names(verdict)}"
        if verdict.categories:
            reasons = f"categories={','.join(map(in_ascii, verdict.categories))} {reasons}"
    elif outcome.failure == OWN_MAIL:
        score, reasons = "", "origin=quarantine"
    elif outcome.failure == SKIPPED:
        score, reasons = "", "origin=login"
    else:
        score, reasons = "", f"failure={_quote(outcome.failure)}"
    return (
        f"verdict={outcome.label}{score} queue_id={_quote(envelope.queue_id)} "
        f"message_id={_quote(message_id)} client={_quote(client.address if client else '')} "
        f"size={len(outcome.raw)} ms={outcome.seconds * 1000:.1f} via={outcome.via} "
        f"{'copy=further ' * outcome.further}result={_quote(result)} "
        f"{_addresses(outcome) if addresses else ''}{reasons}"
    )


def _addresses(outcome: ScanOutcome) -> str:
    envelope = outcome.envelope
    recipients = outcome.addressees or envelope.recipients
    named = [to[:MAX_LOGGED_TEXT] for to in recipients[:MAX_LOGGED_RECIPIENTS]]
    while len(to := encode_basestring_ascii(",".join(named))) > 3 * MAX_LOGGED_TEXT:
        named.pop()
    more = f"more_to={len(recipients) - len(named)} " if len(named) < len(recipients) else ""
    sender = "" if envelope.sender is None else f"from={_quote(envelope.sender)} "
    login = f"login={_quote(envelope.login)} " if envelope.login else ""
    return f"{sender}to={to} {more}{login}"


def _quote(text: str) -> str:
    quoted = encode_basestring_ascii(text[:MAX_LOGGED_TEXT])
    # Escapes can make text twelve times as long, which would push the rest off the line.
    return quoted if len(quoted) < 3 * MAX_LOGGED_TEXT else _quote(text[: MAX_LOGGED_TEXT // 5])
