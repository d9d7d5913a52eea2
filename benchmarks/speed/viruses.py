"""What the virus check costs the filter: python -m benchmarks.speed.viruses

CPU time for one message, as the median of alternating turns. clamd's own time is left out, since it
depends on its signatures. The search for refused files is run here, not in its helper process.
"""

import random
import statistics
import tempfile
import time
import zipfile
from collections.abc import Awaitable, Callable
from io import BytesIO
from pathlib import Path

import uvloop

from spamfilter.checks.antivirus import file_search
from spamfilter.checks.antivirus.clamd import Clamd as Client
from spamfilter.checks.antivirus.mail_files import files_in
from spamfilter.config import Config
from spamfilter.daemon.wiring import load_ruleset, make_pipeline
from spamfilter.facts import Envelope
from spamfilter.settings.address import Address
from testkit.clamd import Clamd, with_attachment
from testkit.daemon import letter

TURNS = 15


def zipped(files: int, size: int) -> bytes:
    with zipfile.ZipFile(out := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(files):
            archive.writestr(f"{number}.dat", random.Random(number).randbytes(size))
    return with_attachment(out.getvalue(), "files.zip")


async def measure(client: Client, config: Config) -> None:
    pipeline = make_pipeline(config, load_ruleset(config))

    async def search(raw: bytes) -> None:
        if files_in(raw)[0]:
            file_search.search(raw, frozenset({"program"}))

    steps: dict[str, Callable[[bytes], Awaitable[object]]] = {
        "our scan": lambda raw: pipeline.process(raw, Envelope(), "benchmark"),
        "asking clamd": client.scan,
        "file search": search,
    }
    mail = {
        "plain text": letter(b"Shall we say noon?\r\n" * 100),
        "zip, 10 files, 100 KB": zipped(10, 10_000),
        "zip, 1,000 files, 10 MB": zipped(1000, 10_000),
    }
    for name, raw in mail.items():
        times: dict[str, list[float]] = {step: [] for step in steps}
        for _ in range(TURNS):
            for step, run in steps.items():
                started = time.process_time()
                await run(raw)
                times[step].append(time.process_time() - started)
        figures = (f"{step} {statistics.median(t) * 1000:.2f} ms" for step, t in times.items())
        print(f"{name}: {', '.join(figures)}")


if __name__ == "__main__":
    with Clamd() as clamd, tempfile.TemporaryDirectory() as state:
        uvloop.run(measure(Client(Address(clamd.socket), 60), Config(state_dir=Path(state))))
