"""What do 10,000 mailboxes cost a scan, and how much of the model file does each take?

    python -m benchmarks.many_mailboxes [CORPUS] [--mailboxes N] [--moves N]

The site learns half of the corpus. Each mailbox then moves messages drawn from that half, nine in
ten of them spam. Mail of the other half is scanned for a random mailbox, in turns on a site of five
mailboxes and on the large one, each read from arrays as a worker would.
"""

import argparse
import random
import time
from statistics import median

from msgspec import structs

from benchmarks.corrections import CONFIG, examine, labelled
from spamfilter import scan
from spamfilter.facts import Facts
from spamfilter.message.parse import parse
from spamfilter.models.ensemble import Model
from spamfilter.models.sample import Label, Sample
from spamfilter.ruleload.loader import load_rules

FEW, TURNS, SCANS = 5, 15, 200


def site(trained: Model, samples: list[Sample], mailboxes: int, moves: int) -> Model:
    model, pick = Model.restore(trained.arrays()), random.Random(1)
    ham, spam = ([each for each in samples if each.spam == side] for side in (False, True))
    for number in range(mailboxes):
        model.people.mailboxes.set_addresses(f"/mail/{number}", [f"{number}@example.org"])
        for move in range(moves):
            sample = pick.choice(spam if move % 10 else ham)
            label = Label(f"/mail/{number}", True, True, pick.random(), True)
            model.people.relabel(structs.replace(sample, spam=True), (), [label])
    return Model.restore(model.arrays())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", default="csdmc2010")
    parser.add_argument("--mailboxes", type=int, default=10_000)
    parser.add_argument("--moves", type=int, default=10, help="by each")
    options = parser.parse_args()
    ruleset, mail, pick = load_rules(CONFIG.rules, None), labelled(options.corpus), random.Random(1)
    half, trained = len(mail) // 2, Model(CONFIG.model)
    samples = [scan.sample(examine(raw, ruleset), spam, 0) for raw, spam in mail[:half]]
    for sample in samples:
        trained.learn(sample)
    sites = {n: site(trained, samples, n, options.moves) for n in (FEW, options.mailboxes)}
    few, many = (sum(array.nbytes for array in it.arrays().values()) for it in sites.values())
    print(f"{(many - few) / (options.mailboxes - FEW):,.0f} bytes a mailbox")
    ratios = []
    for _ in range(TURNS):
        took = dict.fromkeys(sites, 0.0)
        for raw, _ in pick.sample(mail[half:], min(SCANS, half)):
            for count in pick.sample(list(sites), 2):
                to = {f"{pick.randrange(count)}@example.org": CONFIG.threshold}
                start = time.process_time()
                scan.scan(parse(raw), Facts(), ruleset, sites[count], to)
                took[count] += time.process_time() - start
        ratios.append(took[options.mailboxes] / took[FEW])
    print(
        f"a scan takes {median(ratios):.3f} times the CPU ({min(ratios):.3f} to {max(ratios):.3f})"
    )


if __name__ == "__main__":
    main()
