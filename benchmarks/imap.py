"""How soon does a move over IMAP change the verdict, and what do many accounts cost?

    python -m benchmarks.imap [--accounts N] [--messages N] [--moves N] [--refused N] [--plain]

It needs root. A real `serve` with the default settings reads a private Dovecot, with mdbox, TLS and
a master login. Each inbox begins with old, read mail. Then a message is scanned for some of the
users and put into their inboxes, and each moves it to Junk at a random moment. The time is taken
until a new copy for that user is flagged. With --plain, the server has no IDLE and no CONDSTORE.
"""

import argparse
import io
import os
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from statistics import median

from spamfilter.store.ledger import learned_counts
from testkit.daemon import Daemon, wait_until
from testkit.imap import PLAIN, ImapDovecot, is_flagged, offer
from testkit.lessons import mail
from testkit.next_hop import NextHop

SPREAD = 54  # seconds over which the moves are made, which is one round of all accounts


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def correct(daemon: Daemon, hop: NextHop, dovecot: ImapDovecot, user: str, wait: float) -> float:
    assert not is_flagged(daemon, hop, user, offer(user))
    dovecot.append(user, "INBOX", offer(user))
    time.sleep(wait)
    dovecot.move(user, "INBOX", "Junk")
    moved = time.monotonic()
    while not is_flagged(daemon, hop, user):
        assert time.monotonic() < moved + 600, daemon.log
        time.sleep(0.25)
    return time.monotonic() - moved


def measure(options: argparse.Namespace, stack: ExitStack) -> list[str]:
    users, pick = [f"user{n}@example.net" for n in range(options.accounts)], random.Random(1)
    dovecot = stack.enter_context(ImapDovecot(users, PLAIN * options.plain))
    for number, user in enumerate(users):
        numbers = range(number * options.messages, (number + 1) * options.messages)
        dovecot.append(user, "INBOX", *map(mail, numbers), seen=True, age=2)
    folder, hop = stack.enter_context(tempfile.TemporaryDirectory()), stack.enter_context(NextHop())
    learning = {"imap": [dovecot.settings([*users, *map(str, range(options.refused))])]}
    daemon = stack.enter_context(Daemon(folder, smtp={"next_hop": hop.address}, learning=learning))
    began, total = time.monotonic(), options.accounts * options.messages
    wait_until(lambda: learned_counts(Path(folder, "state"))["ham"] == total, "the import", 3600)
    lines = [f"{total:,} old messages are learned in {time.monotonic() - began:.0f} s"]

    movers = pick.sample(users, min(options.moves, len(users)))
    waits = [2 + pick.uniform(0, SPREAD) for _ in movers]
    with ThreadPoolExecutor(len(movers)) as pool:
        took = [*pool.map(lambda *it: correct(daemon, hop, dovecot, *it), movers, waits)]
    lines += [f"{len(took)} moves take {median(took):.1f} s at the median, {max(took):.1f} at most"]

    time.sleep(10)
    (trainer,) = daemon.children("trainer")
    before, logins = cpu_seconds(trainer), dovecot.logins
    time.sleep(options.idle)
    share, logins = (cpu_seconds(trainer) - before) / options.idle, dovecot.logins - logins
    lines += [f"at rest the trainer takes {share:.2%} of a core, and logs in {logins:,} times"]

    daemon.stop()
    wait_until(lambda: not dovecot.sessions)
    bodies, logins = dovecot.bodies_sent, dovecot.logins
    daemon.start()
    wait_until(lambda: dovecot.logins >= logins + len(users), "a login to each account")
    time.sleep(10)
    daemon.stop()
    wait_until(lambda: not dovecot.sessions)
    again = dovecot.bodies_sent - bodies
    return [
        *lines,
        f"by Dovecot's log, {bodies:,} bodies were fetched, and {again} after a restart",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--accounts", type=int, default=200)
    parser.add_argument("--messages", type=int, default=20, help="in each inbox at the start")
    parser.add_argument("--moves", type=int, default=20, help="each by another user")
    parser.add_argument("--idle", type=float, default=162, help="seconds at rest")
    parser.add_argument("--refused", type=int, default=0, help="more accounts, whose logins fail")
    parser.add_argument("--plain", action="store_true")
    options = parser.parse_args()
    with redirect_stdout(io.StringIO()), ExitStack() as stack:  # Dovecot's log is not wanted
        lines = measure(options, stack)
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
