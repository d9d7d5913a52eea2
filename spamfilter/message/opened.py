"""A message's files: which there are, and the message as it reads once they are opened."""

from msgspec.structs import replace

from spamfilter.message.attachments import decoded_start, of_inline_data
from spamfilter.message.file_types import SNIFFED
from spamfilter.message.types import Attachment, Message, Opened, Part

SIGNS = (
    "qr_code",
    "script",  # in a web page
    "svg_script",
    "pdf_script",
    "hidden_code",  # a script that unpacks what it shows, saves or leads to
    "redirect",
    "form",
    "password_form",
    "macro",
    "launch",  # starts a program
    "remote_content",  # fetches a template or an object as it opens
    "sent_mail",  # a message that has really been sent. Its detail lists the recipients
)
# Why a file, or a part of it, was not read. The last three are the helper process's failures.
CAUSES = ("damaged", "encrypted", "large", "nested", "crash", "timeout", "unavailable")
_FAR = 10_000  # characters


def files_of(message: Message) -> list[Attachment]:
    """Its attachments, and the files that its HTML carries in data: addresses."""
    inline = message.html.inline_data if message.html else ()
    return [*message.attachments, *map(of_inline_data, inline)]


def start_of(file: Attachment) -> bytes:
    return decoded_start(file.encoded, file.encoding, 2 * SNIFFED)


def with_files(message: Message) -> Message:
    """As if the text and links of all its files followed in its body."""
    if not message.opened:
        return message
    texts = [file.text for file in message.opened if not _is_in(file, message.text, _FAR)]
    links = [link for file in message.opened for link in file.links]
    return replace(
        message,
        text="\n".join([message.text, *texts]).lstrip(),
        links=tuple(dict.fromkeys([*message.links, *links])),
    )


def as_body(file: Opened, message: Message) -> Message:
    """As if this file, alone, stood at the top of the body."""
    is_there = _is_in(file, message.text, 0)
    return replace(
        message,
        text=message.text if is_there else f"{file.text}\n{message.text.replace(file.text, '', 1)}",
        links=tuple(dict.fromkeys([*file.links, *message.links])),
        opened=(*message.opened, file),
    )


def alone(file: Opened, message: Message) -> Message:
    """As if the file's text were the whole body."""
    part = Part("text/plain", "", "", 0, len(file.text))
    return replace(
        message,
        raw=b"",
        text=file.text,
        other_text="",
        plain=file.text,
        html=None,
        links=file.links,
        parts=(part,),
        attachments=(),
        opened=(),
    )


def _is_in(file: Opened, text: str, after: int) -> bool:
    """Whether the body has the file's text too, after so many other characters at most."""
    own, body = "".join(file.text.split()), "".join(text[: 2 * len(file.text) + after].split())
    return own in body[: len(own) + after]
