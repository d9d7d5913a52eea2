"""The HTTP server. It has a process of its own, so nothing here can slow a scan."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from spamfilter.monitoring import metrics
from spamfilter.pipeline import Pipeline
from spamfilter.quarantine.sending import Routes
from spamfilter.relay.health import next_hop_is_down
from spamfilter.training.service import Learn
from spamfilter.web import api
from spamfilter.web.actions import Actions
from spamfilter.web.dashboard import Dashboard
from spamfilter.web.middleware import guard
from spamfilter.web.prometheus import PrometheusExporter
from spamfilter.web.views.source import WebSettings, cluster_report

SHUTDOWN_SECONDS = 2.0  # no request here is worth holding up a stop for
# Until a request's header is whole. Above the 60 s for which proxies keep a connection to us.
IDLE_SECONDS = 75.0


def make_app(
    site: WebSettings, pipeline: Pipeline, teach: Learn, routes: Routes
) -> web.Application:
    exposition = PrometheusExporter(site)

    async def health(request: web.Request) -> web.Response:
        if not metrics.READY.read():
            return web.Response(status=503, text="no worker is serving\n")
        # Still 200, since mail flows and a restart would cure none of these.
        troubles = [gauge.name for gauge in metrics.TROUBLES if any(map(gauge.read, gauge.slots))]
        if next_hop_is_down():
            troubles.append("spamfilter_next_hop_down")
        if (cluster := cluster_report(site)) and cluster.problems:
            troubles.append("spamfilter_cluster")
        return web.Response(text=f"degraded: {' '.join(troubles)}\n" if troubles else "ok\n")

    async def scrape(request: web.Request) -> web.Response:
        # In a thread, since the ledger may be busy and /healthz must still answer.
        body = await asyncio.to_thread(generate_latest, exposition)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})

    app = web.Application()
    guard(app, site.http, site.state_dir)
    app.add_routes([web.get("/healthz", health), web.get("/metrics", scrape)])
    app.add_routes(api.routes(pipeline, teach))
    app.add_routes(Dashboard(site, pipeline).routes())
    app.add_routes(Actions(site, pipeline, teach, routes).routes())
    return app


@asynccontextmanager
async def serve_http(
    sockets: Sequence[socket.socket], app: web.Application, max_clients: int
) -> AsyncIterator[None]:
    """Past `max_clients`, each new client takes the place of the oldest, an idle one if any."""
    busy: set[web.RequestHandler] = set()

    @web.middleware
    async def mark_busy(request: web.Request, handler: Handler) -> web.StreamResponse:
        busy.add(request.protocol)
        try:
            return await handler(request)
        finally:
            busy.discard(request.protocol)

    def admit() -> web.RequestHandler:
        assert runner.server
        if len(clients := runner.server.connections) >= max_clients:
            ranked = sorted(clients, key=busy.__contains__)
            still_open = [
                c.transport for c in ranked if c.transport and not c.transport.is_closing()
            ]
            if len(still_open) >= max_clients:
                still_open[0].abort()
        return runner.server()

    logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
    app.middlewares.append(mark_busy)
    runner = web.AppRunner(
        app,
        access_log=None,
        shutdown_timeout=SHUTDOWN_SECONDS,
        keepalive_timeout=IDLE_SECONDS,
        auto_decompress=False,
    )
    await runner.setup()
    loop = asyncio.get_running_loop()
    servers = [await loop.create_server(admit, sock=s, backlog=socket.SOMAXCONN) for s in sockets]
    yield
    for server in servers:
        server.close()
    await runner.cleanup()


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A client that talks nonsense gets its 400, without a traceback in the log."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))
