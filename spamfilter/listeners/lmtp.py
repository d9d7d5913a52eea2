"""The LMTP proxy (RFC 2033): SMTP with LHLO, and a final reply for each accepted recipient."""

from spamfilter.listeners.smtp import SmtpSession
from spamfilter.relay.client import HOSTNAME


class LmtpSession(SmtpSession):
    NAME = "lmtp"
    HELLO = "LHLO"
    GREETING = f"220 {HOSTNAME} LMTP spamfilter\r\n".encode()
    VERBS = SmtpSession.VERBS - {b"EHLO", b"HELO"} | {b"LHLO"}
    PER_RECIPIENT = True

    smtp_LHLO = SmtpSession.smtp_EHLO


serve = LmtpSession.serve
