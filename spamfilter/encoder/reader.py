"""The inside of the encoder's helper process."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from spamfilter.encoder import head
from spamfilter.encoder.network import Network


def start(folder: str) -> Callable[[bytes], bytes]:
    network, top = Network(Path(folder)), head.Head(Path(folder) / head.FILE)

    def answer(text: bytes) -> bytes:
        return msgspec.msgpack.encode(top.read(network.embed(text.decode(errors="ignore"))))

    answer(b"Hello")  # so that all is loaded before the process is confined
    return answer
