"""What the fuzzer knows of a parser."""

import atexit
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from spamfilter.config import Config
from spamfilter.daemon.wiring import load_ruleset, make_pipeline
from spamfilter.pipeline import Pipeline
from spamfilter.settings.yamlfile import YamlFile

Read = Callable[[bytes], object]


class Target(NamedTuple):
    read: Read
    seeds: Sequence[bytes]
    refusals: tuple[type[Exception], ...]  # all that its contract lets it raise

    def __call__(self, data: bytes) -> None:
        with suppress(*self.refusals):
            self.read(data)


TARGETS: dict[str, Target] = {}


def target(*seeds: bytes, refusals: tuple[type[Exception], ...] = ()) -> Callable[[Read], Read]:
    """Enters a function that reads any bytes. It must take each of `seeds` without refusal."""

    def enter(read: Read) -> Read:
        TARGETS[read.__name__] = Target(read, seeds, refusals)
        return read

    return enter


@cache
def scratch() -> Path:
    folder = tempfile.TemporaryDirectory(prefix="fuzz-")
    atexit.register(folder.cleanup)
    return Path(folder.name)


def as_file(data: bytes) -> Path:
    path = scratch() / "input"
    path.write_bytes(data)
    return path


@cache
def pipeline() -> Pipeline:
    names = "own_domains: [example.net], protected_names: [Carol Diaz]"
    text = f"state_dir: {scratch()}\nsenders: {{trusted_verifiers: [mx.example.net], {names}}}"
    config = YamlFile(text, "settings").convert(Config)
    return make_pipeline(config, load_ruleset(config))
