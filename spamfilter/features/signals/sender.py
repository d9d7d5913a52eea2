"""Who a message says it is from, and whether its parts agree."""

import re
from functools import lru_cache

from spamfilter.features.signals import brands, host_kinds, hostnames
from spamfilter.features.signals.gibberish import is_gibberish
from spamfilter.message.domains import registered_domain
from spamfilter.message.types import Mailbox, Message

NAMES = """
    header:name_has_brand_domain
    header:many_recipients header:name_has_other_address header:name_has_other_domain
    header:name_has_recipient header:name_has_recipient_domain header:name_mentions_brand
    header:name_misspells_brand header:name_only_roles header:name_poses_as_brand
    header:name_unrelated header:reply_to_free_mail header:reply_to_other_domain
    header:reply_to_other_mailbox header:sender_borrows_brand header:sender_cheap_domain
    header:sender_deep_host header:sender_disposable_domain header:sender_free_hosting
    header:sender_free_mail header:sender_homograph header:sender_imitates_brand
    header:sender_imitates_recipient header:sender_in_recipient_domain header:sender_invalid
    header:sender_is_brand header:sender_is_government header:sender_is_recipient
    header:sender_missing header:sender_novel_suffix header:sender_punycode
    header:sender_random_domain header:sender_random_host header:sender_random_mailbox
    header:similar_recipients header:subject_has_recipient header:subject_has_recipient_domain
    header:subject_has_mailbox header:subject_mentions_brand
"""

# More of a name or subject than a mail program shows.
SHOWN = 120
_HOST = re.compile(r"(?:[\w-]{1,63}\.)+[^\W_][\w-]+\.?")
_ADDRESS = re.compile(r"[\w.+-]@((?:[a-z0-9-]+\.)+[a-z]{2,})")
_DOMAIN = re.compile(r"(?<![\w.@-])(?:[a-z0-9-]+\.)+(?:com|net|org|gov|de|fr|nl|uk|br)\b")
_NO_REPLY = re.compile(r"no[_.-]?reply@|ne[_.-]?pas[_.-]?repondre@")
_NAME_WORD = re.compile(r"[a-z]{3,}")
_HANDLE = re.compile(r"[a-z]{3,30}[._0-9][a-z._0-9]{1,30}")
_VIA = re.compile(r"[ (]via ", re.IGNORECASE)
_MANY_RECIPIENTS = 8


def find(message: Message, signals: dict[str, str]) -> None:
    sender = message.sender
    name, address, domain = sender.name[:SHOWN], sender.address[-255:], sender.domain
    if not sender.host:
        signals["header:sender_missing"] = message.headers.get("from", "")[:SHOWN]
    else:
        if is_gibberish(address.rpartition("@")[0]):
            signals["header:sender_random_mailbox"] = address
        signals.update(_of_host(sender.host[-255:], domain))
    writer = author(message)
    if writer is not sender:
        # The list's own address says nothing of a name, unless that is a brand's.
        found = _of_name(writer.name, writer.address[-255:], writer.domain)
        signals.update({signal: name for signal in found if signal.endswith("_brand")})
    elif name and not _is_relayed(message, name):
        signals.update(dict.fromkeys(_of_name(name, address, domain), name))
    brand = brands.mentioned(message.subject[:SHOWN])
    if brand and not speaks_for(writer, brand):
        signals["header:subject_mentions_brand"] = brand.name
    if message.reply_to.host and not _is_lists_reply_to(message):
        _reply_to(sender, message.reply_to, signals)
    if message.to:
        _recipients(message, signals)


def author(message: Message) -> Mailbox:
    """From, or who wrote it if a list has made that "Ann via Example" and moved Ann to Reply-To."""
    sender = message.sender
    via = "list-id" in message.headers and _VIA.search(sender.name[:SHOWN])
    if not via:
        return sender
    moved = message.reply_to if message.reply_to.host else sender
    return Mailbox(
        sender.name[: via.start()].strip("'\" "), moved.address, moved.host, moved.domain
    )


def _is_relayed(message: Message, name: str) -> bool:
    """Lists and sharing services write "Ann via Example", with their own address."""
    service = name.lower().replace("(", " ").partition(" via ")[2]
    return bool(service) and (
        "list-id" in message.headers or is_echoed(service, message.sender.address)
    )


def _is_lists_reply_to(message: Message) -> bool:
    """A list sends replies to itself, or to the author if it has put its own address in From."""
    post = message.headers.get("list-post", "").lower()
    return any(f":{box.address}" in post for box in (message.reply_to, message.sender) if box.host)


def is_echoed(name: str, address: str) -> bool:
    """Whether some word of a lower-case name shows in an address or host."""
    return any(word[:4] in address for word in _NAME_WORD.findall(name))


def speaks_for(sender: Mailbox, brand: brands.Brand) -> bool:
    """Whether an address is plausibly the brand's, or that of a firm that it hired."""
    domain = sender.domain
    if host_kinds.is_free_mailbox(sender.host, domain) or domain.endswith("onmicrosoft.com"):
        # A provider keeps these mailbox names for itself.
        return brand.owns(domain) and bool(_NO_REPLY.match(sender.address))
    hired = domain in host_kinds.AGENTS and any(name in sender.address for name in brand.names)
    if hired or brand.owns(domain):
        return True
    # A company's many domains mostly hold its name; `sender_borrows_brand` notes those.
    label = host_kinds.label(domain)
    named = _holds_name(label, brand.name) or brands.is_line_of_business(label, brand)
    named = named and host_kinds.has_usual_suffix(domain)
    return named and (brands.owner_of(domain) is not None or not brands.is_imitation(domain))


def _names_itself(sender: Mailbox, brand: brands.Brand) -> bool:
    """Whether a name with a brand in it also says whose the domain is: "Hill's PayPal Training"."""
    domain = sender.domain
    if (
        host_kinds.is_free_mail(domain)
        or host_kinds.is_cheap(domain)
        or host_kinds.is_free_hosting(sender.host)
    ):
        return False
    label = brands.skeleton(host_kinds.label(domain))
    return any(word in label for word in brands.own_words(sender.name, brand))


def _holds_name(label: str, name: str) -> bool:
    """A short name, such as ING, turns up inside other words by chance."""
    return name in label.replace("-", "") if len(name) > 4 else name in label.split("-")


@lru_cache(maxsize=1024)  # most mail is from someone who has written before
def _of_host(host: str, domain: str) -> dict[str, str]:
    if host_kinds.is_free_mailbox(host, domain):
        return {"header:sender_free_mail": domain}
    if brands.owner_of(domain):
        return {"header:sender_is_brand": domain}
    found = hostnames.oddities(host, domain, owned=False)
    if not _HOST.fullmatch(host):
        found.append("invalid")
    if "cheap_domain" in found and host_kinds.is_disposable(host):
        found.append("disposable_domain")
    if host_kinds.has_novel_suffix(host):
        found.append("novel_suffix")
    if host_kinds.is_government(host):
        found.append("is_government")
    if host.endswith(".onmicrosoft.com"):
        found.append("free_hosting")
    if "xn--" not in domain and is_gibberish(host_kinds.label(domain)):
        found.append("random_domain")
    below = host.removesuffix(domain).split(".")[:-1]
    if "xn--" not in host and any(map(is_gibberish, below)):
        found.append("random_host")
    if len(below) > 1:
        found.append("deep_host")
    return {f"header:sender_{oddity}": host for oddity in found}


@lru_cache(maxsize=1024)
def _of_name(name: str, address: str, domain: str) -> list[str]:
    found: list[str] = []
    lower = name.lower()
    if lower.strip("'\" ") == address:
        return found
    if "@" in lower and (inner := _ADDRESS.search(lower)):
        if not host_kinds.are_related(registered_domain(inner[1]), domain):
            found.append("header:name_has_other_address")
        return found
    sender = Mailbox(name, address, address.rpartition("@")[2], domain)
    if "." in lower and (inner := _DOMAIN.search(lower)):
        shown = registered_domain(inner[0])
        if not host_kinds.are_related(shown, domain):
            found.append("header:name_has_other_domain")
            owner = brands.owner_of(shown)
            if owner and not speaks_for(sender, owner):
                found.append("header:name_has_brand_domain")
    words = brands.name_words(name)
    posed = brands.posed_as(words)
    brand = posed or brands.mentioned(name)
    if brand and not speaks_for(sender, brand) and (posed or not _names_itself(sender, brand)):
        found.append("header:name_poses_as_brand" if posed else "header:name_mentions_brand")
        if name.isascii() and len(brand.name) > 4 and brand.name not in re.sub(r"\W|_", "", lower):
            found.append("header:name_misspells_brand")
    if not brand and brands.are_only_roles(words):
        found.append("header:name_only_roles")
    if not is_echoed(lower, address) and _NAME_WORD.search(lower):
        found.append("header:name_unrelated")
    return found


def _reply_to(sender: Mailbox, reply_to: Mailbox, signals: dict[str, str]) -> None:
    if reply_to.address == sender.address:
        return
    if host_kinds.is_free_mail(reply_to.domain):
        signals["header:reply_to_free_mail"] = reply_to.address[:SHOWN]
    if host_kinds.are_related(reply_to.domain, sender.domain):
        signals["header:reply_to_other_mailbox"] = reply_to.address[:SHOWN]
    else:
        signals["header:reply_to_other_domain"] = reply_to.address[:SHOWN]


def _recipients(message: Message, signals: dict[str, str]) -> None:
    sender, to = message.sender, message.to[0]
    if len(message.to) >= _MANY_RECIPIENTS:
        signals["header:many_recipients"] = ""
        if len({mailbox.address[:2] for mailbox in message.to}) <= 2:
            signals["header:similar_recipients"] = ""
    if "." not in to.domain:
        return
    subject = message.subject[:SHOWN].lower()
    name = sender.name[:SHOWN].lower()
    mailbox = to.address.rpartition("@")[0]
    # Only a program calls someone ann.lee or ann82.
    named = mailbox in subject or mailbox in name
    odd = named and _HANDLE.fullmatch(mailbox) and mailbox not in sender.address
    if to.address in subject or (odd and mailbox in subject):
        signals["header:subject_has_recipient"] = ""
    elif len(mailbox) > 4 and mailbox in subject and _is_called(mailbox, to.domain, message):
        signals["header:subject_has_mailbox"] = ""
    if odd and mailbox in name:
        signals["header:name_has_recipient"] = sender.name[:SHOWN]
    if to.address == sender.address:
        signals["header:sender_is_recipient"] = ""
    if host_kinds.is_free_mail(to.domain):
        return
    if to.domain == sender.domain:
        signals["header:sender_in_recipient_domain"] = ""
        return
    if to.domain in subject:
        signals["header:subject_has_recipient_domain"] = to.domain[:SHOWN]
    own = host_kinds.label(to.domain)
    if to.domain in name and not _is_relayed(message, name):
        # A help desk or shop that the recipient's firm rents has the firm in its host name too.
        rented = sender.host.partition(".")[0] == own and to.domain not in sender.host
        if not rented:
            signals["header:name_has_recipient_domain"] = sender.name[:SHOWN]
    if _one_slip_apart(own[:63], host_kinds.label(sender.domain)[:63]):
        signals["header:sender_imitates_recipient"] = sender.domain[:SHOWN]


def _is_called(mailbox: str, domain: str, message: Message) -> bool:
    """Whether the subject has the mailbox name in lower case, and it is no role or firm."""
    words = _NAME_WORD.findall(message.subject[:SHOWN].rpartition("]")[2])  # past a list's tag
    if mailbox not in words or mailbox in domain:
        return False
    return not brands.are_only_roles(brands.name_words(mailbox))


def _one_slip_apart(own: str, other: str) -> bool:
    """Whether one letter is added, dropped, moved or swapped for its look-alike."""
    if len(own) < 6 or abs(len(own) - len(other)) > 1:
        return False
    if own.replace("-", "") == other.replace("-", ""):
        return False
    return brands.skeleton(own) == brands.skeleton(other) or (
        own[0] == other[0] and not set(brands.slips(own)).isdisjoint(brands.slips(other))
    )
