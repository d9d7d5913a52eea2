"""A message without what it quotes or reports: earlier mail, lines of a log, words in quotes.

Anyone can write these forms, so they prove nothing. rules/context.yaml says when they are believed.
"""

import re

from msgspec import Struct, structs

from spamfilter.message.parse import parse
from spamfilter.message.types import Message

_FROM = (
    "from|von|de|de la|da|van|od|från|fra|lähettäjä|feladó|kimden|dari|từ|από|от|від"
    "|差出人|发件人|寄件者|보낸 ?사람"
)
_WROTE = (
    "wrote|writes|commented|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|skrev|kirjoitti"
    "|napisał|napsal|yazdı|пишет|писал|написав|写道|寫道|書きました|작성"
)
_BANNER = (
    "original|forwarded|ursprünglich|weitergeleitet|d'origine|transféré|réexpédié|reenviado"
    "|encaminhad|inoltrato|oorspronkelijk|doorgestuurd|oryginaln|przekazan|vidarebefordrat"
    "|videresendt|исходное|пересылаемое|пересланное|転送|元のメッセージ|原始邮件|转发"
)
# A line after which all is another message. The group that matches is found in its HTML too.
_EARLIER_MAIL = re.compile(
    rf"\n[ \t*]{{0,8}}+(?:(?:--|__|==)[^\n]{{0,50}}?({_BANNER})[^\n]{{0,80}}(?:--|__|==)"
    rf"|({_FROM}) ?[:：][^\n]{{1,300}}+\n\n?"
    rf"(?:[ \t][^\n]{{1,300}}+\n)?[ *]{{0,8}}+\w[\w -]{{0,20}}[:：]"
    r"|(received: from |return-path: |feedback-type: |\{quote\})"
    # A help desk's history: a ruled line, and then who wrote and when.
    r"|-{20,80}+\n\n?[^\n,]{1,60}+, [^\n]{0,20}\b20\d\d,? (\d\d?:\d\d))",
    re.I,
)
_LINE_BEFORE_QUOTE = re.compile(rf"({_WROTE}|{_BANNER})[^\n]{{0,100}}$", re.I)
_COLON_AT_END = re.compile(r"[:：][ \t\r]{0,3}\n(\s{0,20}+[>|])?")
_QUOTED_LINE = re.compile(r"\n[ \t]{0,4}+(?:>|\| )[^\n]*+")
# It begins with a time, a client's address or a tally, or ends with a tally.
_LOG_LINE = re.compile(
    r"\n(?:[ \t]{0,12}+\[?(?:(?:\w{3} )?\w{3} [ \d]?\d \d\d:\d\d:\d\d"
    r"|\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d"
    r"|\d{1,3}(?:\.\d{1,3}){3}\b|\d{1,9}+(?: {2}|\t))"
    r"|[ \t]{2,12}+\d{1,9}+ |[^\n]*+(?<=ime\(s\)))[^\n]*+"
)
_LEAST_LOG_LINES = 2
_IN_QUOTATION_MARKS = re.compile(r'["“„«»「][^"“”„«»「」]{12,300}+["”“»«」]')
_BLOCKQUOTE = re.compile(rb"<(/?)blockquote\b", re.I)
_ATTACHED_MAIL = re.compile(rb"\ncontent-type:\s{0,9}message/(?:rfc822|global)\b", re.I)
_SENT = re.compile(rb"\n(?:received|message-id):", re.I)
_RECIPIENTS = re.compile(
    r"\n[ \t>*]{0,12}+(?:(?:(?:delivered-|x-original-|envelope-)?to|cc|an|à|a|para|aan|till?|do"
    r"|komu|кому|宛先|收件人|받는 ?사람) ?[:：]|for (?=<))((?>[^\n]|(?<=,)\n[ \t]){1,600}+)",
    re.I,
)
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w.-]++")
# A signature or a list's footer, a greeting and an address are no remark on what is quoted.
_NO_REMARK = re.compile(
    r"\n(?:-- ?|[-_]{20,}+)\n(?s:.*)|\n(?:[^\n]{1,30},|(?:hi|h[ae]llo|dear)(?: \w+){0,2}!?) ?(?=\n)"
    r"|(?<!\S)(?=\S*?(?:@|://))\S++|[\W\d_]",
    re.I,
)
_ANSWER = re.compile(r"(?:\[[^\]]{0,40}\] ?){0,3}[^\W\d]{1,4} ?[:：]")


class OwnPart(Struct, frozen=True):
    message: Message
    set_apart: bool  # it quotes whole lines, and not only words within quotation marks
    remark: int  # the UTF-8 bytes of the letters that the sender wrote
    report: bool = False  # all its text is what a program on this site reports
    attached: bool = False  # it has another message attached
    delivered: bool = False  # which has really been sent, by its header
    received: bool = False  # the sender was a recipient of what is quoted or attached


def own_part(message: Message) -> OwnPart | None:
    """What the sender wrote, or None if that is everything."""
    if message.hops and not message.arrival and _is_automatic(message):
        rest = structs.replace(message, text="", plain="", html=None, links=())
        return OwnPart(rest, False, 0, report=True)
    note, enclosed = without_attached_mail(message)
    own = _without_blockquotes(note)
    text, marker = _before_earlier_mail(f"\n{own.text}\n")
    if own.html and marker and (at := own.html.markup.find(marker.encode())) > 0:
        own = _read("html", own.html.markup[:at])
    text = _QUOTED_LINE.sub("", text)
    unlogged, lines = _LOG_LINE.subn("", text)
    text = unlogged if lines >= _LEAST_LOG_LINES else text
    quoted = len(message.text) + 2 - len(text)
    text, phrases = _IN_QUOTATION_MARKS.subn(" ", text)
    if quoted <= 0 and not phrases:
        return None
    remark = len(_NO_REMARK.sub("", text[:2000]).encode(errors="replace"))
    written = _read("plain", text.encode(errors="replace"))
    # The subject of an answer is the other's too, unless a token quotation is all that says so.
    borrowed = quoted > remark and _ANSWER.match(message.subject)
    rest = structs.replace(
        message,
        subject="" if borrowed else message.subject,
        text=written.text,
        plain=written.text if message.plain else "",
        html=own.html,
        links=(*[link for link in own.links if link.source != "text"], *written.links),
    )
    return OwnPart(
        rest,
        quoted > 0,
        remark,
        attached=bool(enclosed),
        delivered=bool(_SENT.search(enclosed)),
        received=message.sender.address
        in recipients_in(enclosed.decode(errors="replace") or message.text),
    )


def recipients_in(header: str) -> list[str]:
    """To whom an earlier message went, by its header or by a mail program's summary of that."""
    lines = " ".join(_RECIPIENTS.findall(f"\n{header[:20_000]}"))
    return [*dict.fromkeys(_ADDRESS.findall(lines.lower()))]


def _is_automatic(message: Message) -> bool:
    fields = message.headers
    return "x-cron-env" in fields or fields.get("auto-submitted", "no").lower().startswith("auto")


def _read(subtype: str, content: bytes) -> Message:
    return parse(b"Content-Type: text/%b; charset=utf-8\n\n%b" % (subtype.encode(), content))


def without_attached_mail(message: Message) -> tuple[Message, bytes]:
    """The message up to the first one that is attached, and the start of that."""
    nested = any(part.content_type.startswith("message/") for part in message.parts[1:])
    found = _ATTACHED_MAIL.search(message.raw) if nested else None
    if not found:
        return message, b""
    return parse(message.raw[: found.start()]), message.raw[found.start() : found.end() + 20_000]


def _without_blockquotes(message: Message) -> Message:
    if not message.html or "blockquote" not in message.html.tags:
        return message
    markup, kept, start, depth = message.html.markup, [], 0, 0
    for tag in _BLOCKQUOTE.finditer(markup):
        if not depth:
            kept.append(markup[start : tag.start()])
        depth = max(depth + (-1 if tag[1] else 1), 0)
        start = tag.start()
    if not depth:
        kept.append(markup[start:])
    # An empty quoted line stands for each, so that what follows "Ann wrote:" is still the sender's.
    return _read("html", b"<p>&gt;</p>".join(kept))


def _before_earlier_mail(text: str) -> tuple[str, str]:
    """`text` up to an earlier message and without lines like "Ann wrote:", and the word cut at."""
    marker = ""
    if found := _EARLIER_MAIL.search(text):
        text, marker = text[: found.start() + 1], found[found.lastindex or 0]
    kept, start = [], 0
    for colon in _COLON_AT_END.finditer(text):
        line = text.rfind("\n", 0, colon.start())
        if said := _LINE_BEFORE_QUOTE.search(text, max(line, colon.start() - 120), colon.start()):
            kept.append(text[start:line])
            if not colon[1]:
                return "".join(kept), said[1]
            start = colon.start() + 1
    return "".join([*kept, text[start:]]), marker
