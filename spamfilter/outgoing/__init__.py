"""Outgoing mail: limits for each login, which stop a hijacked account."""
