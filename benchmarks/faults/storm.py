"""Mail through a real Postfix, after and before the queue at once, while faults are injected.

As root: `python -m benchmarks.faults.storm [--messages N] [--rounds N] [--seed N] [FAULT...]`.
Meanwhile clamd checks each message, helpers read its files, and people correct their own mail.
With `--quarantine` spam is held, and in the end released, so the same books must balance.
A round has each fault once. The seed fixes the mail and the order; the timing is the machine's.
"""

import argparse
import asyncio
import io
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from unittest.mock import patch

import uvloop

from benchmarks.faults.accounts import NUMBER, PEOPLE, Books, is_spam, letter
from benchmarks.faults.injection import FAULTS, NEED_MOUNT, Scene
from benchmarks.faults.traffic import LIMIT, Gate, Sender, mailboxes
from benchmarks.peers.process import HOST
from spamfilter import config
from spamfilter.daemon.quarantine import routes
from spamfilter.demo.ports import free_port
from spamfilter.quarantine.release import release
from spamfilter.quarantine.store import Quarantine
from testkit.clamd import Clamd
from testkit.daemon import wait_until
from testkit.faulty import PipedDaemon, mounted
from testkit.mailboxes import deliver, make_maildir, move
from testkit.postfix import Postfix
from testkit.recipes import recipe

SENDERS = 4  # on each of the two ports
BACKLOG = 200  # messages in Postfix's queue, beyond which the senders to it wait
MUST_BE_ZERO = (
    "lost",
    "altered",
    "bounced",
    "good mail flagged",
    "duplicates without a lost reply",
)
# Of a message's three recipients, the second gets spam flagged.
HOLDING = {"quarantine_above": 5, "recipients": {"r1-*@example.net": {"quarantine_above": "never"}}}
UNANSWERED_SECONDS = 0.5  # a message that was held this shortly before a kill may have had no reply
# Postfix retries within a second or two, and never slows a client down.
IMPATIENT = {
    "queue_run_delay": "1s",
    "minimal_backoff_time": "1s",
    "maximal_backoff_time": "1s",
    "smtpd_error_sleep_time": "0",
    "smtpd_client_connection_count_limit": "0",
    "default_destination_concurrency_failed_cohort_limit": "0",
    "smtp_connection_cache_on_demand": "yes",
    "max_use": "100000",
}


class Storm:
    """`messages` is the least number to send: mail flows until the last fault is over."""

    def __init__(
        self,
        messages: int,
        faults: Sequence[str],
        seed: int,
        moment: float,
        quarantine: bool = False,
    ) -> None:
        self.books, self.injected, self.log = Books(), 0, ""
        self._messages, self._faults, self._seed, self._moment = messages, faults, seed, moment
        self._rng = random.Random(seed)
        self._over = False
        self._taught = 0
        self._quarantine, self._held = quarantine, 0
        self._kills: list[tuple[float, float]] = []

    def run(self) -> dict[str, int]:
        uvloop.run(self._run())
        return {"faults": self.injected, "held": self._held, **self.books.figures()}

    async def _run(self) -> None:
        sink_port, gate_port = free_port(), free_port()
        with Clamd() as clamd, self._site(sink_port, gate_port, clamd) as (postfix, daemon):
            gate = Gate(postfix.return_port, self.books, self._seed)
            serve = partial(asyncio.start_server, host=HOST, limit=LIMIT)
            with (
                closing(await serve(partial(mailboxes, self.books), port=sink_port)),
                closing(await serve(gate.serve, port=gate_port)),
            ):
                ports = [postfix.port, postfix.submission_port] * SENDERS
                senders = asyncio.gather(*(self._send(p, p == postfix.port) for p in ports))
                counting = asyncio.create_task(
                    self._count_held(Quarantine(daemon.folder / "state"))
                )
                try:
                    await asyncio.gather(
                        asyncio.to_thread(self._inject, daemon, gate, clamd), senders
                    )
                    counting.cancel()
                    await asyncio.to_thread(self._settle, postfix, daemon)
                finally:
                    self._over = True
                    senders.cancel()

    @contextmanager
    def _site(
        self, sink_port: int, gate_port: int, clamd: Clamd
    ) -> Iterator[tuple[Postfix, PipedDaemon]]:
        with ExitStack() as stack:
            stack.enter_context(redirect_stdout(io.StringIO()))  # where Postfix leaves its log
            root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="storm-")))
            for name in ("state", "queue", "ham", "spam"):
                (root / name).mkdir()
            for person in range(PEOPLE):
                make_maildir(make_maildir(root / f"mail/r0-{person}") / ".Junk")
            root.chmod(0o755)
            size = f"size={300 + self._messages // 300}m"  # held mail takes room too
            if stack.enter_context(mounted(root / "state", "-t", "tmpfs", "-o", size, "s")):
                stack.enter_context(mounted(root / "queue", "-t", "tmpfs", "-o", "mode=755", "q"))
            else:
                self._faults = [name for name in self._faults if name not in NEED_MOUNT]
                print("left out, since mount is not allowed:", *NEED_MOUNT, file=sys.stderr)
            daemon = PipedDaemon(
                root,
                workers=2,
                smtp={"next_hop": f"{HOST}:{gate_port}", "timeout": 3, "delivery_timeout": 5},
                learning={
                    "ham": [f"{root}/ham"],
                    "spam": [f"{root}/spam"],
                    "maildirs": [f"{root}/mail/*"],
                },
                antivirus={"clamd": clamd.socket},
                policy=HOLDING if self._quarantine else {},
            )
            with patch("tempfile.tempdir", str(root / "queue")):
                postfix = Postfix(sink_port, **IMPATIENT)
            names = postfix.substitutes(daemon.smtp[1])
            other_port = {**names, "smtp/inet": f"{HOST}:{postfix.submission_port}/inet"}
            stack.enter_context(postfix).run(
                recipe("docs/postfix.md", "re-injection", names)
                + recipe("docs/postfix.md", "before-queue", other_port).replace(
                    "postfix reload", ""
                )
                + recipe("docs/postfix.md", "after-queue", names)
            )
            self._teach(root, 300)
            try:
                yield postfix, daemon.start()
            finally:
                daemon.kill()
                self.log = daemon.log

    async def _send(self, port: int, queued: bool) -> None:
        books = self.books
        with closing(Sender(port, books)) as sender:
            while not self._over or books.sent < self._messages:
                if queued and books.sent - len(books.copies) - self._held > BACKLOG:
                    await asyncio.sleep(0.05)
                    continue
                books.sent += 1
                await sender.send(books.sent)
                if books.sent > self._mark(self.injected + 2):
                    await asyncio.sleep(0.1)  # ahead of the faults, so a trickle will do

    def _mark(self, fault: int) -> float:
        """How many messages go before this fault, counted from 1."""
        return self._messages * fault / (len(self._faults) + 1)

    def _inject(self, daemon: PipedDaemon, gate: Gate, clamd: Clamd) -> None:
        state, backup = daemon.folder / "state", daemon.folder / "backup"
        wait_until((state / "tables").exists, "the first model")
        daemon.run("backup", backup, check=True)
        scene = Scene(
            daemon, gate, clamd, self._rng, state, backup, self._linger, self._flow, self._kills
        )
        for name in self._faults:
            while self.books.sent < self._mark(self.injected + 1) and not self._over:
                self._flow()
            self._teach(daemon.folder, 2)  # so that the trainer is writing too
            self._rescue(daemon.folder)
            print(f"{time.strftime('%T')} after {self.books.sent}: {name}", file=sys.stderr)
            FAULTS[name](scene)
            self.injected += 1
        self._over = True

    def _teach(self, root: Path, count: int) -> None:
        for _ in range(count):
            self._taught += 1
            name = f"{'spam' if is_spam(self._taught) else 'ham'}/{self._taught}"
            (root / name).write_bytes(letter(self._taught).content)

    def _rescue(self, root: Path) -> None:
        """Somebody wants a recent spam after all. Only two do, so it stays their own taste."""
        recent = range(self.books.sent - 2 * BACKLOG, 0, -1)
        if number := next((n for n in recent if is_spam(n) and n % PEOPLE < 2), 0):
            (_, to, *_), content = letter(number)
            box = root / "mail" / to.decode().partition("@")[0]
            move(deliver(box / ".Junk", b"Delivered-To: %b\r\n%b" % (to, content)), box)

    async def _count_held(self, quarantine: Quarantine) -> None:
        """So that held mail does not pass for a backlog."""
        while self._quarantine:
            self._held = len(await asyncio.to_thread(quarantine.ids))
            await asyncio.sleep(0.5)

    def _linger(self) -> None:
        time.sleep(self._moment * random.uniform(0.5, 1.5))

    def _flow(self) -> None:
        arrived = len(self.books.copies)
        self._linger()
        # More than can have been beyond the filter already. The wait is shorter than the time after
        # which a stuck worker is replaced.
        wait_until(lambda: len(self.books.copies) > arrived + 4 * SENDERS, "mail to flow", 45)

    def _settle(self, postfix: Postfix, daemon: PipedDaemon) -> None:
        def shrunk(below: int) -> bool:
            subprocess.run(["postqueue", "-f"], env=postfix.env, check=True)
            time.sleep(0.3)
            return postfix.queued() < below

        def drain() -> None:
            while waiting := postfix.queued():
                wait_until(partial(shrunk, waiting), f"any of {waiting} to leave Postfix's queue")

        drain()
        self._release_all(daemon)
        drain()
        wait_until(lambda: daemon.get("/healthz") == (200, "ok\n"), "the daemon to recover")
        assert daemon.stop() == 0

    def _release_all(self, daemon: PipedDaemon) -> None:
        settings = config.load(daemon.config)
        quarantine = Quarantine(settings.state_dir)
        messages = list(quarantine.messages())
        self._held = len(messages)
        with ThreadPoolExecutor(SENDERS) as pool:
            ids = (held.id for held in messages)
            for done in pool.map(partial(release, quarantine, routes(settings)), ids):
                assert not done.problems, done.problems
                when = done.held.time
                if any(began - UNANSWERED_SECONDS < when < end for began, end in self._kills):
                    self.books.lost_replies.update(map(int, NUMBER.findall(done.raw)))


def schedule(names: Sequence[str], rounds: int, seed: int) -> list[str]:
    rng = random.Random(seed)
    return [name for _ in range(rounds) for name in rng.sample(names, len(names))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--quarantine", action="store_true")
    parser.add_argument("faults", nargs="*", metavar="FAULT", help=", ".join(FAULTS))
    options = parser.parse_args()
    if unknown := set(options.faults) - FAULTS.keys():
        parser.error(f"no such fault: {', '.join(unknown)}")
    faults = schedule(options.faults or list(FAULTS), options.rounds, options.seed)
    storm = Storm(options.messages, faults, options.seed, moment=0.6, quarantine=options.quarantine)
    try:
        figures = storm.run()
    finally:
        books = storm.books
        print(
            storm.log, *books.altered[:3], *books.bounced[:3], *books.flagged[:3], file=sys.stderr
        )
    print(json.dumps(figures, indent=2))
    sys.exit(any(figures[name] for name in MUST_BE_ZERO))


if __name__ == "__main__":
    main()
