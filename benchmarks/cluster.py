"""Cluster mode at full size, against a real server on loopback: python -m benchmarks.cluster"""

import json
import random
import smtplib
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import click

from benchmarks.peers.process import usage
from benchmarks.peers.scores import Message
from benchmarks.speed import mail
from benchmarks.speed.rig import Effort, Site, site, split
from testkit.daemon import letter, wait_until
from testkit.next_hop import NextHop
from testkit.nodes import agree
from testkit.redis import Redis

_OTHER = {"ham": "spam", "spam": "ham"}


@contextmanager
def nodes(server: Redis, count: int) -> Iterator[list[Site]]:
    """Set up, but not started."""
    with ExitStack() as stack:
        made = [stack.enter_context(site()) for _ in range(count)]
        for number, node in enumerate(made):
            node.configure(workers=1, cluster={"redis": server.url, "name": f"node{number}"})
        yield made


def scores(node: Site, messages: list[Message]) -> list[float]:
    output = node.cost("scan", "--json", *(message.path for message in messages)).output
    return [json.loads(line)["score"] for line in output.splitlines()]


def agreement(server: Redis, effort: Effort, folder: Path) -> Iterator[str]:
    count, choose = effort.of(10_000), random.Random(3)
    pool = mail.variants(count * 7 // 10 + 200, folder)
    pool, unseen = pool[:-200], pool[-200:]
    again = choose.choices(pool, k=count - len(pool))
    again[::2] = [Message(m.name, _OTHER[m.label], m.path) for m in again[::2]]
    lessons = choose.sample(pool + again, count)
    with nodes(server, 3) as three, three[0], three[1], three[2], ThreadPoolExecutor() as threads:

        def train(at: int) -> None:
            three[at].cost("train", "-q", "--index", three[at].index(lessons[at::3]))

        list(threads.map(train, range(3)))
        ended = time.monotonic()
        wait_until(lambda: agree(*(node.folder / "state" for node in three)), seconds=600)
        waited = time.monotonic() - ended
        learned = json.loads(three[2].cost("status", "--json").output)["learned"]
        assert sum(learned.values()) == len(pool), learned
        first, *others = (scores(node, unseen) for node in three)
        gap = max(abs(a - b) for other in others for a, b in zip(first, other, strict=True))
        yield (
            f"{count:,} lessons on {len(pool):,} messages from three nodes at once: same tables "
            f"{waited:.1f} s after the last, and {len(first)} unseen scores differ by {gap}"
        )
        runs = [_correct(three, folder, number) for number in range(5)]
        whole, after = map(max, zip(*runs, strict=True))
        yield (
            f"A correction is in force on all three at most {whole:.1f} s after `train` starts, "
            f"and {after:.1f} s after it ends"
        )


def _correct(three: list[Site], folder: Path, number: int) -> tuple[float, float]:
    """Seconds from the start and the end of `train` until SMTP gives the new verdict on all."""
    words = " ".join(f"item{random.Random(number * 99 + n).getrandbits(24):x}" for n in range(60))
    message, path = letter(words.encode(), f"fix{number}"), folder / "fix"
    path.write_bytes(message)
    with ExitStack() as stack:
        hops = [stack.enter_context(NextHop(port=node.sink)) for node in three]

        def flags() -> set[bool]:
            for node in three:
                with smtplib.SMTP(*node.smtp) as client:
                    client.sendmail("ann@example.org", "bob@example.net", message)
            return {b"X-Spam-Flag: YES" in hop.deliveries[-1].content for hop in hops}

        (was,) = flags()
        start = time.monotonic()
        three[number % 3].cost("train", "-q", "--ham" if was else "--spam", path)
        end = time.monotonic()
        wait_until(lambda: flags() == {not was})
        return time.monotonic() - start, time.monotonic() - end


def catch_up(server: Redis, effort: Effort, folder: Path) -> Iterator[str]:
    lessons = mail.variants(effort.of(100_000), folder)
    with nodes(server, 2) as (old, new):
        cluster = old.settings["cluster"]
        old.configure(cluster=None)
        trained = old.train(lessons)
        assert sum(json.loads(trained.output)["total"].values()) == len(lessons)
        old.configure(cluster=cluster)
        seeded = old.cost("cluster", "join")
        joined = new.cost("cluster", "join")
        assert scores(old, lessons[:50]) == scores(new, lessons[:50])
        for title, spent in (("train", trained), ("first join", seeded), ("new node", joined)):
            yield (
                f"{len(lessons):,} messages, {title}: {spent.wall:.1f} s, CPU {spent.cpu:.1f} s, "
                f"largest process {spent.peak_mb:.0f} MiB"
            )
        ratios = trained.wall / joined.wall, trained.cpu / joined.cpu
        yield "Training over catching up: {:.1f} in wall time, {:.1f} in CPU".format(*ratios)
        sizes = [
            sum(path.stat().st_size for path in (node.folder / "state").rglob("*")) / 1e6
            for node in (old, new)
        ]
        used = server.client.info("memory")["used_memory"] / 1e6
        yield f"State: {sizes[0]:.0f} MB, on the new node {sizes[1]:.0f} MB. Redis: {used:.0f} MB"


def scanning(server: Redis, effort: Effort, folder: Path) -> Iterator[str]:
    real, rounds = split("spamassassin", effort), max(2, effort.of(8))
    with site(real.training) as lone, nodes(server, 2) as (mx, mailboxes):
        lone.configure(workers=1)
        mx.train(real.training)
        with lone, mx, mailboxes:
            wait_until(lambda: agree(mx.folder / "state", mailboxes.folder / "state"))
            pids = [each.process.pid for each in (lone, mx, mailboxes, server)]

            def spend(node: Site) -> list[float]:
                before = [usage([pid])[0] for pid in pids]
                node.load("smtp", [], real.timed)
                time.sleep(0 if effort.quick else 1.5)  # until the last verdicts are shared
                spent = [usage([pid])[0] - was for pid, was in zip(pids, before, strict=True)]
                return [seconds * 1e6 / len(real.timed) for seconds in spent]

            for node in (lone, mx):
                node.load("smtp", [], real.warmup)
            runs = [[spend(lone)[0], *spend(mx)[1:]] for _ in range(rounds)]
            streams = server.client.keys("*:verdicts:*")
            memory = sum(server.client.memory_usage(key, samples=0) for key in streams)
        with closing(sqlite3.connect(mailboxes.folder / "state/cluster/verdicts.db")) as copied:
            (disk,) = copied.execute(
                "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            ).fetchone()
    alone, shared, other, redis = map(statistics.median, zip(*runs, strict=True))
    ratios = sorted(run[1] / (run[0] or 1) for run in runs)
    yield (
        f"CPU a message, median of {rounds} turns: alone {alone:.0f} us, in a cluster {shared:.0f} "
        f"us, ratio {statistics.median(ratios):.3f} ({ratios[0]:.3f} to {ratios[-1]:.3f})"
    )
    count = rounds * len(real.timed) + len(real.warmup)
    yield (
        f"A verdict costs another node {other:.0f} us and {disk / count:.0f} B, "
        f"and Redis {redis:.0f} us and {memory / count:.0f} B"
    )


PARTS: dict[str, Callable[[Redis, Effort, Path], Iterator[str]]] = {
    "agreement": agreement,
    "catch-up": catch_up,
    "scanning": scanning,
}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice([*PARTS]))
@click.option("--server", default="redis-server", help="The program, such as valkey-server.")
@click.option("--quick", is_flag=True, help="A hundredth of the size, to see that it runs.")
def main(parts: tuple[str, ...], server: str, quick: bool) -> None:
    for name in parts or PARTS:
        with (
            tempfile.TemporaryDirectory(prefix="cluster-") as folder,
            Redis(Path(folder, "redis"), program=server) as started,
        ):
            for line in PARTS[name](started, Effort(quick, peers=False), Path(folder)):
                print(line, flush=True)


if __name__ == "__main__":
    main()
