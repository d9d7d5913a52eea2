"""A large mail store: its first import, a correction meanwhile, the idle cost, and a restart.

    python -m benchmarks.mailboxes [--mailboxes N] [--files N] [--poll]

It runs a real daemon. Each mailbox has an inbox, Junk, Archive and Sent, and all its mail is
distinct, old and read, so that all of it is learned.
"""

import argparse
import json
import os
import random
import tempfile
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

from spamfilter.store.ledger import learned_counts
from spamfilter.training import heartbeat
from testkit.daemon import Daemon, wait_until
from testkit.mailboxes import deliver, make_maildir, move

FOLDERS = ("", ".Junk", ".Archive", ".Sent")
IDLE_SECONDS = 60
MOVER = "user0@example.net"


def message(number: int, spam: bool) -> bytes:
    """The vocabulary grows with the number, as that of real mail does."""
    pick = random.Random(number)
    stems = ("offer", "word") if spam else ("plan", "word")
    words = (
        f"{pick.choice(stems)}{int(pick.paretovariate(0.4)) % (number + 99):x}" for _ in range(60)
    )
    text = " ".join(words).translate(str.maketrans("0123456789", "ghijklmnop"))
    head = f"From: s{number % 999}@example.org\nTo: r{number % 5000}@example.net\n"
    return f"{head}Message-ID: <{number}@example.org>\nSubject: {text[:30]}\n\n{text}\n".encode()


def fill(store: Path, mailboxes: int, files: int) -> None:
    boxes = [
        make_maildir(store / f"user{user}" / name) for user in range(mailboxes) for name in FOLDERS
    ]
    start = time.time() - 400 * 86400
    for number in range(files):
        box = boxes[number % len(boxes)]
        path = box / f"cur/{start + number:.0f}.M{number}P1234.mail.example.net:2,S"
        path.write_bytes(message(number, box.name == ".Junk"))
        os.utime(path, (start + number, start + number))


def cpu_seconds(pids: list[int]) -> float:
    stats = (Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split() for pid in pids)
    return sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")


def scanned(daemon: Daemon, raw: bytes) -> str:
    with closing(HTTPConnection(*daemon.http)) as connection:
        headers = {"Content-Type": "message/rfc822"}
        connection.request("POST", f"/api/v1/scan?rcpt_to={MOVER}", raw, headers)
        response = connection.getresponse()
        assert response.status == 200, response.read()
        return response.read().decode()


def correction_seconds(daemon: Daemon, number: int) -> float:
    """From a move to Junk until the daemon's scan of a near copy for that user says so."""
    box, raw = daemon.folder / "mail/user0", message(number, False)
    file = deliver(box, raw)
    time.sleep(3)
    began = time.monotonic()
    move(file, box / ".Junk")
    copy = raw.replace(b"Message-ID: <", b"Message-ID: <copy")
    wait_until(lambda: "CORRECTED_SPAM" in scanned(daemon, copy), "the correction", seconds=60)
    return time.monotonic() - began


def settle(daemon: Daemon) -> None:
    """Waits until the trainer has been at rest for some seconds."""
    trainer, before = wait_until(lambda: daemon.children("trainer")), -1.0
    while (now := cpu_seconds(trainer)) - before > 0.15:
        before = now
        time.sleep(heartbeat.BEAT_SECONDS + 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mailboxes", type=int, default=1000)
    parser.add_argument("--files", type=int, default=200_000)
    parser.add_argument("--poll", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, state = Path(name), Path(name) / "state"
        fill(folder / "mail", options.mailboxes, options.files)
        learning = {"maildirs": [f"{folder}/mail/*"], "poll": options.poll}
        learning["addresses"] = {f"{folder}/mail/user0": [MOVER]}
        ledger = {"max_lessons_per_class": options.files}
        with Daemon(folder, workers=2, learning=learning, ledger=ledger) as daemon:
            began, delays = time.monotonic(), []
            wait_until(lambda: daemon.children("trainer"))
            while sum(learned_counts(state).values()) < options.files + len(delays):
                delays.append(correction_seconds(daemon, options.files + len(delays)))
                time.sleep(min(10, options.files / 10_000))
            seconds = time.monotonic() - began
            cpu = cpu_seconds(daemon.children("trainer"))
            print(f"import: {seconds:.0f} s, {cpu / options.files * 1000:.2f} ms of CPU a file")
            print("corrections meanwhile, in s:", *(f"{delay:.1f}" for delay in delays), flush=True)
            settle(daemon)
            status = json.loads(daemon.run("status", "--json").stdout)
            assert sum(status["in_use"].values()) == options.files + len(delays), status["in_use"]
            print(f"index: {(state / 'folders.db').stat().st_size / 1e6:.0f} MB")
            print(f"a correction at rest: {correction_seconds(daemon, 2 * options.files):.1f} s")
            settle(daemon)
            everyone = [daemon.process.pid, *daemon.children()]
            before = cpu_seconds(everyone)
            time.sleep(IDLE_SECONDS)
            share = (cpu_seconds(everyone) - before) / IDLE_SECONDS
            print(f"idle, all processes: {share:.2%} of a core", flush=True)
            daemon.stop()
            daemon.start()
            settle(daemon)
            beat, cpu = heartbeat.read(state), cpu_seconds(daemon.children("trainer"))
            assert beat and not beat.waiting
            print(f"restart: {beat.reads} messages read, {cpu:.1f} s of the trainer's CPU")


if __name__ == "__main__":
    main()
