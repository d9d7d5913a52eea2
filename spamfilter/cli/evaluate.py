"""`spamfilter evaluate`"""

import json
import os
from pathlib import Path
from typing import Any, get_args

import click

from spamfilter.cli._corpus import corpus_options, read_corpus
from spamfilter.cli._settings import load_config
from spamfilter.errors import SpamfilterError
from spamfilter.models.settings import Method

_OUTPUT = click.Path(dir_okay=False, readable=False, path_type=Path)


@click.command()
@corpus_options
@click.option(
    "--protocol",
    type=click.Choice(["online", "split", "untrained", "kfold"]),
    help="online (the default) scores each message, then learns it. split learns the first half "
    "and scores the rest. untrained learns nothing. kfold cross-validates.",
)
@click.option("--folds", type=click.IntRange(2, 100), metavar="K", help="For kfold. Default: 10.")
@click.option(
    "--classifier",
    type=click.Choice(["filter", "bernoulli", "multinomial", "rocchio", "knn", "svm", "best"]),
    help="Default: filter, which scores as `serve` does. For labels other than ham and spam it "
    "is best, which tries the five others on the training mail and picks one.",
)
@click.option(
    "--select",
    "selections",
    type=click.Choice([*get_args(Method), "all"]),
    multiple=True,
    help="Select features by this method. Repeat it, or say all, to compare methods.",
)
@click.option("--keep", type=click.IntRange(1), metavar="N", help="How many features to select.")
@click.option(
    "--labelled",
    type=click.IntRange(2),
    metavar="N",
    help="Measure self-training: hide the labels of all but N of the training messages.",
)
@click.option(
    "--worst", type=click.IntRange(0), default=10, metavar="N", help="List N mistakes of each kind."
)
@click.option("--scores", type=_OUTPUT, help="Write PATH LABEL SCORE VERDICT for each message.")
@click.option("--report", type=_OUTPUT, help="Write an HTML report with charts.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def command(
    protocol: Any,
    folds: int | None,
    classifier: str | None,
    selections: tuple[Any, ...],
    keep: int | None,
    labelled: int | None,
    worst: int,
    scores: Path | None,
    report: Path | None,
    as_json: bool,
    **mail: Any,
) -> None:
    """Measure accuracy on labelled mail, in a throwaway model."""
    from msgspec import structs

    from spamfilter.evaluation.measure import default_classifier, measure
    from spamfilter.evaluation.report import as_html
    from spamfilter.evaluation.run import RunPlan
    from spamfilter.evaluation.tables import as_text

    protocol = protocol or ("kfold" if folds else "split" if labelled else "online")
    selections = get_args(Method) if "all" in selections else tuple(dict.fromkeys(selections))
    config = load_config()
    if folds and protocol != "kfold":
        raise click.UsageError(f"--folds is for --protocol kfold, not {protocol}.")
    if keep and not selections and config.model.selection == "none":
        raise click.UsageError("--keep needs a method: add --select.")
    model = structs.replace(config.model, keep_features=keep or config.model.keep_features)
    corpus = read_corpus(**mail)
    for output in filter(None, (scores, report)):
        _check_output(output, mail["index"])
    classifier = classifier or default_classifier(corpus)
    plan = RunPlan(protocol, classifier, folds or 10, selections, labelled, bool(report), worst)
    figures, outcomes = measure(corpus, plan, structs.replace(config, model=model))
    if scores:
        lines = (_score_line(**outcome.row()) for outcome in outcomes)
        scores.write_text("".join(lines), "utf-8", "surrogateescape")
    if report:
        places = [mail["index"]] if mail["index"] else [*mail["ham"], *mail["spam"]]
        report.write_text(as_html(figures, outcomes, [*map(Path, places)]), "utf-8")
    click.echo(json.dumps(figures) if as_json else as_text(figures))


def _check_output(path: Path, index: Path | None) -> None:
    """Fails now, rather than after a long run."""
    if index and path.exists() and path.samefile(index):
        raise SpamfilterError(f"{path} is the index, and would be overwritten. Name another file.")
    if not os.path.lexists(path):
        path.touch()
        path.unlink()
    elif path.is_file():
        path.open("ab").close()


def _score_line(path: str, label: str, verdict: str, score: float) -> str:
    return "\\n".join(path.splitlines()) + f" {label} {score!r} {verdict}\n"
