"""Delivers a held message, at most once to each recipient, and says what that teaches."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from spamfilter.errors import SpamfilterError
from spamfilter.message.printable import printable
from spamfilter.quarantine import seal, sending
from spamfilter.quarantine.entry import Held, State
from spamfilter.quarantine.store import Quarantine, places_for
from spamfilter.training.mailbox_names import TELL, owner_of, plain_address


class Released(NamedTuple):
    held: Held
    raw: bytes
    delivered: list[str]  # the recipients who now have it
    problems: list[str]  # why it is still held for the others

    def teachers(self, mailboxes: Mapping[str, Sequence[str]]) -> list[str]:
        """The sources that are to call `raw` ham, as by TELL, given each mailbox's addresses."""
        outgoing = self.held.login and self.held.via != "lmtp"  # its recipients may be strangers
        if self.held.virus or outgoing:
            return []
        addresses = filter(None, map(plain_address, self.delivered))
        people = {owner_of(address, mailboxes) for address in addresses}
        return [TELL + person for person in sorted(people)]


def release(
    quarantine: Quarantine,
    routes: sending.Routes,
    id: str,
    addresses: Collection[str] = (),
    *,
    force: bool = False,
    again: bool = False,
) -> Released:
    """To all for whom it is held, or to `addresses`. Raises SpamfilterError if nothing was sent.

    A virus needs `force`. A recipient who may have it already, since an earlier release was cut off
    at the last moment, needs `again`. It waits, so call it in a thread that has no event loop.
    """
    with quarantine.changing(id) as entry:
        held, raw = entry.held, entry.message()
        if held.virus and not force:
            raise SpamfilterError(
                f"{id} was held as a virus ({printable(held.virus)}). If you are sure that it is "
                "harmless, release it with --force."
            )
        wanted = places_for(held, addresses)
        in_doubt = [at for at in wanted if held.addressees[at].state is State.SENT and not again]
        results = {}
        if places := sorted(set(wanted).difference(in_doubt)):
            results = sending.send(
                routes(held.via),
                held,
                places,
                seal.sealed(quarantine.folder.parent, raw, seal.RELEASE),
                lambda accepted: entry.mark(dict.fromkeys(accepted, State.SENT)),
            )
        entry.mark(
            {
                place: State.DONE if result.delivered else held.addressees[place].state
                for place, result in results.items()
                if not result.unanswered
            }
        )
    delivered, problems = [], []
    for place in wanted:
        address, result = held.addressees[place].address, results.get(place)
        if result and result.delivered:
            delivered.append(address)
        elif result and not result.unanswered:
            problems.append(f"{id} is still held for {printable(address)}: {result.reply}")
        else:
            problems.append(
                f"{id} may have reached {printable(address)}: a release sent all of it, but got no "
                "answer. Look in the mail server's log. Then delete it, or release it with --again."
            )
    return Released(held, raw, delivered, problems)
