"""What the site's models make of a message's files, apart from the rest of it."""

from spamfilter.verdict import Hit


def honest(score: float, without_files: float, rule_points: float) -> Hit | None:
    """Takes back what honest or reported files have added to `score`, but for the rules' points."""
    if (excess := score - max(without_files, rule_points)) <= 0:
        return None
    description = "The attachments are ordinary paperwork, or mail that the sender reports"
    return Hit("HONEST_ATTACHMENT", -excess, description)


def spam(score: float, alone: float, rule_points: float, name: str) -> Hit | None:
    """Gives back what the rest of the message took from the score of a file `alone`."""
    if alone <= max(score, rule_points):
        return None
    description = "An attachment reads as spam, more than the whole message does"
    return Hit("SPAM_ATTACHMENT", alone - score, description, f"in {name}")
