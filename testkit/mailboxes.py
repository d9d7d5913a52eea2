"""A mail store with a trainer that works in the test's own process, step by step."""

import os
import time
from functools import cache, partial
from itertools import count

from spamfilter import scan
from spamfilter.config import Config
from spamfilter.daemon.stores import open_store
from spamfilter.facts import Envelope, Facts
from spamfilter.message.identity import identify
from spamfilter.message.parse import parse
from spamfilter.ruleload.loader import load_rules
from spamfilter.rules.settings import RuleSettings
from spamfilter.store import voting
from spamfilter.store.history.recorder import Recorder
from spamfilter.store.ledger import Ledger, learned_counts, mistake_counts, peek
from spamfilter.training.maildirs.report import read_report
from spamfilter.training.maildirs.watch_loop import TrainerRun
from spamfilter.training.publish import Publisher
from spamfilter.training.settings import LearningSettings
from spamfilter.verdict import Verdict

DAY = 86400
_serial = count()


@cache
def ruleset():
    return load_rules(RuleSettings(), None)


def make_maildir(path):
    for part in ("tmp", "new", "cur"):
        (path / part).mkdir(parents=True, exist_ok=True)
    return path


def deliver(maildir, raw, flags="", age=0):
    """As a delivery agent does. `age` is in days."""
    draft = make_maildir(maildir) / "tmp" / f"{time.time():.0f}.M{next(_serial)}.host"
    draft.write_bytes(raw)
    os.utime(draft, (time.time() - age * DAY,) * 2)
    return draft.rename(maildir / (f"cur/{draft.name}:2,{flags}" if flags else f"new/{draft.name}"))


def copy(file, maildir, name=None):
    """As Dovecot does: a hard link, by way of tmp/."""
    draft = make_maildir(maildir) / "tmp" / (name or file.name)
    os.link(file, draft)
    return draft.rename(maildir / file.parent.name / draft.name)


def move(file, maildir, name=None):
    moved = copy(file, maildir, name)
    file.unlink()
    return moved


def mark(file, flags):
    return file.rename(file.parent.parent / f"cur/{file.name.partition(':')[0]}:2,{flags}")


def received(raw):
    """With the line that our server adds, which differs for each delivery."""
    return b"Received: from a.example.org by mx.example.net id %d\n%b" % (next(_serial), raw)


class Site:
    def __init__(self, folder, **learning):
        self.folder, self.state = folder, folder / "state"
        learning = {"maildirs": (f"{folder}/mail/*/Maildir",), **learning}
        self.config = Config(state_dir=self.state, learning=LearningSettings(**learning))
        self.ahead = 0.0  # how far the trainer's clock is
        self.shift = None
        make_maildir(self.box())
        make_maildir(self.box("Junk"))

    def box(self, name="", user="ann"):
        return self.folder / "mail" / user / "Maildir" / (name and f".{name}")

    def start(self):
        self.stop()
        self.publisher = Publisher(partial(open_store, self.config))
        self.shift = TrainerRun(
            self.config,
            ruleset(),
            open_store(self.config),
            self.publisher,
            lambda: time.time() + self.ahead,
        )
        return self.settle()

    def stop(self):
        if self.shift:
            self.shift.close()
            self.publisher.close()
        self.shift = None

    def settle(self, days=0):
        """Lets that long go by, and half a minute more, in which the trainer does all it can."""
        self.ahead += days * DAY
        self.shift.folders.watcher._next_poll = self.shift.folders._next_search = 0
        end = self.ahead + 30
        while self.ahead < end:
            self.ahead += self.shift.step()
            self.publisher.tend()
        return self

    def scanned(self, raw, score, to=(), own=None):
        """Puts a verdict in the history, and returns the message as it is delivered.

        `own` has the scores of the recipients who got another.
        """
        facts = Facts(Envelope("sender@example.org", tuple(to))) if to else Facts()
        recorder = Recorder(self.state, self.config.history)
        entry = parse(raw), facts, Verdict(score, 5.0, ()), 0.001
        verdicts = {to: Verdict(its, 5.0, ()) for to, its in (own or {}).items()}
        recorder.record_copies(*entry, own=verdicts, since=time.time(), first=True)
        recorder.close()
        return received(raw)

    def flags(self, raw):
        """The site's verdict, by all that is learned."""
        evidence = scan.examine(parse(raw), Facts(), ruleset())
        return scan.weigh(evidence, self.publisher.store.local.model(), 5.0).spam

    def label(self, raw):
        """None, ham or spam; with a ! for a correction."""
        lesson = peek(self.state, lambda ledger: Ledger.learned(ledger, identify(raw)))
        return lesson and ("spam" if lesson.spam else "ham") + "!" * lesson.correction

    def addresses(self, user="ann"):
        return peek(self.state, voting.addresses).get(str(self.box(user=user)), ())

    def votes(self, raw):
        """Each mailbox's user, with its label and rank."""
        votes = peek(self.state, lambda ledger: voting.votes(ledger, identify(raw)))
        return {(vote.source.split("/")[-2], vote.spam, vote.rank.name) for vote in votes}

    @property
    def learned(self):
        return tuple(learned_counts(self.state).values())

    @property
    def mistakes(self):
        return mistake_counts(self.state)

    @property
    def report(self):
        return read_report(self.state, self.config.learning)
