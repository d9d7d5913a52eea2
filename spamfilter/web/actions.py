"""The dashboard's requests that change something. Each needs the credential, also on loopback.

The credential is a header that only our own page sends, so no other site can make these requests.
"""

import asyncio
import logging
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import closing
from functools import partial
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from aiohttp import web
from msgspec import Meta, Struct

from spamfilter.checks.list_advice import notes
from spamfilter.errors import SpamfilterError
from spamfilter.message.identity import identify
from spamfilter.message.printable import printable
from spamfilter.pipeline import Pipeline
from spamfilter.quarantine.release import release
from spamfilter.quarantine.sending import Routes
from spamfilter.quarantine.store import Quarantine
from spamfilter.rules.overrides import THRESHOLD
from spamfilter.rules.rule import MAX_POINTS, Points, is_part
from spamfilter.store import change_log, lists_file, sender_entries, voting
from spamfilter.store.change_log import Entry
from spamfilter.store.changes import Listed
from spamfilter.store.ledger import peek
from spamfilter.training.actions import Action, ListSender, Mark, SetOverride, Undo
from spamfilter.training.mailbox_names import user_of
from spamfilter.training.service import Learn
from spamfilter.web.api import read_message
from spamfilter.web.credential import require
from spamfilter.web.views.outgoing import open_logins
from spamfilter.web.views.source import Json, WebSettings

log = logging.getLogger(__name__)

_MAX_REQUEST = 1 << 16  # bytes
_Asked = TypeVar("_Asked", bound=Struct)


class _Mark(Struct, forbid_unknown_fields=True):
    message: Annotated[int, Meta(ge=1, le=1 << 62)]
    label: Literal["ham", "spam"] | None
    recipient: str = ""


class _Sender(Struct, forbid_unknown_fields=True):
    sender: str
    kind: sender_entries.Kind | None
    recipient: str = ""


class _Points(Struct, forbid_unknown_fields=True):
    rule: str
    points: Points | None


class _Threshold(Struct, forbid_unknown_fields=True):
    threshold: Annotated[float, Meta(gt=0, le=MAX_POINTS)] | None


class _Named(Struct, forbid_unknown_fields=True):
    name: str


class _Held(_Named):
    recipients: tuple[str, ...] = ()  # none for all
    force: bool = False  # even a virus
    again: bool = False  # even if a release that was cut off may have arrived


class Actions:
    """An answer has the `id` under which the change is recorded, if it changed anything."""

    def __init__(self, site: WebSettings, pipeline: Pipeline, teach: Learn, routes: Routes) -> None:
        self._site, self._pipeline, self._teach, self._routes = site, pipeline, teach, routes

    def routes(self) -> list[web.RouteDef]:
        handlers: dict[str, tuple[type[Struct], Callable[[Any], Awaitable[Json]]]] = {
            "mark": (_Mark, self._mark),
            "sender": (_Sender, self._sender),
            "points": (_Points, self._points),
            "threshold": (_Threshold, self._threshold),
            "undo": (_Named, self._undo),
            "release": (_Held, self._release),
            "delete": (_Held, lambda asked: asyncio.to_thread(self._delete, asked)),
            "lift": (_Named, lambda asked: asyncio.to_thread(self._lift, asked)),
        }
        return [
            web.post("/dashboard/teach/{label:ham|spam|forget}", self._teach_file),
            *(
                web.post(f"/dashboard/change/{name}", partial(_handle, *handler))
                for name, handler in handlers.items()
            ),
        ]

    async def _teach_file(self, request: web.Request) -> web.Response:
        require(request)
        labels: dict[str, Literal["ham", "spam"]] = {"ham": "ham", "spam": "spam"}
        mark = Mark(labels.get(request.match_info["label"]), raw=await read_message(request))
        return web.json_response(await self._ask(mark))

    async def _ask(self, action: Action) -> Json:
        id = _new_id()
        outcome = await self._teach(msgspec.msgpack.encode(action), "act", id)
        if not isinstance(action, Mark):  # so that every process has seen it when we say so
            await asyncio.sleep(lists_file.CHECK_INTERVAL)
        entries = await asyncio.to_thread(change_log.read, self._site.state_dir)
        return {"id": id if any(entry.id == id for entry in entries) else None, "outcome": outcome}

    async def _mark(self, asked: _Mark) -> Json:
        return await self._ask(Mark(asked.label, asked.recipient, asked.message))

    async def _sender(self, asked: _Sender) -> Json:
        answer = await self._ask(ListSender(asked.kind, asked.sender, asked.recipient))
        if not asked.kind:
            return answer
        entry = Listed(sender_entries.checked_sender(asked.sender), asked.recipient, asked.kind, 0)
        return answer | {"notes": notes(entry, self._site.senders, self._site.dns.enabled)}

    async def _points(self, asked: _Points) -> Json:
        names = {rule.name for rule in self._pipeline.loaded_rules.all if not is_part(rule.name)}
        if asked.rule not in names and (asked.points is not None or asked.rule == THRESHOLD):
            raise SpamfilterError(f"{printable(asked.rule[:64])} is no rule, so it has no points.")
        return await self._ask(SetOverride(asked.rule, asked.points))

    async def _threshold(self, asked: _Threshold) -> Json:
        same = asked.threshold == self._site.threshold  # then later edits of the file should count
        return await self._ask(SetOverride(THRESHOLD, None if same else asked.threshold))

    async def _undo(self, asked: _Named) -> Json:
        return await self._ask(Undo(asked.name))

    async def _release(self, asked: _Held) -> Json:
        state_dir = self._site.state_dir
        done = await asyncio.to_thread(
            release,
            *(Quarantine(state_dir), self._routes, asked.name, asked.recipients),
            force=asked.force,
            again=asked.again,
        )
        if not done.delivered:
            raise SpamfilterError(" ".join(done.problems))
        id, problems = None, done.problems
        try:
            id = await asyncio.to_thread(
                self._record, "release", asked.name, done.delivered, identify(done.raw)
            )
            mailboxes = await asyncio.to_thread(peek, state_dir, voting.addresses)
            for source in done.teachers(mailboxes or {}):
                if not self._site.learning.excludes(source, [user_of(source)]):
                    await self._ask(Mark("ham", user_of(source), raw=done.raw))
        except SpamfilterError as error:
            problems = [*problems, f"It was delivered, but not learned: {error}"]
        return {"id": id, "delivered": done.delivered, "notes": problems}

    def _delete(self, asked: _Held) -> Json:
        Quarantine(self._site.state_dir).delete(asked.name, asked.recipients)
        return {"id": self._record("delete", asked.name, [*asked.recipients])}

    def _lift(self, asked: _Named) -> Json:
        with closing(open_logins(self._site)) as logins:
            if asked.name not in (login.login for login in logins.list(stopped=True)):
                raise SpamfilterError("This login is not stopped.")
            logins.lift(asked.name)
            late = [f"Other nodes follow once Redis is back. {logins.alone}"] * bool(logins.alone)
        return {"id": self._record("lift", asked.name, []), "notes": late}

    def _record(
        self,
        kind: Literal["release", "delete", "lift"],
        name: str,
        recipients: list[str],
        identity: bytes = b"",
    ) -> str:
        entry = Entry(
            id=_new_id(),
            time=time.time(),
            kind=kind,
            name=name,
            recipients=tuple(map(printable, recipients)),
            identity=identity,
        )
        change_log.add(self._site.state_dir, entry)
        log.info("changed in the dashboard: %s %s", kind, entry.id)
        return entry.id


async def _handle(
    kind: type[_Asked], handler: Callable[[_Asked], Awaitable[Json]], request: web.Request
) -> web.Response:
    require(request)
    try:
        body = await request.clone(client_max_size=_MAX_REQUEST).read()
        asked = msgspec.json.decode(body, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise web.HTTPBadRequest(text=f"{error}\n") from None
    try:
        return web.json_response(await handler(asked))
    except SpamfilterError as error:
        raise web.HTTPConflict(text=f"{error}\n") from None


def _new_id() -> str:
    return secrets.token_hex(8)
