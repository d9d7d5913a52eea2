"""SpamAssassin's pattern tests, as what our rules look for. Each raises ValueError."""

import re
from typing import Any, NamedTuple

from spamfilter.rules.hyperscan.databases import compile_database, open_database
from spamfilter.rules.hyperscan.translate import translate
from spamfilter.rules.rule import FIELD
from spamfilter.rules.targets import MAILBOX_FIELDS, caseless, is_shown
from spamfilter.sa_import.byte_patterns import tokens
from spamfilter.sa_import.perl import PerlPattern, read_pattern

Entry = dict[str, Any]

_FIELDS = {
    "ALL": ("any",),
    "ToCc": ("to", "cc"),
    "MESSAGEID": ("message-id", "resent-message-id", "x-message-id", "x-original-message-id"),
}
_MADE_UP = re.compile(r"all-.*|envelopefrom|x-relay-countries|x-asn.*|x-languages")
_HEADER = re.compile(r"(\S+?)\s*([=!])~(.*)")
_BEYOND_ASCII = r"[^\x00-\x7f]|\\x[c-fC-F]\w|\\3[0-7]{2}"
_STARTS, _ENDS = ("^", r"\A"), ("$", r"\Z")
# What stands for ^ and for $ in a whole field: around its first and last address, or any.
_OUTER_ADDRESS = r'^(?:(?:"[^"]*"|[^<@"])*[<:] ?)?', r">?(?: ?\(.*\))?[ ,;]*$"
_ANY_ADDRESS = r"(?:^|[<,: ])", r"(?:$| ?[>,;(])"
_HOST = r"[a-zA-Z0-9-]+(?:\\\.[a-zA-Z0-9-]+)*\\\.[a-zA-Z]{2,}"
_NAMES_HOST = re.compile(
    rf"(?:\^mailto:\.[*+](?=\\?@))?(?P<text>(?:\\b|\\?@)?{_HOST}(?:\\b|(?:\\?/[a-zA-Z0-9-]*)*))"
)
_QUOTE = r"""(?:\\?"|\[(?:\\?["']){1,2}\])"""
_FILE_NAME = re.compile(
    r"(?:\^?attachment(?=\.[*+]|;))?(?:\.[*+]\??|\\b|;| |\\s[*+]?)*"
    r"(?:(?:(?:file|\((?:\?:)?file\)\?)?name|\((?:\?:)?(?:file)?name\|(?:file)?name\))"
    rf"(?:\\\*\??)?(?:\\s\*)?\\?=(?:\\s\*)?(?:{_QUOTE}[?*]?)?(?P<name>.+)"
    r"|(?P<end>(?:[\w-]+(?:\.|\\[dwS])[*+]\??)?(?:\((?:\?:)?)?\\\..+))"
)
_NO_FILE_NAME = re.compile(r"[=/]|vnd\b|\bms-|openxml")  # another parameter, or a media type
_ONLY_NAMES = "of a part's fields, rules see only the file name: write an `attachment` rule"
_RECEIVED = (
    "it sees the Received lines from the one that names the first public host down, each by "
    "itself, and not those that your own hosts add later"
)


class Test(NamedTuple):
    entry: Entry
    differences: list[str]
    negated: bool = False  # it is the opposite that counts
    also: Entry | None = None  # which must hit too
    unless: Entry | None = None  # which must not


def read_test(kind: str, text: str) -> Test:
    """What follows the name on a body, rawbody, uri, header or mimeheader line."""
    if kind == "header":
        return _header(text)
    if kind == "mimeheader":
        return _file_name(text)
    pattern = read_pattern(text)
    entry = _entry(pattern, {"rawbody": "raw", "uri": "url"}.get(kind, kind))
    differences = list(pattern.differences)
    if kind == "rawbody" and not pattern.differences and re.search(_BEYOND_ASCII, text):
        differences.append("its letters match in any charset here, not only in UTF-8")
    if kind == "body" and _anchored(pattern):
        differences.append("^ and $ are the ends of the whole text here, not of a paragraph")
    elif kind == "rawbody" and _anchored(pattern) and not pattern.multiline:
        differences.append("^ and $ are the ends of any line here, as with /m")
    elif kind == "uri" and (host := _NAMES_HOST.fullmatch(pattern.text)):
        entry["body"] = host["text"]  # SpamAssassin makes a link of a bare name or address
    elif kind == "uri":
        differences.append(
            "it sees links as written. A bare host name or mail address in the text is no link "
            "here: add a `body` pattern for those"
        )
    return Test(entry, differences)


def repeated(entry: Entry, times: int) -> Entry:
    """An entry that hits where this one matches so many times."""
    keys = entry.keys() - {"case", "points", "description"}
    if keys not in ({"body"}, {"raw"}, {"header"}):
        raise ValueError("only body, rawbody and plain header matches can be counted")
    (key,) = keys

    def chain(text: str, field: str = "") -> str:
        _, flags, rest = re.split(r"\A(\(\?[a-z]+\)|)", text, maxsplit=1)
        text = flags + (r"[\s\S]*" if key == "raw" else ".*").join([f"(?:{rest})"] * times)
        _compiled(text, "case" in entry, field, raw=key == "raw")
        return text

    if key == "header":
        return entry | {key: {field: chain(text, field) for field, text in entry[key].items()}}
    return entry | {key: chain(entry[key])}


def _entry(pattern: PerlPattern, key: str, fields: tuple[str, ...] = ()) -> Entry:
    field = "" if fields == ("any",) else "".join(fields[:1])
    _compiled(pattern.text, pattern.case, field, raw=key == "raw")
    value = dict.fromkeys(fields, pattern.text) if fields else pattern.text
    return {key: value} | ({"case": True} if pattern.case else {})


def _anchored(pattern: PerlPattern) -> bool:
    return any(token.atom in _STARTS + _ENDS for token in tokens(pattern.text))


def _comparison(text: str) -> tuple[str, bool, PerlPattern, str]:
    """The field, whether the match is negated, the pattern, and what an absent field reads as."""
    if not (found := _HEADER.fullmatch(text)):
        raise ValueError("expected FIELD =~ /pattern/")
    written, *unset = re.split(r"\s\[if-unset:", found[3], maxsplit=1)
    if unset and not unset[0].endswith("]"):
        raise ValueError("[if-unset: has no closing bracket")
    absent = "".join(unset).removesuffix("]").lstrip()
    return found[1].removesuffix(":"), found[2] == "!", read_pattern(written.strip()), absent


def _header(text: str) -> Test:
    if text.startswith("exists:"):
        fields = _fields(text.removeprefix("exists:"))
        return Test({"header": dict.fromkeys(fields, "^")}, [_RECEIVED] * ("received" in fields))
    spelling, negated, pattern, absent = _comparison(text)
    fields, differences = _fields(spelling), list(pattern.differences)
    if ":" not in spelling and re.search(r"\\z|(?:\\[sW]|\[\^[^]]+\])\+?\$", text):
        differences.append("a field does not end in a line break here, as it does in SpamAssassin")
    if fields == ("any",):
        return _all_fields(pattern)._replace(negated=negated)
    # Addresses are in small letters here.
    by_address = fields[0].endswith(".address")
    entry = _entry(pattern._replace(case=pattern.case and not by_address), "header", fields)
    if when_absent := _matches(pattern, fields[0], absent):
        if fields[1:]:
            raise ValueError("it also hits when fields are absent: write that with `missing`")
        entry["missing"] = fields[0].partition(".")[0]
    field = spelling.lower().partition(":")[0]
    shared = by_address and field in ("to", "cc")  # to.address has the addresses of both
    if shared or (by_address and pattern.case):
        if not (when_absent or field == "tocc" or re.search(r"\[\^[^]]*(?i:a-z)", pattern.text)):
            # The field itself must match too, which tells To from Cc, and capitals from others.
            anchors = _OUTER_ADDRESS if shared and not pattern.multiline else _ANY_ADDRESS
            return Test(_in_field(pattern, field, *anchors), differences, negated, entry)
        differences.append(f"it sees each address of {fields[0]}, in any letter case")
    elif field == "received":
        differences.append(_RECEIVED)
    elif field == "subject" and _seeks_tag(pattern):
        differences.append("another filter's tag, such as [SPAM], is taken off the subject first")
    elif field == "tocc" and _anchored(pattern) and not pattern.multiline:
        differences.append("^ and $ are the ends of each field or address here, as with /m")
    return Test(entry, differences, negated)


def _seeks_tag(pattern: PerlPattern) -> bool:
    return bool(re.search("(?i)spam|junk", pattern.text)) and any(
        _matches(pattern, "subject", tag)
        for tag in ("[SPAM] ", "***SPAM*** ", "[Spam] ", "[JUNK] ")
    )


def _in_field(pattern: PerlPattern, field: str, start: str, end: str) -> Entry:
    anchors = dict.fromkeys(_STARTS, start) | dict.fromkeys(_ENDS, end)
    text = "".join(anchors.get(atom, atom) + repeat for atom, repeat in tokens(pattern.text))
    return _entry(pattern._replace(text=text), "header", (field,))


def _all_fields(pattern: PerlPattern) -> Test:
    differences = list(pattern.differences)
    named = re.fullmatch(r"\^([A-Za-z0-9-]+)(:[^|]*)", pattern.text)
    if named and pattern.multiline:
        _fields(named[1])
        pattern = pattern._replace(text=f"^{named[1].lower()}{named[2]}")
    else:
        # Field names are in lower case here, so a pattern that may spell them cannot mind case.
        pattern = pattern._replace(case=False)
        differences.append(
            "it sees each field by itself, in any letter case, and neither other filters' "
            "verdicts nor what your own hosts add"
        )
    return Test(_entry(pattern, "header", ("any",)), differences)


def _file_name(text: str) -> Test:
    field, negated, pattern, _ = _comparison(text)
    if negated:
        raise ValueError("it hits on any one part that does not match, and no rule can ask that")
    if field.lower().removesuffix(":raw") not in ("content-type", "content-disposition"):
        raise ValueError(_ONLY_NAMES)
    names = "|".join(map(_name_pattern, _alternatives(pattern.text)))
    cause = "it sees each attachment's file name, decoded and unquoted, whichever field gives it"
    return Test(_entry(pattern._replace(text=names), "attachment"), [*pattern.differences, cause])


def _alternatives(pattern: str) -> list[str]:
    """The pattern, split at each | outside brackets."""
    found, depth = [""], 0
    for atom, repeat in tokens(pattern):
        depth += atom.startswith("(") - atom.endswith(")") * (atom != r"\)")
        if atom == "|" and not depth:
            found.append("")
        else:
            found[-1] += atom + repeat
    return found


def _name_pattern(pattern: str) -> str:
    """A pattern for a part's field, as one for its file name alone."""
    found = _FILE_NAME.fullmatch(pattern)
    if not found or _NO_FILE_NAME.search(name := found["name"] or f".*{found['end']}"):
        raise ValueError(_ONLY_NAMES)
    # The quote that closes the name is its end. Without a slash, no name inside a zip matches.
    pieces = ["^"]
    for atom, repeat in tokens(re.sub(rf"{_QUOTE}\??(?:\\s\*)?\$$", "$", name)):
        if re.fullmatch(_QUOTE, atom):
            pieces.append("" if repeat[:1] in ("?", "*") else "$")
        else:
            pieces.append({".": "[^/]", '[^"]': "[^/]"}.get(atom, atom) + repeat)
    return "".join(pieces)


def _fields(spelling: str) -> tuple[str, ...]:
    if spelling in _FIELDS:
        return _FIELDS[spelling]
    field, _, modifier = re.sub("^(?:to)?cc:(?=.)", "to:", spelling.lower()).partition(":")
    if _MADE_UP.fullmatch(field) or not FIELD.fullmatch(field) or not is_shown(field):
        raise ValueError(f"header rules do not see {spelling}")
    if not modifier:
        return (field,)
    part = f"{field}.{'address' if modifier == 'addr' else modifier}"
    if part not in MAILBOX_FIELDS:
        raise ValueError(f"header rules see decoded fields and {', '.join(MAILBOX_FIELDS)}")
    return (part,)


def _compiled(pattern: str, case: bool, field: str = "", raw: bool = False) -> bytes:
    return compile_database([(translate(pattern, case=case, field=field, raw=raw), 0)])


def _matches(pattern: PerlPattern, field: str, value: str) -> bool:
    """As a header rule would. Python's re can take hours over a pattern such as (a*)*b."""
    view, hits = f"\n{field}: {value}\n".encode(), []
    if database := open_database(_compiled(pattern.text, pattern.case, field)):
        database.scan(view if pattern.case else caseless(view), lambda *hit: hits.append(hit))
    return bool(hits)
