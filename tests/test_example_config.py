import re
from pathlib import Path

from msgspec import inspect

from spamfilter.config import Config
from spamfilter.settings.yamlfile import YamlFile

TEXT = (Path(__file__).parents[1] / "config.example.yaml").read_text()


def keys(kind):
    if isinstance(kind, inspect.StructType):
        for field in kind.fields:
            yield field.name
            yield from keys(field.type)
    for inner in getattr(kind, "types", ()):
        yield from keys(inner)
    for name in ("item_type", "value_type"):
        if hasattr(kind, name):
            yield from keys(getattr(kind, name))


def test_its_plain_lines_are_the_defaults():
    assert YamlFile(TEXT, "example").convert(Config) == Config()


def test_its_examples_are_valid():
    enabled = re.sub(r"(?m)^( *)#(?=[a-z-])", r"\1", TEXT)
    config = YamlFile(enabled, "example").convert(Config)
    assert config.lmtp and config.cluster.redis and len(config.dns.lists) == 3


def test_it_explains_every_key():
    assert [
        key for key in keys(inspect.type_info(Config)) if not re.search(rf"\b{key}\b", TEXT)
    ] == []
