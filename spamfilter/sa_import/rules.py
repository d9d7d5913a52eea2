"""The lines of a local.cf that become rules and points."""

import re
from collections.abc import Mapping

from spamfilter.rules import meta_parser
from spamfilter.rules.rule import MAX_POINTS, NAME, Rule, is_part
from spamfilter.sa_import import address_lists, dns_lists, perl
from spamfilter.sa_import.cf_file import ImportNote, Line, number
from spamfilter.sa_import.pattern_tests import Entry, Test, read_test, repeated

_KINDS = ("body", "rawbody", "uri", "header", "mimeheader", "meta", *dns_lists.BY_DOMAIN)
_CALL = re.compile(r"eval:(\w+)\s*\((.*)\)")
_ARGUMENT = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,'"]+)""")
MAX_COUNT = 20  # hits of one pattern. Each takes a rule, whose pattern is so many times as long.

# SpamAssassin's rules that have no namesake here, by the start of their names.
_OTHERWISE = {
    "BAYES_": "the points of the models are learned here, and cannot be set",
    "URIBL_DBL_ABUSE_": "that answer counts as URIBL_DBL_ABUSE_SPAM here, once spamhaus-dbl is in "
    "dns.lists: set the points of that rule",
    "RCVD_IN_MSPIKE_L": "that answer counts as RCVD_IN_MSPIKE_BL here, once mailspike is in "
    "dns.lists: set the points of that rule",
}


class RulesImport:
    def __init__(self, shipped: Mapping[str, Rule]) -> None:
        self.notes: list[ImportNote] = []
        self.dns = dns_lists.DnsListsImport()
        self._lists = address_lists.ListsImport()
        self._shipped = shipped
        self._definitions: dict[str, Line] = {}
        self._about: dict[str, list[Line]] = {}
        self._lookups: set[str] = set()  # named by a check_uridnsbl, which turns a urirhssub on
        self._entries: dict[str, Entry | float] = {}
        self._names: dict[str, str | None] = {}  # theirs to ours; None if it is not carried
        self._counts: dict[str, list[str]] = {}  # theirs to ours for 1 hit, 2 hits and so on
        self._bayes: dict[str, bool] = {}  # the switches that choose among four scores

    def take(self, line: Line) -> bool:
        """Whether the line belongs to a rule."""
        if line.key in ("use_bayes", "use_bayes_rules"):
            self._bayes[line.key] = line.value.lower() not in ("0", "no")
        if line.key not in (*_KINDS, "score", "describe", "tflags"):
            return self._lists.take(line) or self.dns.take(line)
        if len(line.value.split()) < 2:
            raise ValueError("expected a rule's name and a value")
        name = _current(line.value.split()[0])
        if line.key == "score" and name != line.value.split()[0]:
            cause = "though with enable_compat SpamAssassin 4 ignores the old name"
            self._differs(line, f"it is read as the score of {name}, {cause}")
        if line.key not in _KINDS:
            self._about.setdefault(name, []).append(line)
            return True
        function, arguments = _call(line)
        if function in ("check_rbl", "check_rbl_txt") and arguments[1:]:
            self.dns.zones[arguments[0]] = arguments[1]
        earlier = self._definitions.get(name)
        if function == "check_uridnsbl":
            self._lookups.add(name)
            self._definitions.setdefault(name, line)
            return True
        if earlier and _call(earlier)[0] != "check_uridnsbl":
            self.notes.append(ImportNote(earlier, f"line {line.number} defines the rule anew"))
        self._definitions[name] = line
        return True

    def points(self, name: str, usual: float) -> float:
        """The score of one of SpamAssassin's own rules that becomes a setting."""
        points = self._points(self._lines(name, "score"), usual)
        self._about.pop(name, None)
        return usual if points is None else points

    def rules(self) -> dict[str, Entry | float]:
        """The entries of a rule file. Call it once, after the last line."""
        for line in self._lists.stock_rules():
            name = line.value.split()[0]
            if line.key in _KINDS:
                self._definitions.setdefault(name, line)
            else:
                self._about.setdefault(name, []).insert(0, line)
        for name in self._definitions:
            self._carry(name)
        for name, lines in self._about.items():
            if name in self._shipped and name not in self._definitions:
                self._rescore(name, lines)
            elif not self._names.get(name):
                causes = (cause for start, cause in _OTHERWISE.items() if name.startswith(start))
                cause = next(causes, "no such rule here")
                cause = "its rule was left out" if name in self._names else cause
                self.notes += [ImportNote(line, cause) for line in lines if not line.meaning]
        entries = self._lists.unused_parts() | self._entries
        self.notes += self._lists.notes
        return {name: entry for name, entry in entries.items() if entry != {}}

    def _rescore(self, name: str, lines: list[Line]) -> None:
        scores = self._lines(name, "score")
        self.notes += [
            ImportNote(line, "only the points of a shipped rule can be set")
            for line in lines
            if line.key != "score"
        ]
        if (points := self._points(scores, self._shipped[name].points)) is not None:
            self._entries[name] = points
            if "(" in scores[-1].value:
                self._differs(scores[-1], f"it adds to the points here, which makes {points:g}")
            if points:
                self._needs_list(scores[-1], name)

    def _presets(self, name: str) -> list[str]:
        """The DNS lists that a shipped rule of this name reads."""
        signals = self._shipped[name].signals if name in self._shipped else ()
        return sorted({each.split(":")[1] for each in signals if each.startswith("dnslist:")})

    def _needs_list(self, line: Line, name: str) -> None:
        for preset in self._presets(name):
            cause = f"{name} never hits until you add {preset} to dns.lists. Read its terms first"
            self._differs(line, cause)

    def _differs(self, line: Line, *causes: str) -> None:
        self.notes += [ImportNote(line, cause, True) for cause in causes]

    def _carry(self, name: str) -> str | None:
        if name in self._names:
            return self._names[name]
        self._names[name] = None  # which also ends a cycle
        line = self._definitions[name]
        try:
            ours = self._free(name.upper())
            self._define(name, ours, line)
        except ValueError as error:
            self.notes.append(ImportNote(line, str(error)))
            return None
        if ours != name:
            self._differs(line, f"it is named {ours} here")
        self._names[name] = ours
        return ours

    def _free(self, name: str) -> str:
        # A shipped rule of the same name means something else, and others may build on it.
        while name in self._shipped or name in self._entries:
            name += "_LOCAL"
        if not NAME.fullmatch(name):
            raise ValueError("a rule's name is up to 64 letters, digits and _")
        return name

    def _lines(self, name: str, key: str) -> list[Line]:
        return [line for line in self._about.get(name, []) if line.key == key]

    def _flags(self, name: str) -> list[str]:
        return [word for line in self._lines(name, "tflags")[-1:] for word in _rest(line).split()]

    def _define(self, name: str, ours: str, line: Line) -> None:
        heading = self._heading(name, line)
        function, arguments = _call(line)
        if line.key in dns_lists.BY_DOMAIN or function in dns_lists.BY_ADDRESS:
            self._look_up(name, {"test": ours} | heading, line)
            self._entries[ours] = {}  # which only keeps the name taken
            return
        if line.key == "meta":
            when = perl.read_meta(_rest(line), lambda other, most: self._refer(other, most, line))
            meta_parser.parse(when)
            test = Test({"when": when}, [])
        elif function in address_lists.TESTS and len(arguments) == 1:
            test = self._lists.test(function, arguments[0])
        elif found := re.fullmatch(r"check_uri_host_in_(\w+)list", function):
            test = self._lists.test("check_uri_host_listed", found[1].upper())
        elif function == "check_uridnsbl":
            raise ValueError("no urirhsbl or urirhssub line in these files gives its list")
        elif _rest(line).startswith("eval:"):
            raise ValueError("eval: calls SpamAssassin's own code")
        else:
            test = read_test(line.key, _rest(line))
        self._entries |= self._with_parts(ours, heading, test)
        self._differs(line, *test.differences)
        if "nosubject" in self._flags(name):
            self._differs(line, "it sees the subject too, in spite of `nosubject`")
        self._counts[name] = [ours]
        if heading.get("points") and (most := self._most_hits(name)) > 1:
            try:
                self._count(name, min(most, MAX_COUNT))
                self._differs(line, *[f"at most {MAX_COUNT} hits score"] * (most > MAX_COUNT))
            except ValueError as error:
                self._differs(line, f"no more than {len(self._counts[name])} hit scores: {error}")

    def _heading(self, name: str, line: Line) -> Entry:
        """The points and the description."""
        sign = -1 if "nice" in self._flags(name) else 1
        default = sign * (0.01 if name.startswith("T_") else 1.0)
        stock = self._shipped[name].points if self._presets(name) else None
        points = self._points(self._lines(name, "score"), stock)
        if points is None and stock is not None:
            # Such as RCVD_IN_XBL pointed at a mirror, which keeps its stock score there.
            points = stock
            self._differs(line, f"with no score line, it has the points of our {name}, {stock:g}")
        if is_part(name):
            return {"points": 0} if points == 0 else {}
        texts = [f"Local {line.key} rule", *map(_rest, self._lines(name, "describe"))]
        return {"points": default if points is None else points, "description": texts[-1]}

    def _with_parts(self, name: str, heading: Entry, test: Test) -> dict[str, Entry]:
        parts: dict[str, Entry] = {}

        def part(ending: str, entry: Entry) -> str:
            parts[free := self._free(f"__{name.lstrip('_')}_{ending}")] = entry
            return free

        entry = test.entry
        if test.also:
            entry = entry | {"when": part("ALSO", test.also)}
        if test.unless:
            entry = entry | {"when": f"not {part('UNLESS', test.unless)}"}
        if test.negated:
            entry = {"when": f"not {part('MATCH', entry)}"}
        return parts | {name: heading | entry}

    def _look_up(self, name: str, code: Entry, line: Line) -> None:
        if not code.get("points"):
            raise ValueError("it scores nothing itself, and `when` cannot name a list of your own")
        function, arguments = _call(line)
        if function:
            self._differs(line, *self.dns.by_address(function, arguments, code))
            return
        self._differs(line, *self.dns.by_domain(_rest(line), self._flags(name), code))
        if name not in self._lookups and not self._presets(name):
            cause = "SpamAssassin never asked this list, as no check_uridnsbl rule names it"
            self._differs(line, f"{cause}. Here it is asked, with points of {code['points']:g}")

    def _most_hits(self, name: str) -> int:
        flags = self._flags(name)
        if "multiple" not in flags or self._definitions[name].key == "meta":
            return 1
        limit = re.search(r"\bmaxhits=(\d{1,9})", " ".join(flags))
        return int(limit[1]) if limit else MAX_POINTS

    def _count(self, name: str, hits: int) -> list[str]:
        """The rules that hit when the pattern matches once, twice, and so on up to `hits` times."""
        if hits > MAX_COUNT:
            raise ValueError(f"at most {MAX_COUNT} hits of {name} can be counted")
        names = self._counts[name]
        entry = self._entries[names[0]]
        assert isinstance(entry, dict)
        for times in range(len(names) + 1, hits + 1):
            more = self._free(f"{names[0]}_{times}_TIMES")
            self._entries[more] = repeated(entry, times)
            names.append(more)
            if times == 2 and "raw" not in entry:
                cause = "hits are counted within one field, or in the subject and the text apart"
                self._differs(self._definitions[name], cause)
        return names[: max(hits, 1)]

    def _refer(self, name: str, most: int, line: Line) -> list[str]:
        name = _current(name)
        if name in self._definitions:
            if not self._carry(name):
                raise ValueError(f"it needs {name}, which was left out")
            if name not in self._counts:
                raise ValueError(f"it needs {name}, and `when` cannot name a list of your own")
            return self._count(name, min(most, self._most_hits(name)))
        if name in self._shipped and not is_part(name):
            self._needs_list(line, name)
            return [name]
        raise ValueError(f"it needs {name}, and there is no such rule here")

    def _points(self, scores: list[Line], stock: float | None) -> float | None:
        """What the lines make of the points that the rule has without them, if it has any."""
        points = None
        # Four scores are for: neither, network tests, Bayes, and both.
        column, tests = (3, "and") if all(self._bayes.values()) else (1, "but no")
        for line in scores:
            words = [word.strip("()") for word in _rest(line).split()]
            try:
                if len(words) not in (1, 4):
                    raise ValueError("expected one score or four")
                value = number(words[column % len(words)])
                if "(" in _rest(line):
                    if (start := stock if points is None else points) is None:
                        raise ValueError("there is no earlier score for it to add to")
                    value += start
                if abs(value) > MAX_POINTS:
                    raise ValueError(f"points must lie within ±{MAX_POINTS:,}")
                points = round(value, 6)
                if len(set(words)) > 1:
                    site = f"a site with network tests {tests} Bayes"
                    self._differs(line, f"only {words[column]} counts, the score for {site}")
            except ValueError as error:
                self.notes.append(ImportNote(line, str(error)))
        return points


def _rest(line: Line) -> str:
    return line.value.split(None, 1)[1]


def _current(name: str) -> str:
    """The name that SpamAssassin 4 gives one of its own rules."""
    if not name.startswith(("USER_IN_", "URI_HOST_IN_")):
        return name
    return name.replace("WHITELIST", "WELCOMELIST").replace("BLACKLIST", "BLOCKLIST")


def _call(line: Line) -> tuple[str, list[str]]:
    """The function and arguments of an eval: rule."""
    if not (found := _CALL.fullmatch(_rest(line))):
        return "", []
    return found[1], ["".join(groups) for groups in _ARGUMENT.findall(found[2])]
