"""`rules`: check, list and measure the rules."""

import json
from pathlib import Path
from typing import Any

import click

from spamfilter.cli._corpus import corpus_options, read_corpus
from spamfilter.cli._settings import load_config
from spamfilter.message.printable import printable

_PATH = click.Path(exists=True, path_type=Path)


@click.group("rules")
def command() -> None:
    """Check, list and measure the rules."""


@command.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=_PATH)
def check(paths: tuple[Path, ...]) -> None:
    """Validate rule files and run their examples.

    Without PATH, checks the shipped and the local rules. A PATH is a file or a folder, and its
    rules may use or replace those in force.
    """
    from spamfilter.ruleload.check import check_rules

    config = load_config()
    report = check_rules(config.rules, config.state_dir / "cache", paths)
    for problem in report.problems:
        click.echo(printable(problem), err=True)
    click.echo(f"{report.rules} rules, {report.examples} examples, {len(report.problems)} problems")
    if report.problems:
        raise SystemExit(1)


@command.command("list")
@click.option("--signals", is_flag=True, help="List the signals that rules may name instead.")
@click.option("--signs", is_flag=True, hidden=True)  # the same, by its released name
@click.option("--json", "as_json", is_flag=True, help="A JSON object a line.")
def list_(signals: bool, signs: bool, as_json: bool) -> None:
    """List the rules, with the points that they have before tuning."""
    from spamfilter.ruleload.loader import load_rules
    from spamfilter.rules.rule import is_part
    from spamfilter.rules.signals import KNOWN
    from spamfilter.store.lists_file import read_overrides

    if signals or signs:
        for name in sorted(KNOWN):
            click.echo(json.dumps({"name": name}) if as_json else name)
        return
    config = load_config()
    loaded = load_rules(config.rules, config.state_dir / "cache")
    ruleset = read_overrides(config.state_dir).rules(loaded)
    rules = sorted((rule for rule in ruleset.all if not is_part(rule.name)), key=lambda r: r.name)
    width = max((len(rule.name) for rule in rules), default=0)
    for rule in rules:
        if as_json:
            keys = ("name", "points", "description", "kinds", "enabled", "fixed", "file")
            click.echo(json.dumps({key: getattr(rule, key) for key in keys}))
        else:
            state = "off" if not rule.enabled else "fixed" if rule.fixed else ""
            click.echo(f"{rule.name:{width}} {rule.points:7g} {state:5} {rule.description}")


@command.command()
@corpus_options
@click.option(
    "--try", "tried", multiple=True, type=_PATH, metavar="PATH", help="Try a rule file or folder."
)
@click.option("--points", multiple=True, metavar="NAME=N", help="Try other points for a rule.")
@click.option("--threshold", type=float, metavar="N", help="Try another threshold.")
@click.option("--json", "as_json", is_flag=True, help="One JSON object.")
def stats(
    tried: tuple[Path, ...],
    points: tuple[str, ...],
    threshold: float | None,
    as_json: bool,
    **mail: Any,
) -> None:
    """Count each rule's hits on labelled mail, and try changes.

    With --try, --points or --threshold, it lists the messages whose verdict would differ from that
    of the live settings and model. Nothing is learned or changed.
    """
    import msgspec

    from spamfilter.evaluation import rulestats
    from spamfilter.ruleload.check import trial_rules
    from spamfilter.ruleload.loader import load_rules
    from spamfilter.store.lists_file import read_overrides
    from spamfilter.store.model_reader import ModelReader

    if threshold is not None and not 0 < threshold < float("inf"):
        raise click.UsageError("--threshold must be a number above 0")
    config = load_config()
    corpus = read_corpus(**mail)
    cache = config.state_dir / "cache"
    overrides = read_overrides(config.state_dir)
    rules = overrides.rules(load_rules(config.rules, cache))
    live, trial = rulestats.Setup(rules, overrides.threshold(config.threshold)), None
    if tried or points or threshold:
        if tried or points:
            rules = trial_rules(config.rules, cache, tried, points, overrides)
        trial = rulestats.Setup(rules, threshold or live.threshold)
    model = ModelReader(config.state_dir, config.model).current()
    mails = corpus.track(corpus.read(), "scoring", len(corpus.items))
    result = rulestats.measure(mails, config.senders, model, live, trial)
    result.notes = corpus.notes
    if as_json:
        click.echo(json.dumps(msgspec.to_builtins(result)))
    else:
        click.echo("\n".join(map(printable, rulestats.report(result))))
