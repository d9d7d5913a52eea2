"""The text that the encoder is given."""

import re

from spamfilter.features.builtin_model import SUBJECT_TAGS
from spamfilter.features.signals.footer import before_footer
from spamfilter.message.opened import with_files
from spamfilter.message.types import Message

LONGEST = 800  # characters, which is more than the encoder reads
_READ = 4000  # characters, of which addresses and ornaments may be the most
# Addresses and ruled lines would use up the tokens. Newsletters pad their previews with the rest.
_NOISE = re.compile(
    r"(?:https?://|www\.|@)[!-~]*|([^\w\s]|_)\1{2,}|[\xad\u034f\u200b-\u200f\u2060\ufeff\ud800-\udfff]"
)


def text_of(message: Message) -> str:
    return joined(message.sender.name, message.subject, before_footer(with_files(message).text))


def joined(name: str, subject: str, text: str) -> str:
    subject = SUBJECT_TAGS.sub("", subject[:200], 1)
    words = _NOISE.sub("", f"{name[:60]}: {subject}. {text[:_READ]}").split()
    # An encoder has few tokens for words in capitals, and would take them letter by letter.
    return " ".join([w.lower() if len(w) > 3 and w.isupper() else w for w in words])[:LONGEST]
