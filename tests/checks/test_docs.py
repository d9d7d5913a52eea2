import re
from pathlib import Path

import pytest

from spamfilter.checks.dns.presets import PRESETS
from spamfilter.config import Config
from spamfilter.settings.yamlfile import YamlFile

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["senders.md", "authentication.md", "dns.md"])
def test_the_settings_in_the_manual_load(page):
    examples = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert examples
    for example in examples:
        assert YamlFile(example, page).convert(Config) != Config()


def test_every_code_of_a_preset_is_scored():
    scored = re.findall(r"feature: (\S+)", (ROOT / "rules/lists.yaml").read_text())
    signs = {f"dnslist:{name}:{code}" for name in PRESETS for code in PRESETS[name].codes.values()}
    assert set(scored) == signs
