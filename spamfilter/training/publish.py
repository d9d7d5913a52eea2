"""When the trainer writes the model file, and when it rebuilds the model.

The file is some 20 MB and is written whole, so the trainer writes it

- at once, if the ledger has an urgent change (see `changes.is_urgent`), whoever made it;
- at once, if the file is of no use, a rebuild was cut short, or the ledger needs compacting;
- every minute during an import from the folders, and when one ends that was of some weight;
- otherwise after five minutes, or an SSD would take terabytes a day.

The model of the site's own categories is made anew, in a thread, whenever their examples change.

A command needs no policy: it writes the file when it is done.
"""

import logging
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, nullcontext, suppress

from spamfilter.errors import SpamfilterError
from spamfilter.store import category_file, lists_file, replay, state_files, status
from spamfilter.store.writer import Store

log = logging.getLogger(__name__)

GAP = 0.5  # seconds between two writes, however urgent, so that a burst shares one
IMPORT_DELAY = 60.0
PASSIVE_DELAY = status.OVERDUE_SECONDS / 2
_NOTABLE = 0.01  # passive learning does not wait once it is this share of the model
_LOOK_EVERY = 1.0  # for damage, and for what other processes have left unwritten
_LONGEST_PAUSE = 30.0  # after a failure; the pause doubles for as long as it fails
_KEEP_MODEL = 30.0  # seconds in memory after a write, since people move mail in bursts. A guess.


class _Stopped(BaseException):
    """Ends a rebuild in mid-course. The next writer takes it up."""


class Publisher:
    """One thread calls `tend`. Any may call `learned` and `wake`, and set `importing`.

    A rebuild can take minutes, so it has a thread and a store of its own. Meanwhile corrections go
    into the model that it will replace.
    """

    def __init__(
        self,
        open_store: Callable[[replay.Progress], Store],
        wake: Callable[[], object] = lambda: None,
    ) -> None:
        self.store = open_store(replay.no_progress)
        self.wake = wake  # has `tend` called soon
        self.importing = False  # whether files are waiting to be read
        self.error: SpamfilterError | None = None  # why the last write failed
        self._open_store = open_store
        self._pool = ThreadPoolExecutor(1)
        self._rebuild: Future[None] | None = None
        self._fitter = ThreadPoolExecutor(1)
        self._fit: Future[None] | None = None
        self._closing = False
        self._first = True  # the file may be that of other settings
        self._counting = threading.Lock()  # for changes to the next two
        self._unwritten = 0  # messages that this process has learned
        self._wanted = False  # whether they are to be written as soon as no import is under way
        self._unreviewed = False  # whether it is still open if they call for a rebuild
        self._behind_since = math.inf
        self._not_before = self._pause = self._keep_until = 0.0

    def learned(self, count: int, *, by_hand: bool) -> None:
        """Notes that this process has put so many messages into the ledger."""
        with self._counting:
            self._unwritten += count
            self._wanted |= by_hand
        self.wake()

    def tend(self) -> float:
        """Does what is due, and gives the seconds until the next call. It logs its failures."""
        if (wait := self._not_before - time.monotonic()) > 0:
            return wait
        local = self.store.local
        try:
            if self._rebuild and self._rebuild.done():
                finished, self._rebuild = self._rebuild, None
                finished.result()
            wait = self.due_in()
            if not wait:
                self._publish()
            elif wait < math.inf and (self.importing or local is not self.store):
                local.advance()  # so that a correction has little to wait for
            elif time.monotonic() > self._keep_until:
                local.drop_model()
            self._tend_categories()
        except SpamfilterError as error:
            if str(error) != str(self.error):
                log.error("what was learned is kept, but the model file is not written: %s", error)
            self.error = error
            full = status.lack_of_room(local.state_dir, local.settings)
            self._pause = _LOOK_EVERY if full else min(2 * self._pause + GAP, _LONGEST_PAUSE)
            self._not_before = time.monotonic() + self._pause
            return self._pause
        if not self._rebuild:
            self.error, self._pause = None, 0.0
        return min(wait, _LOOK_EVERY)

    def due_in(self) -> float:
        """Seconds until the model file is to be written; infinite while it is up to date."""
        local, now = self.store.local, time.monotonic()
        if not state_files.inode(local.state_dir / state_files.LEDGER):
            # No state is made before there is something to learn, and a sound model file stays.
            self._first &= bool(state_files.inode(local.state_dir / state_files.MODEL_FILE))
            if not (self._first or local.is_damaged()):
                return math.inf
        lists_file.write(local.ledger)  # in case it was lost, or its writer was killed
        lag = local.lag()
        self._behind_since = min(now, self._behind_since) if lag.changes else math.inf
        if lag.urgent or not lag.usable:
            return 0.0
        if not (lag.rebuilding or self._rebuild):
            if self._first or lag.rebuild_due or local.needs_compaction():
                return 0.0
            notable = self._unwritten > _NOTABLE * lag.learned
            if not self.importing and (self._wanted or self._unreviewed or notable):
                return 0.0
        delay = IMPORT_DELAY if self.importing else PASSIVE_DELAY
        return max(0.0, self._behind_since + delay - now)

    def close(self) -> None:
        """Writes what this process has learned, and abandons a rebuild."""
        self._closing = True
        self._pool.shutdown()
        self._fitter.shutdown()
        with closing(self.store), suppress(SpamfilterError):
            if self._unwritten:
                self.store.update()

    def _publish(self) -> None:
        local = self.store.local
        if self.error and (full := status.lack_of_room(local.state_dir, local.settings)):
            raise state_files.StateError(full)
        # Only the process that learned asks for a rebuild, as only it knows whether more is coming.
        with self._counting:
            count, self._wanted = self._unwritten, False
        ours = self._unreviewed = bool(self._first or self._unreviewed or count)
        model = self.store.update()
        with self._counting:
            self._unwritten -= count
        self._not_before, self._behind_since = time.monotonic() + GAP, math.inf
        if count or not self._first:
            self._keep_until = self._not_before + _KEEP_MODEL
        lag = local.lag()
        if lag.rebuilding or self._rebuild:
            return
        review = ours and not self.importing
        self._first, self._unreviewed = False, ours and not review
        reorder = bool(review and model and model.wants_rebuild)
        if not model or reorder or lag.rebuild_due or (ours and model.settings != local.settings):
            self._rebuild = self._pool.submit(self._run_rebuild, "order" if reorder else "")
            self._rebuild.add_done_callback(lambda _: self.wake())

    def _tend_categories(self) -> None:
        local = self.store.local
        if self._fit and self._fit.done():
            finished, self._fit = self._fit, None
            finished.result()
        if self._fit or not state_files.inode(local.state_dir / state_files.LEDGER):
            return
        if category_file.is_due(local.ledger):
            self._fit = self._fitter.submit(self._run_fit)

    def _run_fit(self) -> None:
        with closing(self._open_store(replay.no_progress)) as store:
            category_file.write(store.ledger)

    def _run_rebuild(self, why: str) -> None:
        def step(done: int) -> None:
            if self._closing:
                raise _Stopped

        with closing(self._open_store(lambda total: nullcontext(step))) as store:
            store.publish(why, interim=True)
