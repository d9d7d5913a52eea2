"""The HTTP API: scan, learn and forget. A request's body is the message, and answers are JSON."""

import asyncio
import io
import json
from functools import partial
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError

from spamfilter.checks.envelope import described_envelope
from spamfilter.errors import SpamfilterError
from spamfilter.facts import Envelope
from spamfilter.mailfiles import one_message
from spamfilter.net.decompress import BadlyCompressed, inflate
from spamfilter.pipeline import Pipeline
from spamfilter.training.service import Learn, Order
from spamfilter.web.credential import require

MAX_MESSAGE = 100 << 20  # as the other listeners' default
MAX_HELD = 128 << 20  # of all requests together, as in a worker
# Up to this size a request is served whatever the others hold.
ALLOWANCE = 64 << 10
SILENCE_SECONDS = 30.0  # a guess: the client has the whole message before it starts

_PARAMETERS = ("client", "client_name", "helo", "mail_from", "rcpt_to", "queue_id", "login")
_held = 0


def routes(pipeline: Pipeline, teach: Learn) -> list[web.RouteDef]:
    async def scan(request: web.Request) -> web.Response:
        envelope = _envelope(request)
        outcome = await pipeline.process(await read_message(request), envelope, "http")
        if outcome.deferral:
            pipeline.log(outcome, outcome.reply.decode())
            raise web.HTTPServiceUnavailable(**_error(outcome.deferral))
        pipeline.log(outcome, "answered")
        return web.json_response(outcome.answer())

    async def learn(order: Order, request: web.Request) -> web.Response:
        require(request)
        raw = await read_message(request)
        try:
            return web.json_response({"outcome": await teach(raw, order, "http")})
        except SpamfilterError as error:
            raise web.HTTPServiceUnavailable(**_error(str(error))) from None

    return [
        web.post("/api/v1/scan", scan),
        web.post("/api/v1/learn/ham", partial(learn, "ham")),
        web.post("/api/v1/learn/spam", partial(learn, "spam")),
        web.post("/api/v1/forget", partial(learn, "forget")),
    ]


async def read_message(request: web.Request) -> bytes:
    """The request's body, read as `train` reads a file. Raises the HTTP error that says why not."""
    if request.content_type.startswith("multipart/form-data"):
        raise web.HTTPUnsupportedMediaType(**_error("send the message as the body, not in a form"))
    raw = await _read_body(request)
    # Not left to aiohttp, which takes a gzip stream that is cut off for a whole one.
    if raw and request.headers.get("Content-Encoding", "identity").lower() != "identity":
        try:
            raw = inflate(raw, MAX_MESSAGE)
        except BadlyCompressed as error:
            raise web.HTTPBadRequest(**_error(str(error))) from None
        _hold(len(raw or b""))
    if raw and not raw.isspace():
        raw = _unpacked(raw)
    if raw is None:
        cause = _error(f"the message is larger than {MAX_MESSAGE} bytes")
        raise _final(web.HTTPRequestEntityTooLarge(MAX_MESSAGE, MAX_MESSAGE + 1, **cause))
    if not raw or raw.isspace():
        raise web.HTTPBadRequest(**_error("the body is empty. Send the message as the body."))
    return raw


def _unpacked(body: bytes) -> bytes | None:
    """None if it is too large."""
    try:
        raw = one_message(body)
    except SpamfilterError as error:
        raise web.HTTPUnsupportedMediaType(**_error(str(error))) from None
    if len(raw) > MAX_MESSAGE:
        return None
    if len(raw) > max(len(body), ALLOWANCE):
        _hold(len(raw))
    return raw


async def _read_body(request: web.Request) -> bytes | None:
    """None if it is too large."""
    size = request.content_length or 0
    content = io.BytesIO()
    try:
        while size <= MAX_MESSAGE and not request.content.at_eof():
            async with asyncio.timeout(SILENCE_SECONDS):
                piece = await request.content.readany()
            content.write(piece)
            size = content.tell()
            if size > ALLOWANCE:
                _hold(len(piece))
    except TimeoutError:
        raise _final(web.HTTPRequestTimeout(**_error("the message stopped coming"))) from None
    except (ConnectionError, HttpProcessingError, web.RequestPayloadError):
        raise _final(web.HTTPBadRequest(**_error("the body is cut off or badly encoded"))) from None
    return content.getvalue() if size <= MAX_MESSAGE else None


def _hold(size: int) -> None:
    """Counts `size` bytes until the request's task ends."""
    global _held

    def release(_: object) -> None:
        global _held
        _held -= size

    if _held + size > MAX_HELD:
        raise _final(web.HTTPServiceUnavailable(**_error("too much mail at once. Try again.")))
    if task := asyncio.current_task():
        _held += size
        task.add_done_callback(release)


def _envelope(request: web.Request) -> Envelope:
    query = request.query
    try:
        if unknown := set(query).difference(_PARAMETERS):
            raise ValueError(f"unknown parameter {min(unknown)!r}. Use {', '.join(_PARAMETERS)}.")
        single = {name: value for name, value in query.items() if name != "rcpt_to"}
        return described_envelope(rcpt_to=query.getall("rcpt_to", ()), **single)
    except ValueError as error:
        raise web.HTTPBadRequest(**_error(str(error))) from None


def _error(cause: str) -> dict[str, Any]:
    return {"text": json.dumps({"error": cause}), "content_type": "application/json"}


def _final(error: web.HTTPException) -> web.HTTPException:
    """The rest of the body will not be read, so the connection cannot serve another request."""
    error.force_close()
    return error
