"""The folders that the settings name: finding them, watching them, and listing what changed."""

import logging
import os
import time
from collections.abc import Callable

from spamfilter.message.printable import printable
from spamfilter.training.maildirs import discovery, listing
from spamfilter.training.maildirs.discovery import Folder, Root
from spamfilter.training.maildirs.index import FolderIndex
from spamfilter.training.maildirs.owners import Owners
from spamfilter.training.maildirs.watching import Watcher
from spamfilter.training.settings import LearningSettings

log = logging.getLogger(__name__)

# The patterns are matched again every second, or as often as takes this share of a core.
_SEARCH_SHARE = 0.002
_RETRY_SECONDS = 10.0  # for a mailbox that is in trouble


class Folders:
    def __init__(
        self,
        settings: LearningSettings,
        index: FolderIndex,
        owners: Owners,
        clock: Callable[[], float],
    ) -> None:
        self.by_row: dict[int, Folder] = {}
        self.watcher = Watcher(settings.poll)
        self.ever_surveyed = False  # every root has been, so `by_row` lacks no folder
        self.ever_listed = False  # every folder has been, so the order of arrival is known
        self._settings = settings
        self._index = index
        self._clock = clock
        self._addresses = owners
        self._matched: set[Root] = set()  # the roots, and the mailboxes that are left out
        self._roots: set[Root] = set()
        self._rows: dict[Root, list[int]] = {}
        self._directories: dict[Root, set[str]] = {}
        self._owners: dict[str, set[Root]] = {}  # by directory
        self._holders: dict[str, dict[int, str]] = {}  # by directory: its folders, and its part
        self._troubles: dict[Root, dict[str, str]] = {}
        # What is to be done, in order. A root has True if all of its folders are to be listed.
        self._to_survey: dict[Root, bool] = {}
        self._to_list: dict[int, None] = {}
        self._next_search = self._next_retry = 0.0
        self._next_rescan = time.monotonic() + 60 * settings.rescan_minutes
        self._searched = False
        self._logged: set[tuple[str, str]] = set()

    @property
    def busy(self) -> bool:
        return bool(self._to_survey or self._to_list)

    def is_excluded(self, mailbox: str) -> bool:
        excluded = self._settings.excludes(mailbox, self._addresses.addresses(mailbox))
        return excluded or self._addresses.erased.is_left_alone(mailbox)

    def hear(self) -> bool:
        """Takes the watcher's events into the index. True if there were any."""
        events, now = self.watcher.events(), self._clock()
        if events.overflow:
            self._to_survey = dict.fromkeys(sorted(self._roots), True)
        names: dict[int, list[str]] = {}
        for path, changed in events.files.items():
            for row, part in self._holders.get(path, {}).items():
                names.setdefault(row, []).extend(os.path.join(part, name) for name in changed)
        for row, changed_names in names.items():
            listing.list_names(self._index, row, self.by_row[row], changed_names, now)
        # A move changes two folders, and its meaning depends on both.
        for root in {root for path in events.stale for root in self._owners.get(path, ())}:
            events.stale |= self.watcher.poll([*self._directories[root]])
        rows = {row for path in events.stale for row in self._holders.get(path, ())}
        events.branches |= {path for path in events.stale if path not in self._holders}
        events.branches |= {self.by_row[row].path for row in rows if not self.by_row[row].maildir}
        for root in {root for path in events.branches for root in self._owners.get(path, ())}:
            rows.update(self._survey(root))
        for row in rows:
            self._list(row)
        return bool(events.files or events.branches or events.stale)

    def tend(self, until: float) -> None:
        """Does what is due, and goes on with long work up to the monotonic time `until`."""
        now = time.monotonic()
        if now >= self._next_search:
            began = time.process_time()
            self._search()
            self._next_search = now + max(1.0, (time.process_time() - began) / _SEARCH_SHARE)
        if now >= self._next_retry:
            self._next_retry = now + max(_RETRY_SECONDS, len(self._troubles) / 10)
            self._to_survey |= dict.fromkeys(self._troubles, True)
        if now >= self._next_rescan:
            self._next_rescan = now + 60 * self._settings.rescan_minutes
            self._to_survey |= dict.fromkeys(sorted(self._roots), True)
            self._index.tidy(self._clock())
        # All are watched before any is listed, so that no move goes unnoticed for long.
        while self._to_survey and time.monotonic() < until:
            root = next(iter(self._to_survey))
            everything = self._to_survey.pop(root)
            new = self._survey(root)
            self._to_list |= dict.fromkeys(self._rows.get(root, []) if everything else new)
        self.ever_surveyed |= not self._to_survey
        while self._to_list and time.monotonic() < until:
            self._list(next(iter(self._to_list)))
        self.ever_listed |= not self.busy

    def _search(self) -> None:
        roots, troubles = discovery.find_roots(self._settings)
        is_erased = self._addresses.erased.is_left_alone
        self._report("", {path: text for path, text in troubles.items() if not is_erased(path)})
        mailboxes = [root for root in roots if root.setting == "maildirs"]
        if roots != self._matched:
            self._matched = set(roots)
            self._addresses.see_mailboxes(root.path for root in mailboxes)
        roots.difference_update(root for root in mailboxes if self.is_excluded(root.path))
        roots = {root for root in roots if not is_erased(root.path)}
        if roots != self._roots or not self._searched:
            self._index.keep_roots(roots, self._clock())
            for root in self._roots - roots:
                self._install(root, {}, [])
                for table in (self._rows, self._directories, self._troubles, self._to_survey):
                    table.pop(root, None)
            self._to_survey |= dict.fromkeys(sorted(roots - self._roots), True)
            self._roots, self._searched = roots, True

    def _survey(self, root: Root) -> list[int]:
        """Gives the folders that were not being watched, and so need listing."""
        found = discovery.survey(root, self._settings, self._matched)
        numbered = self._index.register(root, found.folders, self._clock())
        new, grown = self._install(root, numbered, found.branches)
        if grown:  # a directory may have been made in one of them before its watch began
            self._to_survey.setdefault(root, False)
        self._set_troubles(root, found.troubles)
        return new

    def _install(
        self, root: Root, numbered: dict[int, Folder], branches: list[str]
    ) -> tuple[list[int], bool]:
        before = set(self._rows.get(root, []))
        for row in before:
            folder = self.by_row.pop(row)
            for path in map(folder.directory, folder.parts):
                del self._holders[path][row]
                if not self._holders[path]:
                    del self._holders[path]
        directories, new = set(branches), []
        for row, folder in sorted(numbered.items(), key=lambda item: item[1].kind != "junk"):
            self.by_row[row] = folder
            fresh = row not in before
            for part in folder.parts:
                directories.add(path := folder.directory(part))
                self._holders.setdefault(path, {})[row] = part
                fresh |= self.watcher.add(path, files=True, urgent=folder.kind in ("junk", "spam"))
            self._index.set_polled(row, self.watcher.is_polled(path))
            new += [row] if fresh else []
        grown = [self.watcher.add(path, files=False) for path in branches]
        for path in directories:
            self._owners.setdefault(path, set()).add(root)
        for path in self._directories.get(root, set()) - directories:
            self._owners[path].discard(root)
            if not self._owners[path]:
                del self._owners[path]
                self.watcher.remove(path)
        self._rows[root], self._directories[root] = [*numbered], directories
        return new, any(grown) or bool(new and before)

    def _list(self, row: int) -> None:
        self._to_list.pop(row, None)
        if folder := self.by_row.get(row):
            try:
                listing.list_folder(self._index, row, folder, self._clock())
            except OSError as error:
                trouble = {folder.path: discovery.explain(error)}
                self._set_troubles(folder.root, self._troubles.get(folder.root, {}) | trouble)

    def _set_troubles(self, root: Root, troubles: dict[str, str]) -> None:
        self._troubles.pop(root, None)
        if troubles:
            self._troubles[root] = troubles
        self._report(root.path, troubles)

    def _report(self, owner: str, troubles: dict[str, str]) -> None:
        self._index.set_troubles(owner, troubles)
        for path in troubles:
            if (path, troubles[path]) not in self._logged:
                self._logged.add((path, troubles[path]))
                log.warning("%s: %s", printable(path), troubles[path])
