"""Mail on a few subjects, in endless variety."""

import random

from spamfilter.features.extract import extract
from spamfilter.features.topic import topic_ids
from spamfilter.message.parse import parse
from spamfilter.store.category_file import CategoryReader

WORDS = {
    "billing": "invoice payment amount due account refund overdue balance tax statement paid fee",
    "travel": "flight hotel booking airport luggage gate seat departure passport train room ticket",
    "garden": "roses compost seeds hedge lawn shed tulips watering weeds spade soil bulbs",
    "angry": "outrageous furious unacceptable disgrace worst complaint appalling useless",
    "glad": "delighted wonderful grateful splendid lovely pleased superb kind",
}


def about(subjects, number):
    """`subjects` are keys of WORDS, with spaces between them."""
    chance = random.Random(f"{subjects} {number}")
    words = [word for each in subjects.split() for word in chance.sample(WORDS[each].split(), 6)]
    chance.shuffle(words)
    return (
        f"From: writer{number}@example.org\r\nTo: ann@example.net\r\nSubject: The {words[0]}\r\n"
        f"Message-ID: <{chance.random()}@example.org>\r\n\r\n"
        f"Hello, this is about the {' and the '.join(words)}. Thank you.\r\n"
    ).encode()


def saved(folder, subjects, numbers):
    """A folder of such mail."""
    path = folder / f"{subjects} {numbers[0]}"
    path.mkdir(exist_ok=True)
    for number in numbers:
        (path / f"{number}.eml").write_bytes(about(subjects, number))
    return path


def given(state_dir, raw):
    """The site's own categories, as a scan would give them now."""
    (reader := CategoryReader(state_dir)).refresh()
    ids = topic_ids(extract(parse(raw)))
    return reader.categoriser.categorise(ids) if reader.categoriser else ()
