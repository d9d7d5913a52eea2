"""A vector for each of some 140,000 words in many languages, from a multilingual encoder."""

import re
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from huggingface_hub import hf_hub_download, snapshot_download
from sentencepiece import SentencePieceProcessor

from spamfilter.encoder.convert import convert
from spamfilter.encoder.network import PIECES, Network

ENCODER = "ibm-granite/granite-embedding-107m-multilingual"
# The encoder's own vocabulary has few whole English words, so this model's adds to it.
ENGLISH = "google-bert/bert-base-uncased"
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]{1,2}")
_SPACED = re.compile(
    "[a-z\xe0-\u024f\u1e00-\u1eff\u03ac-\u03ce\u0430-\u045f\u05d0-\u05ea\u0620-\u06ff"
    "\u0900-\u097f]{4,}|[\uac00-\ud7a3]{2,}"
)


def word_vectors(more_words: Iterable[str]) -> dict[str, np.ndarray]:
    wanted = ["config.json", "1_Pooling/config.json", "model.safetensors", PIECES]
    source = Path(snapshot_download(ENCODER, allow_patterns=wanted))
    pieces = SentencePieceProcessor(model_file=str(source / PIECES))
    english = Path(hf_hub_download(ENGLISH, "vocab.txt")).read_text("utf-8").split()
    words = {word for word in english if word.isascii() and word.isalpha() and len(word) > 2}
    words.update(filter(_SPACED.fullmatch, more_words))
    for piece in map(pieces.id_to_piece, range(len(pieces))):
        word = piece.lstrip("▁").lower()  # the mark says that the piece begins a word
        if _UNSPACED.fullmatch(word) or (piece[0] == "▁" and _SPACED.fullmatch(word)):
            words.add(word)
    with TemporaryDirectory() as folder:
        convert(source, Path(folder))
        with closing(Network(Path(folder))) as encoder:
            return {word: encoder.embed(word) for word in sorted(words)}
