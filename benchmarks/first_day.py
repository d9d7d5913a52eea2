"""Mail from sources that the filter has not seen: the first two tables of docs/accuracy.md.

python -m benchmarks.first_day [--untrained] [--no-peers]
"""

import re
import sys
from statistics import mean

from benchmarks.accuracy import LARGE, OurPlayer, cell, examine, ours, row
from benchmarks.accuracy_peers import NAMES, messages, peer_scores
from benchmarks.peers.scores import Message
from spamfilter.models.settings import ModelSettings
from testkit.corpora import LIST_SETS

SPAM_SETS = (*LIST_SETS, "scams", "modern-mixed")
_LIST_FIELD = re.compile(
    rb"^(?:list-[\w-]+|x-beenthere|x-mailman-[\w-]+|precedence|sender|errors-to|archived-at):"
    rb".*\n(?:[ \t].*\n)*",
    re.I | re.M,
)


def without_list_fields(raw: bytes) -> bytes:
    head, *rest = re.split(rb"(?<=\n)(\r?\n)", raw, maxsplit=1)
    return b"".join([_LIST_FIELD.sub(b"", head), *rest])


def mail(label: str, *sets: str) -> list[Message]:
    return [message for name in sets for message in messages(name) if message.label == label]


def flagged(player: OurPlayer, some: list[Message]) -> float:
    return mean(player.score(message)[1] for message in some)


def flagged_by(peer: str, label: str, *sets: str) -> float:
    scores = (score for name in sets for score in peer_scores(peer, name, "untrained"))
    return mean(score.verdict == "spam" for score in scores if score.label == label)


def main() -> None:
    # Bogofilter has no rules, and so no opinion before it is trained.
    peers = () if "--no-peers" in sys.argv else NAMES[:2]
    player = OurPlayer(ModelSettings())
    row("Flagged, untrained", "Messages", "spamfilter", *peers)
    row(*["---"] * (3 + len(peers)))
    groups = {f"Spam in {name}": ("spam", name) for name in SPAM_SETS}
    groups["Commercial ham"] = "ham", "shop-ham", "modern-mixed"
    groups["Other ham"] = "ham", *LIST_SETS, *LARGE, "modern-ham"
    for name, group in groups.items():
        some, theirs = mail(*group), (flagged_by(peer, *group) for peer in peers)
        row(name, f"{len(some):,}", *(f"{it:.2%}" for it in (flagged(player, some), *theirs)))
    for name in LIST_SETS:
        direct = [examine(without_list_fields(message.read())) for message in mail("spam", name)]
        caught = mean(player.weigh(evidence)[1] for evidence in direct)
        row(
            f"Spam in {name}, without the list's fields",
            f"{len(direct):,}",
            f"{caught:.2%}",
            *[""] * len(peers),
        )
    if "--untrained" in sys.argv:
        return

    print()
    commercial = mail(*groups["Commercial ham"])
    row("Trained on", "Commercial ham flagged", "Online on that set")
    row(*["---"] * 3)
    for name in (*LIST_SETS, *LARGE):
        player = OurPlayer(ModelSettings())
        player.learn([(message, message.label) for message in messages(name)])
        row(name, f"{flagged(player, commercial):.1%}", cell(ours(messages(name), "online")))


if __name__ == "__main__":
    main()
