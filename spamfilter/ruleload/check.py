"""Rules that are not live yet: checked with their examples, or loaded for a trial."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from spamfilter.errors import SpamfilterError
from spamfilter.ruleload.loader import (
    SHIPPED,
    compile_rule_files,
    local_files,
    read_rule_files,
    rule_files,
)
from spamfilter.rules.examples import failures
from spamfilter.rules.merge import RuleFiles
from spamfilter.rules.overrides import NO_OVERRIDES, Overrides
from spamfilter.rules.rule import MAX_POINTS, is_part
from spamfilter.rules.ruleset import Ruleset
from spamfilter.rules.settings import RuleSettings
from spamfilter.rules.signals import nearest


class RuleReport(NamedTuple):
    rules: int
    examples: int
    problems: list[str]  # each as FILE:LINE: NAME: cause


def check_rules(
    settings: RuleSettings, cache: Path | None, paths: Sequence[Path] = ()
) -> RuleReport:
    """Checks the files in `paths`, or else all in force. Raises if the rules cannot be loaded."""
    merged, named = _read_with(settings, paths)
    # An example tests what was written, so a rule that the operator turned off still runs.
    ruleset = compile_rule_files(merged, cache)
    ruleset = ruleset.with_points({rule.name: 1.0 for rule in merged.rules if not rule.enabled})

    def wanted(file: str) -> bool:
        return not paths or Path(file).resolve() in named

    problems = [problem for file, problem in merged.orphans if wanted(file)]
    names = [name for name, document in merged.documents.items() if wanted(document.name)]
    for name in names:
        problems += failures(merged, ruleset, name)
    examples = sum(len(merged.written[name].hit + merged.written[name].miss) for name in names)
    return RuleReport(sum(not is_part(name) for name in names), examples, problems)


def trial_rules(
    settings: RuleSettings,
    cache: Path | None,
    paths: Sequence[Path],
    points: Sequence[str],
    overrides: Overrides = NO_OVERRIDES,
) -> Ruleset:
    """The rules in force, changed by the files in `paths` and then by each `NAME=N` of `points`."""
    merged, named = _read_with(settings, paths)
    for file, problem in merged.orphans:
        if Path(file).resolve() in named:
            raise SpamfilterError(problem)
    changes = {}
    for change in points:
        name, _, number = (word.strip() for word in change.partition("="))
        if name not in merged.written:
            cause = f"no rule is named {name!r}. {nearest(name, list(merged.written))}"
            raise SpamfilterError(f"{change}: {cause}")
        try:
            changes[name] = float(number)
        except ValueError:
            changes[name] = math.nan
        if not abs(changes[name]) <= MAX_POINTS:
            raise SpamfilterError(f"{change}: expected a rule and its points, such as {name}=2.5")
    return overrides.rules(compile_rule_files(merged, cache)).with_points(changes)


def _read_with(settings: RuleSettings, paths: Sequence[Path]) -> tuple[RuleFiles, set[Path]]:
    """The rules in force with `paths` laid over them, and the real paths of those files."""
    named = {file.resolve(): file for path in paths for file in rule_files(path)}
    if paths and not named:
        raise SpamfilterError(f"{paths[0]}: no rule files here. Their names end in .yaml or .yml.")
    shipped, local = rule_files(SHIPPED), local_files(settings)
    in_force = {file.resolve() for file in shipped + local}
    others = [file for real, file in named.items() if real not in in_force]
    return read_rule_files(shipped, local, others), set(named)
