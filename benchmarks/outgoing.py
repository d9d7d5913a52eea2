"""How soon a hijacked login is stopped, and whether honest ones are.

    python -m benchmarks.outgoing [CORPUS...]

The newer half of each corpus is submitted under the default settings, at an untrained site and at
one that has learned the older half. A hijacked login sends spam drawn at random. Each author of ham
is a login that sends all of it in one day. Every message goes to someone new, except that a login
that reports spam forwards it to one help desk.
"""

import random
import re
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing
from email import message_from_bytes
from email.utils import parseaddr
from itertools import count
from pathlib import Path

from spamfilter.config import Config
from spamfilter.daemon.wiring import load_ruleset
from spamfilter.facts import Envelope
from spamfilter.message.types import Message
from spamfilter.outgoing import counting
from spamfilter.outgoing.settings import OutgoingSettings
from spamfilter.outgoing.store import Counts
from spamfilter.outgoing.submissions import make_pipeline, without_route
from spamfilter.policy import SITE
from spamfilter.store.model_reader import ModelReader
from testkit.corpora import unpacked

SETS = ("list-driverdev", "list-linaro", "spamassassin", "shop-ham")
LOGINS, MESSAGES = 200, 100
# The header is a user's own and faultless, so that only the content can give spam away.
_OWN = without_route(
    b"From: Ann Lee <ann.lee@example.net>\nDate: Mon, 4 Jan 2027 10:00:00 +0000\n"
    b"Message-ID: <7f3a9c21@example.net>\n"
)
_KEPT = (b"subject", b"mime-", b"content-", b"in-reply-to", b"references")
_ATTACHED = (
    b"Subject: Is this real?\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=r7\n\n"
    b"--r7\n\nSee the attachment.\n--r7\nContent-Type: message/rfc822\n\n%b\n--r7--\n"
)
_logins = count()


def as_submitted(raw: bytes) -> bytes:
    head, _, body = raw.replace(b"\r\n", b"\n").partition(b"\n\n")
    fields = head.replace(b"\n ", b"\0 ").replace(b"\n\t", b"\0\t").split(b"\n")
    kept = [f for f in fields if f.lower().startswith(_KEPT)]
    return _OWN + b"\n".join([*kept, b""]).replace(b"\0", b"\n") + b"\n" + body


def as_reports(raw: bytes) -> tuple[bytes, bytes]:
    """Forwarded as it is, and as an attachment."""
    inline = re.sub(rb"(?im)^subject:", b"Subject: Fwd:", as_submitted(raw), count=1)
    return inline, _OWN + _ATTACHED % raw


def passed(counts: Counts, mail: list[Message | None], to: str = "{}@example.org") -> int:
    """How many of a new login's messages go out. Those that are not flagged are None."""
    login = str(next(_logins))
    for number, message in enumerate(mail):
        flagged = message and counting.describe(message, [to.format(number)], 5, "", ())
        if counts.admit(login, 1, flagged).state != "active":
            return number
    return len(mail)


def hijacked(counts: Counts, spam: list[Message | None]) -> str:
    rng = random.Random(1)
    sent = [passed(counts, rng.choices(spam, k=MESSAGES)) for _ in range(LOGINS)]
    return (
        f"{sum(map(bool, spam))} of {len(spam)} spam flagged. Of {LOGINS} hijacked logins, "
        f"{sum(n < 20 for n in sent)} were stopped within 20 messages. The median sent "
        f"{statistics.median(sent):g}, and the worst {max(sent)} of {MESSAGES}."
    )


def honest(counts: Counts, ham: list[bytes], flag: Callable[[bytes], Message | None]) -> str:
    authors = defaultdict(list)
    for raw in ham:
        author = parseaddr(str(message_from_bytes(raw)["From"]))[1].lower()
        authors[author].append(flag(as_submitted(raw)))
    stopped = [author for author, mail in authors.items() if passed(counts, mail) < len(mail)]
    flagged = sum(bool(it) for mail in authors.values() for it in mail)
    return (
        f"{flagged} of {len(ham)} ham flagged. Of {len(authors)} authors, {len(stopped)} were "
        f"suspended. {' '.join(stopped)}"
    )


def measure(state_dir: Path, ham: list[bytes], spam: list[bytes]) -> Iterable[str]:
    settings, config = OutgoingSettings(), Config(state_dir=state_dir)
    pipeline = make_pipeline(load_ruleset(config), ModelReader(state_dir, config.model), settings)
    envelope = Envelope("ann@example.net", (SITE,), login="ann")

    def flag(raw: bytes) -> Message | None:
        outcome = pipeline.process_offline(raw, envelope, "")
        return outcome.message if outcome.label == "spam" else None

    with closing(Counts(state_dir, settings)) as counts:
        yield honest(counts, ham, flag)
        if spam:
            yield hijacked(counts, [flag(as_submitted(raw)) for raw in spam])
            reports = [flag(it) for raw in spam[:MESSAGES] for it in as_reports(raw)]
            yield (
                f"{sum(map(bool, reports))} of {len(reports)} reports flagged, and "
                f"{passed(counts, reports, 'help@example.org')} went out."
            )


def train(state_dir: Path, mail: list[tuple[str, Path]]) -> None:
    index, config = state_dir / "index", state_dir / "config.yaml"
    index.write_text("".join(f"{label} {path}\n" for label, path in mail))
    config.write_text(f"state_dir: {state_dir}\n")
    command = [sys.executable, "-m", "spamfilter", "--config", str(config), "train", "--index"]
    subprocess.run([*command, index], check=True, capture_output=True)


def main(names: Iterable[str]) -> None:
    for name in names:
        top = unpacked(name)
        lines = (line.split(maxsplit=1) for line in (top / "index").read_text().splitlines())
        index = [(label, top / path) for label, path in lines]
        older = index[: len(index) // 2] if len(dict(index)) == 2 else []
        ham, spam = (
            [path.read_bytes() for its, path in index[len(older) :] if its == label]
            for label in ("ham", "spam")
        )
        for site in ("untrained", "trained") if older else ("untrained",):
            with tempfile.TemporaryDirectory() as folder:
                if site == "trained":
                    train(Path(folder), older)
                for line in measure(Path(folder), ham, spam):
                    print(f"{name}, {site}: {line}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or SETS)
