"""The files of a message, from its MIME structure alone."""

from spamfilter.message.decoding import decode_body
from spamfilter.message.fields import (
    body_end,
    file_name,
    split_header,
    with_lf,
    without_mbox_line,
)
from spamfilter.message.limits import ParseState
from spamfilter.message.mime import Leaf, MimeTree
from spamfilter.message.uuencoded import MAX_FILES, split_files


def files_in(raw: bytes) -> tuple[list[Leaf], bool]:
    """Each part that a mail program would offer as a file, and whether that is all of them."""
    notes, data = ParseState(), with_lf(without_mbox_line(raw))
    fields, start = split_header(data, 0, len(data), notes)
    tree = MimeTree(notes)
    tree.add(fields, dict(reversed(fields)), data, start, body_end(data, start), 0)
    files, whole = [], not notes.limits
    for leaf in tree.leaves:
        if leaf.attached or not leaf.textual or any(names(leaf)):
            files.append(leaf)
        elif leaf.part.content_type != "text/html":
            uuencoded = split_files(content(leaf), MAX_FILES)[1]
            files += uuencoded
            whole &= len(uuencoded) < MAX_FILES
    return files, whole


def names(leaf: Leaf) -> tuple[str, str]:
    """By its disposition and by its type. Mail programs differ in which they use."""
    disposition, notes = leaf.fields.get(b"content-disposition", b""), ParseState()
    return file_name(disposition, leaf.parameters, notes), file_name(b"", leaf.parameters, notes)


def content(leaf: Leaf) -> bytes:
    return decode_body(leaf.data[leaf.start : leaf.end], leaf.part.encoding, ParseState())
