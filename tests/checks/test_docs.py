import re
from pathlib import Path
from typing import get_args

import pytest

from spamfilter.checks.dns.presets import PRESETS
from spamfilter.checks.settings import KEYED_PRESETS, Preset
from spamfilter.config import Config
from spamfilter.settings.yamlfile import YamlFile

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["senders.md", "authentication.md", "dns.md"])
def test_the_settings_in_the_manual_load(page):
    examples = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert examples
    for example in examples:
        assert YamlFile(example, page).convert(Config) != Config()


def test_every_preset_can_be_named_and_every_code_is_scored():
    assert set(get_args(Preset)) == set(PRESETS)
    assert set(KEYED_PRESETS) == {name for name, preset in PRESETS.items() if preset.keyed_zone}
    scored = re.findall(r"feature: (\S+)", (ROOT / "rules/lists.yaml").read_text())
    signs = {f"dnslist:{name}:{code}" for name in PRESETS for code in PRESETS[name].codes.values()}
    assert set(scored) == signs
