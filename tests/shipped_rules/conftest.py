import pytest

from spamfilter.features.signals.find import find_signals
from spamfilter.message.parse import parse
from spamfilter.ruleload.loader import load_rules
from spamfilter.rules.settings import RuleSettings


@pytest.fixture(scope="session")
def points():
    """What each shipped rule gives a message, with no training and no lookups."""
    ruleset = load_rules(RuleSettings(), None)

    def of(raw, findings=()):
        message = parse(raw)
        signals = find_signals(message) | dict.fromkeys(findings, "")
        return {hit.name: hit.points for hit in ruleset.match(message, signals)}

    return of
