"""Requests to learn: TELL, the HTTP API and the dashboard all hand their message in here.

Learning waits for locks and needs a writable copy of the model, so the trainer does it and the
listeners only wait.

The way in is one end of a socket pair that the daemon's processes inherit, so it has no address for
anyone else to reach. Each request sends a new connection through it.
"""

import asyncio
import logging
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Literal, TypeAlias

import msgspec

from spamfilter.errors import SpamfilterError
from spamfilter.store.voting import VoteOutcome
from spamfilter.training import actions, tell
from spamfilter.training.learner import Learner
from spamfilter.training.mailbox_names import is_tell_user
from spamfilter.training.publish import Publisher

log = logging.getLogger(__name__)

# With `act`, the bytes are an actions.Action, and the source is the id under which it is recorded.
Order: TypeAlias = Literal["ham", "spam", "forget", "act"]
Learn: TypeAlias = Callable[[bytes, Order, str], Awaitable[VoteOutcome]]  # `teach`, with a socket

# A restore, or joining a cluster, may hold the state for minutes.
ANSWER_SECONDS = 300.0
# The sender may be in the middle of scans, each of which may take 10 s.
SENDER_SECONDS = 30.0

_REQUEST = msgspec.msgpack.Decoder(tuple[Order, str, bytes])
_ACTION = msgspec.msgpack.Decoder(actions.Action)
_ANSWER = msgspec.msgpack.Decoder(tuple[VoteOutcome | None, str])


async def teach(trainer: socket.socket, raw: bytes, order: Order, source: str) -> VoteOutcome:
    """Learns or forgets one message. Raises SpamfilterError if that may not have happened.

    On return the change is on disk. Scans follow at once, or within a second during a burst.
    """
    loop = asyncio.get_running_loop()
    ours, theirs = socket.socketpair()
    with ours:
        ours.setblocking(False)
        try:
            with theirs:
                socket.send_fds(trainer, [b"."], [theirs.fileno()])
            async with asyncio.timeout(ANSWER_SECONDS):
                await loop.sock_sendall(ours, msgspec.msgpack.encode((order, source, raw)))
                ours.shutdown(socket.SHUT_WR)
                outcome, problem = _ANSWER.decode(await loop.sock_recv(ours, 1 << 16))
        except (OSError, msgspec.DecodeError):
            raise SpamfilterError("the trainer is busy or stopping. Try again.") from None
    if outcome is None:
        raise SpamfilterError(problem)
    return outcome


def serve_next(requests: socket.socket, learner: Learner, publisher: Publisher) -> None:
    """Answers a request from the other end of `teach`'s socket. Half of one changes nothing."""
    with suppress(OSError, msgspec.DecodeError):
        for descriptor in socket.recv_fds(requests, 1, 1)[1]:
            with socket.socket(fileno=descriptor) as caller, caller.makefile("rb") as stream:
                caller.settimeout(SENDER_SECONDS)
                outcome, problem = _carry_out(learner, *_REQUEST.decode(stream.read()))
                if outcome:
                    publisher.learned(1, by_hand=True)
                    publisher.tend()
                caller.sendall(msgspec.msgpack.encode((outcome, problem)))


def _carry_out(
    learner: Learner, order: Order, source: str, raw: bytes
) -> tuple[VoteOutcome | None, str]:
    try:
        if order == "act":
            return _act(learner, source, _ACTION.decode(raw))
        if is_tell_user(source):
            outcome = tell.learn(
                learner, raw, None if order == "forget" else order == "spam", source
            )
        elif order == "forget":
            outcome = learner.forget(raw, publish=False)
        else:
            outcome = learner.teach(raw, order == "spam", source, publish=False)
    except SpamfilterError as error:
        log.error("a message from %r was not learned: %s", source, error)
        return None, str(error)
    except Exception:
        log.exception("a message from %r was not learned", source)
        return None, "internal error: see the daemon's log"
    log.info("trained by %r: %s: %s", source, order, outcome)
    return outcome, ""


def _act(learner: Learner, id: str, action: actions.Action) -> tuple[VoteOutcome | None, str]:
    try:
        outcome = actions.carry_out(learner, id, action)
    except SpamfilterError as error:  # most often a refusal, which the operator reads at once
        return None, str(error)
    log.info("changed in the dashboard: %s %s", action.__struct_config__.tag, id)
    return outcome, ""
