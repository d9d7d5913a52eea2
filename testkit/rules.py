"""Rules from text, and commands run in this process."""

from click.testing import CliRunner

from spamfilter.cli import group
from spamfilter.message.parse import parse
from spamfilter.ruleload.loader import compile_rule_files
from spamfilter.rules.examples import compose
from spamfilter.rules.merge import RuleFiles
from spamfilter.rules.rule import Example
from spamfilter.settings.yamlfile import YamlFile


def ruleset(shipped, local=""):
    book = RuleFiles([YamlFile(shipped, "shipped.yaml")], [[YamlFile(local, "local.yaml")]])
    return compile_rule_files(book, None)


def hits(rules, signs=(), **parts):
    """The names that hit a message built from `parts`, which are those of a rule's example."""
    message = parse(compose(Example(**parts)))
    return [hit.name for hit in rules.match(message, dict.fromkeys(signs, ""))]


def run(*arguments):
    """Runs a command. A SpamfilterError is raised, not printed."""
    return CliRunner().invoke(group, [str(word) for word in arguments], catch_exceptions=False)
