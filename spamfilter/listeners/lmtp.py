"""The LMTP proxy (RFC 2033): SMTP with LHLO, and a final reply for each accepted recipient."""

from spamfilter.listeners.smtp import SmtpSession


class LmtpSession(SmtpSession):
    NAME = "lmtp"
    HELLO = "LHLO"
    IDENT = "LMTP spamfilter"
    VERBS = SmtpSession.VERBS - {"EHLO", "HELO"} | {"LHLO"}
    PER_RECIPIENT = True

    smtp_LHLO = SmtpSession.smtp_EHLO


serve = LmtpSession.serve
