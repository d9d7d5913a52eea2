"""Teaching from the network: TELL, the HTTP API and the dashboard all hand their message in here.

Learning waits for locks and needs a writable copy of the model, so one process of its own does it
and the listeners only wait. It is a writer like `train` or the trainer, and needs neither.

The way in is one end of a socket pair that the daemon's processes inherit, so it has no address for
anyone else to reach. Each request sends a new connection through it.
"""

import asyncio
import logging
import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from typing import Literal, TypeAlias

import msgspec

from spamfilter.errors import SpamfilterError
from spamfilter.rules.ruleset import Ruleset
from spamfilter.store.voting import VoteOutcome
from spamfilter.training.learner import Learner, LearnerSettings

log = logging.getLogger(__name__)

Order: TypeAlias = Literal["ham", "spam", "forget"]
Teach: TypeAlias = Callable[[bytes, Order, str], Awaitable[VoteOutcome]]  # `teach`, given its door

# A refit of the largest model may be ahead in the queue.
ANSWER_SECONDS = 300.0
# The sender may be in the middle of scans, each of which may take 10 s.
SENDER_SECONDS = 30.0
# How long the desk stays open after a lesson, since people move mail in bursts. A guess.
KEEP_SECONDS = 30.0
# How long a lesson may wait for a refit to end, and the time between two publications within one.
_REFIT_GAP = 0.5

_REQUEST = msgspec.msgpack.Decoder(tuple[Order, str, bytes])
_ANSWER = msgspec.msgpack.Decoder(tuple[VoteOutcome | None, str])


async def teach(door: socket.socket, raw: bytes, order: Order, source: str) -> VoteOutcome:
    """Learns or forgets one message. Raises SpamfilterError if that may not have happened.

    On return the lesson is on disk. Scans follow at once, or within a second during a burst.
    """
    loop = asyncio.get_running_loop()
    ours, theirs = socket.socketpair()
    with ours:
        ours.setblocking(False)
        try:
            with theirs:
                socket.send_fds(door, [b"."], [theirs.fileno()])
            async with asyncio.timeout(ANSWER_SECONDS):
                await loop.sock_sendall(ours, msgspec.msgpack.encode((order, source, raw)))
                ours.shutdown(socket.SHUT_WR)
                outcome, problem = _ANSWER.decode(await loop.sock_recv(ours, 1 << 16))
        except (OSError, msgspec.DecodeError):
            raise SpamfilterError("the teacher is busy or stopping. Try again.") from None
    if outcome is None:
        raise SpamfilterError(problem)
    return outcome


@asynccontextmanager
async def attend(
    site: LearnerSettings, ruleset: Ruleset, inside: socket.socket, when_idle: Callable[[], object]
) -> AsyncIterator[None]:
    """Serves the other end of `teach`'s door. It blocks the loop, so it needs its own process."""
    desk = _Desk(site, ruleset, inside, when_idle)
    loop = asyncio.get_running_loop()
    loop.add_reader(inside, desk.serve_next)
    yield
    loop.remove_reader(inside)
    desk.leave()


class _Desk:
    def __init__(
        self,
        site: LearnerSettings,
        ruleset: Ruleset,
        inside: socket.socket,
        when_idle: Callable[[], object],
    ) -> None:
        self._site, self._inside, self._when_idle = site, inside, when_idle
        inside.setblocking(False)
        self._teacher = Learner(site, self._refitting)
        self._teacher.ruleset = ruleset  # the workers' rules, whatever the files say by now
        self._unanswered: list[tuple[socket.socket, bytes]] = []
        # If no lesson comes first: a predecessor may have died with some unpublished.
        self._timer = asyncio.get_running_loop().call_later(1, self._publish)

    def serve_next(self) -> None:
        try:
            if self._take(self._teacher):
                self._publish()
        finally:
            self._answer()

    def leave(self) -> None:
        """Publishes what is waiting."""
        self._publish(at_once=True)
        self._timer.cancel()
        self._teacher.close()

    def _take(self, teacher: Learner) -> bool:
        """Obeys the next request. False if there is none; half of one teaches nothing."""
        with suppress(OSError, msgspec.DecodeError):
            for descriptor in socket.recv_fds(self._inside, 1, 1)[1]:
                with socket.socket(fileno=descriptor) as caller, caller.makefile("rb") as stream:
                    caller.settimeout(SENDER_SECONDS)
                    answer = _obey(teacher, *_REQUEST.decode(stream.read()))
                    self._unanswered.append((caller.dup(), msgspec.msgpack.encode(answer)))
                    return True
        return False

    def _answer(self) -> None:
        while self._unanswered:
            caller, answer = self._unanswered.pop()
            with caller, suppress(OSError):  # a sender that has gone away needs no answer
                caller.sendall(answer)

    @contextmanager
    def _refitting(self, total: int) -> Iterator[Callable[[int], None]]:
        """A refit can take a minute, so lessons are taken meanwhile, on another connection."""
        start = due = time.monotonic() + _REFIT_GAP
        unpublished = True

        def step(done: int) -> None:
            nonlocal due, unpublished
            if time.monotonic() < start:
                return
            unpublished |= self._take(aside)
            if unpublished and time.monotonic() >= due:
                self._teacher.writer.interject(aside.writer.ledger)
                due, unpublished = time.monotonic() + _REFIT_GAP, False
            self._answer()

        with closing(Learner(self._site)) as aside:
            aside.ruleset = self._teacher.ruleset
            yield step

    def _publish(self, at_once: bool = False) -> None:
        """Each publication writes the whole tables, so the lessons of a burst share one."""
        writer, wait = self._teacher.writer, KEEP_SECONDS
        try:
            wait = writer.due_in()
            if not wait or (at_once and wait < KEEP_SECONDS):
                wait = KEEP_SECONDS
                writer.publish()
                wait = max(1.0, writer.due_in())  # a cluster has yet to hear of a refit's lessons
        except SpamfilterError as error:
            log.error("what was taught is kept, but not yet in force: %s", error)
        self._timer.cancel()
        step = self._publish if wait < KEEP_SECONDS else self._when_idle
        self._timer = asyncio.get_running_loop().call_later(min(wait, KEEP_SECONDS), step)


def _obey(
    teacher: Learner, order: Order, source: str, raw: bytes
) -> tuple[VoteOutcome | None, str]:
    try:
        if order == "forget":
            outcome = teacher.forget(raw, publish=False)
        else:
            outcome = teacher.teach(raw, order == "spam", source, publish=False)
    except SpamfilterError as error:
        log.error("a lesson from %r is lost: %s", source, error)
        return None, str(error)
    except Exception:
        log.exception("a lesson from %r is lost", source)
        return None, "internal error: see the daemon's log"
    log.info("taught by %r: %s: %s", source, order, outcome)
    return outcome, ""
