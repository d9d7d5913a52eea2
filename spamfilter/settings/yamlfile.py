"""YAML to typed values, for settings and rules.

Every complaint names the file and the line, and an unknown key the nearest valid spelling. A key
left empty keeps its default, and one value may stand where a list is expected.
"""

import difflib
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NoReturn, TypeVar

import yaml
from msgspec import inspect

from spamfilter.errors import SpamfilterError

T = TypeVar("T")

# Far above any real file. They stop a stray archive or an alias loop from tying up a reload.
MAX_CHARACTERS = 8_000_000
MAX_DEPTH = 20
MAX_VALUES = 1_000_000

# Slips on which YAML's own message is no help.
_CURES = (
    (r"(?m)^ *\t", "indent with spaces, not tabs"),
    ("\xa0", "replace the non-breaking space here or on the line before with a plain one"),
    (r"(?m)^```", "remove the ``` lines that were copied along"),
    (r"[ \[]\[[0-9A-Fa-f:]+\]:", "put quotes around an IPv6 address, as in '[::1]:25'"),
)

_NO_SPACE = re.compile(r"(\w+)[:=]")
_NULL = "tag:yaml.org,2002:null"
_MERGE = "tag:yaml.org,2002:merge"
_LISTS = (inspect.VarTupleType, inspect.ListType)
_MAPPINGS = (inspect.StructType, inspect.DictType)


class YamlFile:
    """One YAML file. `name` is how errors refer to it."""

    def __init__(self, text: str, name: str) -> None:
        self.name = name
        self._text, self._values = text, 0
        if len(text) > MAX_CHARACTERS:
            raise SpamfilterError(f"{name}: longer than {MAX_CHARACTERS:,} characters")
        try:
            self._check_depth(text)
            self._root: yaml.Node | None = yaml.compose(text, Loader=yaml.CSafeLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line if error.problem_mark else 0
            source = "\n".join(text.split("\n")[max(line - 1, 0) : line + 1])
            cause = next(
                (cure for symptom, cure in _CURES if re.search(symptom, source)), error.problem
            )
            raise SpamfilterError(f"{name}:{line + 1}: not valid YAML: {cause}") from None
        except yaml.YAMLError as error:
            raise SpamfilterError(f"{name}: not YAML text: {str(error).splitlines()[0]}") from None

    @classmethod
    def read(cls, path: Path) -> "YamlFile":
        try:
            return cls(path.read_text(encoding="utf-8-sig"), str(path))
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise SpamfilterError(f"{path}:{line}: not UTF-8 text. Save it as UTF-8.") from None
        except OSError as error:
            raise SpamfilterError(f"{path}: {error.strerror}") from None

    def convert(self, kind: type[T]) -> T:
        """The document as `kind`: a msgspec Struct, or a list or dict of them.

        A field of any other class, such as Path, is built from its one string. A ValueError from
        that, or from a Struct's `__post_init__`, is reported at its line.
        """
        info = inspect.type_info(kind)
        root = self._root
        if root is None or root.tag == _NULL:
            root = yaml.compose("[]" if isinstance(info, _LISTS) else "{}")
        value: T = self._build(root, info, "")
        return value

    def place(self, *keys: str | int) -> str:
        """`FILE:LINE` of the value under `keys`, or of its nearest parent in the file."""
        node, line = self._root, 0
        for key in keys:
            if isinstance(node, yaml.SequenceNode) and isinstance(key, int):
                label = node = node.value[key]
            elif isinstance(node, yaml.MappingNode):
                label, node = next(((k, v) for k, v in node.value if k.value == key), (None, None))
            else:
                break
            line = label.start_mark.line if label else line
        return f"{self.name}:{line + 1}"

    def source(self, key: str) -> str:
        """A top-level entry as it is written, or "" if there is none."""
        pairs = self._root.value if isinstance(self._root, yaml.MappingNode) else ()
        for label, node in pairs:
            if label.value == key:
                lines = self._text[label.start_mark.index : node.end_mark.index].splitlines()
                while lines[-1].startswith("#") or not lines[-1].strip():  # about the next entry
                    lines.pop()
                return "\n".join(lines)
        return ""

    def _check_depth(self, text: str) -> None:
        # libyaml's composer recurses in C, where running out of stack ends the process.
        depth = 0
        for event in yaml.parse(text, Loader=yaml.CSafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                self._fail(event, "", f"nested more than {MAX_DEPTH} deep")

    def _fail(self, at: Any, path: str, cause: str) -> NoReturn:
        where = f"{self.name}:{at.start_mark.line + 1}"
        raise SpamfilterError(f"{where}: {path}: {cause}" if path else f"{where}: {cause}")

    def _build(self, node: Any, kind: inspect.Type, path: str) -> Any:
        self._values += 1
        if self._values > MAX_VALUES:
            self._fail(node, path, f"more than {MAX_VALUES:,} values")
        if isinstance(kind, inspect.UnionType):
            if node.tag == _NULL and kind.includes_none:
                return None
            choices = [t for t in kind.types if not isinstance(t, inspect.NoneType)]
            kind = next((t for t in choices if _shape(t) == node.id), choices[0])
        if isinstance(kind, _LISTS):
            items = node.value if node.id == "sequence" else [node]
            values = [self._build(item, kind.item_type, path) for item in items]
            return values if isinstance(kind, inspect.ListType) else tuple(values)
        if node.id != _shape(kind) or node.tag == _NULL:
            wanted = "lines of KEY: VALUE" if isinstance(kind, _MAPPINGS) else "one value"
            hint = ". Put quotes around text that begins with [ or {" if node.id != "scalar" else ""
            self._fail(node, path, f"expected {wanted}{hint if wanted == 'one value' else ''}")
        try:
            if isinstance(kind, inspect.StructType):
                return self._struct(node, kind, path)
            if isinstance(kind, inspect.DictType):
                return {
                    self._build(key, kind.key_type, path): self._build(
                        value, kind.value_type, f"{path}.{key.value}".lstrip(".")
                    )
                    for key, value in self._pairs(node, path)
                }
            return _scalar(node.value, kind)
        except ValueError as error:
            self._fail(node, path, str(error))

    def _pairs(self, node: yaml.MappingNode, path: str) -> list[tuple[Any, Any]]:
        seen = set()
        for key, _ in node.value:
            if key.id != "scalar" or key.tag == _MERGE:
                self._fail(key, path, "a key must be plain text")
            if key.value in seen:
                self._fail(key, path, f"{key.value} is set twice. Keep one.")
            seen.add(key.value)
        return list(node.value)

    def _struct(self, node: yaml.MappingNode, kind: inspect.StructType, path: str) -> Any:
        fields = {field.encode_name: field for field in kind.fields}
        values = {}
        for key, value in self._pairs(node, path):
            if slip := _NO_SPACE.match(key.value):  # the rest may be a secret, so it is not quoted
                self._fail(key, path, f"write {slip[1]!r}, a colon and a space before the value")
            if key.value not in fields:
                self._fail(key, path, f"unknown key {key.value!r}. {suggest(key.value, [*fields])}")
            if value.tag != _NULL:
                field, inner = fields[key.value], f"{path}.{key.value}".lstrip(".")
                values[field.name] = self._build(value, field.type, inner)
        for field in kind.fields:
            if field.required and field.name not in values:
                raise ValueError(f"{field.encode_name} is missing")
        return kind.cls(**values)


def suggest(word: str, choices: Sequence[str]) -> str:
    """A sentence that offers the nearest of `choices`, or lists them if none is near."""
    lowered = {choice.lower(): choice for choice in choices}
    near = difflib.get_close_matches(word.lower(), lowered, n=1, cutoff=0.5)
    return f"Did you mean {lowered[near[0]]!r}?" if near else f"Use one of: {', '.join(choices)}."


def _shape(kind: inspect.Type) -> Literal["sequence", "mapping", "scalar"]:
    if isinstance(kind, _LISTS):
        return "sequence"
    return "mapping" if isinstance(kind, _MAPPINGS) else "scalar"


def _scalar(text: str, kind: inspect.Type) -> Any:
    """Reads by the wanted type, not by YAML's guess, to which `no` is false and `1:25` is 85."""
    if isinstance(kind, inspect.StrType):
        return text
    if isinstance(kind, inspect.BoolType):
        if text.lower() not in yaml.SafeLoader.bool_values:
            raise ValueError(f"{text!r} is not true or false")
        return yaml.SafeLoader.bool_values[text.lower()]
    if isinstance(kind, inspect.LiteralType):
        choices = [str(value) for value in kind.values]
        if text.lower() not in choices:
            shown = "a host name" if "." in text else repr(text)  # a list's zone may hold a key
            raise ValueError(f"{shown} is not a choice. {suggest(text, choices)}")
        return text.lower()
    if isinstance(kind, inspect.IntType | inspect.FloatType):
        return _number(text, kind)
    if isinstance(kind, inspect.CustomType):
        return kind.cls(text)
    raise TypeError(f"no YAML form for {kind}")


def _number(text: str, kind: inspect.IntType | inspect.FloatType) -> float:
    whole = isinstance(kind, inspect.IntType)
    try:
        number = int(text) if whole else float(text)
    except ValueError:
        number = math.nan
    if not abs(number) < 1e18:
        raise ValueError(f"{text!r} is not a {'whole number' if whole else 'number such as 2.5'}")
    if kind.gt is not None and number <= kind.gt:
        raise ValueError(f"must be above {kind.gt}")
    if kind.ge is not None and number < kind.ge:
        raise ValueError(f"must be at least {kind.ge}")
    if kind.le is not None and number > kind.le:
        raise ValueError(f"must be at most {kind.le}")
    return number
