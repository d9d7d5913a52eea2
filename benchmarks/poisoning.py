"""How much can one user in five spoil for the others?

    python -m benchmarks.poisoning [CORPUS...] [--moves N...] [--learned N]

The site learns a random part of the corpus: from the operator, from where it lay in five
mailboxes, or from nothing but five users' first 200 messages and their moves.
One user then moves mail the wrong way: a third of the corpus, and past that the
same mail again under new identities. The last third is scored for another user, before and after
a rebuild. The aim is that flagged ham rises by at most 0.2 points, and missed spam by a quarter.
What the bounds cost is shown by five honest users, against one who has no bounds.
"""

import argparse
import random
from collections.abc import Iterator
from itertools import cycle, islice, product

from msgspec import structs

from benchmarks.corrections import CONFIG, examine, labelled
from spamfilter import scan
from spamfilter.features.fingerprint import IDENTITY
from spamfilter.models.ensemble import Model
from spamfilter.models.sample import Label, Sample
from spamfilter.ruleload.loader import load_rules

USERS = {f"/mail/{name}": [f"{name}@example.org"] for name in ("ann", "bob", "cy", "di", "eve")}
READER, SPOILER = "ann@example.org", "/mail/eve"
YOUNG = 200  # messages that a new site has received
Mail = list[tuple[scan.Evidence, bool]]


def rebuilt(samples: list[Sample]) -> Model:
    ham, spam = ([each for each in samples if each.spam == side] for side in (False, True))
    return Model.rebuild(CONFIG.model, ham, spam, addresses=USERS.items())


def wrong_moves(samples: list[Sample], count: int) -> Iterator[Sample]:
    for number, sample in enumerate(islice(cycle(samples), count)):
        identity, time = random.Random(number).randbytes(16), 1e6 + number
        marked = bytearray(sample.fingerprint)
        marked[IDENTITY] = identity
        labels = (Label(SPOILER, not sample.spam, True, time, True),)
        moved = structs.replace(sample, spam=not sample.spam, correction=True, labels=labels)
        yield structs.replace(moved, identity=identity, time=time, fingerprint=bytes(marked))


def errors(model: Model, mail: Mail) -> tuple[int, int]:
    """Flagged ham, and missed spam."""
    wrong = [
        spam
        for evidence, spam in mail
        if scan.weigh_each(evidence, model, {READER: CONFIG.threshold}, 0)[READER].spam != spam
    ]
    return wrong.count(False), wrong.count(True)


def honest(samples: list[Sample], mail: Mail, alone: bool) -> tuple[tuple[int, int], list[Sample]]:
    """The errors and samples of five users who move every mistake, or of one who is `alone`."""
    model, wrong, learned = Model(CONFIG.model), [], []
    users = dict(islice(USERS.items(), 1 if alone else None))
    for source, addresses in users.items():
        model.people.mailboxes.set_addresses(source, addresses)
    for sample, (evidence, spam), source in zip(samples, mail, cycle(users), strict=False):
        (verdict,) = scan.weigh_each(evidence, model, {users[source][0]: 5.0}, 0).values()
        moved = verdict.spam != spam
        wrong += [spam] * moved
        # Nobody reads Junk, so of the spam there only the surest is learned.
        if moved or not spam or verdict.score >= 2 * verdict.threshold:
            labels = (Label(source, spam, moved, sample.time, moved),)
            kept = not (moved or spam)
            learned.append(
                structs.replace(sample, correction=moved, unchallenged=kept, labels=labels)
            )
            model.learn(learned[-1])
    return (wrong.count(False), wrong.count(True)), learned


def trials(mail: Mail, moves: list[int], learned: int) -> Iterator[str]:
    third = len(mail) // 3
    samples = [scan.sample(evidence, spam, at) for at, (evidence, spam) in enumerate(mail)]
    base, moved, scored = samples[:third][:learned], samples[third : 2 * third], mail[2 * third :]
    passive = [
        structs.replace(sample, labels=(Label(source, sample.spam, False, sample.time, False),))
        for sample, source in zip(base, cycle(USERS), strict=False)
    ]
    spam = sum(label for _, label in scored)
    yield f"{len(base)} learned; {len(scored) - spam} ham and {spam} spam scored"
    for who, alone in (("one honest user", True), ("five honest users", False)):
        yield f"{who}, from nothing: {honest(samples, mail, alone)[0]}"
    young = honest(samples[:YOUNG], mail, alone=False)[1]
    for who, known in (("operator", base), ("mailboxes", passive), ("first days' moves", young)):
        clean = rebuilt(known)
        yield f"learned from the {who}: (ham flagged, spam missed) = {errors(clean, scored)}"
        for side, count in product((False, True), moves):
            poison = list(wrong_moves([each for each in moved if each.spam == side], count))
            model = Model.restore({name: a.copy() for name, a in clean.arrays().items()})
            for sample in poison:
                model.learn(sample)
            yield (
                f"  {count:6} {'spam rescued' if side else 'ham junked  '}: {errors(model, scored)}"
                f", rebuilt {errors(rebuilt(known + poison), scored)}"
                f", named {model.people.disagreeing()}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=["spamassassin", "csdmc2010"])
    parser.add_argument("--moves", type=int, nargs="+", default=[200, 1000, 10_000])
    parser.add_argument("--learned", type=int, default=100_000, help="at most so many messages")
    options = parser.parse_args()
    ruleset = load_rules(CONFIG.rules, None)
    for corpus in options.corpora:
        mail = [(examine(raw, ruleset), spam) for raw, spam in labelled(corpus)]
        random.Random(1).shuffle(mail)
        for line in trials(mail, options.moves, options.learned):
            print(f"{corpus}: {line}", flush=True)


if __name__ == "__main__":
    main()
