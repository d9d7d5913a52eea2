"""The next hop, and the connections to it that are kept between messages."""

import asyncio
import ssl
from collections.abc import Callable
from time import monotonic

from spamfilter.errors import SpamfilterError
from spamfilter.relay.client import HopConnection
from spamfilter.relay.health import HopHealth
from spamfilter.relay.settings import RelaySettings

# Each connection holds one of Postfix's 100 smtpd processes. Postfix's own client also keeps an
# idle connection for 2 seconds (smtp_connection_cache_time_limit).
MAX_IDLE_SECONDS = 2.0
# As many as Postfix delivers at once to one destination (default_destination_concurrency_limit).
MAX_IDLE = 20
# An smtpd keeps its old settings through `postfix reload` until its client leaves. A guess.
MAX_AGE_SECONDS = 30.0


def client_context(settings: RelaySettings) -> ssl.SSLContext | None:
    """How the next hop is verified, or None if the connection stays in the clear."""
    wanted = settings.next_hop_tls
    if not (not settings.next_hop.is_local if wanted is None else wanted):
        return None
    try:
        return ssl.create_default_context(cafile=settings.next_hop_ca)
    except OSError as error:
        raise SpamfilterError(
            f"{settings.next_hop_ca}: {error.strerror}. next_hop_ca must be a readable PEM file "
            "of certificates."
        ) from None


class Pool:
    """`lmtp` is the protocol to try first. `report` is told why, each time the next hop fails."""

    def __init__(
        self,
        settings: RelaySettings,
        lmtp: bool,
        report: Callable[[str], None],
        health: HopHealth | None = None,
    ) -> None:
        self.settings = settings
        self.report = report
        self.health = HopHealth() if health is None else health
        self.latest: HopConnection | None = None  # it shows what the next hop offers
        self._lmtp = lmtp
        self._tls = client_context(settings)
        self._idle: list[HopConnection] = []
        self._sweeper: asyncio.TimerHandle | None = None

    def take(self) -> HopConnection | None:
        """An idle connection, if there is one. It may yet prove to have been closed."""
        while self._idle:
            # The newest, so that those left over from a burst expire.
            hop = self._idle.pop()
            if hop.usable:
                return hop
            hop.close()
        return None

    async def connect(self, deadline: float) -> HopConnection:
        """A new connection, ready for MAIL. Raises OSError or HopError."""
        loop, address = asyncio.get_running_loop(), self.settings.next_hop
        async with asyncio.timeout(deadline - monotonic()):
            if address.path:
                _, hop = await loop.create_unix_connection(HopConnection, address.path)
            else:
                _, hop = await loop.create_connection(HopConnection, address.host, address.port)
        try:
            await hop.greet(self._lmtp, self._tls, address.host or "localhost", deadline)
        except BaseException:
            hop.close()
            raise
        self.latest, self._lmtp = hop, hop.lmtp
        return hop

    def put(self, hop: HopConnection) -> None:
        """Keeps a connection that is between messages."""
        hop.idle_since = monotonic()
        if len(self._idle) >= MAX_IDLE or hop.idle_since - hop.opened > MAX_AGE_SECONDS:
            hop.quit()
            return
        self._idle.append(hop)
        if not self._sweeper:
            self._sweeper = hop.loop.call_later(MAX_IDLE_SECONDS, self._sweep)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().quit()

    def _sweep(self) -> None:
        self._sweeper = None
        while self._idle:
            oldest = self._idle[0]
            if (left := oldest.idle_since + MAX_IDLE_SECONDS - monotonic()) > 0:
                self._sweeper = oldest.loop.call_later(left, self._sweep)
                return
            self._idle.pop(0).quit()
