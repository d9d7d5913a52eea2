"""The logins' counts as the whole cluster has them: the way in for workers, commands and pages."""

import time
from collections.abc import Iterable
from pathlib import Path

from spamfilter.cluster.errors import ClusterError
from spamfilter.outgoing.counting import Flagged
from spamfilter.outgoing.settings import OutgoingSettings
from spamfilter.outgoing.store import Admission, Counts, Login
from spamfilter.store.cluster_settings import ClusterSettings

RETRY_SECONDS = 10.0


class Logins:
    """Every method blocks, may raise StateError, and is for one thread at a time.

    While Redis is away the node counts alone, `alone` says why, and its changes follow later.
    """

    def __init__(
        self, state_dir: Path, settings: OutgoingSettings, cluster: ClusterSettings
    ) -> None:
        self.alone, self.account = "", settings.account
        self._counts = Counts(state_dir, settings, shared=bool(cluster.redis))
        self._retry_at = 0.0
        self._connection = None
        if cluster.redis:
            from spamfilter.cluster.connection import RedisConnection  # slow to import

            self._connection = RedisConnection(cluster)

    def admit(self, login: str, recipients: int, flagged: Flagged | None) -> Admission:
        self._share()
        admission = self._counts.admit(login, recipients, flagged)
        self._share()
        return admission

    def list(self, stopped: bool = False) -> list[Login]:
        """Those that are stopped, and then, unless `stopped`, the others of the last day."""
        self._share()
        return self._counts.logins(stopped)

    def lift(self, login: str) -> None:
        """Lets a login send again, with its counts at zero."""
        self._share()
        self._counts.lift(login)
        self._share()

    def remove_person(self, addresses: Iterable[str]) -> int:
        """Removes the logins of these names, on all nodes. Returns how many there were."""
        self._share()
        removed = self._counts.remove_person(addresses)
        self._share()
        return removed

    def expire(self) -> None:
        self._counts.expire()

    def close(self) -> None:
        self._counts.close()
        if self._connection:
            self._connection.close()

    def _share(self) -> None:
        if not self._connection or time.monotonic() < self._retry_at:
            return
        from spamfilter.outgoing.sharing import exchange

        try:
            exchange(self._connection, self._counts)
            self.alone = ""
        except ClusterError as error:
            self.alone, self._retry_at = str(error), time.monotonic() + RETRY_SECONDS
