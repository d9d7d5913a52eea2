"""Does one correction flip its near copy, and leave other mail alone?

    python -m benchmarks.corrections [CORPUS] [--trials N]

The filter learns the first half of the corpus. Each trial then takes a message of the second half,
teaches the opposite of the verdict that it gets, and scores a near copy and a sample of unrelated
mail, before the model is put back. Besides real mistakes, trials overturn right verdicts, in both
directions, which pits the correction against the model and the rules at their surest.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

from spamfilter import scan
from spamfilter.config import Config
from spamfilter.facts import Facts
from spamfilter.mailfiles import read_index
from spamfilter.message.parse import parse
from spamfilter.models.ensemble import Model
from spamfilter.ruleload.loader import load_rules
from spamfilter.rules.ruleset import Ruleset
from testkit.corpora import unpacked
from testkit.near_copy import near_copy

CONFIG = Config()
SAMPLE = 300


def labelled(corpus: str) -> list[tuple[bytes, bool]]:
    entries = read_index(unpacked(corpus) / "index")
    return [(Path(entry.path).read_bytes(), entry.spam) for entry in entries]


def examine(raw: bytes, ruleset: Ruleset) -> scan.Evidence:
    return scan.examine(parse(raw), Facts(), ruleset)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", default="spamassassin")
    parser.add_argument("--trials", type=int, default=100, help="of each of the three kinds")
    options = parser.parse_args()
    ruleset, mail = load_rules(CONFIG.rules, None), labelled(options.corpus)
    half, pick = len(mail) // 2, random.Random(1)
    model = Model(CONFIG.model)
    for time, (raw, spam) in enumerate(mail[:half]):
        model.learn(scan.sample(examine(raw, ruleset), spam, time))

    def flagged(evidence: scan.Evidence, by: Model) -> bool:
        return scan.weigh(evidence, by, CONFIG.threshold, 0).spam

    rest = [(raw, spam, examine(raw, ruleset)) for raw, spam in mail[half:]]
    verdicts = [flagged(evidence, model) for *_, evidence in rest]
    kinds: dict[str, list[int]] = {"real mistakes": [], "ham junked": [], "spam rescued": []}
    for at, (_, spam, _) in enumerate(rest):
        kind = "spam rescued" if spam else "ham junked"
        kinds["real mistakes" if verdicts[at] != spam else kind].append(at)
    for kind, places in kinds.items():
        count: Counter[str] = Counter()
        for at in pick.sample(places, min(options.trials, len(places))):
            raw, _, evidence = rest[at]
            label = not verdicts[at]
            taught = Model.restore({name: a.copy() for name, a in model.arrays().items()})
            taught.learn(scan.sample(evidence, label, half + at, correction=True))
            count["trials"] += 1
            count["flipped"] += flagged(examine(near_copy(raw, label), ruleset), taught) == label
            for other in pick.sample(range(len(rest)), min(SAMPLE, len(rest))):
                _, spam, unrelated = rest[other]
                if unrelated.message.subject != evidence.message.subject:
                    count["others"] += 1
                    count["worse"] += verdicts[other] == spam != flagged(unrelated, taught)
        print(
            f"{options.corpus}, {kind}: {count['flipped']} of {count['trials']} near copies flipped"
            f"; {count['worse']} of {count['others']} unrelated verdicts got worse"
            f" ({count['worse'] / max(count['others'], 1):.3%})"
        )


if __name__ == "__main__":
    main()
