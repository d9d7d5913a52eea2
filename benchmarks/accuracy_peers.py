"""The peers' scores for a corpus and a way of training.

They do not depend on our code and SpamAssassin needs an hour for them all, so they are kept beside
the unpacked corpora. To fill that store: python -m benchmarks.accuracy_peers PEER SET WAY...
"""

import json
import random
import sys
from collections.abc import Sequence

from benchmarks.peers.filters import PEERS, Peer
from benchmarks.peers.scores import Message, Score, metrics, read_index, read_scores
from benchmarks.ways import WAYS
from testkit import corpora

NAMES = ("rspamd", "spamassassin", "bogofilter")


class PeerPlayer:
    def __init__(self, peer: Peer) -> None:
        self.peer = peer

    def score(self, message: Message) -> tuple[float, bool]:
        return self.peer.score(message.read())

    def learn(self, lessons: Sequence[tuple[Message, str]]) -> None:
        for message, label in lessons:
            self.peer.learn(message.read(), label)


def messages(corpus: str, order: int = 0) -> list[Message]:
    """A set's mail: as it arrived, or shuffled with the seed `order`."""
    mail = read_index(corpora.unpacked(corpus) / "index")
    if order:
        random.Random(order).shuffle(mail)
    return mail


def peer_scores(name: str, corpus: str, way: str, order: int = 0) -> list[Score]:
    kept = corpora.CACHE / "peer-scores" / f"{name}.{corpus}.{way}.{order}"
    if not kept.exists():
        with PEERS[name]() as peer:
            scores = list(WAYS[way](PeerPlayer(peer), messages(corpus, order)))
        kept.parent.mkdir(exist_ok=True)
        kept.write_text("".join(" ".join(map(str, score)) + "\n" for score in scores))
    return read_scores(kept)


if __name__ == "__main__":
    peer_name, corpus_name, *ways = sys.argv[1:]
    for way_name in ways:
        figures = metrics(peer_scores(peer_name, corpus_name, way_name))
        print(peer_name, corpus_name, way_name, json.dumps(figures), flush=True)
