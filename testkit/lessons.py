"""Made-up mail and lessons for the tests of the state. Each number gives a distinct one."""

import random
import threading
from contextlib import contextmanager

import numpy as np

from spamfilter.features import hash_space
from spamfilter.models.ensemble import Model
from spamfilter.models.sample import Sample
from spamfilter.models.settings import ModelSettings
from spamfilter.store import sample_codec
from spamfilter.store.changes import Rank, Vote
from spamfilter.store.settings import LedgerSettings
from spamfilter.store.writer import Writer
from testkit.daemon import wait_until


def mail(number, spam=False):
    pick = random.Random(number)
    stem = "offer" if spam else "agenda"
    words = " ".join(f"{stem}{pick.choice('abcdefgh')}{pick.choice('klmnop')}" for _ in range(40))
    return (
        f"From: sender{number}@{stem}.example.org\nTo: reader@example.net\n"
        f"Date: Mon, 5 Jan 2026 10:00:00 +0000\nMessage-ID: <{stem}{number}@example.org>\n"
        f"Subject: {stem} {number}\n\n{words}\n"
    ).encode()


def maildir(path, numbers, spam=False):
    for part in ("cur", "new", "tmp"):
        (path / part).mkdir(parents=True, exist_ok=True)
    for number in numbers:
        (path / "cur" / f"{number:06}.host:2,S").write_bytes(mail(number, spam))
    return path


def identity(number):
    return random.Random(number).randbytes(16)


def vote(number, spam=None, source="train", rank=Rank.EXPLICIT, time=None, size=200, **flags):
    """Odd numbers are spam, and later numbers are later, unless told otherwise."""
    spam = bool(number % 2) if spam is None else spam
    ids = np.random.default_rng(number).choice(hash_space.SIZE, size, replace=False, shuffle=False)
    rules = {f"RULE_NUMBER_{n}": 1.5 for n in range(8)}
    lesson = Sample(identity(number), spam, number, np.sort(ids).astype(np.uint32), 1, rules)
    time = 1.0 + number if time is None else time
    return Vote(
        lesson.identity, source, spam, rank, time, lesson=sample_codec.pack(lesson), **flags
    )


def open_writer(state, ceiling=100_000, **model):
    return Writer(state, ModelSettings(**model), LedgerSettings(ceiling))


@contextmanager
def held_rebuild(monkeypatch):
    """No rebuild ends before the block does. Gives an event that is set when one has begun."""
    begun, over, refit = threading.Event(), threading.Event(), Model.rebuild

    def held(settings, ham, spam, step, *more):
        begun.set()
        while not over.wait(0.01):
            step(0)
        return refit(settings, ham, spam, step, *more)

    with monkeypatch.context() as patch:
        patch.setattr(Model, "rebuild", held)
        try:
            yield begun
        finally:
            over.set()


def tend_until(publisher, condition):
    wait_until(lambda: (publisher.tend(), condition())[1])


def same_model(one, other):
    first, second = one.arrays(), other.arrays()
    return first.keys() == second.keys() and all(
        first[name].tobytes() == second[name].tobytes() for name in first
    )
