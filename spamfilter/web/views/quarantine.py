"""The mail that this node holds."""

import time
from contextlib import suppress

from spamfilter.errors import SpamfilterError
from spamfilter.quarantine.entry import Held, State
from spamfilter.quarantine.store import Quarantine
from spamfilter.store.history.records import without_text
from spamfilter.verdict import Verdict
from spamfilter.web.views.source import Json, Source

PAGE = 50
PATIENCE_SECONDS = 0.1


def quarantine(source: Source, words: str, recipient: str, before: str) -> Json:
    """Newest first. A long search ends early, and `more` is then the `before` that continues it."""
    store, deadline = Quarantine(source.site.state_dir), time.monotonic() + PATIENCE_SECONDS
    ids, wanted = store.ids(), words.casefold().split()
    older = [id for id in reversed(ids) if not before or id < before]
    found: list[Json] = []
    more = None
    for id in older:
        with suppress(SpamfilterError):  # it has just gone, or `quarantine list` names the damage
            held = store.describe(id)
            if held.places(filter(None, [recipient])):
                line = held_line(source, held)
                fields = [line["from"], held.sender, line["subject"], id, *held.recipients]
                text = " ".join(fields).casefold()
                found += [line] if all(word in text for word in wanted) else []
        if id != older[-1] and (len(found) == PAGE or time.monotonic() > deadline):
            more = id
            break
    return {
        "messages": found,
        "more": more,
        "total": len(ids),
        "days": source.site.quarantine.days,
        "subjects": source.site.history.subjects,
    }


def held_line(source: Source, held: Held) -> Json:
    line: Json = held.summary(source.site.quarantine.days)
    line["tests"] = without_text(Verdict(held.score, 0.0, held.tests)).hits
    line["score"] = sum(hit.points for hit in held.tests)  # as its header would print it
    line["in_doubt"] = any(held.addressees[at].state is State.SENT for at in held.places())
    return line if source.site.history.subjects else line | {"subject": ""}
