"""How well does the filter learn from a lazy user, against being told every label at once?

    python -m benchmarks.lazy_user [CORPUS...] [--per-day N] [--seeds N]

The corpus arrives in one mailbox, and flagged mail is filed in Junk. Each evening the user reads
the inbox. Junk is never read. A mistake in either direction is corrected a day later, four times in
five; the others stay, so the spam among them is learned as ham. For two weeks, from the middle of
the corpus, the user is away. The trainer's own rules decide what is learned, and when.
"""

import argparse
import heapq
import random
from itertools import count

from msgspec import structs

from benchmarks.corrections import CONFIG, examine, labelled
from spamfilter import scan
from spamfilter.models.ensemble import Model
from spamfilter.models.sample import Sample
from spamfilter.ruleload.loader import load_rules
from spamfilter.store.changes import Rank
from spamfilter.training import autolearn
from spamfilter.training.autolearn import DAY, MessageState, RecordedVerdict

CORRECTED, HOLIDAY = 0.8, 14 * DAY
Mail = list[tuple[scan.Evidence, bool]]


class Mailbox:
    """What the trainer would make of it, with events in place of files."""

    def __init__(self) -> None:
        self.model = Model(CONFIG.model)
        self._stories: dict[
            int, tuple[MessageState, bool, Sample]
        ] = {}  # the flag: it has been read
        self._learned: dict[int, Sample] = {}
        self._events: list[tuple[float, int, str, int]] = []
        self._order = count()

    def deliver(self, number: int, lesson: Sample, call: RecordedVerdict) -> None:
        self._stories[number] = (
            MessageState(call.spam, call.spam, lesson.time, call),
            False,
            lesson,
        )
        self.plan(lesson.time, "look", number)

    def plan(self, time: float, event: str, number: int) -> None:
        heapq.heappush(self._events, (time, next(self._order), event, number))

    def run_until(self, end: float) -> None:
        while self._events and self._events[0][0] <= end:
            now, _, event, number = heapq.heappop(self._events)
            story, seen, lesson = self._stories[number]
            if event == "move":
                story = autolearn.follow(story, not story.junk, not story.junk, now) or story
            seen = seen or event == "read"
            self._stories[number] = (story, seen, lesson)
            if teach := autolearn.decide(story, seen, lesson.time):
                if teach.due > now:
                    self.plan(teach.due, "look", number)
                else:
                    correction = teach.rank == Rank.CORRECTION
                    unchallenged = not (correction or teach.spam)  # all of it was scanned
                    taught = structs.replace(
                        lesson, spam=teach.spam, correction=correction, unchallenged=unchallenged
                    )
                    self._learn(number, taught)

    def _learn(self, number: int, lesson: Sample) -> None:
        old = self._learned.get(number)
        if old and old.spam == lesson.spam:
            return
        if old:
            self.model.unlearn(old)
        self.model.learn(lesson)
        self._learned[number] = lesson
        if self.model.wants_rebuild:
            lessons = [self._learned[number] for number in sorted(self._learned)]
            ham, spam = ([x for x in lessons if x.spam == label] for label in (False, True))
            self.model = Model.rebuild(CONFIG.model, ham, spam)


def lazy(mail: Mail, per_day: int, seed: int) -> list[bool]:
    pick, box, verdicts = random.Random(seed), Mailbox(), []
    leaves = (len(mail) // 2 // per_day + 1) * DAY

    def at_home(time: float) -> float:
        return leaves + HOLIDAY if leaves <= time < leaves + HOLIDAY else time

    for number, (evidence, spam) in enumerate(mail):
        now = DAY + number * DAY / per_day
        box.run_until(now)
        verdict = scan.weigh(evidence, box.model, CONFIG.threshold, 0)
        verdicts.append(verdict.spam)
        box.deliver(
            number, scan.sample(evidence, spam, now, correction=True), RecordedVerdict.of(verdict)
        )
        if not verdict.spam:
            box.plan(at_home((now // DAY + 1) * DAY), "read", number)
        if verdict.spam != spam and pick.random() < CORRECTED:
            box.plan(at_home(at_home(now) + DAY), "move", number)
    return verdicts


def online(mail: Mail) -> list[bool]:
    model, verdicts = Model(CONFIG.model), []
    for number, (evidence, spam) in enumerate(mail):
        verdicts.append(scan.weigh(evidence, model, CONFIG.threshold, 0).spam)
        model.learn(scan.sample(evidence, spam, number))
    return verdicts


def errors(mail: Mail, verdicts: list[bool]) -> tuple[int, int]:
    """Ham flagged and spam missed, in the last third."""
    pairs = [*zip(mail, verdicts, strict=True)][len(mail) * 2 // 3 :]
    wrong = [spam for (_, spam), flagged in pairs if flagged != spam]
    return wrong.count(False), wrong.count(True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=["spamassassin", "csdmc2010"])
    parser.add_argument("--per-day", type=int, default=40)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    ruleset = load_rules(CONFIG.rules, None)
    for corpus in options.corpora:
        mail = [(examine(raw, ruleset), spam) for raw, spam in labelled(corpus)]
        best = errors(mail, online(mail))
        print(f"{corpus}, online: {best[0]} ham flagged, {best[1]} spam missed")
        for seed in range(options.seeds):
            found = errors(mail, lazy(mail, options.per_day, seed))
            print(
                f"{corpus}, lazy user {seed}: {found[0]} ham flagged, {found[1]} spam missed,"
                f" {sum(found) / max(sum(best), 1):.2f} times the errors"
            )


if __name__ == "__main__":
    main()
