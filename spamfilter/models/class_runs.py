"""Whether the samples came in an order that an online learner cannot make good use of."""

from msgspec import Struct, field

# A run of one class counts as a lump from this length on: so many samples, and this share of all.
_LUMP, _LUMP_SHARE = 8, 0.05
# A rebuild learns it all again. Waiting for this share of lumps keeps its cost in proportion.
_LUMPED_SHARE = 0.2
# Up to here a rebuild takes about a second, and removes every trace of what was unlearned.
_SMALL = 2000


class ClassRuns(Struct):
    """What has happened since the last rebuild."""

    rebuilt: int = field(default=0, name="refitted")  # the samples that it had
    samples: int = field(default=0, name="lessons")
    lumped: int = 0
    spam: bool = False  # the class of the present run
    run: int = 0
    unlearned: bool = False

    def note(self, spam: bool, total: int) -> None:
        if spam != self.spam:
            self.lumped, self.spam, self.run = self._lumped(total), spam, 0
        self.samples += 1
        self.run += 1

    def wants_rebuild(self, ham: int, spam: int, selecting: bool) -> bool:
        total = ham + spam
        if self.unlearned and total <= _SMALL:
            return True
        if selecting and self.samples > self.rebuilt / 2:
            return bool(ham and spam)
        return bool(ham and spam) and self._lumped(total) >= _LUMPED_SHARE * total

    def _lumped(self, total: int) -> int:
        return self.lumped + (self.run if self.run >= max(_LUMP, _LUMP_SHARE * total) else 0)
