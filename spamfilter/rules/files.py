"""Rules on a message whose files have been opened.

Each file is judged as if it stood at the top of the body, and the reading with the most points
counts, the body's own among them. So an honest file excuses nothing, a decoy hides no other file,
and many honest files do not add up to spam.
"""

import re
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from spamfilter.features.signals.find import find_signals
from spamfilter.message.opened import as_body
from spamfilter.message.quotes import own_part
from spamfilter.message.types import Message, Opened
from spamfilter.rules.meta import MatchedText
from spamfilter.rules.ruleset import Ruleset, quote_signals
from spamfilter.verdict import Hit

_REPORTS = "__REPORTS_ATTACHED"  # in rules/context.yaml
_HONEST = "__HONEST_FILE"  # in rules/files.yaml
_LETTERHEAD = {"body:opens_as_brand", "body:signed_as_brand"}
_PHONE = re.compile(r"\b\d{3}\D{1,3}\d{3}\D{1,3}\d{4}\b")
_SITE = re.compile(r"(?<![@\w])\w+\.com?\b")
_CAPTION = 300  # characters
_PAGES = {"formatting:attached_page", "formatting:attached_svg"}

Matches = dict[str, MatchedText]


class Judgement(Struct, frozen=True):
    hits: list[Hit]  # those that a file has caused name it in their excerpt
    matches: Matches  # of the reading that counts
    reported: bool = False  # the sender passes the files on to ask about them, so they do not count
    suspect: Opened | None = None  # of the files with text that are not honest, the worst
    honest: bool = False  # all files are


def judge_files(message: Message, results: Mapping[str, str], ruleset: Ruleset) -> Judgement:
    """`results` are the findings of the checks."""
    unread = tuple(
        [Opened(it.name, it.kind, unread=it.unread) for it in message.opened if it.unread]
    )
    body = replace(message, opened=unread)
    harmless = _PAGES if _are_plain_pages(message) else set()
    signals = _without(find_signals(body), harmless) | dict(results)
    matches = ruleset.matches(body, signals)
    best = ruleset.hits(matches)
    files = [it for it in message.opened if it.text or it.links or it.signs or it.members]
    own = own_part(body) if files else None
    about = quote_signals(own) if own else {}
    if sent := [to for file in files for sign, to in file.signs if sign == "sent_mail"]:
        about["quote:delivered"] = ""
        if message.sender.address in " ".join(sent).split():
            about["quote:received"] = ""
    note, of_note = own.message if own else body, matches
    if about:
        of_note = ruleset.decide(note, find_signals(note) | dict(results) | about)
    if _REPORTS in of_note:
        return Judgement(best, matches, reported=True)
    counted, doubtful = matches, []
    for file in files:
        view = as_body(file, body if own and own.attached else note)
        found = _without(find_signals(view), harmless) | dict(results)
        if _is_passed_on(file, found):
            found = _without(found, _LETTERHEAD - signals.keys())
        of_file = ruleset.matches(view, found)
        hits = ruleset.hits(of_file)
        doubtful += [] if _HONEST in of_file else [(_points(hits), file)]
        if (_points(hits), len(hits)) > (_points(best), len(best)):
            counted = of_file
            best = [hit if hit.name in matches else _placed(hit, file) for hit in hits]
    texts = [pair for pair in doubtful if pair[1].text]
    suspect = max(texts, key=lambda pair: pair[0])[1] if texts else None
    return Judgement(best, counted, False, suspect, bool(files and not doubtful))


def _are_plain_pages(message: Message) -> bool:
    """A page that does nothing, and is more than a link to elsewhere, is no riskier than a body."""
    pages = [file for file in message.opened if file.kind in ("html", "svg")]
    own = message.sender.domain
    return bool(pages) and all(
        page.text
        and not page.unread
        and dict(page.signs).keys() <= {"qr_code"}
        and (
            len(page.text) >= _CAPTION
            or all(x.domain == own for x in page.links if x.source == "anchor")
        )
        for page in pages
    )


def _is_passed_on(file: Opened, signals: Mapping[str, str]) -> bool:
    """People pass on their receipts and tickets, which lead to the brand's own site if anywhere."""
    is_person = "header:sender_free_mail" in signals or "header:name_unrelated" not in signals
    only_phone = not file.links and _PHONE.search(file.text) and not _SITE.search(file.text)
    return is_person and not only_phone and "formatting:links_all_elsewhere" not in signals


def _without(signals: dict[str, str], names: set[str]) -> dict[str, str]:
    return {name: excerpt for name, excerpt in signals.items() if name not in names}


def _points(hits: list[Hit]) -> float:
    return round(sum([hit.points for hit in hits]), 3)


def _placed(hit: Hit, file: Opened) -> Hit:
    return replace(hit, excerpt=f"in {file.name}: {hit.excerpt}".removesuffix(": "))
