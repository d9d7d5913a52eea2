"""The dashboard's routes: the page, its files, and the JSON behind each view."""

import asyncio
import ctypes
import json
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from aiohttp import web
from msgspec import Meta, Struct

from spamfilter.facts import Envelope
from spamfilter.web.api import Services, read_message
from spamfilter.web.credential import CHALLENGE, CREDENTIAL, require
from spamfilter.web.views import learning, messages, overview, rules, what_if
from spamfilter.web.views.source import Json, WebSettings, open_source

T = TypeVar("T")

STATIC = Path(__file__).with_name("static")
# The machine's own table of types can be wrong, and a browser runs no module of the wrong type.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_NICENESS = 10  # a tenth of a worker's share of a busy core
_MAX_WAITING = 64
_C_LIBRARY = ctypes.CDLL(None)
_M_ARENA_MAX = -8  # from malloc.h
_MAX_SIGN_IN = 4096  # bytes


class _Period(Struct):
    period: Literal["hour", "day", "month"] = "day"
    offset: Annotated[int, Meta(ge=-24 * 60, le=24 * 60)] = 0


class _Search(Struct):
    q: Annotated[str, Meta(max_length=1000)] = ""
    only: Literal["all", "ham", "spam", "corrected"] = "all"
    before: Annotated[int, Meta(ge=1, le=1 << 62)] | None = None


class _Threshold(Struct):
    threshold: Annotated[float, Meta(ge=0, le=1e6)]


class Dashboard:
    def __init__(self, site: WebSettings, services: Services) -> None:
        self._site, self._services = site, services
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
            web.get("/dashboard/overview", self._overview),
            web.get("/dashboard/messages", self._messages),
            web.get("/dashboard/messages/{id:[0-9]{1,18}}", self._message),
            web.get("/dashboard/learning", self._private(learning.learning)),
            web.get("/dashboard/rules", self._private(rules.rules)),
            web.get("/dashboard/what-if", self._private(what_if.what_if)),
            web.get("/dashboard/what-if/flips", self._flips),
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

    async def _overview(self, request: web.Request) -> web.Response:
        asked = _query(request, _Period)
        return await self._answer(overview.overview, asked.period, asked.offset)

    async def _messages(self, request: web.Request) -> web.Response:
        require(request)
        asked = _query(request, _Search)
        return await self._answer(messages.messages, asked.q, asked.only, asked.before)

    async def _message(self, request: web.Request) -> web.Response:
        require(request)
        return await self._answer(messages.message, int(request.match_info["id"]))

    async def _flips(self, request: web.Request) -> web.Response:
        require(request)
        return await self._answer(what_if.flips, _query(request, _Threshold).threshold)

    async def _try(self, request: web.Request) -> web.Response:
        require(request)
        raw = await read_message(request)
        outcome = await self._services.pipeline.process(raw, Envelope(), "dashboard", trial=True)
        return await self._answer(messages.trial, outcome)

    def _private(self, view: Callable[..., Json]) -> Callable[[web.Request], Any]:
        async def handle(request: web.Request) -> web.Response:
            require(request)
            return await self._answer(view)

        return handle

    async def _answer(self, view: Callable[..., Json | None], *arguments: object) -> web.Response:
        pipeline = self._services.pipeline
        model = pipeline.tables.current()

        def work() -> str:
            with open_source(self._site, pipeline.ruleset, model) as source:
                answer = view(source, *arguments)
            if answer is None:
                raise web.HTTPNotFound(text="This message is no longer in the history.\n")
            # Not msgspec's encoder, which refuses the lone surrogates that stand for bad bytes.
            return json.dumps(msgspec.to_builtins(answer))

        if self._waiting >= _MAX_WAITING:
            raise web.HTTPTooManyRequests(text="The dashboard is busy. Try again.\n")
        self._waiting += 1
        try:
            text = await asyncio.get_running_loop().run_in_executor(self._thread, work)
        finally:
            self._waiting -= 1
            self._thread.submit(_give_memory_back)
        return web.json_response(text=text)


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


def _query(request: web.Request, shape: type[T]) -> T:
    try:
        return msgspec.convert(dict(request.query), shape, strict=False)
    except msgspec.ValidationError as error:
        raise web.HTTPBadRequest(text=f"{error}\n") from None
