"""How a message travelled, and whether its Date and Message-ID fit."""

import re
from datetime import date
from functools import lru_cache

import stringzilla

from spamfilter.features.signals import host_kinds
from spamfilter.message.domains import registered_domain
from spamfilter.message.received import route
from spamfilter.message.types import Hop, Message

NAMES = """
    header:client_dynamic header:client_is_senders header:client_unnamed header:date_ahead
    header:date_behind header:date_invalid header:date_wrong_weekday header:date_zone_impossible
    header:field_repeated header:from_internet header:helo_address header:helo_forged
    header:helo_no_domain header:helo_other_address header:helo_other_domain
    header:id_added_on_arrival header:id_malformed header:id_other_domain
    header:own_domain_from_outside header:provider_forged header:single_hop
"""

_HOME_LINE = re.compile(r"dyn|dsl|dial|ppp|pool|cable|dhcp|broadband|cust|\d+[-.]\d+[-.]\d+[-.]")
_IPV4 = re.compile(r"\[?(\d+\.\d+\.\d+\.\d+)\]?")
# re takes (?:x|) much faster than (?:x)?.
_DATE = re.compile(
    r"(?:([a-z]{3})[a-z]{0,6},? {0,3}|)(\d\d?)[ -]{1,3}([a-z]{3})[a-z]{0,6}[ -]{1,3}(\d{4}|\d\d)"
    r" {1,3}(\d\d?):(\d\d?)(?::\d\d?|) {0,3}(?:([+-]\d\d):?(\d\d)|)"
)
_MONTHS = {"janfebmaraprmayjunjulaugsepoctnovdec"[i * 3 : i * 3 + 3]: i + 1 for i in range(12)}
_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_ID = re.compile(r"<[^<>\s]+@([^<>@\s]+)>")
# More than a wrong time zone explains, and longer than servers keep trying.
_AHEAD_HOURS = 14
_BEHIND_HOURS = 6 * 24
# RFC 5322 section 3.6 allows one of each, and programs disagree on which to show.
_ONCE = (b"\ndate:", b"\nfrom:", b"\nsubject:")


def find(message: Message, signals: dict[str, str]) -> None:
    if message.arrival:
        signals["header:from_internet"] = ""
        _client(message, message.arrival, signals)
    _date(message, signals)
    _message_id(message, signals)
    head = b"\n" + message.head
    counts = [stringzilla.count(head, field) for field in _ONCE]
    if (most := max(counts)) > 1:
        signals["header:field_repeated"] = _ONCE[counts.index(most)].strip(b"\n:").decode()


def _client(message: Message, client: Hop, signals: dict[str, str]) -> None:
    if client.protocol.endswith(("smtpa", "smtpsa")):  # a user who logged in, from anywhere
        return
    name, helo, sender = client.name[-255:], client.helo[-255:], message.sender.domain
    domain, found = _of_server(client.address[-255:], name, helo, sender[-255:])
    signals.update(found)
    if not message.earlier:
        signals["header:single_hop"] = ""
    if servers := host_kinds.PROVIDER_SERVERS.get(host_kinds.label(sender)):
        if not relay(message) and not _passed_through(message, servers):
            signals["header:provider_forged"] = sender
    elif message.to and sender == message.to[0].domain and domain != sender:
        signals["header:own_domain_from_outside"] = sender


@lru_cache(maxsize=1024)  # most mail comes from a server that has sent before
def _of_server(own: str, name: str, helo: str, sender: str) -> tuple[str, dict[str, str]]:
    """The registered domain and the signals of the server at the address `own`."""
    signals: dict[str, str] = {}
    domain = registered_domain(name) if "." in name else ""
    if not domain:
        signals["header:client_unnamed"] = own
    elif domain == sender:
        signals["header:client_is_senders"] = ""
    elif _HOME_LINE.search(name.removesuffix(domain)):
        signals["header:client_dynamic"] = name
    if address := _IPV4.fullmatch(helo):
        same = address[1] == own
        signals["header:helo_address" if same else "header:helo_other_address"] = helo
    elif helo and "." not in helo:
        signals["header:helo_no_domain"] = helo
    elif helo and helo != name and registered_domain(helo) != domain:
        forged = helo.count(".") == 1 and host_kinds.is_free_mail(helo)
        signals["header:helo_forged" if forged else "header:helo_other_domain"] = helo
    return domain, signals


def relay(message: Message) -> str:
    """The domain of a help desk or list that says in Sender that it sends for another, and does."""
    host = message.headers.get("sender", "")[-255:].rpartition("@")[2].strip("> ").lower()
    if not (host and message.arrival and "." in message.arrival.name):
        return ""
    domain = registered_domain(host)
    return domain if domain == registered_domain(message.arrival.name[-255:]) else ""


def _passed_through(message: Message, domains: tuple[str, ...]) -> bool:
    return any(hop.name.endswith(domains) or hop.by.endswith(domains) for hop in route(message))


def _date(message: Message, signals: dict[str, str]) -> None:
    if not (value := message.headers.get("date")):
        return
    value = value[:60]
    sent = _read_date(value)
    if not sent:
        signals["header:date_invalid"] = value
        return
    hours, right_weekday, real_zone = sent
    if not right_weekday:
        signals["header:date_wrong_weekday"] = value
    if not real_zone:
        signals["header:date_zone_impossible"] = value
    if arrived := _read_date(message.headers.get("received", "").rpartition(";")[2][:60]):
        if hours - arrived[0] > _AHEAD_HOURS:
            signals["header:date_ahead"] = value
        elif arrived[0] - hours > _BEHIND_HOURS:
            signals["header:date_behind"] = value


def _read_date(value: str) -> tuple[int, bool, bool] | None:
    """The hour since year 1 in UTC, whether the weekday is right, and whether the zone exists."""
    if not (parts := _DATE.match(value.strip().lower())):
        return None
    weekday, day, month, year, hour, minute, zone, zone_minutes = parts.groups()
    days, hours, ahead = _read_day(day, month, year), int(hour), int(zone or 0)
    if not days or hours > 24 or int(minute) > 59:
        return None
    possible = -12 <= ahead <= 14 and zone_minutes in (None, "00", "30", "45")
    return days * 24 + hours - ahead, weekday in (None, _WEEKDAYS[days % 7]), possible


@lru_cache(maxsize=64)  # nearly all mail is dated today
def _read_day(day: str, month: str, digits: str) -> int:
    """The day's number, where 1 is a Monday, or 0 if there is no such day."""
    year = int(digits)
    if len(digits) == 2:  # RFC 5322 section 4.3
        year += 2000 if year < 50 else 1900
    try:
        return date(year, _MONTHS.get(month, 0), int(day)).toordinal() if year >= 1900 else 0
    except ValueError:
        return 0


def _message_id(message: Message, signals: dict[str, str]) -> None:
    if not (value := message.headers.get("message-id")):
        return
    parts = _ID.match(value[:998])
    if not parts:
        signals["header:id_malformed"] = value[:60]
        return
    host = parts[1].lower()
    if not host.endswith(message.sender.domain):
        signals["header:id_other_domain"] = host[:60]
        if message.arrival and host == message.arrival.by:
            signals["header:id_added_on_arrival"] = host[:60]
