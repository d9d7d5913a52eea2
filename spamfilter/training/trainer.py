"""The trainer: the one process that learns.

Its main thread takes requests and writes the model file. The folders, a rebuild and the cluster
each have threads and connections of their own, so that none of them holds up a correction.
"""

import logging
import select
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

from spamfilter.errors import SpamfilterError
from spamfilter.message.printable import printable
from spamfilter.rules.ruleset import Ruleset
from spamfilter.store import replay, state_files
from spamfilter.store.ledger import Ledger
from spamfilter.store.writer import Store
from spamfilter.training import service, tell
from spamfilter.training.learner import Learner
from spamfilter.training.maildirs.watch_loop import FolderWatch
from spamfilter.training.publish import Publisher
from spamfilter.training.settings import SiteSettings

log = logging.getLogger(__name__)

# Workers get three times the trainer's share of a busy core. Any less would delay corrections.
NICENESS = 5


class Trainer:
    """Works until `stop`, through every failure of the state."""

    def __init__(
        self,
        site: SiteSettings,
        ruleset: Ruleset,
        open_store: Callable[[replay.Progress], Store],
        *,
        watch_folders: bool,
    ) -> None:
        self._site, self._ruleset = site, ruleset
        self._wakeup, self._waker = socket.socketpair(type=socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        self._stopping = False
        self._followed = ""  # the lineage of the ledger that has had the settings applied
        self.publisher = Publisher(open_store, self._wake)
        self.folders = None
        if watch_folders:
            self.folders = FolderWatch(site, ruleset, open_store, self.publisher)

    def stop(self) -> None:
        """May be called from a signal handler or another thread."""
        self._stopping = True
        self._wake()

    def run(self, requests: socket.socket | None = None) -> None:
        """`requests` is the other end of the socket that `service.teach` is given."""
        with ExitStack() as stack:
            for resource in (self._wakeup, self._waker, self.publisher):
                stack.enter_context(closing(resource))
            learner = stack.enter_context(closing(Learner(self._site, self.publisher.store)))
            learner.ruleset = self._ruleset  # the workers' rules, whatever the files say by now
            if self.folders:
                watching = stack.enter_context(ThreadPoolExecutor(1)).submit(self.folders.run)
                watching.add_done_callback(lambda _: self.stop())
                stack.callback(watching.result)  # a fault of ours there ends the process
                stack.callback(self.folders.stopping.set)
            sockets = [self._wakeup, *filter(None, [requests])]
            while not self._stopping:
                self._follow_settings(learner)
                readable = select.select(sockets, [], [], self.publisher.tend())[0]
                if self._wakeup in readable:
                    self._wakeup.recv(1)
                if requests and requests in readable:
                    service.serve_next(requests, learner, self.publisher)

    def _follow_settings(self, learner: Learner) -> None:
        """Applies `learning.exclude` and `learning.addresses` to what the ledger has already."""
        # The publisher reports trouble with the state, and this is tried again.
        with suppress(SpamfilterError):
            if not state_files.inode(self._site.state_dir / state_files.LEDGER):
                return
            lineage = learner.writer.ledger.read(Ledger.lineage)
            if lineage != self._followed:
                tell.follow_settings(learner)
                for mailbox in learner.withdraw_excluded():
                    log.info("forgot what was learned from %s", printable(mailbox))
                self._followed = lineage

    def _wake(self) -> None:
        with suppress(OSError):  # it has been woken already, or has ended
            self._waker.send(b".")
