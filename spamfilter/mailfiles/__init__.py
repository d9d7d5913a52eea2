"""Mail on disk: files, folders, Maildirs, mboxes and indexes. Nothing here writes."""

from spamfilter.mailfiles.index import IndexEntry, read_index
from spamfilter.mailfiles.reading import Mail, Skipped, one_message, read_file, read_message
from spamfilter.mailfiles.walking import MailFile, list_files, read_paths

__all__ = [
    "IndexEntry",
    "Mail",
    "MailFile",
    "Skipped",
    "list_files",
    "one_message",
    "read_file",
    "read_index",
    "read_message",
    "read_paths",
]
