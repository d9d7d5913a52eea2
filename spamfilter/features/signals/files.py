"""What opened files do, and where their QR codes lead."""

import re

from msgspec.structs import replace

from spamfilter.features.signals import attachments, host_kinds, links
from spamfilter.message.opened import SIGNS
from spamfilter.message.types import Message

NAMES = " ".join(f"formatting:file_{sign}" for sign in (*SIGNS, "unread", "encrypted")) + (
    " formatting:qr_link formatting:qr_link_elsewhere formatting:qr_link_has_recipient"
    " formatting:qr_link_doubtful formatting:file_text formatting:file_names_sender"
)
_LETTERHEAD = 300  # characters
_NO_LETTER = re.compile(r"[\W_]+")
# The signals of a code's link, by those that it has as a link.
_OF_CODES = {
    "formatting:links_all_elsewhere": "formatting:qr_link_elsewhere",
    "formatting:link_has_recipient": "formatting:qr_link_has_recipient",
    **{
        f"formatting:link_{kind}": "formatting:qr_link_doubtful"
        for kind in ("address", "cheap_domain", "free_hosting", "imitates_brand", "homograph")
    },
}


def find(message: Message, signals: dict[str, str]) -> None:
    for file in message.opened:
        for sign, detail in file.signs:
            signals[f"formatting:file_{sign}"] = detail
        if file.text:
            signals["formatting:file_text"] = ""
            if "header:sender_free_mail" not in signals and _names_sender(file.text, message):
                signals["formatting:file_names_sender"] = ""
        if file.unread:
            signals["formatting:file_unread"] = f"{file.name}: {file.unread}"
        if file.unread == "encrypted":
            signals["formatting:file_encrypted"] = file.name
        if file.kind != "zip":  # whose members are known by its directory
            attachments.find_in_members(file.members, signals)
        if codes := tuple([link for link in file.links if link.source == "qr" and link.host]):
            found: dict[str, str] = {}
            links.find(replace(message, links=codes), found)
            signals["formatting:qr_link"] = host = codes[0].host
            signals.update({_OF_CODES[name]: host for name in found if name in _OF_CODES})


def _names_sender(text: str, message: Message) -> bool:
    """Whether the letterhead has the name of the sender's domain, in one word or in several."""
    name = _NO_LETTER.sub("", host_kinds.label(message.sender.domain))
    return len(name) > 4 and name in _NO_LETTER.sub("", text[:_LETTERHEAD].lower())
