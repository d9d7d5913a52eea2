"""The mailboxes that need the operator's eye, for `status`, `doctor`, the dashboard and metrics."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from spamfilter.store import voting
from spamfilter.store.ledger import peek
from spamfilter.training.mailbox_names import is_tell_user
from spamfilter.training.maildirs.report import FolderReport
from spamfilter.training.settings import LearningSettings

_NAMED = 5  # in one sentence


class MailboxReport(Struct, frozen=True):
    addresses: dict[str, tuple[str, ...]]  # by mailbox, its own first
    without_address: list[str]
    disagreeing: list[str]

    def problems(self) -> list[str]:
        return [
            f"{mailbox}: this mailbox's moves to and from Junk disagree with everyone else's. "
            "Ask its owner, or add it to learning.exclude."
            for mailbox in self.disagreeing
        ]

    def advice(self) -> str:
        """About the mailboxes without an address, if there are any."""
        if not (names := self.without_address):
            return ""
        more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
        return (
            f"No address is known yet for {', '.join(names[:_NAMED])}{more}, so moves there are "
            "learned but cannot be personal. If the next delivery does not mend that, set "
            "learning.addresses."
        )


def read_mailboxes(
    state_dir: Path, settings: LearningSettings, folders: Iterable[FolderReport] = ()
) -> MailboxReport:
    """Raises StateError."""
    lists = {each.source: each.addresses for each in peek(state_dir, voting.address_lists) or ()}
    watched = {folder.source for folder in folders if folder.kind not in ("ham", "spam")}
    known = {name: lists.get(name, ()) for name in sorted({*watched, *filter(is_tell_user, lists)})}
    known = {name: own for name, own in known.items() if not settings.excludes(name, own)}
    return MailboxReport(
        {name: own for name, own in known.items() if own},
        [name for name, own in known.items() if not own],
        peek(state_dir, voting.disagreeing) or [],
    )
