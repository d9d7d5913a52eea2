"""The shipped and local rule files, loaded as a Ruleset."""

import logging
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import hyperscan
import msgspec
import xxhash

from spamfilter.errors import SpamfilterError
from spamfilter.features.signals.find import NAMES
from spamfilter.ruleload.cache import RuleCache
from spamfilter.rules.hyperscan.databases import compile_database, open_database
from spamfilter.rules.rule import Rule
from spamfilter.rules.ruleset import PatternSearch, Ruleset
from spamfilter.rules.settings import RuleSettings
from spamfilter.settings.yamlfile import MAX_CHARACTERS, YamlFile

if TYPE_CHECKING:
    from spamfilter.rules.merge import Pattern, RuleFiles

log = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parent.parent
SHIPPED = (_PACKAGE / "shipped_rules").resolve()


def _engine_on_disk() -> dict[str, int]:
    """Hashes of the source that compiles rules: a version number that cannot be forgotten."""
    hashes = {}
    helpers = (_PACKAGE / "settings/yamlfile.py", _PACKAGE / "features/signals/disguise.py")
    for path in (Path(__file__), *helpers, *sorted(_PACKAGE.glob("rules/**/*.py"))):
        with suppress(OSError):  # an upgrade has removed it
            hashes[str(path.relative_to(_PACKAGE))] = xxhash.xxh3_64_intdigest(path.read_bytes())
    return hashes


# Read now, since an upgrade changes the files but not the code that this process runs.
_ENGINE = _engine_on_disk()


class _Compiled(msgspec.Struct, frozen=True):
    rules: list[Rule]
    searches: list[tuple[str, bool, list[str], str]]  # a PatternSearch, with its database's key
    ignored: dict[str, str]


def load_rules(settings: RuleSettings, cache: Path | None) -> Ruleset:
    """The rules in force. `cache` is a folder for compiled rules, if the user has none."""
    folders = [rule_files(SHIPPED), local_files(settings)]
    store = RuleCache(cache)
    key = _key(folders)
    if ruleset := _cached(store, key):
        return ruleset
    ruleset, compiled = _compile(read_rule_files(*folders), store)
    # If a file was saved meanwhile, or code was replaced, this may not be what the key names.
    if key == _key(folders) and _engine_on_disk() == _ENGINE:
        store.put(key, msgspec.msgpack.encode(compiled))
    return ruleset


def rule_files(path: Path) -> list[Path]:
    """The file `path`, or the rule files in that folder. Editors' hidden copies are left out."""
    if not path.is_dir():
        return [path]
    try:
        files = [file for file in path.iterdir() if file.suffix.lower() in (".yaml", ".yml")]
    except OSError as error:
        raise SpamfilterError(f"{path}: {error.strerror}") from None
    return sorted(file for file in files if not file.name.startswith((".", "#")))


def local_files(settings: RuleSettings) -> list[Path]:
    local = settings.local
    # With the settings file in a checkout, the folder beside it is the shipped one.
    return rule_files(local) if local and local.is_dir() and local.resolve() != SHIPPED else []


def read_rule_files(shipped: Sequence[Path], *local: Sequence[Path]) -> "RuleFiles":
    """Reads and checks the files. Each list of `local` may change what came before it."""
    from spamfilter.rules.merge import RuleFiles  # not needed when the cache answers

    first, *others = ([YamlFile.read(path) for path in paths] for paths in (shipped, *local))
    return RuleFiles(first, others)


def compile_rule_files(merged: "RuleFiles", cache: Path | None) -> Ruleset:
    return _compile(merged, RuleCache(cache))[0]


def _key(folders: Iterable[Sequence[Path]]) -> str:
    files = [[(bytes(path), _read(path)) for path in paths] for paths in folders]
    return _hash([sys.version, _ENGINE, sorted(NAMES), files])


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(4 * MAX_CHARACTERS + 4)
    except OSError as error:
        raise SpamfilterError(f"{path}: {error.strerror}") from None


def _hash(value: object) -> str:
    # A database for a better processor of the same family is refused when opened, and made anew.
    machine = (hyperscan.__version__, os.uname().machine)  # type: ignore[attr-defined]
    return xxhash.xxh3_128_hexdigest(msgspec.msgpack.encode((machine, value)))


def _cached(store: RuleCache, key: str) -> Ruleset | None:
    if not (stored := store.get(key)):
        return None
    try:
        compiled = msgspec.msgpack.decode(stored, type=_Compiled)
        searches = []
        for view, folded, owners, name in compiled.searches:
            if not (database := open_database(store.get(name))):
                return None
            searches.append(PatternSearch(view, folded, owners, database))
        return Ruleset(compiled.rules, searches, compiled.ignored)
    except Exception as error:  # whatever the entry holds, the rule files can still be read
        log.warning("the cached rules are of no use, so they are compiled anew: %r", error)
        return None


def _compile(merged: "RuleFiles", store: RuleCache) -> tuple[Ruleset, _Compiled]:
    groups: dict[tuple[str, bool], list[Pattern]] = {}
    for pattern in merged.patterns():
        groups.setdefault((pattern.view, pattern.folded), []).append(pattern)
    searches, stored = [], []
    for (view, folded), patterns in sorted(groups.items()):
        # Numbered within the view, so that an edit recompiles only the view that it touches.
        owners = sorted({pattern.rule for pattern in patterns})
        numbers = {owner: number for number, owner in enumerate(owners)}
        expressions = sorted((pattern.expression, numbers[pattern.rule]) for pattern in patterns)
        key = _hash([_ENGINE.get("rules/hyperscan/databases.py"), expressions])
        if not (database := open_database(store.get(key))):
            try:
                serialised = compile_database(expressions)
            except ValueError as error:
                raise _blame(merged, patterns, error) from None
            store.put(key, serialised)
            database = open_database(serialised)
        assert database, "Hyperscan compiles for the processor that it runs on"
        searches.append(PatternSearch(view, folded, owners, database))
        stored.append((view, folded, owners, key))
    compiled = _Compiled(merged.rules, stored, merged.ignored)
    return Ruleset(merged.rules, searches, merged.ignored), compiled


def _blame(
    merged: "RuleFiles", patterns: Sequence["Pattern"], error: ValueError
) -> SpamfilterError:
    """Hyperscan's binding does not say which pattern failed, so each is tried alone."""
    for pattern in reversed(patterns):
        try:
            compile_database([(pattern.expression, 0)])
        except ValueError as cause:
            cure = "Shorten its repeats, write a gap as .{0,40}, or split it into a list."
            if "never match" in str(cause):
                cure = r"See that no \b stands inside a word."
            merged.fail(pattern.keys, f"the pattern cannot be compiled: {cause}. {cure}")
    return SpamfilterError(f"the {patterns[0].view} patterns are too many together: {error}")
