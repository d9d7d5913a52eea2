"""SpamAssassin's local.cf as our settings and rules, with every line accounted for."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from spamfilter.errors import SpamfilterError
from spamfilter.ruleload.loader import SHIPPED, read_rule_files, rule_files
from spamfilter.sa_import.cf_file import ImportNote, read_lines
from spamfilter.sa_import.rules import RulesImport
from spamfilter.sa_import.settings import SettingsImport

SETTINGS_FILE, RULES_FILE = Path("config.yaml"), Path("rules/spamassassin.yaml")

_NAME_SERVERS = "lists are asked about a link's domain, never its name servers or addresses"
# By the start of a directive's name.
_CAUSES = {
    "include": "name that file on the command line too",
    "report_safe": "not needed: a message is never wrapped or rewritten",
    "bayes_": "the models have settings of their own, and learn afresh from your mail",
    "use_bayes": "the models have settings of their own, and learn afresh from your mail",
    "welcomelist_from_rcvd": "allow the sender's address, or the relay's network, in senders.allow",
    "loadplugin": "there are no plugins",
    "uridnsbl": _NAME_SERVERS,
    "uridnssub": _NAME_SERVERS,
    "urinsrhs": _NAME_SERVERS,
    "urifullnsrhs": _NAME_SERVERS,
    "ok_l": "no language is ruled out here: the models learn which ones your good mail is in",
    "shortcircuit": "not needed: every rule runs, in one pass",
    "full": "no rule sees the undecoded message: write a header or raw rule",
}


class Import(NamedTuple):
    settings: dict[str, Any]
    rules: dict[str, Any]
    notes: list[ImportNote]  # in the order of the files


def convert(paths: Sequence[Path]) -> Import:
    """Reads the files, and each folder's *.cf, in turn. A later line overrides an earlier one."""
    files = [file for path in paths for file in _cf_files(path)]
    settings = SettingsImport()
    rules = RulesImport({rule.name: rule for rule in read_rule_files(rule_files(SHIPPED)).rules})
    notes = []
    for line in read_lines(files):
        try:
            if line.obstacle or not (settings.take(line) or rules.take(line)):
                causes = (cause for key, cause in _CAUSES.items() if line.key.startswith(key))
                raise ValueError(line.obstacle or next(causes, "nothing here corresponds to it"))
        except ValueError as error:
            notes.append(ImportNote(line, str(error)))
    values = settings.settings(rules.points)
    entries = rules.rules()
    if lists := rules.dns.lists():
        values.setdefault("dns", {})["lists"] = lists
    notes += settings.notes + rules.notes
    order = {str(file): position for position, file in enumerate(files)}
    notes.sort(key=lambda note: (order[note.line.file], note.line.number))
    return Import(values, entries, notes)


def _cf_files(path: Path) -> list[Path]:
    files = sorted(path.glob("*.cf")) if path.is_dir() else [path]
    if not files:
        raise SpamfilterError(f"{path}: no *.cf files here")
    return files


def write(result: Import, folder: Path, overwrite: bool) -> None:
    """Writes both files or, if one is there already and may not be overwritten, neither."""
    contents = {folder / SETTINGS_FILE: result.settings, folder / RULES_FILE: result.rules}
    for path in contents:
        if os.path.lexists(path) and not overwrite:
            raise SpamfilterError(f"{path} exists. Name another --output folder, or add --force.")
    (folder / RULES_FILE).parent.mkdir(parents=True, exist_ok=True)
    for path, values in contents.items():
        text = yaml.safe_dump(values, sort_keys=False, allow_unicode=True, width=10_000)
        with path.open("w" if overwrite else "x", encoding="utf-8") as file:
            file.write("# Imported from SpamAssassin.\n" + (text if values else ""))
