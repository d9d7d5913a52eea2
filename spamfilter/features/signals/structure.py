"""How a message is put together: its MIME tree, and what its HTML shows and hides."""

from itertools import islice

from spamfilter.features.signals.disguise import plain
from spamfilter.message.types import Html, Message

NAMES = """
    formatting:alternatives_differ formatting:false_container formatting:flashing formatting:form
    formatting:frame formatting:hidden_filler formatting:hidden_text formatting:html_only
    formatting:image_mostly formatting:image_only formatting:lone_alternative
    formatting:needless_base64 formatting:script formatting:tiny_text
"""

# A preview line is hidden by design and runs to about 35 words. So is the copy of a block for
# another screen width, which is why text that is also shown does not count.
_FILLER_WORDS = 45
# Hundreds of these follow a preview line, to keep the text out of the preview. None is a letter.
_PADDING = " \n\xa0\xad\u034f\u2007\u200b\u200c\ufeff"
_ALTERNATIVE_WORDS = 20
_SAMPLE = 2000  # characters
_SEARCHED = 20_000
_CAPTION = 60  # characters
_PARAGRAPH = 400


def find(message: Message, signals: dict[str, str]) -> None:
    parts = message.parts
    if not parts:
        return
    top = parts[0]
    if top.content_type == "text/plain" and top.encoding == "base64" and top.charset == "us-ascii":
        signals["formatting:needless_base64"] = ""
    if len(parts) > 1:
        if top.content_type == "multipart/alternative" and len(parts) == 2:
            signals["formatting:lone_alternative"] = ""
        # These exist to hold messages, reports or signatures, never a page alone.
        containers = ("multipart/digest", "multipart/report", "multipart/parallel")
        if top.content_type in containers and parts[1].content_type == "text/html":
            signals["formatting:false_container"] = top.content_type
    if message.html:
        _html(message, message.html, signals)
    elif len(message.text) < _CAPTION and any(p.content_type[:6] == "image/" for p in parts):
        signals["formatting:image_only"] = ""


def _html(message: Message, html: Html, signals: dict[str, str]) -> None:
    if not message.plain:
        signals["formatting:html_only"] = ""
    elif len(message.other_text) > 200:
        words = _words(message.other_text[:600])
        if len(words) >= _ALTERNATIVE_WORDS and not _partly_in(words, message.text):
            signals["formatting:alternatives_differ"] = ""
    if html.images and len(message.text) < _PARAGRAPH * 3:
        size = len(" ".join(message.text.split()))
        if size < _PARAGRAPH:
            signals["formatting:image_only" if size < _CAPTION else "formatting:image_mostly"] = ""
    if html.hidden_text:
        signals["formatting:hidden_text"] = ""
    if html.tiny_text:
        signals["formatting:tiny_text"] = ""
    if len(html.hidden_text) + len(html.tiny_text) > _FILLER_WORDS * 5:
        hidden, tiny = html.hidden_text[:_SAMPLE], html.tiny_text[:_SAMPLE]
        words = _words(plain(f"{hidden.rstrip(_PADDING)} {tiny.rstrip(_PADDING)}"))
        if len(words) >= _FILLER_WORDS and not _partly_in(words[-_FILLER_WORDS:], message.text):
            signals["formatting:hidden_filler"] = " ".join(words[:8])[:80]
    if html.flashing:
        signals["formatting:flashing"] = ""
    if "form" in html.tags:
        signals["formatting:form"] = ""
    if "script" in html.tags:
        signals["formatting:script"] = ""
    if not html.tags.isdisjoint(("iframe", "frame", "embed", "object")):
        signals["formatting:frame"] = ""


def _words(text: str) -> list[str]:
    return list(filter(str.isalpha, text.split()))


def _partly_in(words: list[str], text: str) -> bool:
    """Whether `text` has at least 3 of about 10 pairs of words, taken evenly."""
    text, step = text[:_SEARCHED], len(words) // 10
    pairs = map(" ".join, zip(words[::step], words[1::step], strict=False))
    return len(list(islice(filter(text.__contains__, pairs), 3))) == 3
