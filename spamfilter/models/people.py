"""What the operator and each mailbox have said about mail, apart from the site's classifiers."""

from collections.abc import Sequence

from spamfilter.features.fingerprint import unpack
from spamfilter.models.agreement import Tally
from spamfilter.models.arrays import NONE, Arrays, joined, part_of
from spamfilter.models.corrections import Corrections
from spamfilter.models.mailboxes import OPERATOR, Mailboxes
from spamfilter.models.sample import Label, Sample
from spamfilter.models.shares import Shares


class People:
    def __init__(self, arrays: Arrays = NONE) -> None:
        self.mailboxes = Mailboxes(part_of(arrays, "mailboxes"))
        self.corrections = Corrections(part_of(arrays, "corrections"))
        self.tally = Tally(self.mailboxes, part_of(arrays, "tally"))
        self.shares = Shares(part_of(arrays, "shares"))

    def arrays(self) -> Arrays:
        parts = ("mailboxes", "corrections", "tally", "shares")
        return joined({part: getattr(self, part).arrays() for part in parts})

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
        if len(people) >= needed and 4 * len(backers) >= 3 * len(sample.labels_in_force):
            return None
        # If anybody has it where we put it, it is no one person's move.
        first = min(backers, key=lambda label: (label.deliberate, label.time, label.source))
        if first.deliberate and copy and self.tally.is_agreed(copy, sample.spam):
            return None
        return first

    def disagreeing(self) -> list[str]:
        """The mailboxes whose labels go against everyone else's."""
        if self.mailboxes.people() < 2:
            return []
        return sorted(map(self.mailboxes.name, self.shares.disagreeing(len(self.mailboxes))))
