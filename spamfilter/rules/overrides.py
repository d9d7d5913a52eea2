"""Points and a threshold that were set in the dashboard. They outrank the files."""

from collections.abc import Mapping

from msgspec import Struct

from spamfilter.rules.ruleset import Ruleset

THRESHOLD = "threshold"  # in place of a rule's name, which has no small letters


class Overrides(Struct, frozen=True):
    values: Mapping[str, float] = {}

    def threshold(self, configured: float) -> float:
        return self.values.get(THRESHOLD, configured)

    def rules(self, loaded: Ruleset) -> Ruleset:
        """Points for a rule that has since gone are left out."""
        points = {r.name: self.values[r.name] for r in loaded.all if r.name in self.values}
        return loaded.with_points(points) if points else loaded

    def describe(self, configured: float) -> list[str]:
        """A sentence for each, given the threshold of the settings file."""
        return [
            f"The threshold is {value:g}, set in the dashboard. That overrides the {configured:g} "
            "of the settings file."
            if name == THRESHOLD
            else f"{name} {f'has {value:g} points' if value else 'is off'}, set in the dashboard. "
            "That overrides its rule file."
            for name, value in sorted(self.values.items())
        ]


NO_OVERRIDES = Overrides()
