"""Self-training: a filter that knows a few labels guesses those of unlabelled mail."""

from collections.abc import Container, Sequence

from spamfilter import scan
from spamfilter.models.classifier import interleaved
from spamfilter.models.ensemble import Model

# Of the mail on each side of the threshold, the share that gets a label. What is nearest the
# threshold is the likeliest to be wrong. From 100 labels, on both large corpora, guessing half or
# all of it missed more spam, though guessing all flagged less ham.
SHARE = 0.8


def self_label(
    model: Model,
    unlabelled: Sequence[scan.Evidence],
    threshold: float,
    known: Container[bytes] = (),
) -> dict[int, bool]:
    """Position in `unlabelled` -> whether it is spam, for the messages worth learning, in the order
    to learn them. Copies, and identities that are `known`, get no label.

    There is one round only. When guesses feed further guesses, one newsletter taken for spam draws
    its like after it.
    """
    scored = {
        evidence.message.identity: (scan.weigh(evidence, model, threshold, 0).score, position)
        for position, evidence in enumerate(unlabelled)
        if evidence.message.identity not in known
    }
    ranked = sorted(scored.values())
    ham = [position for score, position in ranked if score < threshold]
    spam = [position for score, position in reversed(ranked) if score >= threshold]
    # Each class is learned in the order of the mail, not of the scores.
    sides = [sorted(side[: round(SHARE * len(side))]) for side in (ham, spam)]
    return {sides[is_spam][turn]: is_spam for is_spam, turn in interleaved(*map(len, sides))}
