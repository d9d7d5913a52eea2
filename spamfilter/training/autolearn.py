"""What a message in a mailbox teaches, and when. No file, database or clock is consulted here.

The filter must not learn its own verdicts back, nor take mail that nobody has seen for a judgement.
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
    call: RecordedVerdict | None = None  # None if we never scanned it
    moved: float = 0.0  # when it last changed folders, or was seen to be delivered
    crossed: bool = False  # it came from the other side
    rescued: bool = False  # it has been taken out of Junk
    steered: bool = False  # its sender chose the folder, by an address such as ann+Junk@


class LabelDecision(Struct, frozen=True):
    spam: bool
    rank: Rank
    due: float  # not before this
    cast: float  # the vote's time. It is the same at every rescan, so that forgetting lasts
    mistake: bool = False  # of ours


def follow(story: MessageState, junk: bool, folder: int, found: float) -> MessageState | None:
    """The story once a file of the message, first seen at `found`, lies in `folder`.

    None if the file says nothing, because the message has been put on the other side since.
    """
    if junk == story.junk:
        if folder == story.folder or found <= max(story.found, story.moved):
            return story
        return structs.replace(story, folder=folder, moved=found)
    if found == story.found == 0:  # it was on both sides from the start, which is no move
        return structs.replace(story, junk=junk, folder=folder)
    if found <= story.found:
        return None
    rescued = story.rescued or not junk
    return MessageState(junk, folder, found, story.call, found, crossed=True, rescued=rescued)


def lesson(story: MessageState, seen: bool, arrived: float) -> LabelDecision | None:
    """What the message teaches if it stays as it is. `arrived` is its file's time."""
    call = story.call
    if story.steered:
        return None
    if _is_correction(story):
        mistake = call is not None and call.spam != story.junk
        return LabelDecision(story.junk, Rank.CORRECTION, 0.0, story.found or arrived, mistake)
    if not story.junk:
        wait = DAY if seen and not (call and call.spam) else None
    elif seen or call is None:
        wait = DAY
    else:
        wait = WEEK if call.sure else None
    if wait is None:
        return None
    return LabelDecision(story.junk, Rank.PASSIVE, arrived + wait, max(arrived, story.moved))


def _is_correction(story: MessageState) -> bool:
    if not story.junk:
        return story.crossed
    if story.call is None:
        return story.crossed
    # Mail programs move flagged mail to Junk by themselves, so that move alone says nothing.
    return story.rescued or not story.call.spam
