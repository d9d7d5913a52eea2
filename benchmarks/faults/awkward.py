"""Mail built to be costly, through one worker under a memory cap, beside ordinary mail.

`python -m benchmarks.faults.awkward`
"""

import asyncio
import math
import re
import resource
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import NamedTuple

import uvloop

from benchmarks.faults.equipped import credentials, equipped
from benchmarks.peers.load import Client, Sink
from benchmarks.peers.process import HOST, usage
from spamfilter.demo.ports import free_port
from spamfilter.net import dot_stuffing
from testkit.awkward import AWKWARD, HEAD, HUGE, MB, numbered
from testkit.daemon import Daemon, letter, memory, peak_memory

SECONDS = 2.0
HEADROOM = 400 << 20  # address space that the worker may add to what it starts with

_SIGNATURE = b"DKIM-Signature: v=1; a=rsa-sha256; d=d@@.example; s=s; h=from; bh=AA; b=AA\n"
_SEAL = b"ARC-Seal: i=1; a=rsa-sha256; d=d@@.example; s=s; cv=none; b=AA\n"
SMALLER = {
    **{name: build for name, (build, _) in AWKWARD.items()},
    "signatures": lambda: numbered(_SIGNATURE, 900) + HEAD + b"\nx",
    "seals": lambda: numbered(_SEAL, 900) + HEAD + b"\nx",
    "forged verdicts": lambda: b"X-Spam-Flag: NO\nA: b\n" * 200_000 + HEAD + b"\nx",
    "look-alike letters": lambda: HEAD + b"\n" + "Vіаgrа\u200b 𝐟𝐫𝐞𝐞 ".encode() * 30_000,
    "unspaced script": lambda: HEAD + b"\n" + "".join(map(chr, range(0x4E00, 0x9E00))).encode() * 9,
    "digits and signs": lambda: HEAD + b"\n" + b"1,0$.-(+" * 100_000,
    "addresses": lambda: HEAD + b"To: " + numbered(b"a@@@x.org,\n ", 12_000) + b"\n\n" + b"a@" * MB,
    "rule bait": lambda: HEAD + b"\n" + b"verify your account password urgent click here " * MB,
}
LARGER = {
    **{f"60 MB of {name}": build for name, build in HUGE.items()},
    "60 MB of spaces": lambda: HEAD + b"\n" + b"a \t \r\n" * (10 * MB),
    "60 MB of dots": lambda: HEAD + b"\n" + b".\r\n" * (20 * MB),
    "60 MB of verdicts": lambda: HEAD + b"X-Spam:\r\na:\r\n" * (60 * MB // 13) + b"\nx",
}


class Result(NamedTuple):
    seconds: float  # from connecting to the final reply; infinite if that is not 250
    cpu: float  # of the worker
    delay: float  # the longest that an ordinary message took meanwhile
    peak: int  # the worker's most MiB so far
    line: str  # in the log

    @property
    def tests(self) -> list[str]:
        """Empty if it was not scored."""
        return self.line.partition(" tests=")[2].split(",") if " score=" in self.line else []


def run(cases: Mapping[str, Callable[[], bytes]]) -> dict[str, Result]:
    port = free_port()

    async def each(daemon: Daemon) -> dict[str, Result]:
        (worker,) = daemon.children("worker")
        cap = memory(worker, "VmSize") + HEADROOM
        resource.prlimit(worker, resource.RLIMIT_AS, (cap, cap))
        top = credentials()
        with closing(await asyncio.start_server(Sink().serve, HOST, port, limit=1 << 27)):
            return {name: await _send(daemon, worker, top + make()) for name, make in cases.items()}

    with equipped(port) as daemon:
        return uvloop.run(each(daemon))


async def _send(daemon: Daemon, worker: int, raw: bytes) -> Result:
    async def timed(data: bytes) -> float:
        with closing(Client("smtp", daemon.smtp[1])) as client:
            start = time.monotonic()
            try:
                await client.send(data)
            except RuntimeError:  # any reply but 250
                return math.inf
            return time.monotonic() - start

    data, ordinary = b"".join(dot_stuffing.encode(raw)), letter(name="ordinary") + b".\r\n"
    cpu, delays = usage([worker])[0], []
    sending = asyncio.create_task(timed(data))
    while not sending.done():
        delays.append(await timed(ordinary))
        await asyncio.wait([sending], timeout=0.05)
    line = re.findall(r"^verdict=(?!.*<ordinary@).*", daemon.log, re.MULTILINE)[-1]
    cpu = usage([worker])[0] - cpu
    return Result(await sending, cpu, max(delays), peak_memory(worker) >> 20, line)


def main() -> None:
    cases = SMALLER | LARGER
    results = run({name: cases[name] for name in sys.argv[1:] or cases})
    print(f"{'':32} seconds    CPU  others  peak MiB")
    for name, (seconds, cpu, delay, peak, line) in results.items():
        tests = [test for test in results[name].tests if test.startswith(("SCAN", "DKIM"))]
        note = " ".join(tests) if results[name].tests else line
        print(f"{name:32} {seconds:7.2f} {cpu:6.2f} {delay:7.2f} {peak:9}  {note}")
    sys.exit(any(max(r.seconds, r.delay) > SECONDS or not r.tests for r in results.values()))


if __name__ == "__main__":
    main()
