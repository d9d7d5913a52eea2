"""`spamfilter features`"""

import json
from itertools import groupby
from typing import Any, get_args

import click
import msgspec

from spamfilter.cli._corpus import corpus_options, read_corpus
from spamfilter.models.settings import Method


@click.command()
@corpus_options
@click.option(
    "--method",
    type=click.Choice([name for name in get_args(Method) if name not in ("none", "groups")]),
    default="information-gain",
    show_default=True,
)
@click.option(
    "--top", type=click.IntRange(1), default=20, metavar="N", help="For each class. Default: 20."
)
@click.option(
    "--group", type=click.Choice(["header", "formatting", "body"]), help="Only this group."
)
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object a line.")
def command(method: str, top: int, group: str | None, as_json: bool, **mail: Any) -> None:
    """List the features that best tell the classes of some mail apart."""
    from spamfilter.evaluation.tables import Table, table_text
    from spamfilter.evaluation.top_features import top_features

    found = top_features(read_corpus(**mail), method, top, group)
    if as_json:
        for feature in found:
            click.echo(json.dumps(msgspec.structs.asdict(feature)))
        return
    tables = [
        Table(
            f"For {label}, by {method}",
            ["Merit", f"In {label}", "Elsewhere", "Group", "Feature"],
            [[f"{f.merit:.4f}", f"{f.inside:,}", f"{f.outside:,}", f.group, f.name] for f in rows],
            words=(3, 4),
        )
        for label, rows in groupby(found, lambda feature: feature.label)
    ]
    click.echo("\n\n".join(map(table_text, tables)) or "No feature tells this mail apart.")
