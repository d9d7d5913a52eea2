"""What can be wrong with a message, and how much of one is read. docs/messages.md has the table."""

from msgspec import Struct, field

DEFECTS = frozenset(
    {
        "bad_base64",  # stray characters, or a length that no encoder gives
        "bad_charset",  # bytes that the declared charset does not have
        "bad_content_type",
        "bad_encoded_word",
        "bad_header_line",  # a line among the fields that is not one
        "bad_zip",
        "conflicting_mime_fields",  # two Content-Type or Content-Transfer-Encoding that differ
        "eight_bit_header",  # and not UTF-8, which RFC 6532 allows
        "encoded_multipart",  # RFC 2045 section 6.4 forbids it
        "missing_boundary",  # a multipart that names none, or never uses it
        "nul",  # in a field or in text
        "unclosed_multipart",
        "unknown_charset",
        "unknown_encoding",
    }
)
# Honest mail runs past these now and then: a long log, a big digest, an archive of many files.
ORDINARY_LIMITS = frozenset({"long_text", "many_links", "many_zip_members", "sloppy_html"})
# No mail program writes a message that runs past one of these.
ABUSE_LIMITS = frozenset(
    {"depth", "encoded_words", "headers", "html_depth", "html_markup", "links", "padding", "parts"}
)
LIMITS = ORDINARY_LIMITS | ABUSE_LIMITS


class ParseState(Struct):
    """The defects and limits met so far in one message."""

    defects: set[str] = field(default_factory=set)
    limits: set[str] = field(default_factory=set)
    # What has been spent of the allowances that hold for the whole message.
    encoded_words: int = 0
    wasted_tags: int = 0  # in HTML that gave no tree, or what reopened tags cost as much as
