"""Puts a message that a listener has scanned into the quarantine, for those who want it there."""

import asyncio
import logging
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from spamfilter import headers
from spamfilter.errors import SpamfilterError
from spamfilter.monitoring import metrics
from spamfilter.outcome import ScanOutcome
from spamfilter.pipeline import Pipeline
from spamfilter.policy import SITE, Action, for_one_copy
from spamfilter.quarantine import seal
from spamfilter.quarantine.entry import Addressee, Held, new_id
from spamfilter.quarantine.settings import QuarantineSettings
from spamfilter.quarantine.store import Quarantine
from spamfilter.store.history.deliveries import HELD
from spamfilter.verdict import Hit

log = logging.getLogger(__name__)

NO_ROOM = b"452 4.3.1 The message cannot be stored at present, try again later"
_MAX_TEXT = 1000
_QUIET_SECONDS = 60.0  # between warnings


class Hold(NamedTuple):
    """What became of a message, by its recipients' places."""

    id: str  # empty if it is held for nobody
    held: list[int]
    others: list[int]
    rest: ScanOutcome  # what the others get

    @property
    def reply(self) -> bytes:
        return f"{HELD}{self.id}".encode()


class Holder:
    def __init__(self, state_dir: Path, settings: QuarantineSettings, pipeline: Pipeline) -> None:
        self._state_dir, self._limit, self._pipeline = state_dir, settings.max_bytes, pipeline
        self._quarantine = Quarantine(state_dir)
        self._quiet_until = 0.0

    async def hold(
        self,
        outcome: ScanOutcome,
        recipients: Sequence[str],
        commands: Sequence[bytes] = (),
        forwarded: Mapping[bytes, bytes] | None = None,
    ) -> Hold:
        """Returns once the message is synced to disk, or is known not to fit.

        `commands` are MAIL and each recipient's RCPT. The caller then serves the others, and calls
        `settle`. In this order a failure can be undone, so that the client's retry doubles nothing.
        """
        decisions = outcome.decisions
        places = [place for place, to in enumerate(recipients) if decisions[to].hold]
        others = [place for place, to in enumerate(recipients) if not decisions[to].hold]
        if not places:
            return Hold("", [], others, outcome)
        mail, *rcpts = commands or [b""] * (len(recipients) + 1)
        addressees = tuple(Addressee(recipients[place], rcpts[place]) for place in places)
        held = _describe(outcome, addressees, mail, forwarded or {})
        try:
            await asyncio.to_thread(self._add, held, outcome.raw)
        except (SpamfilterError, RuntimeError) as error:  # or there is no thread to be had
            return self.decline(outcome, recipients, str(error))
        if others:
            left = {to: decisions[to] for to in (SITE, *(recipients[place] for place in others))}
            # A refusal would take it from those for whom it is held, too.
            theirs = for_one_copy(left)._replace(action=Action.DELIVER, reply=b"")
            outcome = self._pipeline.apply(theirs, structs.replace(outcome))
            outcome.addressees = tuple(recipients[place] for place in others)
        return Hold(held.id, places, others, outcome)

    def decline(self, outcome: ScanOutcome, recipients: Sequence[str], cause: str) -> Hold:
        """For a message that cannot be held: spam is delivered flagged, and a virus deferred."""
        metrics.QUARANTINE.add("not_held")
        if time.monotonic() > self._quiet_until:
            self._quiet_until = time.monotonic() + _QUIET_SECONDS
            log.warning("not quarantined, so spam is delivered flagged and viruses wait: %s", cause)
        if any(outcome.decisions[to].virus and outcome.decisions[to].hold for to in recipients):
            outcome = structs.replace(outcome, action=Action.DEFER, reply=NO_ROOM)
        return Hold("", [], list(range(len(recipients))), outcome)

    async def settle(self, hold: Hold, outcome: ScanOutcome, acknowledged: bool) -> None:
        """Logs the held copy. If the client does not hear 250, it still has it, so ours goes."""
        if not hold.id:
            return
        if acknowledged:
            metrics.QUARANTINE.add("held")
            if hold.others:
                everyone = outcome.addressees or outcome.envelope.recipients
                held = tuple(everyone[place] for place in hold.held)
                outcome = structs.replace(outcome, further=True, addressees=held)
            self._pipeline.log(outcome, hold.reply.decode())
            return
        try:
            await asyncio.to_thread(self._quarantine.delete, hold.id)
        except SpamfilterError as error:
            log.warning("%s may be held twice when its sender tries again: %s", hold.id, error)

    def _add(self, held: Held, raw: bytes) -> None:
        self._quarantine.add(held, raw, self._limit)
        with suppress(OSError):  # a release then has no seal, and is scanned if it comes back
            seal.make_key(self._state_dir)


def _describe(
    outcome: ScanOutcome,
    addressees: tuple[Addressee, ...],
    mail: bytes,
    forwarded: Mapping[bytes, bytes],
) -> Held:
    message, envelope, now = outcome.message, outcome.envelope, time.time()
    decisions = [outcome.decisions[to.address] for to in addressees]
    verdict = min((decision.verdict for decision in decisions), key=lambda it: it.score)
    return Held(
        id=new_id(now),
        time=now,
        via=outcome.via,
        sender=envelope.sender or "",
        addressees=addressees,
        author=_clean(message.sender.address if message else ""),
        subject=_clean(message.subject if message else ""),
        message_id=_clean(message.headers.get("message-id", "") if message else ""),
        score=verdict.score,
        # Without their excerpts, which can name whoever corrected a near copy.
        tests=tuple(
            Hit(it.name, it.points, it.description) for it in headers.printed_hits(verdict)
        ),
        virus=_clean(max(decision.virus for decision in decisions)),
        queue_id=envelope.queue_id,
        login=envelope.login,
        command=mail,
        forwarded=tuple(forwarded.items()),
    )


def _clean(text: str) -> str:
    """Short, and without the lone surrogates that JSON cannot hold."""
    return text[:_MAX_TEXT].encode(errors="replace").decode()
