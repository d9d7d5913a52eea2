"""Mailboxes on an IMAP server as a source of mail to learn from. They are only ever read."""
