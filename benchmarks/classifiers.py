"""The table of docs/internals/measurements.md: each classifier, selection method and self-training.

python -m benchmarks.classifiers [classifiers] [selection] [self-training] [--limit N]
"""

import argparse
from collections.abc import Iterator

from spamfilter.config import Config
from spamfilter.evaluation.binary_metrics import Figures
from spamfilter.evaluation.corpus import from_index
from spamfilter.evaluation.learners import CLASSIFIERS
from spamfilter.evaluation.measure import document, examiner, examples
from spamfilter.evaluation.run import Run, RunPlan
from spamfilter.evaluation.tables import rate
from spamfilter.models.selection.select import MERITS
from testkit import corpora

SETS = ("spamassassin", "csdmc2010")
PARTS = ("classifiers", "selection", "self-training")


def rows(name: str, parts: list[str], limit: int | None) -> Iterator[tuple[str, Figures]]:
    site, corpus = Config(), from_index(corpora.unpacked(name) / "index", limit)

    def run(plan: RunPlan, mail: list) -> Figures:
        return Run(plan, corpus.classes, site.model, site.threshold).on(mail, len(mail)).figures

    if {"classifiers", "selection"} & set(parts):
        mail = list(examples(corpus, document))
    if "classifiers" in parts:
        for classifier in CLASSIFIERS:
            for protocol in ("online", "split"):
                yield f"`{classifier}`, {protocol}", run(RunPlan(protocol, classifier), mail)
    if "selection" in parts:
        for method in (*MERITS, "groups"):
            yield (
                f"`svm`, split, `{method}`",
                run(RunPlan("split", "svm", selections=(method,)), mail),
            )
    if "self-training" in parts:
        mail = list(examples(corpus, examiner(site)))
        for labelled in (20, 100, 500):
            compared = run(RunPlan("split", labelled=labelled), mail)["comparison"]
            yield f"`filter`, split, {labelled} labels", compared["labelled only"]
            yield f"`filter`, split, {labelled} labels, self-trained", compared["self-trained"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[*PARTS, []], help="default: all")
    parser.add_argument("--limit", type=int, help="messages of each corpus")
    options = parser.parse_args()
    table: dict[str, list[str]] = {}
    for name in SETS:
        for title, figures in rows(name, options.parts or [*PARTS], options.limit):
            table.setdefault(title, []).extend(
                [
                    rate(figures["one_minus_roca_pct"], 3),
                    rate(figures["ham_flagged_pct"]),
                    rate(figures["spam_missed_pct"], 1),
                ]
            )
    print("| Run |", *(f"`{name}`: 1-ROCA | Ham flagged | Spam missed |" for name in SETS))
    print("|---|" + "--:|" * 3 * len(SETS))
    for title, cells in table.items():
        print("|", " | ".join([title, *cells]), "|")


if __name__ == "__main__":
    main()
