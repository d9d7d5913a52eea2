"""The syntax of an SPF record and of its macros (RFC 7208 sections 7 and 12)."""

import re
from collections.abc import Mapping
from functools import lru_cache
from socket import AF_INET, AF_INET6, inet_pton
from urllib.parse import quote

from msgspec import Struct

MAX_RECORD = 8_192  # section 3.4 asks for 450 bytes; flattened records reach about 4,000
MAX_NAME = 253

_RESULTS = {"": "pass", "+": "pass", "-": "fail", "~": "softfail", "?": "neutral"}
_MACRO = re.compile(r"%(?:\{([a-zA-Z])([0-9]{0,9})([rR]?)([-.+,/_=]*)\}|([%_-]))")
_ESCAPES = {"%": "%", "_": " ", "-": "%20"}
_MODIFIER = re.compile(r"([a-z][a-z0-9_.-]*)=(.*)", re.IGNORECASE)
_DIRECTIVE = re.compile(r"([-+~?]?)(all|include|a|mx|ptr|ip4|ip6|exists)([:/].*|)", re.IGNORECASE)
_PREFIXES = re.compile(r"(?:/(0|[1-9][0-9]?))?(?://(0|[1-9][0-9]{0,2}))?$")
_NETWORK = re.compile(r":([0-9a-fA-F:.]+)(?:/(0|[1-9][0-9]{0,2}))?")
_TOP_LABEL = re.compile(r"(?![0-9]+$)(?!-)[a-zA-Z0-9-]+(?<!-)")


class BadRecord(Exception):
    """The record, or what it leads to, breaks the standard: a permerror."""


class Mechanism(Struct, frozen=True):
    result: str  # what a match gives
    name: str
    domain: str = ""  # with its macros
    network: int = 0
    prefix4: int = 32
    prefix6: int = 128


class SpfRecord(Struct, frozen=True):
    mechanisms: tuple[Mechanism, ...]
    redirect: str


def is_spf(text: str) -> bool:
    return text[:7].lower() in ("v=spf1", "v=spf1 ")


@lru_cache(maxsize=256)  # most mail leads to the records of a few large providers
def parse_record(text: str) -> SpfRecord:
    """Raises BadRecord for an error anywhere in the record, even after a term that would match."""
    if len(text) > MAX_RECORD or not (text.isascii() and text.isprintable()):
        raise BadRecord
    mechanisms = []
    modifiers: dict[str, str] = {}
    for term in text.split()[1:]:
        if directive := _DIRECTIVE.fullmatch(term):
            mechanisms.append(
                _mechanism(_RESULTS[directive[1]], directive[2].lower(), directive[3])
            )
        elif not (modifier := _MODIFIER.fullmatch(term)) or modifier[1].lower() in modifiers:
            raise BadRecord
        elif modifier[1].lower() in ("redirect", "exp"):
            modifiers[modifier[1].lower()] = _domain(modifier[2])
        else:
            _without_macros(modifier[2], "slodiphvcrt")
    return SpfRecord(tuple(mechanisms), modifiers.get("redirect", ""))


def _mechanism(result: str, name: str, argument: str) -> Mechanism:
    if name in ("ip4", "ip6"):
        return _network(result, name, argument)
    prefix4, prefix6 = 32, 128
    if name in ("a", "mx") and (prefixes := _PREFIXES.search(argument)):
        argument = argument[: prefixes.start()]
        prefix4, prefix6 = int(prefixes[1] or 32), int(prefixes[2] or 128)
    if prefix4 > 32 or prefix6 > 128 or argument[:1] == "/" or (name == "all" and argument):
        raise BadRecord
    domain = _domain(argument[1:]) if argument or name in ("include", "exists") else ""
    return Mechanism(result, name, domain, 0, prefix4, prefix6)


def _network(result: str, name: str, argument: str) -> Mechanism:
    if not (match := _NETWORK.fullmatch(argument)):
        raise BadRecord
    try:
        address = inet_pton(AF_INET if name == "ip4" else AF_INET6, match[1])
    except OSError:
        raise BadRecord from None
    bits = 8 * len(address)
    prefix = int(match[2] or bits)
    if prefix > bits:
        raise BadRecord
    return Mechanism(result, name, "", int.from_bytes(address), prefix, prefix)


def _domain(spec: str) -> str:
    """Checks a domain-spec: it ends in a macro, or in a dot and a top label."""
    literal = _without_macros(spec, "slodiphv")
    _, dot, top = literal.removesuffix(".").rpartition(".")
    if len(spec) > MAX_NAME + 1 and "\0" in literal:  # ours: macros are expanded for each message
        raise BadRecord
    if not (literal.endswith("\0") or (dot and _TOP_LABEL.fullmatch(top))):
        raise BadRecord
    return spec


def _without_macros(text: str, letters: str) -> str:
    """`text` with a NUL for each macro, all of which must be well formed."""
    if "%" not in text:
        return text
    literal = _MACRO.sub("\0", text)
    for letter, digits, *_ in _MACRO.findall(text):
        if letter.lower() not in letters or (digits and not int(digits)):
            raise BadRecord
    if "%" in literal:
        raise BadRecord
    return literal


def expand(spec: str, values: Mapping[str, str]) -> str:
    """The name that a checked domain-spec stands for, cut from the left to fit DNS."""

    def replace(macro: re.Match[str]) -> str:
        letter, digits, reverse, delimiters, escape = macro.groups()
        if escape:
            return _ESCAPES[escape]
        value = values[letter.lower()][-2 * MAX_NAME :]
        parts = value.translate(dict.fromkeys(map(ord, delimiters or "."), "\0")).split("\0")
        value = ".".join((parts[::-1] if reverse else parts)[-int(digits or 0) :])
        return quote(value, safe="", errors="replace") if letter.isupper() else value

    name = _MACRO.sub(replace, spec).removesuffix(".")
    return name if len(name) <= MAX_NAME else name[-MAX_NAME - 1 :].partition(".")[2]
