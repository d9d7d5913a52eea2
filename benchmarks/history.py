"""The dashboard over a long history, and what recording it costs.

    python -m benchmarks.history [--messages N] [--run N]

Real verdicts on a corpus are recorded under distinct senders, subjects and ids, spread over 29
days. A real daemon then answers each view over HTTP.
"""

import argparse
import json
import random
import statistics
import tempfile
import time
from itertools import islice
from pathlib import Path
from unittest import mock
from urllib.parse import quote

from msgspec import structs

from spamfilter.config import Config
from spamfilter.daemon.wiring import load_ruleset, make_pipeline
from spamfilter.facts import Envelope, Facts
from spamfilter.mailfiles import read_paths
from spamfilter.store.history.recorder import Recorder
from spamfilter.store.ledger import Ledger
from spamfilter.web.secret import ensure_token
from testkit import corpora
from testkit.daemon import Daemon

SPAN = 29 * 86400


def corpus_mail(count):
    """(label, bytes) of messages from all through a corpus."""
    root = corpora.unpacked("spamassassin")
    lines = (root / "index").read_text().splitlines()
    chosen = [line.split(" ", 1) for line in lines[:: max(1, len(lines) // count)]]
    return [(label, next(read_paths([root / path])).raw) for label, path in chosen]


def distinct(outcomes, rng):
    words = [word for outcome in outcomes for word in outcome.message.subject.split()]
    while True:
        outcome = rng.choice(outcomes)
        message = outcome.message
        domain = message.sender.address.partition("@")[2]
        yield (
            structs.replace(
                message,
                identity=rng.randbytes(len(message.identity)),
                subject=" ".join(rng.choices(words, k=rng.randint(3, 9))),
                sender=structs.replace(
                    message.sender, address=f"sender{rng.randrange(200_000)}@{domain}"
                ),
                headers={"message-id": f"<{rng.getrandbits(128):x}@{domain}>"},
            ),
            Facts(
                Envelope(
                    message.sender.address,
                    (f"user{rng.randrange(2000)}@example.net",),
                    queue_id=f"{rng.getrandbits(44):011X}",
                ),
                outcome.facts.client,
                outcome.facts.findings,
            ),
            outcome.verdict,
            outcome.seconds,
        )


def fill(config, outcomes, count, run):
    """Records `count` verdicts. Gives the CPU seconds, and the first message's queue id."""
    recorder, spent = Recorder(config.state_dir, config.history), 0.0
    mail, began = distinct(outcomes, random.Random(1)), time.time() - SPAN
    ledger, oldest = Ledger.open(config.state_dir), None
    for done in range(0, count, run):
        batch = list(islice(mail, min(run, count - done)))
        oldest = oldest or batch[0][1].envelope.queue_id
        with mock.patch("time.time", (began + SPAN * done / count).__float__):
            started = time.process_time()
            for entry in batch:
                recorder.record(*entry)
            recorder.flush(wait=5)
            spent += time.process_time() - started
        # One message in ten has taught, and one in 200 was corrected. Only the labels are read.
        with ledger.writing():
            for number, (message, _, verdict, _) in enumerate(batch, done):
                wrong = number % 200 == 0
                values = (number + 10**6, message.identity, verdict.spam != wrong)
                if number % 10 == 0:
                    ledger.one("INSERT INTO lessons VALUES (?, ?, ?, ?, 0)", *values, wrong)
                if wrong:
                    ledger.one("INSERT INTO mistakes VALUES (?, 1e10, ?, ?, x'')", *values)
                    ledger.one("INSERT INTO votes VALUES (?, x'', ?, 2, 0, 1, 1)", *values[1:])
    recorder.close()
    ledger.close()
    return spent, oldest


def cpu_seconds(pid):
    return sum(
        int(path.read_text().split()[0]) / 1e9
        for path in Path(f"/proc/{pid}/task").glob("*/schedstat")
    )


def megabytes(pid):
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("Pss_Anon")) // 1000


def ask(daemon, token, path):
    """Follows a search to its end, as the page does."""
    before = ""
    while True:
        status, text = daemon.get(f"/dashboard/{path}{before}", Authorization=f"Bearer {token}")
        assert status == 200, text
        answer = json.loads(text)
        if not answer.get("more") or len(answer["messages"]) >= 50:
            return answer
        before = f"&before={answer['more']}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--messages", type=int, default=1_000_000)
    parser.add_argument("--run", type=int, default=500, help="messages to a flush")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(folder)
        config = Config(state_dir=Path(daemon.settings["state_dir"]))
        mail = corpus_mail(600)
        for number, (label, raw) in enumerate(mail[::2]):
            (Path(folder) / label).mkdir(exist_ok=True)
            (Path(folder) / label / str(number)).write_bytes(raw)
        daemon.run("train", "--ham", f"{folder}/ham", "--spam", f"{folder}/spam", check=True)
        pipeline = make_pipeline(config, load_ruleset(config))
        pipeline.process_offline(mail[0][1], Envelope(), "scan")
        started = time.process_time()
        outcomes = [pipeline.process_offline(raw, Envelope(), "scan") for _, raw in mail]
        scan = (time.process_time() - started) / len(mail)

        spent, oldest = fill(config, outcomes, options.messages, options.run)
        each = spent / options.messages
        size = (config.state_dir / "history/history.db").stat().st_size
        print(f"recording {each * 1e6:.1f} us a message: {each / scan:.1%} of a scan without SMTP")
        print(f"history {size >> 20} MiB, {size // options.messages} bytes a message")

        searches = ["", oldest, "no-such-word", "to:user77@", "sender1234 the", "test:GTUBE"]
        searches += ["from:the", "example.net sender77", "category:fraud", "blamed:BAYES_99"]
        paths = [f"overview?period={period}" for period in ("hour", "day", "month")]
        paths += [f"messages?q={quote(words)}" for words in searches]
        paths += ["messages?only=spam", "messages?only=corrected", "messages/1", "learning"]
        paths += ["rules", "what-if", "what-if/flips?threshold=3", "messages/1/choices"]
        paths += ["rule?name=MISSING_DATE", "rule/flips?name=MISSING_DATE&points=5", "changes"]
        paths += ["quarantine", "outgoing", "mailboxes", "mailbox?to=user77@example.net"]
        paths += [f"mailbox/mail?to={user}@example.net" for user in ("user77", "nobody")]
        token = ensure_token(config.state_dir)
        with daemon:
            (pid,) = daemon.children("http")
            idle = megabytes(pid)
            assert ask(daemon, token, "messages?q=")["total"] == options.messages
            assert ask(daemon, token, f"messages?q={oldest}")["messages"][-1]["id"] == 1
            print(f"{'median of 5':44}{'wall ms':>8}{'CPU ms':>8}")
            for path in paths:
                runs = []
                for _ in range(5):
                    wall, cpu = time.monotonic(), cpu_seconds(pid)
                    ask(daemon, token, path)
                    runs.append((time.monotonic() - wall, cpu_seconds(pid) - cpu))
                wall, cpu = (statistics.median(column) * 1e3 for column in zip(*runs, strict=True))
                print(f"{path:44}{wall:8.0f}{cpu:8.0f}")
            print(f"the HTTP process's share of memory: {idle} MB before, {megabytes(pid)} after")


if __name__ == "__main__":
    main()
