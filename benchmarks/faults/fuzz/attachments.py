"""The readers that run in a helper process. A bad file may be unread, but nothing may raise."""

from functools import cache

from msgspec import msgpack

from benchmarks.faults.fuzz.target import target
from spamfilter.attachments import job
from spamfilter.attachments.contents import Reply, Request
from testkit.containers import CONTAINERS, qr

_start = cache(job.start)


@target(
    *(make("Hello, see https://example.org/") for _, make in CONTAINERS.values()),
    b"""<svg onload="location=atob('aHR0cHM6Ly9leGFtcGxlLm9yZy8=')"><text>a</text></svg>""",
    qr("https://example.org/"),
)
def attachment(data: bytes) -> None:
    msgpack.decode(_start()(msgpack.encode(Request("", "", "", data))), type=Reply)
