"""The dashboard's routes: the page, its files, and the JSON behind each view."""

import asyncio
import ctypes
import json
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
from aiohttp import web
from msgspec import Meta, Struct

from spamfilter.pipeline import Pipeline
from spamfilter.rules.rule import Points
from spamfilter.store.history.records import History
from spamfilter.store.ledger import Ledger, peek
from spamfilter.web.api import read_message
from spamfilter.web.credential import CHALLENGE, CREDENTIAL, require
from spamfilter.web.views import (
    changes,
    learning,
    mailboxes,
    messages,
    outgoing,
    overview,
    quarantine,
    rule,
    rules,
    trial,
    what_if,
)
from spamfilter.web.views.source import Json, Source, WebSettings

View = Callable[..., Json | None]
T = TypeVar("T")

STATIC = Path(__file__).with_name("static")
# The machine's own table of types can be wrong, and a browser runs no module of the wrong type.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_NICENESS = 10  # a tenth of a worker's share of a busy core
_MAX_WAITING = 64
_CATCH_UP_SECONDS = 20.0  # writing the model file takes about a second
_C_LIBRARY = ctypes.CDLL(None)
_M_ARENA_MAX = -8  # from malloc.h
_MAX_SIGN_IN = 4096  # bytes
_MESSAGE = "messages/{id:[0-9]{1,18}}"
_Text = Annotated[str, Meta(max_length=1000)]
_Id = Annotated[int, Meta(ge=1, le=1 << 62)]


class _NoQuery(Struct):
    pass


class _Period(Struct):
    period: Literal["hour", "day", "month"] = "day"
    offset: Annotated[int, Meta(ge=-24 * 60, le=24 * 60)] = 0


class _Search(Struct):
    q: _Text = ""
    only: Literal["all", "ham", "spam", "corrected"] = "all"
    before: _Id | None = None


class _Folders(Struct):
    q: _Text = ""
    limit: Annotated[int, Meta(ge=1, le=1 << 20)] = 12


class _Threshold(Struct):
    threshold: Annotated[float, Meta(ge=0, le=1e6)]
    only: Literal["all", "ham", "spam"] = "all"
    before: _Id | None = None


class _Rule(Struct):
    name: _Text


class _RulePoints(_Rule):
    points: Points
    before: _Id | None = None


class _Held(Struct):
    q: _Text = ""
    to: _Text = ""
    before: _Text = ""


class _Words(Struct):
    q: _Text = ""


class _Mailbox(Struct):
    to: _Text


class _MailboxMail(_Mailbox):
    before: _Id | None = None


class _Skip(Struct):
    skip: Annotated[int, Meta(ge=0)] = 0


# What needs the credential, by its path under /dashboard/.
_PRIVATE: dict[str, tuple[View, type[Struct]]] = {
    "messages": (messages.messages, _Search),
    _MESSAGE: (messages.message, _NoQuery),
    f"{_MESSAGE}/choices": (changes.choices, _NoQuery),
    "learning": (learning.learning, _Folders),
    "rules": (rules.rules, _NoQuery),
    "rule": (rule.rule, _Rule),
    "rule/flips": (rule.flips, _RulePoints),
    "what-if": (what_if.what_if, _NoQuery),
    "what-if/flips": (what_if.flips, _Threshold),
    "quarantine": (quarantine.quarantine, _Held),
    "mailboxes": (mailboxes.mailboxes, _Words),
    "mailbox": (mailboxes.mailbox, _Mailbox),
    "mailbox/mail": (mailboxes.mail, _MailboxMail),
    "outgoing": (outgoing.outgoing, _NoQuery),
    "changes": (changes.changes, _Skip),
}


class Dashboard:
    def __init__(self, site: WebSettings, pipeline: Pipeline) -> None:
        self._site, self._pipeline = site, pipeline
        # One view at a time, on a thread that is made when first needed and yields to the workers.
        self._thread = ThreadPoolExecutor(1, initializer=os.nice, initargs=(_NICENESS,))
        self._waiting = 0
        with suppress(AttributeError):  # glibc does not trim the end of a thread's own heap
            _C_LIBRARY.mallopt(_M_ARENA_MAX, 1)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/", self._page),
            web.get(r"/static/{name:(?:\w+/)?[\w-]+(?:\.\w+)+}", _file),
            web.get("/dashboard/access", self._access),
            web.post("/dashboard/sign-in", _sign_in),
            web.get("/dashboard/overview", partial(self._public, overview.overview, _Period)),
            *(
                web.get(f"/dashboard/{path}", partial(self._private, *view))
                for path, view in _PRIVATE.items()
            ),
            web.post("/dashboard/try", self._try),
        ]

    async def _page(self, request: web.Request) -> web.Response:
        page = web.Response(
            text=(STATIC / "index.html").read_text("utf-8"), content_type="text/html"
        )
        if not (self._site.http.listen.is_local or request.app[CREDENTIAL].admits(request)):
            page.set_status(401)  # a browser still runs it, and it asks for the password
            page.headers.update(CHALLENGE)
        return page

    async def _access(self, request: web.Request) -> web.Response:
        credential = request.app[CREDENTIAL]
        return web.json_response(
            {
                "signed_in": credential.admits(request),
                "password": credential.has_password,
                "counts_are_open": self._site.http.listen.is_local,
            }
        )

    async def _public(self, view: View, query: type[Struct], request: web.Request) -> web.Response:
        """`view` is given the numbers in the path, and then the fields of `query`."""
        try:
            asked = msgspec.convert(dict(request.query), query, strict=False)
        except msgspec.ValidationError as error:
            raise web.HTTPBadRequest(text=f"{error}\n") from None
        numbers = map(int, request.match_info.values())
        return await self._answer(view, *numbers, *msgspec.structs.astuple(asked))

    async def _private(self, view: View, query: type[Struct], request: web.Request) -> web.Response:
        require(request)
        return await self._public(view, query, request)

    async def _try(self, request: web.Request) -> web.Response:
        require(request)
        raw = await read_message(request)
        current = "taught" not in request.query or await self._catch_up()
        envelope = await self._ask(trial.envelope, raw, request.query.get("to", ""))
        outcome = await self._pipeline.process(raw, envelope, "dashboard", trial=True)
        return await self._answer(trial.trial, outcome, current)

    async def _catch_up(self) -> bool:
        """Waits for the model to hold all that is learned by now. False if that takes too long."""
        wanted = await asyncio.to_thread(peek, self._site.state_dir, Ledger.position) or 0
        with suppress(TimeoutError):
            async with asyncio.timeout(_CATCH_UP_SECONDS):
                while self._pipeline.tables.position < wanted:
                    await asyncio.sleep(0.02)
                    self._pipeline.tables.refresh()
        return self._pipeline.tables.position >= wanted

    async def _answer(self, view: View, *arguments: object) -> web.Response:
        def encoded(source: Source) -> str:
            if (answer := view(source, *arguments)) is None:
                raise web.HTTPNotFound(text="This message is no longer in the history.\n")
            # Not msgspec's encoder, which refuses the lone surrogates that stand for bad bytes.
            return json.dumps(msgspec.to_builtins(answer))

        return web.json_response(text=await self._ask(encoded))

    async def _ask(self, question: Callable[..., T], *arguments: object) -> T:
        """Calls `question` with a Source and `arguments`, on the dashboard's thread."""
        site, pipeline = self._site, self._pipeline
        pipeline.follow_state()
        known = (
            pipeline.loaded_rules,
            pipeline.overrides,
            pipeline.policy,
            pipeline.tables.current(),
        )

        def work() -> T:
            # Nothing stays open between requests, so that an idle dashboard holds no cache.
            with closing(History(site.state_dir, site.history.subjects)) as history:
                return question(Source(site, *known, history), *arguments)

        if self._waiting >= _MAX_WAITING:
            raise web.HTTPTooManyRequests(text="The dashboard is busy. Try again.\n")
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)
        finally:
            self._waiting -= 1
            self._thread.submit(_give_memory_back)


def _give_memory_back() -> None:
    with suppress(AttributeError):  # glibc would keep what a long history's arrays have freed
        _C_LIBRARY.malloc_trim(0)


async def _file(request: web.Request) -> web.FileResponse:
    path = STATIC / request.match_info["name"]
    if path.suffix not in _TYPES:
        raise web.HTTPNotFound
    kind = f"{_TYPES[path.suffix]}; charset=utf-8"
    return web.FileResponse(path, headers={"Content-Type": kind, "Cache-Control": "no-cache"})


async def _sign_in(request: web.Request) -> web.Response:
    offered = await request.clone(client_max_size=_MAX_SIGN_IN).read()
    key = request.app[CREDENTIAL].sign_in(offered.decode(errors="replace").strip())
    return web.json_response({"key": key})
