"""The state of a model's parts, as one flat set of named arrays."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from numpy.typing import NDArray

Arrays: TypeAlias = Mapping[str, NDArray[Any]]
NONE: Arrays = {}  # of a part that has learned nothing


def joined(parts: Mapping[str, Arrays]) -> dict[str, NDArray[Any]]:
    return {f"{name}.{k}": v for name, arrays in parts.items() for k, v in arrays.items()}


def part_of(arrays: Arrays, name: str) -> dict[str, NDArray[Any]]:
    """Empty if there is no such part, as in a model file of an earlier format."""
    return {k.removeprefix(f"{name}."): v for k, v in arrays.items() if k.startswith(f"{name}.")}
