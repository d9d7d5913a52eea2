"""The built-in categories on an untrained filter: the figures of docs/categories.md.

python -m benchmarks.builtin_categories [held-out] [tuned] [examples] [cpu]
"""

import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from scipy import sparse

from benchmarks.accuracy import THRESHOLD, examine, row
from benchmarks.first_day import mail, without_list_fields
from examples.build import build
from spamfilter import headers, scan
from spamfilter.encoder.examples import read_examples
from spamfilter.features.builtin_model import BITS, HONEST_KINDS, SPAM_KINDS, BuiltinModel, terms
from spamfilter.models import builtin_category
from spamfilter.models.ensemble import Model
from spamfilter.models.settings import ModelSettings

COMMERCIAL, LISTS = ("transactional", "marketing", "automatic"), ("discussion",)
# Each source, with the top levels that are right for its ham. No constant was chosen on these:
HELD_OUT = {"shop-ham": COMMERCIAL, "list-erofs": LISTS, "list-linaro": LISTS, "scams": ()}
TUNED = {
    "modern-mixed": COMMERCIAL,
    "list-driverdev": LISTS,
    "modern-ham": HONEST_KINDS,
    "spamassassin": HONEST_KINDS,
    "modern-spam": (),
}
MODEL = Model(ModelSettings())


def categories_of(raw: bytes) -> tuple[str, ...]:
    return scan.weigh_each(examine(raw), MODEL, {"": THRESHOLD})[""].categories


def sources(sets: dict[str, tuple[str, ...]]) -> None:
    row("Mail", "Messages", "Right", "None", "Wrong side")
    row(*["---"] * 5)
    for label, other_side in (("ham", SPAM_KINDS), ("spam", HONEST_KINDS)):
        for name, of_ham in sets.items():
            groups = {f"`{name}` {label}": [message.read() for message in mail(label, name)]}
            if name.startswith("list-"):
                groups["The same, without the list's fields"] = [
                    *map(without_list_fields, *groups.values())
                ]
            for title, some in groups.items():
                if tops := Counter("".join(categories_of(raw)).partition("/")[0] for raw in some):
                    kinds = of_ham if label == "ham" else SPAM_KINDS, [""], other_side
                    shares = (sum(tops[top] for top in each) / len(some) for each in kinds)
                    row(title, f"{len(some):,}", *(f"{share:.1%}" for share in shares))


def examples(folds: int = 4) -> None:
    """No corpus has labels for the children, so the examples are cross-validated.

    Each comes with its true verdict, a discussion with a list's fields, and with no other sign.
    These models lack the likeness of words, which needs the encoder.
    """
    known, given = read_examples(), []
    for fold in range(folds):
        with TemporaryDirectory() as folder:
            rest = [it for at, it in enumerate(known) if at % folds != fold]
            build(rest, sparse.csr_matrix((1 << BITS, 1 << BITS)), path := Path(folder, "m.npz"))
            model = BuiltinModel(path)
        for it in known[fold::folds]:
            signs = {"__UNKNOWN_SENDER", "__LIST" if it.category.startswith(LISTS) else ""}
            odds = model.read(terms(it.name, it.subject, it.text)).odds
            traits = builtin_category.Traits(odds, frozenset(signs))
            given.append((it.category, builtin_category.category(traits, 0.0, it.spam)))
    tops = [due.startswith(got.partition("/")[0]) for due, got in given if got]
    children = [due == got for due, got in given if "/" in got]
    for name, right in (("A top level", tops), ("A child", children)):
        share, precision = len(right) / len(given), sum(right) / len(right)
        print(f"{name} is given to {share:.1%} of {len(given):,}, and {precision:.1%} are right.")


def cpu(turns: int = 400) -> None:
    """Parsing, scoring and making the fields, with and without categories, in alternating turns."""
    for title, name in (("Small list mail", "list-erofs"), ("HTML mail", "modern-mixed")):
        some = [message.read() for message in mail("ham", name)][:100]

        def seconds(batch: list[bytes]) -> float:
            start = time.process_time()
            for raw in batch:
                verdict = scan.weigh_each(examine(raw), MODEL, {"": THRESHOLD})[""]
                headers.verdict_fields(verdict, "mx")
                headers.category_fields(verdict.categories)
            return time.process_time() - start

        def seconds_without(batch: list[bytes]) -> float:
            with patch.multiple(scan, traits=lambda *_: None, _categories=lambda *_: ()):
                return seconds(batch)

        seconds(some)
        ratios = []
        for turn in range(turns):
            batch, order = some[turn // 2 % 5 :: 5], (seconds, seconds_without)
            seconds(batch[:5])
            taken = {run: run(batch) for run in (order if turn % 2 else order[::-1])}
            ratios.append(taken[seconds] / taken[seconds_without])
        # Whichever goes second finds the caches warm, so each order has its own median.
        print(f"{title}: {(median(ratios[::2]) * median(ratios[1::2])) ** 0.5 - 1:+.1%} CPU")


def main() -> None:
    parts = {
        "held-out": lambda: sources(HELD_OUT),
        "tuned": lambda: sources(TUNED),
        "examples": examples,
        "cpu": cpu,
    }
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()


if __name__ == "__main__":
    main()
