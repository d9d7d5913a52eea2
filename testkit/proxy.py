"""The SMTP or LMTP listener in a thread of the test, in front of a scan that only adds STAMP.

It starts in milliseconds and shows what the pipeline was given. Keywords are settings.
"""

import asyncio
import socket
import threading
from types import SimpleNamespace

import uvloop

from spamfilter.listeners import lmtp, smtp
from spamfilter.listeners.settings import LmtpSettings, SmtpSettings
from spamfilter.policy import REFUSAL
from spamfilter.settings.address import Address
from testkit.daemon import PATIENCE

STAMP = b"X-Spam-Score: 0.0\r\n"


class InProcess:
    def __init__(self, next_hop, speaks="smtp", path=None, **settings):
        self.scanned, self.results = [], []
        self.reject = False
        self.during_scan = lambda: None
        if path:
            self._socket = socket.create_server(str(path), family=socket.AF_UNIX)
        else:
            self._socket = socket.create_server(("127.0.0.1", 0))
        self.address = self._socket.getsockname()
        listen = Address(str(path or f"127.0.0.1:{self.address[1]}"))
        self._module, kind = (lmtp, LmtpSettings) if speaks == "lmtp" else (smtp, SmtpSettings)
        self._settings = kind(listen=listen, next_hop=Address(next_hop), **settings)

    def __enter__(self):
        self._loop = uvloop.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        serving = self._module.serve([self._socket], self._settings, self)
        self.listener = asyncio.run_coroutine_threadsafe(serving, self._loop).result(PATIENCE)
        return self

    def __exit__(self, *_):
        self.drain(0).result(PATIENCE)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def drain(self, timeout=PATIENCE):
        return asyncio.run_coroutine_threadsafe(self.listener.drain(timeout), self._loop)

    async def process(self, raw, envelope, via, *_):
        self.during_scan()
        outcome = SimpleNamespace(raw=raw, envelope=envelope, via=via, stamped_in_two=(STAMP, raw))
        outcome.reject, outcome.copies = self.reject, []
        outcome.reply, outcome.deferral = REFUSAL if self.reject else b"", ""
        self.scanned.append(outcome)
        return outcome

    def log(self, outcome, result, each=()):
        self.results.append(result)
