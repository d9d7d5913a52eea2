"""Guards against a mistyped `state_dir`, with which the daemon would drop what it has learned."""

import logging
from pathlib import Path

from spamfilter.errors import SpamfilterError
from spamfilter.monitoring import metrics
from spamfilter.store.ledger import learned_counts
from spamfilter.store.state_files import StateError

log = logging.getLogger(__name__)


def announce(state_dir: Path) -> None:
    """At a start, says so if the state is empty."""
    if _is_empty(state_dir):
        log.warning(
            "starting with a new, empty state in %s: nothing is learned there, so the rules alone "
            "score. If you have trained this filter before, correct state_dir and reload.",
            state_dir,
        )


def check_change(old: Path, new: Path) -> None:
    """At a reload, raises SpamfilterError if it would swap a trained model for none."""
    if new == old or any(learned_counts(new).values()):
        return
    # The workers miss their model if its folder has been moved already.
    if not _is_empty(old) or metrics.MODEL_UNREADABLE.read():
        raise SpamfilterError(
            f"state_dir: nothing is learned in {new}, so the model of {old} would be dropped. "
            "Correct state_dir, or copy the state there. To begin with an empty one, restart."
        )


def _is_empty(state_dir: Path) -> bool:
    try:
        return not any(learned_counts(state_dir).values())
    except StateError:  # the gauges tell of this, and mail flows meanwhile
        return False
