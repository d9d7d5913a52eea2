"""Do people with differing tastes in bulk mail each get what they want?

    python -m benchmarks.tastes [SITE...] [--seed N]

Bulk mail is what the filter takes for such among a corpus's ham, and among the spam of senders who
write again and again. Keywords sort its senders into kinds, so the kinds are model-labelled.
Each of 50 users dislikes each kind with a chance of 0.4, feels otherwise about one sender in ten,
and gets the mail of half the senders. All other mail goes to two users, with the corpus's label.
Each receipt of shop-ham goes to half the users, and all want it: it shows what a taste can spoil.
"First" is the first mail from a bulk sender's domain, and "recurring" the rest of it.
No sender is proven, as the corpora's signatures can no longer be checked.

Users junk 80% of the unwanted mail in their inbox, rescue 50% of the wanted mail in Junk, and read
70% of what stays in the inbox, wanted or not. The shared model starts from 600 other messages, and
learns each message with the label that most of its recipients gave. Every delivery is counted,
from the first on. The layers' constants were chosen with seed 0.
"""

import argparse
import random
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from msgspec import structs

from benchmarks.corrections import CONFIG, examine, labelled
from spamfilter import scan
from spamfilter.features.sender_keys import BULK, SenderKeys, sender_keys, unpack
from spamfilter.models.ensemble import Model
from spamfilter.models.personal_senders import PersonalSenders
from spamfilter.models.records import Records
from spamfilter.models.sample import Sample
from spamfilter.models.sender_history import SenderHistory
from spamfilter.models.tastes import Tastes
from spamfilter.ruleload.loader import load_rules

USERS, MAILBOXES, START, OTHER = range(1, 51), 10_000, 600, 600
JUNKS, RESCUES, READS = 0.8, 0.5, 0.7
SITES = {
    "csdmc2010": ["csdmc2010"],
    "spamassassin": ["spamassassin"],
    "modern": ["modern-mixed", "shop-ham", "modern-ham"],
}
KINDS = {
    "computing": "software windows linux computer download server pc microsoft",
    "money": "insurance annuity mortgage loan credit invest stock bank commission",
    "shopping": "sale shop offer coupon discount gift deal shipping",
    "travel": "flight hotel travel trip airport fare ride booking",
    "news": "news story government president report editor politics",
    "leisure": "music movie game comic ticket fun recipe show",
}
ROWS = [f"{x} {label}" for x in ("recurring", "first", "other") for label in ("wanted", "unwanted")]
RECEIPT = "receipts"
ROWS.append(f"{RECEIPT} wanted")
THRESHOLD = CONFIG.threshold


class Mail(NamedTuple):
    evidence: scan.Evidence
    sample: Sample  # with the corpus's label
    sender: bytes
    keys: SenderKeys
    kind: str  # empty unless it is bulk mail or a receipt

    @property
    def domain(self) -> str:
        return self.evidence.message.sender.domain


class Layers:
    def __init__(self, senders: bool = True, taste: bool = True) -> None:
        self.history, self.senders, self.tastes = SenderHistory(), PersonalSenders(), Tastes()
        self._learning: list[SenderHistory | PersonalSenders | Tastes] = []
        self._learning += [self.history, self.senders] if senders else []
        self._learning += [self.tastes] if taste else []

    def learn(self, user: int, mail: Mail, spam: bool, deliberate: bool) -> None:
        for layer in self._learning:
            layer.learn(user, structs.replace(mail.sample, spam=spam), deliberate, mail.sender)

    def flags(self, user: int, mail: Mail, score: float) -> bool:
        rules, keys = sum(mail.sample.rules.values()), mail.keys
        if hit := self.history.hit(keys, mail.evidence.message, score, rules, THRESHOLD):
            score += hit.points
        if hit := self.tastes.hit(user, keys, mail.sample.ids, score, rules, THRESHOLD):
            score += hit.points
        if hit := self.senders.hit(user, keys, score, rules, THRESHOLD):
            score += hit.points
        return score >= THRESHOLD


def load(site: str) -> list[Mail]:
    """Each corpus in its own order, spread evenly over 180 days."""
    ruleset, found = load_rules(CONFIG.rules, None), []
    for name in SITES[site]:
        corpus, kind = labelled(name), RECEIPT if name == "shop-ham" else ""
        for at, (raw, spam) in enumerate(corpus):
            evidence = examine(raw, ruleset)
            sender = evidence.sender
            if keys := unpack(sender):
                sample = scan.sample(evidence, spam, at / len(corpus) * 180 * 86400)
                found.append(Mail(evidence, sample, sender, keys, kind))
    found.sort(key=lambda mail: mail.sample.time)
    candidates = defaultdict(list)
    for mail in filter(may_be_bulk, found):
        candidates[mail.domain].append(mail)
    kinds = {
        domain: kind_of(its)
        for domain, its in candidates.items()
        if not its[0].sample.spam or max(Counter(x.keys.author for x in its).values()) >= 3
    }
    return [x._replace(kind=kinds.get(x.domain, "")) if may_be_bulk(x) else x for x in found]


def may_be_bulk(mail: Mail) -> bool:
    return bool(mail.keys.flags & BULK) and mail.kind != RECEIPT


def kind_of(mail: list[Mail]) -> str:
    text = " ".join(each.evidence.message.text[:5000] for each in mail).lower()
    words = Counter(word.removesuffix("s") for word in re.findall("[a-z]+", text))
    return max(KINDS, key=lambda x: sum(words[w.removesuffix("s")] for w in KINDS[x].split()))


def simulate(mail: list[Mail], seed: int, layers: Layers) -> tuple[Counter[str], Counter[str]]:
    """The errors and the deliveries, by row. A seed gives the same users whatever the layers."""
    pick = random.Random(seed)
    other = [at for at, each in enumerate(mail) if not each.kind]
    chosen = pick.sample(other, min(START + OTHER, len(other)))
    model, later = Model(CONFIG.model), set(chosen[START:])
    for at in chosen[:START]:
        model.learn(mail[at].sample)
    dislikes = {(user, kind): pick.random() < 0.4 for user in USERS for kind in KINDS}
    readers: dict[str, dict[int, bool]] = {}
    errors, deliveries = Counter[str](), Counter[str]()
    for each in (each for at, each in enumerate(mail) if each.kind or at in later):
        if each.kind == RECEIPT:
            group, labels = RECEIPT, dict.fromkeys(pick.sample(USERS, len(USERS) // 2), False)
        elif each.kind:
            group = "recurring" if each.domain in readers else "first"
            if each.domain not in readers:
                readers[each.domain] = {
                    user: dislikes[user, each.kind] != (pick.random() < 0.1)
                    for user in pick.sample(USERS, len(USERS) // 2)
                }
            labels = readers[each.domain]
        else:
            group = "other"
            labels = dict.fromkeys(pick.sample(USERS, 2), each.sample.spam)
        score = scan.weigh(each.evidence, model, THRESHOLD, 0).score
        verdicts = {user: layers.flags(user, each, score) for user in labels}
        votes = []
        for user, spam in labels.items():
            wrong, notices, reads = verdicts[user] != spam, pick.random(), pick.random()
            row = f"{group} {'unwanted' if spam else 'wanted'}"
            deliveries[row] += 1
            errors[row] += wrong
            moves = wrong and notices < (JUNKS if spam else RESCUES)
            if moves or (not verdicts[user] and reads < READS):
                votes.append(moves and spam)
                layers.learn(user, each, votes[-1], moves)
        if votes:
            model.learn(structs.replace(each.sample, spam=2 * sum(votes) > len(votes)))
    return errors, deliveries


def costs(mail: list[Mail], layers: Layers) -> None:
    """With the users' state copied to MAILBOXES mailboxes, read from arrays as a worker would."""
    pick = random.Random(0)
    boxes = [pick.getrandbits(64) for _ in range(MAILBOXES)]
    grown = []
    for layer in (layers.senders, layers.tastes):
        few, many = Records(layer.arrays()), Records()
        for at, box in enumerate(boxes):
            many.put(box, bytes(few.get(USERS[at % len(USERS)])))
        grown.append(layer.arrays() | many.arrays())
        size = sum(array.nbytes for array in grown[-1].values()) / MAILBOXES
        print(f"  {type(layer).__name__}: {size:,.0f} bytes a mailbox")
    senders, tastes = PersonalSenders.restore(grown[0]), Tastes.restore(grown[1])
    history = SenderHistory.restore(layers.history.arrays())
    ruleset, model = load_rules(CONFIG.rules, None), Model(CONFIG.model)
    for each in mail[:: len(mail) // 200]:
        model.learn(each.sample)
    queries: dict[str, Callable[[int, Mail], object]] = {
        "keys": lambda _, x: unpack(sender_keys(x.evidence.message, x.evidence.facts)),
        "history": lambda _, x: history.hit(x.keys, x.evidence.message, 0, 0, THRESHOLD),
        "senders": lambda box, x: senders.hit(box, x.keys, 0, 0, THRESHOLD),
        "taste": lambda box, x: tastes.hit(box, x.keys, x.sample.ids, 0, 0, THRESHOLD),
        "scan": lambda _, x: scan.weigh(examine(x.evidence.message.raw, ruleset), model, THRESHOLD),
    }
    for name, some in (("all mail", mail), ("bulk mail", [x for x in mail if x.keys.flags & BULK])):
        trials, found = [*zip(pick.sample(boxes, 500), pick.choices(some, k=500), strict=True)], []
        for part, query in queries.items():
            start = time.process_time()
            for box, each in trials:
                query(box, each)
            found.append(f"{part} {(time.process_time() - start) / len(trials) * 1e6:.1f}")
        print(f"  microseconds, {name}: {', '.join(found)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", default=["modern", "spamassassin"])
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for site in options.sites:
        mail, full = load(site), Layers()
        shared, deliveries = simulate(mail, options.seed, Layers(senders=False, taste=False))
        print(f"{site}: errors in", ", ".join(f"{deliveries[row]} {row}" for row in ROWS))
        for name, errors in (
            ("one shared model", shared),
            ("with senders", simulate(mail, options.seed, Layers(taste=False))[0]),
            ("and with taste", simulate(mail, options.seed, full)[0]),
        ):
            cells = "".join(f"{errors[row]:7}" for row in ROWS)
            print(f"  {name:17}{cells}   {errors.total() / shared.total():.2f} times the errors")
        costs(mail, full)


if __name__ == "__main__":
    main()
