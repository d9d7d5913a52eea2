"""SpamAssassin's configuration files as lines, by `perldoc Mail::SpamAssassin::Conf`."""

import math
import operator
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from spamfilter.errors import SpamfilterError
from spamfilter.settings.yamlfile import MAX_CHARACTERS

_PLUGIN = "Mail::SpamAssassin::Plugin::"
# What the *.pre files of SpamAssassin 4.0.1 load as Debian ships them.
_USUAL_PLUGINS = """
    AskDNS AutoLearnThreshold Bayes BodyEval Check DKIM DMARC DNSEval FreeMail HTMLEval
    HTTPSMismatch HashBL HeaderEval ImageInfo MIMEEval MIMEHeader Pyzor Razor2 RelayEval ReplaceTags
    SPF SpamCop URIDNSBL URIDetail URIEval VBounce WLBLEval WelcomeListSubject
"""
# What `can(Mail::SpamAssassin::Conf::feature_...)` finds in that version.
_FEATURES = """
    bayes_auto_learn_on_error bayes_stopwords blocklist_welcomelist bug6558_free capture_rules
    compile_regexp dns_block_rule dns_local_ports_permit_avoid dns_query_restriction edns geodb
    get_host header_address_parser header_first_last header_match_many local_tests_only
    meta_rules_matching originating_ip_headers registryboundaries subjprefix uri_host_listed
    welcomelist_blocklist yesno_takes_args
"""
_VERSION = 4.000001
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


class Line(NamedTuple):
    file: str
    number: int
    text: str  # without its comment
    key: str  # its first word, in today's spelling
    obstacle: str  # why it cannot be used, whatever it says
    meaning: str = ""  # another directive that it implies, to be read in place of `text`

    @property
    def value(self) -> str:
        return "".join((self.meaning or self.text).split(None, 1)[1:])


class ImportNote(NamedTuple):
    line: Line
    cause: str
    carried: bool = False  # it was carried over, with the difference that `cause` names


def number(text: str) -> float:
    if not re.fullmatch(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)", text) or math.isinf(float(text)):
        raise ValueError(f"{text!r} is not a number such as 2.5")
    return float(text)


def switch(text: str) -> bool:
    if text.lower() not in ("0", "1", "no", "yes"):
        raise ValueError("expected 0 or 1")
    return text.lower() in ("1", "yes")


def read_lines(files: Sequence[Path]) -> Iterator[Line]:
    """The directives of the files. The *.pre files beside them say which plugins are loaded."""
    folders = dict.fromkeys(file.parent for file in files)
    preludes = [path for folder in folders for path in sorted(folder.glob("*.pre"))]
    installed = any(path.name == "init.pre" for path in preludes)
    plugins = set() if installed else {_PLUGIN + name for name in _USUAL_PLUGINS.split()}
    for path in preludes:
        list(_with_conditions(path, plugins))
    for path in files:
        yield from _with_conditions(path, plugins)


def _with_conditions(path: Path, plugins: set[str]) -> Iterator[Line]:
    """Each directive with the obstacle that its `if` puts up. Adds to `plugins`."""
    branches: list[tuple[str, str]] = []  # for each open `if`, its obstacle and that of its `else`
    for line in _directives(path):
        outer = branches[-1][0] if branches else ""
        if line.key == "ifplugin" or re.match(r"if\b", line.key):
            condition = f"plugin({line.value})" if line.key == "ifplugin" else line.text[2:]
            branches.append((outer, outer) if outer else _obstacles(condition, plugins))
        elif line.key == "else" and branches:
            branches[-1] = branches[-1][::-1]
        elif line.key == "endif" and branches:
            branches.pop()
        else:
            if line.key in ("loadplugin", "tryplugin") and not outer:
                plugins.update(line.value.split()[:1])
            yield line._replace(obstacle=outer or line.obstacle)


def _obstacles(condition: str, plugins: set[str]) -> tuple[str, str]:
    """Why the lines of an `if` are left out, if they are, and why those of its `else`."""
    text = re.sub(r"[\s()]", "", condition)
    if found := re.fullmatch(r"(!?)plugin([\w:]+)", text):
        name = found[2].replace("WhiteList", "WelcomeList").replace("::Dmarc", "::DMARC")
        loaded = name in plugins or found[2] in plugins
        holds = loaded != bool(found[1])
        fact = f"{name} is {'loaded' if loaded else 'not loaded by any *.pre or *.cf file here'}"
    elif found := re.fullmatch(r"version([<>]=?|[=!]=)(\d+(?:\.\d+)?)", text):
        holds, fact = _COMPARISONS[found[1]](_VERSION, float(found[2])), "it is version 4.0.1"
    elif found := re.fullmatch(r"(!?)(?:can|has)Mail::SpamAssassin::Conf::feature_(\w+)", text):
        holds, fact = (found[2] in _FEATURES.split()) != bool(found[1]), "it is version 4.0.1"
    else:
        cause = "it stands in an `if` that only SpamAssassin can judge"
        return cause, cause
    cause = f"SpamAssassin skips it too, given that {fact}"
    return ("", cause) if holds else (cause, "")


def _directives(path: Path) -> Iterator[Line]:
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        content = file.read(MAX_CHARACTERS + 1)
    if len(content) > MAX_CHARACTERS:
        raise SpamfilterError(f"{path}: longer than {MAX_CHARACTERS:,} characters")
    if "\0" in content:
        raise SpamfilterError(f"{path}: not UTF-8 text. Save it as UTF-8.")
    for number, text in enumerate(content.split("\n"), 1):
        text = re.split(r"(?<!\\)#", text, maxsplit=1)[0].replace("\\#", "#").strip()
        if not text:
            continue
        key = text.split()[0].lower().replace("-", "_")
        key = key.replace("whitelist", "welcomelist").replace("blacklist", "blocklist")
        undecoded = re.search("[\udc80-\udcff]", text)
        obstacle = "not UTF-8 text: save the file as UTF-8" if undecoded else ""
        yield Line(str(path), number, text, key, obstacle)
