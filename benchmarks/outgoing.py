"""How soon a hijacked login is stopped, and whether honest ones are.

    python -m benchmarks.outgoing [CORPUS...]

Each corpus's messages are submitted by an untrained site's users, under the default settings. A
hijacked login sends spam drawn at random, and an honest one a day's 50 ham, each to someone new.
"""

import random
import statistics
import sys
import tempfile
from collections import Counter
from contextlib import closing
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

SETS = ("modern-spam", "scams", "modern-mixed", "list-erofs", "modern-ham", "csdmc2010")
SAMPLE, LOGINS, MESSAGES = 300, 100, 50
# The header is a user's own and faultless, so that only the content can give spam away.
_OWN = (
    b"From: Ann Lee <ann.lee@example.net>\nTo: Bob Ray <bob@example.net>\n"
    b"Date: Mon, 4 Jan 2027 10:00:00 +0000\nMessage-ID: <7f3a9c21@example.net>\n"
)
_KEPT = (b"subject", b"mime-", b"content-", b"in-reply-to", b"references")


def as_submitted(raw: bytes) -> bytes:
    head, _, body = raw.replace(b"\r\n", b"\n").partition(b"\n\n")
    fields = head.replace(b"\n ", b"\0 ").replace(b"\n\t", b"\0\t").split(b"\n")
    kept = [f for f in fields if f.lower().startswith(_KEPT)]
    return without_route(_OWN) + b"\n".join([*kept, b""]).replace(b"\0", b"\n") + b"\n" + body


def passed(counts: Counts, login: str, mail: list[Message | None]) -> int:
    """How many messages go out before the first is stopped. Those not flagged are None."""
    for number, message in enumerate(mail):
        flagged = message and counting.describe(message, [f"{number}@example.org"], 5, "", ())
        if counts.admit(login, 1, flagged).state != "active":
            return number
    return len(mail)


def main(names: list[str]) -> None:
    rng, settings = random.Random(1), OutgoingSettings()
    with tempfile.TemporaryDirectory() as folder, closing(Counts(Path(folder), settings)) as counts:
        config = Config(state_dir=Path(folder))
        tables = ModelReader(config.state_dir, config.model)
        pipeline = make_pipeline(load_ruleset(config), tables, settings)
        envelope = Envelope("ann@example.net", (SITE,), login="ann")
        for name in names:
            top = unpacked(name)
            index = [line.split(maxsplit=1) for line in (top / "index").read_text().splitlines()]
            for label in sorted({label for label, _ in index}):
                paths = [top / path for its, path in index if its == label]
                mail, tests = [], Counter[str]()
                for path in rng.sample(paths, min(SAMPLE, len(paths))):
                    outcome = pipeline.process_offline(
                        as_submitted(path.read_bytes()), envelope, ""
                    )
                    mail.append(outcome.message if outcome.label == "spam" else None)
                    if outcome.verdict and label == "ham":
                        tests.update(hit.name for hit in outcome.verdict.hits if hit.points > 0)
                sent = [
                    passed(counts, f"{name} {label} {n}", rng.sample(mail, MESSAGES))
                    for n in range(LOGINS)
                ]
                print(
                    f"{name} {label}: {sum(map(bool, mail))} of {len(mail)} flagged. Of {LOGINS} "
                    f"logins, {sum(n < 20 for n in sent)} stopped within 20 messages and "
                    f"{sum(n < MESSAGES for n in sent)} within {MESSAGES}; the median sent "
                    f"{statistics.median(sent):g}.",
                    *(f"{test}={count}" for test, count in tests.most_common(4)),
                )


if __name__ == "__main__":
    main(sys.argv[1:] or list(SETS))
