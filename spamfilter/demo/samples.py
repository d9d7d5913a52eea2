"""Sample mail, put together from samples.yaml by a seeded generator."""

import random
import re
from collections.abc import Iterator
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, parseaddr
from html import escape
from itertools import cycle
from pathlib import Path

from msgspec import Struct

from spamfilter.settings.yamlfile import YamlFile

RECIPIENT = "you@example.org"

_CHOICE = re.compile(r"\{([^{}]*)\}")
_URL = re.compile(r"https?://\S+")
_NETWORKS = ("192.0.2", "198.51.100", "203.0.113")  # for documentation, by RFC 5737


class Kind(Struct, frozen=True):
    """A kind of mail. In any text, `{a|b}` is a choice, `{#}` a number and `{name}` a word list."""

    spam: bool
    sender: str
    subject: str
    paragraphs: tuple[str, ...]
    html: bool = False
    headers: dict[str, str] = {}


class Templates(Struct, frozen=True):
    words: dict[str, tuple[str, ...]]
    kinds: tuple[Kind, ...]


class SampleMail(Struct, frozen=True):
    spam: bool
    sender: str
    raw: bytes


class MailGenerator:
    def __init__(self, seed: int) -> None:
        self._templates = YamlFile.read(Path(__file__).with_name("samples.yaml")).convert(Templates)
        self._random = random.Random(seed)
        self.kinds = len(self._templates.kinds)

    def samples(self, start: float) -> Iterator[SampleMail]:
        """Distinct messages without end, of each kind in turn, dated a second apart."""
        for number, kind in enumerate(cycle(self._templates.kinds)):
            yield self._write(kind, start + number)

    def _write(self, kind: Kind, when: float) -> SampleMail:
        sender = self._fill(kind.sender)
        address = parseaddr(sender)[1]
        domain = address.partition("@")[2]
        client = f"{self._random.choice(_NETWORKS)}.{self._random.randint(1, 254)}"
        message = EmailMessage(SMTP)
        message["Received"] = (
            f"from mail.{domain} (mail.{domain} [{client}]) by mx.example.org with ESMTPS; "
            f"{formatdate(when)}"
        )
        message["From"] = sender
        message["To"] = RECIPIENT
        message["Subject"] = self._fill(kind.subject)
        message["Date"] = formatdate(when)
        message["Message-ID"] = f"<{self._random.getrandbits(64):x}@{domain}>"
        for name, value in kind.headers.items():
            message[name] = self._fill(value)
        paragraphs = [self._fill(text) for text in kind.paragraphs]
        message.set_content("\n\n".join(paragraphs) + "\n")
        if kind.html:
            marked = (_URL.sub(r'<a href="\g<0>">\g<0></a>', escape(text)) for text in paragraphs)
            page = f"<html><body><p>{'</p><p>'.join(marked)}</p></body></html>"
            message.add_alternative(page, subtype="html")
            message.set_boundary(f"part-{self._random.getrandbits(64):x}")
        return SampleMail(kind.spam, address, message.as_bytes())

    def _fill(self, text: str) -> str:
        while _CHOICE.search(text):
            text = _CHOICE.sub(self._choose, text)
        return text

    def _choose(self, match: re.Match[str]) -> str:
        if match[1] == "#":
            return str(self._random.randint(100, 9999))
        choices = match[1].split("|") if "|" in match[1] else self._templates.words[match[1]]
        return self._random.choice(choices)
