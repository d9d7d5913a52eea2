"""A message that is scanned on request, and neither recorded nor delivered."""

import re

from spamfilter import headers
from spamfilter.facts import Envelope, Facts
from spamfilter.message.identity import identify
from spamfilter.message.parse import parse
from spamfilter.outcome import ScanOutcome
from spamfilter.training.delivery_headers import head_of
from spamfilter.web.views.messages import learned, reasons
from spamfilter.web.views.source import Json, Source

_SHOWN = 200  # characters of a field, as in the history
_MAX_RECIPIENTS = 50
_ADDRESS = re.compile(r"""[^\s<>,;"]{1,200}@[^\s<>,;"]{1,200}""")


def envelope(source: Source, raw: bytes, wanted: str) -> Envelope:
    """For the `wanted` recipients, or else those who got the message, or whom its header names."""
    record = source.history.find(identify(raw))
    head = parse(head_of(raw))
    recipients = (
        _ADDRESS.findall(wanted)
        or _ADDRESS.findall(head.headers.get("delivered-to", "")[: 2 * _SHOWN])
        or (record.recipients.split() if record else [each.address for each in head.to])
    )
    sender = record.detail.envelope_sender if record else None
    client = record.detail.client if record else None
    return Envelope(sender, tuple(filter(None, recipients))[:_MAX_RECIPIENTS], client)


def trial(source: Source, outcome: ScanOutcome, current: bool) -> Json:
    """In the shape of `messages.message`. It is `current` unless the model lags the teaching."""
    mail, verdict, facts = outcome.message, outcome.verdict, outcome.facts or Facts()
    if not (mail and verdict):
        return {"unscanned": outcome.failure}
    recipients = outcome.envelope.recipients
    record = source.history.find(mail.identity)
    earlier = record and {
        "id": record.id,
        "time": record.time,
        "score": float(headers.printed_score(record.verdict_for(recipients[:1]))),
    }
    (lesson,) = learned(source, [mail.identity])
    return {
        **reasons(verdict, {to: outcome.decisions[to].verdict for to in recipients}),
        "current": current,
        "spam": verdict.spam,
        "seconds": outcome.seconds,
        "sender": mail.sender.address[:_SHOWN],
        "sender_name": mail.sender.name[:_SHOWN],
        "recipients": " ".join(to[:_SHOWN] for to in recipients),
        "subject": mail.subject[:_SHOWN],
        "subjects": True,
        "message_id": mail.headers.get("message-id", "")[:_SHOWN],
        "attachments": [each.filename[:_SHOWN] for each in mail.attachments[:20]],
        "findings": facts.findings,
        "client": facts.client,
        "lesson": lesson,
        "label": lesson and lesson["label"],
        "earlier": earlier,
    }
