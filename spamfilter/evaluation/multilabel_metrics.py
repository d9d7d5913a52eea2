"""The figures of a run on any labels, of which a message may have several."""

from collections import Counter
from collections.abc import Sequence

from spamfilter.evaluation.binary_metrics import (
    Figures,
    ScoredMessage,
    one_minus_roca,
    percent,
    retrieval,
    sides,
)


def class_figures(
    outcomes: Sequence[ScoredMessage], labels: Sequence[str], worst: int = 10
) -> Figures:
    """A message is right when it got exactly its labels. Macro figures are means over the labels
    that were due or given, with a missing figure as zero; micro figures pool all decisions."""
    due = Counter(label for o in outcomes for label in o.labels)
    given = Counter(label for o in outcomes for label in o.verdict)
    right = Counter(label for o in outcomes for label in o.verdict if label in o.labels)
    classes = {
        label: {
            "messages": due[label],
            **retrieval(right[label], given[label], due[label]),
            "one_minus_roca_pct": one_minus_roca(*sides(outcomes, label)),
        }
        for label in labels
    }
    micro = retrieval(right.total(), given.total(), due.total())
    met = [classes[label] for label in labels if due[label] or given[label]]
    pairs = Counter(pair for o in outcomes for pair in _confusions(o))
    wrong = [o for o in outcomes if set(o.labels) != set(o.verdict)]
    return {
        "messages": len(outcomes),
        "confusion": {label: {got: pairs[label, got] for got in labels} for label in labels},
        "accuracy_pct": percent(len(outcomes) - len(wrong), len(outcomes)),
        "classes": classes,
        "micro": micro,
        "macro": {key: percent(sum(c[key] or 0 for c in met), 100 * len(met)) for key in micro},
        "worst_mistakes": [o.row() for o in sorted(wrong, key=_error, reverse=True)[:worst]],
        "notes": [
            note for label in labels if (note := _note(label, due[label], given[label], outcomes))
        ],
    }


def _confusions(outcome: ScoredMessage) -> list[tuple[str, str]]:
    """A label that was found pairs with itself; one that was not, with each wrongly given."""
    instead = [got for got in outcome.verdict if got not in outcome.labels]
    return [
        (label, got)
        for label in outcome.labels
        for got in ([label] if label in outcome.verdict else instead)
    ]


def _error(outcome: ScoredMessage) -> float:
    """How far the scores of the misjudged labels are on the wrong side."""
    misjudged = sorted(set(outcome.labels) ^ set(outcome.verdict))
    return sum(outcome.scores[name] * (-1 if name in outcome.labels else 1) for name in misjudged)


def _note(label: str, due: int, given: int, outcomes: Sequence[ScoredMessage]) -> str:
    if not due:
        return f"No scored message is labelled {label}, so it has no recall or 1-ROCA."
    if due == len(outcomes):
        return f"Every scored message is labelled {label}, so it has no 1-ROCA."
    return "" if given else f"No message was classed as {label}, so it has no precision."
