"""The figures as tables of text, for the terminal and the HTML report alike."""

from collections.abc import Iterator, Sequence
from textwrap import fill
from typing import NamedTuple

from spamfilter.evaluation.binary_metrics import Figures
from spamfilter.message.printable import printable

_RETRIEVAL = ("precision_pct", "recall_pct", "f1_pct")


class Table(NamedTuple):
    title: str
    head: Sequence[str]  # may be empty
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = (0,)  # the columns that are not numbers


def rate(value: float | None, digits: int = 2) -> str:
    return "n/a" if value is None else f"{value:.{digits}f}%"


def summary(figures: Figures) -> str:
    """What was run, in a line."""
    protocol = f"{figures['folds']}-fold" if "folds" in figures else figures["protocol"]
    counts = f" ({figures['ham']:,} ham, {figures['spam']:,} spam)" if "ham" in figures else ""
    if figures.get("selection", "none") != "none":
        protocol += f", features selected by {figures['selection']}"
    if "guessed" in figures:
        protocol += f", {figures['guessed']:,} labels guessed, {figures['wrong_guesses']:,} wrongly"
    picked = dict.fromkeys(pick["classifier"] for pick in figures.get("picks", ()))
    classifier = figures["classifier"] + (f" ({', '.join(picked)})" if picked else "")
    return f"{classifier}, {protocol}: {figures['messages']:,} messages scored{counts}"


def tables(figures: Figures) -> Iterator[Table]:
    yield _spam_table(figures) if "ham" in figures else _class_table(figures)
    if "hierarchy" in figures:
        yield _parent_table(figures["hierarchy"])
    if picks := [pick for pick in figures.get("picks", ()) if pick["credit_pct"]]:
        yield Table(
            "Classifiers tried on the training mail",
            ["Picked", *picks[0]["credit_pct"]],
            [[pick["classifier"], *map(rate, pick["credit_pct"].values())] for pick in picks],
        )
    confusion = figures["confusion"]
    yield Table(
        "Confusion matrix",
        ["", *(f"as {label}" for label in confusion)],
        [[label, *(f"{n:,}" for n in row.values())] for label, row in confusion.items()],
    )
    if "comparison" in figures:
        runs = [
            {"Run": name, **headlines(run), "Accuracy": rate(run["accuracy_pct"])}
            for name, run in figures["comparison"].items()
        ]
        yield Table("Comparison", list(runs[0]), [list(run.values()) for run in runs])
    if mistakes := figures["worst_mistakes"]:
        yield Table(
            "Worst mistakes",
            ["Label", "Verdict", "Score", "Path"],
            [[m["label"], m["verdict"], f"{m['score']:.2f}", m["path"]] for m in mistakes],
            words=(0, 1, 3),
        )


def as_text(figures: Figures) -> str:
    notes = (fill(printable(note), 100) for note in figures["notes"])
    return "\n\n".join([summary(figures), *map(table_text, tables(figures)), *notes])


def table_text(table: Table) -> str:
    rows = [[printable(cell) for cell in row] for row in (table.head, *table.rows) if row]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(
            cell.ljust(widths[i]) if i in table.words else cell.rjust(widths[i])
            for i, cell in enumerate(row)
        )
        for row in rows
    )
    return "\n  ".join([printable(table.title), *(line.rstrip() for line in lines)])


def _spam_table(figures: Figures) -> Table:
    interval, suggested = figures["one_minus_roca_interval_pct"], figures["suggested_threshold"]
    within = " to ".join(rate(end, 3) for end in interval) if interval else "n/a"
    rows = [
        ("Ham flagged", rate(figures["ham_flagged_pct"])),
        ("Spam missed", rate(figures["spam_missed_pct"])),
        ("Accuracy", rate(figures["accuracy_pct"])),
        ("Precision", rate(figures["precision_pct"])),
        ("Recall", rate(figures["recall_pct"])),
        ("F1", rate(figures["f1_pct"])),
        ("1-ROCA", rate(figures["one_minus_roca_pct"], 3)),
        ("1-ROCA, 95% interval", within),
        ("Spam missed at 0.1% of ham flagged", rate(figures["spam_missed_pct_at_0.1"])),
        ("Spam missed at 1% of ham flagged", rate(figures["spam_missed_pct_at_1"])),
        ("Suggested threshold", "n/a" if suggested is None else str(suggested)),
    ]
    return Table(f"Figures at threshold {figures['threshold']}", [], rows)


def _class_table(figures: Figures) -> Table:
    classes = [
        [
            label,
            f"{row['messages']:,}",
            *(rate(row[key]) for key in _RETRIEVAL),
            rate(row["one_minus_roca_pct"], 3),
        ]
        for label, row in figures["classes"].items()
    ]
    means = [
        [f"({mean} mean)", "", *(rate(figures[mean][key]) for key in _RETRIEVAL), ""]
        for mean in ("micro", "macro")
    ]
    return Table(
        f"Accuracy {rate(figures['accuracy_pct'])}",
        ["Class", "Messages", "Precision", "Recall", "F1", "1-ROCA"],
        classes + means,
    )


def _parent_table(hierarchy: Figures) -> Table:
    return Table(
        f"With part credit {rate(hierarchy['credit_pct'])}",
        ["Parent", "Messages", "Precision", "Recall", "F1", "Accuracy within"],
        [
            [path, f"{row['messages']:,}", *(rate(row[k]) for k in (*_RETRIEVAL, "accuracy_pct"))]
            for path, row in hierarchy["parents"].items()
        ],
    )


def headlines(figures: Figures) -> dict[str, str]:
    """The few figures, besides accuracy, by which a run is judged."""
    if "ham" not in figures:
        shown = {f"{m.title()} F1": rate(figures[m]["f1_pct"]) for m in ("micro", "macro")}
        if "hierarchy" in figures:
            shown["With part credit"] = rate(figures["hierarchy"]["credit_pct"])
        return shown
    return {
        "1-ROCA": rate(figures["one_minus_roca_pct"], 3),
        "Ham flagged": rate(figures["ham_flagged_pct"]),
        "Spam missed": rate(figures["spam_missed_pct"]),
    }
