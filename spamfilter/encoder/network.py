"""Runs a converted encoder, on one thread."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

GRAPH, WORDS = "graph.onnx", "words"
PIECES, TOKENIZER = "sentencepiece.bpe.model", "tokenizer.json"  # it has one of the two
TOKENS = 128  # of a text's start. The time grows with them


def word_row(width: int) -> np.dtype[Any]:
    return np.dtype([("scale", "<f4"), ("values", "i1", width)])


class Network:
    def __init__(self, folder: Path) -> None:
        # Or it would report its use to its makers. It reads this as it is imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for each length of text
        self._session = onnxruntime.InferenceSession(
            str(folder / GRAPH), options, ["CPUExecutionProvider"]
        )
        self._row = word_row(self._session.get_inputs()[0].shape[2])
        # Most of a model is this table, and a text needs few of its rows, so it stays on disk.
        self._words = (folder / WORDS).open("rb", buffering=0)
        self._tokens = _pieces(folder) if (folder / PIECES).exists() else _tokenizer(folder)

    def close(self) -> None:
        self._words.close()

    def embed(self, text: str) -> NDArray[np.float32]:
        """The text's vector, of length 1."""
        size, file = self._row.itemsize, self._words.fileno()
        data = b"".join([os.pread(file, size, size * token) for token in self._tokens(text)])
        rows = np.frombuffer(data, self._row)
        words = rows["values"] * rows["scale"][:, None]
        vector: NDArray[np.float32] = self._session.run(None, {"words": words[None]})[0][0]
        return vector / np.linalg.norm(vector)


def _pieces(folder: Path) -> Callable[[str], list[int]]:
    """XLM-RoBERTa's 250,000 pieces, in a fraction of the memory that `tokenizers` needs."""
    from sentencepiece import SentencePieceProcessor

    encode = SentencePieceProcessor(model_file=str(folder / PIECES)).encode
    # The model's table begins with <s>, <pad>, </s> and <unk>, where the pieces have three marks.
    return lambda text: [0, *(n + 1 if n else 3 for n in encode(text)[: TOKENS - 2]), 2]


def _tokenizer(folder: Path) -> Callable[[str], list[int]]:
    from tokenizers import Tokenizer, Truncation

    encode = Tokenizer.from_file(str(folder / TOKENIZER)).compile().encode
    return lambda text: list(encode(text, padding=None, truncation=Truncation(TOKENS)).ids)
