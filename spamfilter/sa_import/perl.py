"""SpamAssassin's Perl patterns and meta expressions, in our syntax. Each raises ValueError."""

import ast
import re
from collections.abc import Callable
from typing import NamedTuple

from spamfilter.rules.hyperscan.translate import MAX_LENGTH
from spamfilter.sa_import.byte_patterns import as_characters

_CLOSERS = {"{": "}", "(": ")", "[": "]", "<": ">"}
_POSIX = {
    "alpha": "a-zA-Z",
    "alnum": "a-zA-Z0-9",
    "digit": "0-9",
    "xdigit": "0-9a-fA-F",
    "upper": "A-Z",
    "lower": "a-z",
    "space": r"\s",
    "blank": r" \t",
    "word": r"\w",
    "punct": r"!-/:-@\[-`{-~",
    "print": " -~",
    "graph": "!-~",
    "cntrl": r"\x00-\x1f\x7f",
    "ascii": r"\x00-\x7f",
}
_SPELLINGS = {r"\z": r"\Z", r"\e": r"\x1b"}
_PIECE = re.compile(
    r"\\x\{(?P<point>[0-9a-fA-F]{1,6})\}|\[:(?P<posix>\^?[a-z]+):\]|(?P<group>\(\?<\w+>)|\\."
)

# Our names for a rule of theirs: one for each of its hits, up to so many, that a sum would count.
Names = Callable[[str, int], list[str]]


class PerlPattern(NamedTuple):
    text: str
    case: bool  # letter case counts
    multiline: bool  # it has /m
    differences: list[str]


def read_pattern(text: str) -> PerlPattern:
    """The pattern in `/.../flags` or `m{...}flags`."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"the pattern is longer than {MAX_LENGTH:,} characters")
    found = re.fullmatch(r"(?:m(\W)|(/))(.*)(\W)([a-z]*)", text)
    opener = found and (found[1] or found[2])
    if not found or not opener or found[4] != _CLOSERS.get(opener, opener):
        raise ValueError("expected a pattern between slashes")
    if unknown := set(found[5]) - set("imsxao"):
        raise ValueError(f"the modifier /{min(unknown)} is not known")
    if "%{" in found[3]:
        raise ValueError("captures from other rules need backtracking")
    pattern, flags = found[3], found[5]
    if inline := re.match(r"\(\?([imsx]+)\)", pattern):
        pattern, flags = pattern[inline.end() :], flags + inline[1]
    pattern, differences = as_characters(_PIECE.sub(_respell, pattern), flags)
    kept = "".join(flag for flag in "sx" if flag in flags)
    return PerlPattern(
        f"(?{kept})" * bool(kept) + pattern, "i" not in flags, "m" in flags, differences
    )


def _respell(piece: re.Match[str]) -> str:
    if piece["point"]:
        point = int(piece["point"], 16)
        return rf"\x{point:02x}" if point < 0x100 else rf"\U{point:08x}"
    if piece["posix"]:
        if piece["posix"] not in _POSIX:
            raise ValueError(f"the class {piece[0]} is not known. Write a range such as [^a-z].")
        return _POSIX[piece["posix"]]
    return "(?:" if piece["group"] else _SPELLINGS.get(piece[0], piece[0])


def read_meta(text: str, rename: Names) -> str:
    """A meta expression as a `when`, with each rule's name passed through `rename`."""
    # Python's ~ binds as tightly as Perl's !, and the prefix keeps names from being keywords.
    source = re.sub(r"\b\d*+[A-Za-z_]\w*", r"n_\g<0>", text)
    source = re.sub(r"!(?!=)", "~", source).replace("&&", " and ").replace("||", " or ")
    try:
        return _condition(ast.parse(source.strip(), mode="eval").body, rename, top=True)
    except (RecursionError, MemoryError):
        raise ValueError("it is too long, or builds on too long a chain of rules") from None
    except SyntaxError:
        raise ValueError("not an expression of &&, ||, ! and sums") from None


def _condition(node: ast.expr, rename: Names, top: bool = False) -> str:
    match node:
        case ast.Name(name):
            return rename(name.removeprefix("n_"), 1)[0]
        case ast.UnaryOp(ast.Invert(), operand):
            return f"not {_condition(operand, rename)}"
        case ast.BoolOp(operator, values):
            word = " and " if isinstance(operator, ast.And) else " or "
            text = word.join(_condition(value, rename) for value in values)
            return text if top else f"({text})"
        case ast.BinOp(_, ast.Add()):
            return f"at least 1 of ({', '.join(_terms(node, rename, 1))})"
        case ast.Compare(total, [operator], [ast.Constant(int(limit))]):
            terms = _terms(total, rename, limit + (not isinstance(operator, ast.GtE | ast.Lt)))
            reaches, passes = (f"at least {n} of ({', '.join(terms)})" for n in (limit, limit + 1))
            match operator:
                case ast.Gt():
                    return passes
                case ast.GtE():
                    return reaches
                case ast.Lt():
                    return f"not {reaches}"
                case ast.LtE():
                    return f"not {passes}"
                case ast.Eq() if limit in (0, len(terms)):
                    return reaches if limit else f"not {passes}"
                # This writes the terms twice, so each level of nesting would double them.
                case ast.Eq() if not any(isinstance(n, ast.Compare) for n in ast.walk(total)):
                    return f"({reaches} and not {passes})"
    raise ValueError("of arithmetic, only a plain sum compared with a whole number is known")


def _terms(node: ast.expr, rename: Names, most: int) -> list[str]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return _terms(node.left, rename, most) + _terms(node.right, rename, most)
    if isinstance(node, ast.Name):
        return rename(node.id.removeprefix("n_"), most)
    return [_condition(node, rename)]
