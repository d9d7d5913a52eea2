"""Text from mail, made safe to print."""


def printable(text: str) -> str:
    """`text` with whatever could steer a terminal written as an escape."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
