"""What the sections share: how much to run, a trained daemon, and the cost of a command."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE
from typing import NamedTuple

from benchmarks.peers.load import load
from benchmarks.peers.process import HOST
from benchmarks.peers.scores import Figures, Message, read_index, spread
from spamfilter.demo.ports import free_port
from testkit import containers, corpora
from testkit.daemon import Daemon, free_address, peak_memory

Rows = Iterable[Sequence[str]]
TRAINED, WARMUP = 1000, 64


class Effort(NamedTuple):
    quick: bool
    peers: bool

    def of(self, count: int) -> int:
        return max(count // 100, 2) if self.quick else count


class Split(NamedTuple):
    """The older half of a corpus trains and warms up. The newer half is timed."""

    training: list[Message]
    warmup: list[bytes]
    timed: list[bytes]


def corpus(name: str) -> list[Message]:
    return read_index(corpora.unpacked(name) / "index")


def split(name: str, effort: Effort) -> Split:
    mail = corpus(name)
    old, new = mail[: len(mail) // 2], mail[len(mail) // 2 :]
    # With these each worker starts its helper, so its memory counts and its start does not.
    pages = (containers.html(f"Page {number}") for number in range(effort.of(WARMUP // 2)))
    attached = [containers.mail(("page.html", "text/html", page)) for page in pages]
    return Split(
        spread(old, effort.of(TRAINED)),
        [*attached, *(message.read() for message in spread(old, effort.of(WARMUP)))],
        [message.read() for message in spread(new, effort.of(len(new)))],
    )


class Cost(NamedTuple):
    wall: float  # seconds
    cpu: float
    peak_mb: float  # of its first process
    output: bytes


def cost(argv: Sequence[str | Path], **options: object) -> Cost:
    """Runs a command to its end, which must be a success."""
    before, start, peak = _children_cpu(), time.perf_counter(), 0
    with subprocess.Popen(argv, stdout=PIPE, stderr=PIPE, **options) as process:
        while process.returncode is None:
            try:
                output, errors = process.communicate(timeout=0.1)
            except subprocess.TimeoutExpired:
                # Polled, because getrusage would count this process's memory from before the exec.
                with suppress(IndexError):  # it has just ended
                    peak = peak_memory(process.pid)
    if process.returncode:
        raise RuntimeError(f"{argv} failed: {errors[-2000:]!r}")
    return Cost(time.perf_counter() - start, _children_cpu() - before, peak / 2**20, output)


def _children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


class Site(Daemon):
    """A daemon with the default settings but for DNS, its addresses and the listeners asked for."""

    def __init__(self, folder: str, listeners: Iterable[str]) -> None:
        self.sink = free_port()
        sections = {name: {"listen": free_address()} for name in {"smtp", *listeners}}
        for name in sections.keys() & {"smtp", "lmtp"}:
            sections[name]["next_hop"] = f"{HOST}:{self.sink}"
        super().__init__(folder, workers=None, **sections)

    def cost(self, *arguments: str | Path) -> Cost:
        return cost([sys.executable, "-m", "spamfilter", "--config", self.config, *arguments])

    def index(self, mail: Iterable[Message]) -> Path:
        path = self.folder / "index"
        path.write_text("".join(f"{message.label} {message.path}\n" for message in mail))
        return path

    def train(self, mail: Sequence[Message]) -> Cost:
        spent = self.cost("train", "--json", "-q", "--index", self.index(mail))
        summary = json.loads(spent.output)
        assert sum(summary["total"].values()) >= 0.99 * len(mail), summary  # corpora have twins
        return spent

    def load(
        self, protocol: str, warmup: Sequence[bytes], timed: Sequence[bytes], **options: int
    ) -> Figures:
        """Raises unless every message was scored."""
        before = self.scored()
        port = self.address(protocol)[1]
        figures = load(
            protocol, port, [self.process.pid], warmup, timed, sink_port=self.sink, **options
        )
        assert self.scored() - before == len(warmup) + len(timed), self.log[-2000:]
        return figures

    def scored(self) -> int:
        log = self.log
        return log.count("verdict=ham ") + log.count("verdict=spam ")


@contextmanager
def site(training: Sequence[Message] = (), listeners: Iterable[str] = ()) -> Iterator[Site]:
    """Trained but not started."""
    with tempfile.TemporaryDirectory(prefix="speed-") as folder:
        made = Site(folder, listeners)
        if training:
            made.train(training)
        yield made


def compared(ours: float, theirs: float | None, form: str) -> list[str]:
    """Three cells: our figure, the peer's, and the one over the other."""
    if not theirs:
        return [form.format(ours), "", ""]
    ratio = ours / theirs
    return [form.format(ours), form.format(theirs), f"{ratio:.{3 if ratio < 0.1 else 2}f}"]
