"""Which label a message in a mailbox gets, and when. It consults no file, database or clock.

The filter must not learn its own verdicts back, nor take mail that nobody has seen as checked.
"""

from msgspec import Struct, structs

from spamfilter.store.changes import Rank
from spamfilter.verdict import Verdict

DAY = 86400.0
WEEK = 7 * DAY


class RecordedVerdict(Struct, frozen=True, array_like=True):
    """What we made of a message when it was delivered."""

    spam: bool
    sure: bool = False  # it scored twice the threshold

    @classmethod
    def of(cls, verdict: Verdict) -> "RecordedVerdict":
        return cls(verdict.spam, verdict.score >= 2 * verdict.threshold)


class MessageState(Struct, frozen=True, array_like=True):
    """Where one delivered message has been, within one mailbox. Trash is no part of it."""

    junk: bool  # the side that it was last put on
    folder: int
    found: float  # when it came to that side; 0 if it was there before we looked
    verdict: RecordedVerdict | None = None  # None if we never scanned it
    moved: float = 0.0  # when it last changed folders, or was seen to be delivered
    crossed: bool = False  # it came from the other side
    rescued: bool = False  # it has been taken out of Junk
    steered: bool = False  # its sender chose the folder, by an address such as ann+Junk@
    category: str | None = None  # that of its last folder: see category_moves.py


class LabelDecision(Struct, frozen=True):
    spam: bool
    rank: Rank
    due: float  # not before this
    cast: float  # the vote's time. It is the same at every rescan, so that `forget` lasts
    mistake: bool = False  # of ours


def follow(state: MessageState, junk: bool, folder: int, found: float) -> MessageState | None:
    """The state once a copy of the message, first seen at `found`, lies in `folder`.

    None if the copy says nothing, because the message has been put on the other side since.
    """
    if junk == state.junk:
        if folder == state.folder or found <= max(state.found, state.moved):
            return state
        return structs.replace(state, folder=folder, moved=found)
    if found == state.found == 0:  # it was on both sides from the start, which is no move
        return structs.replace(state, junk=junk, folder=folder)
    if found <= state.found:
        return None
    rescued = state.rescued or not junk
    return MessageState(
        junk, folder, found, state.verdict, found, True, rescued, category=state.category
    )


def decide(state: MessageState, seen: bool, arrived: float) -> LabelDecision | None:
    """The label that the message gets if it stays where it is, or None if it is not learned."""
    verdict = state.verdict
    if state.steered:
        return None
    if _is_correction(state):
        mistake = verdict is not None and verdict.spam != state.junk
        return LabelDecision(state.junk, Rank.CORRECTION, 0.0, state.found or arrived, mistake)
    if not state.junk:
        wait = DAY if seen and not (verdict and verdict.spam) else None
    elif seen or verdict is None:
        wait = DAY
    else:
        wait = WEEK if verdict.sure else None
    if wait is None:
        return None
    return LabelDecision(state.junk, Rank.PASSIVE, arrived + wait, max(arrived, state.moved))


def _is_correction(state: MessageState) -> bool:
    if not state.junk:
        return state.crossed
    if state.verdict is None:
        return state.crossed
    # Mail programs move flagged mail to Junk by themselves, so that move alone says nothing.
    return state.rescued or not state.verdict.spam
