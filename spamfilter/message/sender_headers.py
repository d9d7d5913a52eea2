"""The header as the sender's side left it, which is the same at the proxy and after delivery."""

import re
from functools import lru_cache

from spamfilter.message.encoded_words import decode_field
from spamfilter.message.fields import Fields
from spamfilter.message.limits import ParseState

# Verdicts would give the label away in training, and are absent when we scan.
_VERDICT_WORDS = re.compile(
    rb"spam|virus|scann|phish|junk|malware|quarantin|gr[ae]ylist|whitelist|blacklist"
    rb"|authentication-results|received-spf|ironport|cmae"
)
_VERDICTS = rb"""
    x-?(?:status|level|flag|report|checker-version|score|sbrs|sendergroup|auth-result|auditid)
  | x-(?:barracuda|asg-|bogosity|amavis|clam|forefront|eop|sid-|scl|incoming
      |message-(?:delivery|info)
      |ms-exchange-(?:organization|atp|abp|eop|transport-endtoend|processed-by)|ms-office365-filter
      |proofpoint|mimecast|ipas|talos|cse-|sophos|lased|pmx|perlmx|tm-as|tmase|imss|kse|klms|kav
      |kaspersky|drweb|eset|avast|avg|bitdefender|brightmail|cnfs|cloudmark|cm-score|authority-anal
      |ctch|vade|vr-|crm114|pyzor|razor|dcc|sa-|rbl|dnsbl|policyd|postgrey|assp|canit|bayes|mdav
      |declude|sanitizer|filter|mailfilter|text-classification|popfile|ui-(?:out-)?filterresults
      |dkim|dmarc|spf).*
  | arc-.* | (?:dkim|dmarc)-filter | domainkey-status | bimi-(?:location|indicator)
  | (?:old|x-original)-subject
"""
_DELIVERY = rb"""
    (?:old-|x-)?return-path | (?:x-)?(?:delivered-to|envelope-(?:to|from|sender)|delivery-date)
  | x-(?:original-to|apparently-to|rcpt-to|resolved-to|mail-from|uidl?|keywords|imap(?:base)?|label)
  | x-(?:getmail|fetchmail|sieve|mozilla-|account-key|evolution|kmail-|gmail-labels|gm-thrid).*
  | x-mdaemon-deliver-to | (?:resent-)?bcc | content-length | lines | status
"""
_LEFT_OUT = re.compile(_VERDICTS + b"|" + _DELIVERY, re.X)
# No server on the way adds these at the top, so there they are the sender's, trying to hide.
_AUTHORS = frozenset(
    b"from to cc subject date sender reply-to message-id in-reply-to references mime-version"
    b" x-mailer user-agent x-priority precedence".split()
)
_AUTHORS_FAMILIES = (b"content-", b"list-")
_TAG = r"(?:(?:possible|probable|probably|suspected|likely)[ _-])?(?:spam|junk|virus|phishing)"
_SUBJECT_TAGS = re.compile(
    rf"(?>(?:\*{{1,9}} ?{_TAG}[ \d.,()?]{{0,12}}\*{{1,9}}"
    rf"|[\[{{(]{_TAG}[ \d.,:=/?*%-]{{0,16}}[\]}})]"
    r"|spam:)\s*+)++",
    re.I,
)


def untagged(subject: str) -> str:
    """A subject without the tags that filters put in front, such as ***SPAM*** and [SPAM]."""
    tags = _SUBJECT_TAGS.match(subject)
    return subject[tags.end() :] if tags else subject


@lru_cache(2048)
def _kept(name: bytes) -> str:
    """The name as text, or "" for a field that is always left out."""
    return "" if _VERDICT_WORDS.search(name) or _LEFT_OUT.fullmatch(name) else name.decode()


def read_head(
    fields: Fields, entry: int | None, charset: str, notes: ParseState
) -> tuple[bytes, dict[str, str]]:
    """`Message.head` and `Message.headers`. `entry` is the index of the first public Received."""
    if entry is None:
        fields = [field for field in fields if field[0] != b"received"]
    elif entry:
        fields = [
            (name, value)
            for name, value in fields[:entry]
            if name in _AUTHORS or name.startswith(_AUTHORS_FAMILIES)
        ] + fields[entry:]
    lines = []
    headers: dict[str, str] = {}
    for written, value in fields:
        if name := _kept(written):
            text = decode_field(value, charset, notes)
            if name not in headers:
                headers[name] = text = untagged(text) if name == "subject" else text
            lines.append(f"{name}: {text}\n")
    return "".join(lines).encode(), headers
