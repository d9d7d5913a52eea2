"""The base of values that the settings spell as one string."""


class Scalar:
    """A subclass is made from that string, and raises ValueError if it is wrong.

    It sets `text` to the form by which values are compared. One that holds a secret overrides
    `__str__`, and `repr` follows.
    """

    # Not a dataclass: msgspec would then expect a mapping in the settings, not one string.
    text: str

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)
