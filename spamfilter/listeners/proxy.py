"""What the SMTP and LMTP listeners share between clients: the next hop, and what is offered."""

import asyncio
import logging
import ssl
from contextlib import suppress
from time import monotonic, time

from spamfilter.errors import SpamfilterError
from spamfilter.listeners.base import Listener
from spamfilter.listeners.settings import ProxySettings, SmtpSettings, TlsSettings
from spamfilter.monitoring import metrics
from spamfilter.pipeline import Pipeline
from spamfilter.quarantine.holding import Holder
from spamfilter.relay.client import HopConnection, HopError
from spamfilter.relay.health import NEXT_HOPS
from spamfilter.relay.pool import Pool

log = logging.getLogger(__name__)

# The extensions that are ours to offer only if the next hop has them.
PASSED_THROUGH = (b"SIZE", b"8BITMIME", b"SMTPUTF8", b"DSN", b"ENHANCEDSTATUSCODES")
# Postfix gives a before-queue filter 100 seconds (smtpd_proxy_timeout), the scan included.
BEFORE_QUEUE_SECONDS = 90.0
# How long EHLO waits to learn the next hop's extensions. MAIL then has the full timeout. A guess.
PROBE_SECONDS = 10.0


def server_context(tls: TlsSettings) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        # With no password given, OpenSSL would ask for one at the terminal.
        context.load_cert_chain(tls.certificate, tls.key, password="")
    except OSError as error:
        files = f"{tls.certificate} and {tls.key}" if tls.key else tls.certificate
        raise SpamfilterError(
            f"{files}: {error.strerror}. tls needs a readable PEM certificate and its unencrypted "
            "key."
        ) from None
    return context


class Proxy(Listener):
    def __init__(
        self, name: str, settings: ProxySettings, pipeline: Pipeline, holder: Holder | None
    ) -> None:
        super().__init__(name, settings.allow)
        self.settings = settings
        self.pipeline, self.holder = pipeline, holder
        self.pool = Pool(settings, name == "lmtp", self._report, NEXT_HOPS[name])
        self.tls = server_context(settings.tls) if settings.tls else None
        self.max_size = settings.max_size_mb << 20
        self.before_queue = isinstance(settings, SmtpSettings) and settings.before_queue
        self.delivery_timeout = settings.delivery_timeout
        if self.before_queue:
            self.delivery_timeout = min(self.delivery_timeout, BEFORE_QUEUE_SECONDS)
        self._probe: asyncio.Task[None] | None = None

    async def offer(self) -> dict[bytes, bytes]:
        """The next hop's extensions that we pass through, each with its line for EHLO."""
        pool = self.pool
        if not pool.latest or pool.latest.closed:
            # One for all who ask meanwhile: a crowd of idle clients must not tie up the next hop.
            if not self._probe or self._probe.done():
                self._probe = asyncio.create_task(self._probe_next_hop())
            await self._probe
        # Knowing nothing, offer all: Postfix bounces mail that needs SMTPUTF8 if it is missing.
        hop = pool.latest
        offer = {name: name for name in PASSED_THROUGH if not hop or name in hop.extensions}
        if b"SIZE" in offer:
            offer[b"SIZE"] = b"SIZE %d" % self.size_limit(hop)
        return offer

    def size_limit(self, hop: HopConnection | None) -> int:
        return min(hop.size_limit, self.max_size) if hop and hop.size_limit else self.max_size

    async def drain(self, timeout: float = 60.0) -> None:
        await super().drain(timeout)
        self.pool.close()

    async def _probe_next_hop(self) -> None:
        deadline = monotonic() + min(self.settings.timeout, PROBE_SECONDS)
        with suppress(OSError, HopError):  # MAIL will try again, and report it
            self.pool.put(await self.pool.connect(deadline))

    def _report(self, cause: str) -> None:
        metrics.TURNED_AWAY.add("next_hop")
        metrics.LAST_HOP_FAILURE.set(time())
        log.warning("next hop %s: %s. The client keeps the mail.", self.settings.next_hop, cause)
