"""What the operator and each mailbox have said about mail, apart from the site's classifiers."""

import math
from collections.abc import Sequence

from msgspec import structs

from spamfilter.features import sender_keys
from spamfilter.features.fingerprint import unpack
from spamfilter.models.agreement import Tally
from spamfilter.models.arrays import NONE, Arrays, joined, part_of
from spamfilter.models.corrections import Corrections
from spamfilter.models.mailboxes import OPERATOR, QUORUM, Mailboxes
from spamfilter.models.personal_senders import PersonalSenders
from spamfilter.models.sample import Label, Sample
from spamfilter.models.sender_history import SenderHistory
from spamfilter.models.shares import Shares
from spamfilter.models.tastes import Tastes

_PARTS = ("mailboxes", "corrections", "tally", "shares", "senders", "tastes", "history")
_MOST_NEEDED = 100  # reports, which is well within what a scan can count


class People:
    def __init__(self, arrays: Arrays = NONE) -> None:
        self.mailboxes = Mailboxes(part_of(arrays, "mailboxes"))
        self.corrections = Corrections(part_of(arrays, "corrections"))
        self.tally = Tally(self.mailboxes, part_of(arrays, "tally"))
        self.shares = Shares(part_of(arrays, "shares"))
        self.senders, self.tastes, self.history = PersonalSenders(), Tastes(), SenderHistory()
        if "tastes.keys" in arrays:
            self.senders = PersonalSenders.restore(part_of(arrays, "senders"))
            self.tastes = Tastes.restore(part_of(arrays, "tastes"))
            self.history = SenderHistory.restore(part_of(arrays, "history"))

    def arrays(self) -> Arrays:
        return joined({part: getattr(self, part).arrays() for part in _PARTS})

    def relabel(self, sample: Sample, ended: Sequence[Label], begun: Sequence[Label]) -> None:
        self.corrections.upgrade()
        copy = unpack(sample.fingerprint)
        for label, step in [*((each, -1) for each in ended), *((each, 1) for each in begun)]:
            if label.source:
                self.mailboxes.add(label.source)
                self.shares.set_dissent(sample, label.mailbox, False)
                if copy:
                    self.tally.count(copy, label, step)
            if copy and label.correction:
                change = self.corrections.learn if step > 0 else self.corrections.unlearn
                change(sample.fingerprint, label)
            if sample.sender:
                theirs = structs.replace(sample, spam=label.spam, labels=(label,))
                for part in (self.senders, self.tastes, self.history):
                    tell = part.learn if step > 0 else part.unlearn
                    tell(label.mailbox, theirs, label.deliberate, sample.sender)

    def reports_needed(self, keys: sender_keys.SenderKeys | None) -> int:
        """To junk for everyone the mail of a proven sender with a good history. 0 for others."""
        if not (keys and (standing := self.history.standing(keys)).good):
            return 0
        return min(max(math.ceil(standing.mailboxes / 10), QUORUM), _MOST_NEEDED)

    def note_outvoted(self, sample: Sample) -> None:
        """Counts against their makers the moves that the operator or two mailboxes contradict."""
        backers = [label for label in sample.labels_in_force if label.spam == sample.spam]
        if len(backers) > 1 or (backers and not backers[0].source):
            for label in sample.labels_in_force:
                if label.source and label.deliberate and label.spam != sample.spam:
                    self.shares.set_dissent(sample, label.mailbox, True)

    def lone_backer(self, sample: Sample) -> Label | None:
        """The label that the sample's rests on, or None if it is the site's own word."""
        backers = [label for label in sample.labels_in_force if label.spam == sample.spam]
        if not backers or any(label.mailbox == OPERATOR for label in backers):
            return None
        people = {self.mailboxes.person(label.mailbox) for label in backers}
        needed, copy = self.mailboxes.people(), unpack(sample.fingerprint)
        if sample.spam and needed > 1:
            needed = self.reports_needed(sender_keys.unpack(sample.sender)) or needed
        if len(people) >= needed and 4 * len(backers) >= 3 * len(sample.labels_in_force):
            return None
        # If anybody has it where we put it, it is no one person's move.
        first = min(backers, key=lambda label: (label.deliberate, label.time, label.source))
        if first.deliberate and copy and self.tally.is_agreed(copy, sample.spam, needed):
            return None
        return first

    def is_repeat(self, sample: Sample, backer: Label) -> bool:
        """Whether this mailbox has also junked a near copy, or has had enough of the sender."""
        copy, keys = unpack(sample.fingerprint), sender_keys.unpack(sample.sender)
        if copy and self.tally.junked(copy, backer.mailbox) > backer.deliberate:
            return True
        ruling = keys and self.senders.hit(backer.mailbox, keys, 0.0, 0.0, 0.0)
        return bool(ruling and ruling.points > 0)

    def may_count_in_full(self, sample: Sample, person: int) -> bool:
        """Whether one person's spam may count in full on a site that has learned little spam.

        Several people must be junking mail, and nothing may suggest that others want this.
        """
        copy, keys = unpack(sample.fingerprint), sender_keys.unpack(sample.sender)
        if (keys and keys.flags & sender_keys.PROVEN) or (
            copy and self.tally.keepers(copy) - {person}
        ):
            return False
        return len(self.shares.junkers() | {person}) >= self.mailboxes.people()

    def disagreeing(self) -> list[str]:
        """The mailboxes whose labels go against everyone else's."""
        if self.mailboxes.people() < 2:
            return []
        return sorted(map(self.mailboxes.name, self.shares.disagreeing(len(self.mailboxes))))
