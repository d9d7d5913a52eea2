"""The `name=value;` lists of DKIM, ARC and DMARC (RFC 6376 section 3.2)."""

MAX_LENGTH = 16_384  # a signature with copied fields (z=) comes to about 3,000 bytes


def parse_tags(value: bytes) -> dict[str, str]:
    """The tags, with all white space taken out of their values. Empty if the list is malformed."""
    if len(value) > MAX_LENGTH:
        return {}
    text = value.translate(None, b" \t\r\n").decode(errors="replace")
    pairs = [item.partition("=") for item in text.split(";") if item]
    tags = {name: content for name, equals, content in pairs if name and equals}
    return tags if len(tags) == len(pairs) else {}
