"""What a message's place in a mailbox teaches about the site's own categories.

Only the folders in `learning.category_folders` teach, under the names given there. So no name that
a user chose for a folder can reach anybody else's mail.
"""

from collections.abc import Callable, Sequence

from spamfilter.categories import in_ascii, is_within
from spamfilter.store import filings, voting
from spamfilter.store.changes import Filing, FilingKind
from spamfilter.store.ledger import Ledger
from spamfilter.training import delivery_headers
from spamfilter.training.categories import lesson_of
from spamfilter.training.folder_roles import category_of
from spamfilter.training.settings import LearningSettings


def lessons(
    before: str | None, category: str, junk: bool, was_delivered_here: Callable[[], bool]
) -> dict[str, FilingKind]:
    """By category, what it means that a message lies in the folder of `category`.

    That is empty for the inbox and Junk. `before` is the same for its last place, or None if this
    is its first.
    """
    found: dict[str, FilingKind] = {}
    moved = before is not None and before != category
    if before and moved:  # spam may be made to look like the category's honest mail
        found[before] = "" if junk else "rejected"
    if category and (moved or not was_delivered_here()):
        found[category] = "moved"
    return found


def is_delivered_to(category: str, raw: bytes, settings: LearningSettings) -> bool:
    """Whether we gave it that category, or its sender wrote to an address such as ann+Billing@."""
    head = delivery_headers.head_of(raw)
    given = delivery_headers.categories(head)
    details = delivery_headers.address_details(head)
    return any(is_within(each, in_ascii(category)) for each in given) or any(
        category_of(each, settings) == category for each in details
    )


def news(ledger: Ledger, wanted: Sequence[Filing], read: Callable[[], bytes]) -> list[Filing]:
    """Those of one source's filings of one message that would count, with their lessons."""
    if not wanted:
        return []
    identity, source = wanted[0].identity, wanted[0].source
    with ledger.reading():
        void = voting.void_until(ledger, identity, source, filing=True)
        own = (each for each in filings.of_message(ledger, identity) if each.source == source)
        known = {each.category: each.time for each in own}
    new = [each for each in wanted if each.time > max(void, known.get(each.category, void))]
    lesson = lesson_of(read()) if any(each.kind for each in new) else b""
    return [
        Filing(identity, source, each.category, each.kind, each.time, lesson if each.kind else b"")
        for each in new
    ]
