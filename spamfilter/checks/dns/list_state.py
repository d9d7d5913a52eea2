"""How a DNS list is doing, for metrics, `doctor` and the dashboard."""

from msgspec import Struct


class ListState(Struct, frozen=True):
    name: str
    working: bool | None = None  # None until its first probe has ended
    problem: str = ""  # one line with cause and cure; never holds a key
