"""Has a helper process read a message's files. What goes wrong with one file costs only that one.

Each process has one helper, which starts when the first file comes.
"""

import logging
import time
from collections.abc import Generator
from functools import cache
from typing import TYPE_CHECKING

from msgspec import DecodeError, msgpack, structs

from spamfilter.attachments.contents import MAX_BYTES, MAX_LINKS, MAX_TEXT, Reply, Request
from spamfilter.message.file_types import PICTURES, may_hold_code, opened_as
from spamfilter.message.limits import ParseState
from spamfilter.message.links import resolve
from spamfilter.message.opened import CAUSES, SIGNS, files_of, start_of
from spamfilter.message.parse import parse
from spamfilter.message.quotes import without_attached_mail
from spamfilter.message.types import Attachment, Message, Opened
from spamfilter.monitoring import metrics

if TYPE_CHECKING:
    from spamfilter.sandbox.helper import Helper

log = logging.getLogger(__name__)

MEMORY = 512 << 20  # the largest picture takes about 10 bytes a pixel on its way to grey
CPU_SECONDS = 2.0  # for a file; a page of PDF takes some 5 ms
SECONDS = 8.0  # for a message in the daemon, waiting included
PATIENT_SECONDS = 60.0  # elsewhere, so that a busy machine does not change what is learned
IDLE_SECONDS = 120.0  # after which a worker's helper ends, as a quiet site needs its memory more
MAX_FILES = 50
MAX_FAILURES = 2  # in a message, after which it is kept from holding up others
_KINDS = PICTURES | {"pdf", "html", "svg", "zip", "gzip", "rtf", "ole", "mail", "tnef", "calendar"}
_REMEMBERED = 2000

# Of the files with nothing in them, such as the logos that come again and again.
_empty: set[tuple[object, ...]] = set()

# Yields a request, and is sent the reply or else the cause of the failure.
_Steps = Generator[bytes, bytes | str, Message]


def has_files(message: Message) -> bool:
    if message.attachments or (message.html and message.html.inline_data):
        return True
    return len(message.parts) > 2 and _encloses_mail(message)


def read_message(raw: bytes) -> Message:
    """`parse`, and then `open_files`."""
    return open_files(parse(raw))


def open_files(message: Message) -> Message:
    """The message with `opened` filled in. Never raises for a bad file."""
    if not has_files(message):
        return message
    from spamfilter.sandbox.helper import HelperError

    steps, due = _steps(message), time.monotonic() + PATIENT_SECONDS
    try:
        request = next(steps)
        while True:
            try:
                reply: bytes | str = _helper().call(request, due - time.monotonic())
            except HelperError as error:
                reply = _cause(error.cause, str(error))
            request = steps.send(reply)
    except StopIteration as done:
        opened: Message = done.value
        return opened


async def open_files_async(message: Message) -> Message:
    """`open_files`, within SECONDS and without holding up the event loop."""
    from spamfilter.sandbox.helper import HelperError

    steps, due = _steps(message), time.monotonic() + SECONDS
    try:
        request = next(steps)
        while True:
            try:
                reply: bytes | str = await _helper().ask(request, due - time.monotonic())
            except HelperError as error:
                reply = _cause(error.cause, str(error))
            request = steps.send(reply)
    except StopIteration as done:
        opened: Message = done.value
        return opened


def new_helper() -> "Helper":
    from spamfilter.sandbox.helper import Helper

    return Helper("spamfilter.attachments.job", memory=MEMORY, cpu_seconds=CPU_SECONDS)


_helper = cache(new_helper)


def close_idle_helper() -> None:
    _helper().close_if_idle(IDLE_SECONDS)


@cache  # so that each is logged once
def _cause(cause: str, detail: str) -> str:
    if cause == "unavailable":
        log.warning("attachments are not read, as their helper process cannot start: %s", detail)
    return cause


def _steps(message: Message) -> _Steps:
    opened = _enclosed(message)
    failures: list[str] = []
    for number, (file, kind) in enumerate(_worth_opening(message)):
        name = file.filename[-80:] or ("a picture" if kind in PICTURES else f"the {kind} part")
        if number >= MAX_FILES or file.size > MAX_BYTES or len(failures) >= MAX_FAILURES:
            opened.append(_unread(name, kind, failures[-1] if failures[1:] else "large"))
            if number >= MAX_FILES:
                break
            continue
        described = file.filename[-255:], file.content_type, file.encoding
        if (key := (file.digest, file.opening, file.size, *described)) in _empty:
            continue
        reply = yield msgpack.encode(Request(*described, file.encoded))
        failures += [reply] if isinstance(reply, str) else []
        found = _unread(name, kind, reply) if isinstance(reply, str) else _read(name, kind, reply)
        if found != Opened(name, kind):
            opened.append(found)
        else:
            if len(_empty) >= _REMEMBERED:
                _empty.clear()
            _empty.add(key)
    return structs.replace(message, opened=tuple(opened)) if opened else message


def _encloses_mail(message: Message) -> bool:
    kinds = [part.content_type for part in message.parts]
    return kinds[0] == "multipart/mixed" and "message/rfc822" in kinds


def _enclosed(message: Message) -> list[Opened]:
    """An attached message is part of the body already, but a long note would hide its text."""
    if not _encloses_mail(message):
        return []
    note, _ = without_attached_mail(message)
    text = message.text.removeprefix(note.text).strip()[:MAX_TEXT]
    return [Opened("the attached message", "mail", text)] if text else []


def _worth_opening(message: Message) -> list[tuple[Attachment, str]]:
    """Each file once, with its kind. Pictures come last, and the largest of them first."""
    files: dict[tuple[bytes, int], tuple[Attachment, str]] = {}
    for file in files_of(message):
        start = start_of(file)
        kind = opened_as(start, file.filename, file.content_type)
        if kind in _KINDS and may_hold_code(start):
            files.setdefault((file.digest, file.size), (file, kind))
    return sorted(files.values(), key=lambda it: (1, -it[0].size) if it[1] in PICTURES else (0, 0))


def _read(name: str, kind: str, packed: bytes) -> Opened:
    try:
        reply = msgpack.decode(packed, type=Reply)
    except (DecodeError, UnicodeError):
        return _unread(name, kind, "crash")
    unread = reply.unread if reply.unread in CAUSES else ""
    metrics.ATTACHMENTS.add(unread or "read")
    return Opened(
        name,
        kind,
        reply.text[:MAX_TEXT],
        resolve(dict.fromkeys(reply.links[:MAX_LINKS]), 0, ParseState()),
        tuple([(sign, reply.signs[sign][:200]) for sign in SIGNS if sign in reply.signs]),
        tuple(reply.members[:MAX_FILES]),
        unread,
    )


def _unread(name: str, kind: str, cause: str) -> Opened:
    metrics.ATTACHMENTS.add(cause)
    return Opened(name, kind, unread=cause)
