"""The domains that the site has been seen to receive mail for.

Each is an empty file in one folder, so that workers and the trainer can all add to it.
"""

import logging
import os
import re
import time
from collections.abc import Iterable
from pathlib import Path

from spamfilter.features.lookalikes import owned_part
from spamfilter.features.signals import host_kinds
from spamfilter.rules.sender_lists import canonical
from spamfilter.store import state_files

log = logging.getLogger(__name__)

FOLDER = "own-domains"
MAX_DOMAINS = 1000  # so that a server which accepts mail for any domain cannot fill the disk
CHECK_INTERVAL = 1.0  # seconds between a reader's looks at the folder

_DOMAIN = re.compile(r"(?:[a-z0-9-]{1,63}\.){1,3}[a-z][a-z0-9-]{1,62}")
_LOCAL = (".local", ".localdomain", ".localhost", ".lan", ".internal", ".invalid")


def domain_of(address: str) -> str:
    """The domain that a recipient shows to be ours. None that a provider shares among strangers."""
    domain = owned_part(canonical(address).partition("@")[2])
    shared = host_kinds.is_free_mail(domain) or domain.endswith(_LOCAL)
    return domain if len(domain) < 200 and _DOMAIN.fullmatch(domain) and not shared else ""


class OwnDomains:
    """Never raises, and creates nothing until `add` has a new domain."""

    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._known: frozenset[str] = frozenset()
        self._next_check = 0.0
        self._problem = ""

    def current(self) -> frozenset[str]:
        """The same object for as long as nothing changes."""
        if (now := time.monotonic()) >= self._next_check:
            self._next_check = now + CHECK_INTERVAL
            try:
                found = frozenset(n for n in os.listdir(self._state_dir / FOLDER) if n[0] != ".")
            except FileNotFoundError:
                found = frozenset()
            except OSError:
                found = self._known
            if found != self._known:
                self._known = found
        return self._known

    def add(self, domains: Iterable[str]) -> None:
        known = self.current()
        new = sorted(set(domains) - known - {""})[: max(MAX_DOMAINS - len(known), 0)]
        try:
            for domain in new:
                state_files.ensure(state_files.make_folder(self._state_dir, FOLDER) / domain)
                self._next_check = 0.0
        except OSError as error:
            if error.strerror != self._problem:
                log.warning("%s: %s", self._state_dir / FOLDER, error.strerror)
            self._problem = error.strerror or ""
