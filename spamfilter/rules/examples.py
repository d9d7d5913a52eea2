"""A rule's own examples, made into messages and matched."""

import base64
import io
import zipfile
from collections.abc import Iterator

from spamfilter.features.signals.find import find_signals
from spamfilter.message.parse import parse
from spamfilter.rules.merge import RuleFiles
from spamfilter.rules.rule import Example, RuleSpec, is_part
from spamfilter.rules.ruleset import Ruleset
from spamfilter.rules.signals import complaint
from spamfilter.rules.targets import is_shown

_BOUNDARY = "=_example"


def failures(merged: RuleFiles, ruleset: Ruleset, name: str) -> Iterator[str]:
    """What is wrong with the examples of the rule `name`, each as `FILE:LINE: NAME: cause`."""
    written, document = merged.written[name], merged.documents[name]
    if merged.is_shipped(name) and not is_part(name) and not (written.hit and written.miss):
        yield f"{document.place(name)}: {name}: a shipped rule needs a hit and a miss example"
    for field in (*written.header, *written.missing):
        if not is_shown(field):
            cause = f"rules never see {field}, as it is a verdict or is added on delivery"
            yield f"{document.place(name)}: {name}: {cause}"
    for key, examples in (("hit", written.hit), ("miss", written.miss)):
        for i, given in enumerate(examples):
            example = _of_own_kind(given, written) if isinstance(given, str) else given
            cause = next(filter(None, map(complaint, example.signs)), "")
            if not cause:
                message = parse(compose(example))
                found = find_signals(message) | dict.fromkeys(example.signs, "")
                if (name in ruleset.matches(message, found)) == (key == "hit"):
                    continue
                cause = f"it {'misses' if key == 'hit' else 'hits'} this `{key}` example"
                cause += f": {given[:60]!r}" if isinstance(given, str) else ""
            yield f"{document.place(name, key, i)}: {name}: {cause}"


def _of_own_kind(text: str, written: RuleSpec) -> Example:
    kind = written.kinds[0]
    if kind in ("header", "missing"):
        return Example(headers=_header(next(iter(written.header or written.missing)).lower(), text))
    if kind == "raw":
        return Example(html=text)
    if kind == "url":
        return Example(url=(text,))
    if kind == "attachment":
        return Example(attachment=(text,))
    return Example(signs=(text,)) if kind == "feature" else Example(body=text)


def _header(field: str, text: str) -> dict[str, str]:
    if field == "any":
        field, _, text = text.partition(":")
    elif field.endswith(".name"):
        quoted = text.replace("\\", "\\\\").replace('"', '\\"')
        text = f'"{quoted}" <sender@example.org>'
    return {field.removesuffix(".name").removesuffix(".address"): text.strip()}


def compose(example: Example) -> bytes:
    """The example as a message. Not by the email package, which would mend what is odd in it."""
    if example.message:
        return example.message.encode()
    parts = _parts(example)
    part = parts[0] if len(parts) == 1 else _multipart("mixed", parts)
    content_type, _, rest = part.partition("\n")
    fields = {
        "from": example.sender,
        "to": example.to,
        "reply-to": example.reply_to,
        "subject": example.subject,
        "date": "Mon, 6 Jan 2025 10:17:42 +0100",
        "message-id": "<20250106091742.4f2a@mail.example.org>",
        "mime-version": "1.0",
        "content-type": content_type.partition(": ")[2],
    } | {name.lower(): value for name, value in example.headers.items()}
    head = "".join(f"{name.title()}: {value.strip()}\n" for name, value in fields.items() if value)
    return (head + rest).encode()


def _parts(example: Example) -> list[str]:
    text = example.body or ("" if example.html else "The notes from Monday are below.")
    # In angle brackets, so that punctuation at the end stays part of the URL (RFC 3986 appendix C).
    text = "\n".join(filter(None, (text, *(f"<{url}>" for url in example.url))))
    shown = [
        f"Content-Type: text/{subtype}; charset=utf-8\n\n{content}\n"
        for subtype, content in (("plain", text), ("html", example.html))
        if content
    ]
    if len(shown) == 2 and example.body:
        shown = [_multipart("alternative", shown)]
    return shown + [_attachment(name) for name in example.attachment]


def _multipart(subtype: str, parts: list[str]) -> str:
    boundary = f"{_BOUNDARY}_{subtype}"
    body = "".join(f"--{boundary}\n{part}\n" for part in parts)
    return f'Content-Type: multipart/{subtype}; boundary="{boundary}"\n\n{body}--{boundary}--\n'


def _attachment(path: str) -> str:
    name, _, member = path.partition("/")
    content = io.BytesIO(b"" if member else b"example")
    if member:
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr(zipfile.ZipInfo(member), "example")
    return (
        f"Content-Type: application/{'zip' if member else 'octet-stream'}\n"
        f'Content-Disposition: attachment; filename="{name}"\n'
        f"Content-Transfer-Encoding: base64\n\n{base64.encodebytes(content.getvalue()).decode()}"
    )
