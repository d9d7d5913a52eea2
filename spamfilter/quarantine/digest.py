"""Tells each user once of each message that is held for them."""

import re
import time
from collections.abc import Generator
from contextlib import suppress
from datetime import datetime, timedelta
from email import policy, utils
from email.message import EmailMessage

from spamfilter.message.printable import printable
from spamfilter.models.mailboxes import plain
from spamfilter.quarantine import seal, sending
from spamfilter.quarantine.entry import Addressee, Damaged, Held, State
from spamfilter.quarantine.settings import QuarantineSettings
from spamfilter.quarantine.store import NotHeld, Quarantine
from spamfilter.rules.sender_lists import ListIndex, canonical
from spamfilter.store import state_files

MAX_LISTED = 200
_MAX_TEXT = 120
_LOCK = "digest.lock"
# What would make a mail program show a stranger's text as a link.
_LINKING = re.compile(r"(?<=\w)[.。](?=\w)|:(?=/)|(?<=[a-zA-Z]):(?=\S)")
_PLAIN_ADDRESS = re.compile(r"[\w.+=-]+@[\w.-]+", re.ASCII)
_WIRE = policy.SMTP.clone(cte_type="7bit")


def last_due(hours: tuple[int, ...], now: float) -> float:
    """The latest of these hours that has begun."""
    today = datetime.fromtimestamp(now).replace(minute=0, second=0, microsecond=0)
    days = (today, today - timedelta(days=1))
    times = (day.replace(hour=hour).timestamp() for day in days for hour in hours)
    return max(due for due in times if due <= now)


def send_all(
    quarantine: Quarantine, routes: sending.Routes, settings: QuarantineSettings, before: float
) -> Generator[tuple[str, sending.Result], None, None]:
    """Lists what was held before this time and is in no digest yet. Gives each user's result."""
    if not quarantine.usage().messages:
        return
    lock = quarantine.folder / _LOCK
    with state_files.explained(lock), state_files.locked(lock):
        for address, news in _news(quarantine, settings, before).items():
            raw = seal.sealed(
                quarantine.folder.parent, compose(address, news, settings), seal.DIGEST
            )
            # From the null sender, so that no bounce or holiday notice comes back.
            envelope = Held(id="", time=0, via="", sender="", addressees=(Addressee(address),))
            result = sending.send(routes(news[-1].via), envelope, [0], raw)[0]
            if result.delivered or result.unanswered or result.reply.startswith("5"):
                _mark_told(quarantine, address, news)
            yield address, result


def compose(address: str, news: list[Held], settings: QuarantineSettings) -> bytes:
    """Plain text, with what is least like spam on top."""
    count = f"{len(news):,} message{'s' * (len(news) > 1)}"
    lines = [
        f"The spam filter has held back {count} for {address}.",
        "If you want one, reply to this mail and give its id. Otherwise do nothing.",
        f"Each is deleted after {settings.days:g} days.",
    ]
    for held in sorted(news, key=lambda held: (bool(held.virus), held.score))[:MAX_LISTED]:
        author = held.author or held.sender
        reason = f"a virus, {_inert(held.virus)}" if held.virus else f"spam, score {held.score:.1f}"
        lines += [
            "",
            f"Id:      {held.id}",
            f"Date:    {time.strftime('%Y-%m-%d %H:%M', time.localtime(held.time))}",
            f"From:    {author[:320] if _PLAIN_ADDRESS.fullmatch(author) else _inert(author)}",
            f"Subject: {_inert(held.subject)}",
            f"Held as: {reason}",
        ]
    if len(news) > MAX_LISTED:
        lines += ["", f"And {len(news) - MAX_LISTED:,} more, with higher scores."]
    domain = canonical(address).rpartition("@")[2]
    mail = EmailMessage(_WIRE)
    mail["From"] = f"Spam filter <{settings.digest_from or f'postmaster@{domain}'}>"
    mail["To"] = address if _PLAIN_ADDRESS.fullmatch(address) else "undisclosed-recipients:;"
    mail["Subject"] = f"{count} held in quarantine"
    mail["Date"] = utils.formatdate(localtime=True)
    mail["Message-ID"] = utils.make_msgid(domain=domain)
    mail["Auto-Submitted"] = "auto-generated"
    mail.set_content("\n".join(lines), cte="quoted-printable")
    return mail.as_bytes()


def _news(
    quarantine: Quarantine, settings: QuarantineSettings, before: float
) -> dict[str, list[Held]]:
    wanted = ListIndex(settings.digest_to)
    news: dict[str, list[Held]] = {}
    for held in quarantine.messages():
        if held.time < before:
            for address in {plain(to.address) for to in held.addressees if to.state is State.NEW}:
                host = canonical(address).rpartition("@")[2]
                if wanted.address(address) and re.fullmatch(r"[a-z0-9.-]+", host):
                    news.setdefault(address, []).append(held)
    return news


def _mark_told(quarantine: Quarantine, address: str, news: list[Held]) -> None:
    for held in news:
        with suppress(NotHeld, Damaged), quarantine.changing(held.id) as entry:
            now = entry.held
            places = (at for at in now.places([address]) if now.addressees[at].state is State.NEW)
            entry.mark(dict.fromkeys(places, State.TOLD))


def _inert(text: str) -> str:
    """On one line, with no control codes and no link."""
    text = printable(" ".join(text.split())[:_MAX_TEXT])
    return _LINKING.sub(r"[\g<0>]", text) or "(none)"
