"""Tell a message from the other files that lie among mail, by their first bytes."""

import re

NOT_A_MESSAGE = "not a message"
BOM = b"\xef\xbb\xbf"
# Only Dovecot's index says which folder a message in a dbox file is in, and whether it is expunged.
DBOX_CURE = (
    "copy the mailbox with `doveadm backup -u USER maildir:~/export:LAYOUT=fs` or, with Dovecot "
    "2.4, `doveadm backup -u USER -p mailbox_list_layout=fs maildir:~/export`, and name the folder "
    "export in that user's home"
)
_CONVERT = "convert it to an mbox or a Maildir"

_FORMATS = {
    rb"[12] (?:[A-Z][0-9a-f]+ ?)+\n(?:\x01\x02|\Z)": f"Dovecot's mdbox or sdbox ({DBOX_CURE})",
    rb"\x01\x01\x01\x01\r?\n": f"an MMDF mailbox ({_CONVERT})",
    rb"BABYL OPTIONS:": f"a Babyl mailbox ({_CONVERT})",
    rb"\*mbx\*\r\n|:msg:[0-9a-f]{8}:|[ \d]\d-\w{3}-\d\d[^\n]{,30},\d+;[0-7]{12}\r?\n": (
        f"a mailbox of UW IMAP or Alpine ({_CONVERT})"
    ),
    rb"!BDN|\xcf\xad\x12\xfe": f"an Outlook mailbox ({_CONVERT})",
    rb"\xd0\xcf\x11\xe0": "an Outlook or Office file (save the message as .eml)",
    # In tar's header, a name that ends in NUL comes before the magic.
    rb"PK\x03\x04|7z\xbc\xaf|Rar!\x1a|!<arch>\n|07070[127][0-9A-Fa-f]{70}|[^\n]{256}\0ustar[\0 ]": (
        "an archive (unpack it)"
    ),
    rb"// <!-- <mdb:mork|\xa1\x02\x8b\x0d|SQLite format 3\0|%PDF-|#! ?rnews ": NOT_A_MESSAGE,
}
_FORMAT = re.compile(b"|".join(b"(%s)" % pattern for pattern in _FORMATS))
_REASONS = tuple(_FORMATS.values())

MAIL_FIELD = re.compile(
    rb"(?im)^(?:from|to|subject|date|received|return-path|message-id|content-type)[ \t]*:"
)
_FIRST_LINE = re.compile(rb"(?:From |[!-9;-~]{1,200}:)[^\0\n]*+\n")
# No text has these. ESC is left out for ISO 2022, and SUB for the end of a DOS file.
_CONTROL = re.compile(rb"[\0-\x08\x10-\x19\x1c-\x1f]")


def other_format(start: bytes) -> str:
    """What a file that begins so is, and its cure, if it is known to be no message or mbox."""
    found = _FORMAT.match(start)
    return _REASONS[found.lastindex - 1] if found and found.lastindex else ""


def is_text(start: bytes) -> bool:
    return not _CONTROL.search(start)


def is_binary(start: bytes) -> bool:
    """Whether bytes that no text has come before any header, as in a mail server's indexes."""
    if _FIRST_LINE.match(start.removeprefix(BOM).lstrip()):
        return False
    field = MAIL_FIELD.search(start)
    return bool(_CONTROL.search(start, 0, field.start() if field else len(start)))
