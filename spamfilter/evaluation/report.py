"""The HTML report: one file, with no script and nothing to fetch."""

from collections.abc import Sequence
from datetime import date
from html import escape
from importlib.resources import files
from math import log10, sqrt
from pathlib import Path

import numpy as np

from spamfilter import __version__
from spamfilter.evaluation.binary_metrics import Figures, ScoredMessage, sides
from spamfilter.evaluation.charts import COLOURS, Axis, Series, chart, linear_axis
from spamfilter.evaluation.tables import Table, headlines, rate, summary, tables
from spamfilter.message.printable import printable
from spamfilter.models.blocks import Floats

_BINS = 60
_CAPTIONS = {
    "online": "Each point is a stretch of the mail, scored just before it was learned.",
    "untrained": "Nothing is learned in this protocol. Each point is a stretch of the mail.",
    "batch": "Each point is a new model, trained on an even sample of the training mail.",
}
_ROCA = (
    "<p>1-ROCA is the chance that a good message scores higher than a spam, so lower is better. "
    "It does not depend on the threshold.</p>"
)


def as_html(figures: Figures, outcomes: Sequence[ScoredMessage], mail: Sequence[Path]) -> str:
    """`figures` must have a `learning_curve`. `mail` is where the messages were."""
    style = files("spamfilter.evaluation").joinpath("report.css").read_text()
    labels = list(figures.get("classes", ["spam"]))
    scores = {label: sides(outcomes, label) for label in labels}
    notes = "".join(f"<aside>{_text(note)}</aside>" for note in figures["notes"])
    charts = _roc(figures, scores) + _distributions(figures, scores) + _learning(figures)
    places = ", ".join(str(path.absolute()) for path in mail)
    origin = f"Measured on {date.today()} by version {__version__}, on the mail in {places}"
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>spamfilter evaluation</title>
<style>{style}</style>
<header><h1>spamfilter evaluation</h1><p>{_text(summary(figures))}</p>
<p>{_text(origin)}</p></header>
{_headlines(figures)}{notes}
<main>{charts}{"".join(map(_table, tables(figures)))}</main>
</html>
"""


def _text(text: str) -> str:
    return escape(printable(text))


def _headlines(figures: Figures) -> str:
    values = {"Accuracy": rate(figures["accuracy_pct"]), **headlines(figures)}
    if "1-ROCA" in values:  # last here, as fewer readers know it
        values["1-ROCA"] = values.pop("1-ROCA")
    cards = (f"<div><dt>{name}</dt><dd>{value}</dd></div>" for name, value in values.items())
    return f"<dl>{''.join(cards)}</dl>{_ROCA * ('1-ROCA' in values)}"


def _table(table: Table) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        kinds = (' class="words"' if i in table.words else "" for i in range(len(cells)))
        marked = (f"<{tag}{k}>{_text(c)}</{tag}>" for k, c in zip(kinds, cells, strict=True))
        return f"<tr>{''.join(marked)}</tr>" if cells else ""

    rows = row(table.head, "th") + "".join(row(cells, "td") for cells in table.rows)
    return f"<section><h2>{_text(table.title)}</h2><table>{rows}</table></section>"


def _roc(figures: Figures, scores: dict[str, tuple[Floats, Floats]]) -> str:
    drawn = [label for label, pair in scores.items() if all(map(len, pair))]
    if not drawn:
        return (
            "<section><h2>ROC curve</h2><p>It needs scored messages of two classes.</p></section>"
        )
    series = []
    for label in sorted(drawn, key=lambda name: -len(scores[name][1]))[:COLOURS]:
        cuts = np.append(np.unique(np.concatenate(scores[label])), np.inf)
        wrong, right = (100 - 100 * side.searchsorted(cuts) / len(side) for side in scores[label])
        series.append(Series(label, list(zip(wrong.tolist(), right.tolist(), strict=True))))
    x_title, y_title = "Other mail given the label", "Recall"
    if "ham" in figures:
        x_title, y_title = "Ham flagged", "Spam caught"
        point = figures["ham_flagged_pct"], figures["recall_pct"]
        series = [
            series[0]._replace(name="every threshold"),
            Series(f"threshold {figures['threshold']}", [point], "marker"),
        ]
    return chart(
        "ROC curve",
        "The nearer the top left corner, the better. Both axes stretch that corner.",
        Axis(x_title, [0.01, 0.1, 1, 10, 100], log10, "%"),
        Axis(y_title, [0, 50, 75, 90, 95, 99, 100], lambda caught: -sqrt(100 - caught), "%"),
        series,
    )


def _distributions(figures: Figures, scores: dict[str, tuple[Floats, Floats]]) -> str:
    pooled = [np.concatenate(side) for side in zip(*scores.values(), strict=True)]
    threshold = figures.get("threshold", 0.0)
    # One GTUBE, at 1,000 points, would squeeze all the other mail into a single bin.
    x = linear_axis("Score", [threshold, *np.quantile(np.concatenate(pooled), [0.01, 0.99])])
    edges = np.linspace(x.ticks[0], x.ticks[-1], _BINS + 1)
    counts = [np.histogram(side.clip(edges[0], edges[-1]), edges)[0] for side in pooled]
    top = max(int(side.max()) for side in counts)
    y = linear_axis("Messages", [top, 5])._replace(scale=sqrt)
    names = ("ham", "spam") if "ham" in figures else ("labels not due", "labels due")
    series = [
        Series(name, list(zip(edges.repeat(2), [0, *side.repeat(2), 0], strict=True)), "area")
        for name, side in zip(names, counts, strict=True)
    ]
    series.append(Series("threshold", [(threshold, 0), (threshold, y.ticks[-1])], "rule"))
    caption = "Heights are square roots, so that rare scores show. The end bins take in the tails."
    return chart("Score distributions", caption, x, y, series)


def _learning(figures: Figures) -> str:
    curve = figures["learning_curve"]
    keys = {"misclassified": "error_pct"}
    if "ham" in figures:
        keys = {"ham flagged": "ham_flagged_pct", "spam missed": "spam_missed_pct"}
    series = [
        Series(name, [(p["messages"], p[key]) for p in curve if p[key] is not None], "dotted")
        for name, key in keys.items()
    ]
    protocol = figures["protocol"]
    x_title = "Messages scored" if protocol == "untrained" else "Messages learned"
    return chart(
        "Learning curve",
        _CAPTIONS.get(protocol, _CAPTIONS["batch"]),
        linear_axis(x_title, [5, *(point["messages"] for point in curve)]),
        Axis("Mistakes", [0, 1, 5, 10, 25, 50, 100], sqrt, "%"),
        series,
    )
