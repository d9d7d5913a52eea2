"""A BERT or XLM-RoBERTa model as a hub holds it, made into the files that `network.py` runs.

Only weights and settings are read, so a model cannot bring code of its own. The weights become
8-bit numbers, which take a quarter of the memory and run several times as fast.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import SafetensorError, safe_open

from spamfilter.encoder import network
from spamfilter.errors import SpamfilterError

# Where the positions of a text begin in each kind's table.
_FIRST_POSITION = {"bert": 0, "xlm-roberta": 2}
# Processors without VNNI add pairs of products in 16 bits, which larger weights could overflow.
_MOST_WEIGHT = 64
_WORDS = "embeddings.word_embeddings.weight"
_ROWS_AT_ONCE = 8192


def convert(source: Path, target: Path) -> None:
    """Reads the model in the folder `source`, and writes into the folder `target`."""
    try:
        config = _settings(source / "config.json")
        if config.get("model_type") not in _FIRST_POSITION or config.get("hidden_act") != "gelu":
            raise ValueError("it is not a BERT or XLM-RoBERTa model")
        pooling = source / "1_Pooling" / "config.json"
        by_first = pooling.exists() and _settings(pooling).get("pooling_mode_cls_token")
        with safe_open(source / "model.safetensors", "numpy") as stored:
            # A model that was saved with a task's layers on top has its own under a prefix.
            names = {
                name.removeprefix("bert.").removeprefix("roberta."): name
                for name in stored.keys()  # noqa: SIM118
            }
            _write_words(stored.get_slice(names[_WORDS]), target / network.WORDS)
            weights = {
                short: stored.get_tensor(name).astype(np.float32)
                for short, name in names.items()
                if short != _WORDS
            }
        onnx.save(_Graph(weights, config).model(bool(by_first)), target / network.GRAPH)
        pieces = source / network.PIECES
        vocabulary = pieces if pieces.exists() else source / network.TOKENIZER
        shutil.copyfile(vocabulary, target / vocabulary.name)
    except (FileNotFoundError, KeyError, ValueError, TypeError, SafetensorError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise SpamfilterError(
            f"{source}: cannot be used as an encoder: {cause}. It needs the config.json, "
            "model.safetensors and tokenizer.json of a BERT or XLM-RoBERTa model."
        ) from None


def _settings(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes()))


def _quantised(rows: NDArray[Any], most: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Whole numbers, and the scale of each row."""
    scales = np.maximum(abs(rows).max(1), 1e-9) / most
    return (rows / scales[:, None]).round().astype(np.int8), scales.astype(np.float32)


def _write_words(table: Any, path: Path) -> None:
    count, width = table.get_shape()
    with path.open("wb") as file:
        for start in range(0, count, _ROWS_AT_ONCE):
            some = table[start : min(start + _ROWS_AT_ONCE, count)].astype(np.float32)
            rows = np.empty(len(some), network.word_row(width))
            rows["values"], rows["scale"] = _quantised(some, 127)
            file.write(rows.tobytes())


class _Graph:
    """From a text's word vectors to its own vector, in ONNX Runtime's fused operators."""

    def __init__(self, weights: dict[str, NDArray[Any]], config: dict[str, Any]) -> None:
        self._weights, self._config = weights, config
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def model(self, by_first_token: bool) -> onnx.ModelProto:
        config, weights = self._config, self._weights
        places = weights["embeddings.position_embeddings.weight"]
        places = places[_FIRST_POSITION[config["model_type"]] :][: network.TOKENS]
        places = places + weights["embeddings.token_type_embeddings.weight"][0]
        length = self._node("Shape", "words", start=1, end=2)
        used = self._node("Slice", places[None], np.array([0]), length, np.array([1]))
        state = self._add_and_normalise("words", used, "embeddings")
        for number in range(config["num_hidden_layers"]):
            state = self._layer(state, f"encoder.layer.{number}")
        if by_first_token:
            vector = self._node("Gather", state, np.array(0), axis=1)
        else:
            vector = self._node("ReduceMean", state, axes=[1], keepdims=0)
        width = config["hidden_size"]
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info("words", TensorProto.FLOAT, [1, "tokens", width])],
            [helper.make_tensor_value_info(vector, TensorProto.FLOAT, [1, width])],
            self._constants,
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8)

    def _layer(self, state: str, name: str) -> str:
        roles = "query", "key", "value"
        parts = [self._dense(state, f"{name}.attention.self.{x}") for x in roles]
        heads = self._config["num_attention_heads"]
        seen = self._node("MultiHeadAttention", *parts, domain="com.microsoft", num_heads=heads)
        seen = self._dense(seen, f"{name}.attention.output.dense")
        state = self._add_and_normalise(seen, state, f"{name}.attention.output")
        wide = self._dense(state, f"{name}.intermediate.dense")
        wide = self._node("Gelu", wide, domain="com.microsoft")
        narrow = self._dense(wide, f"{name}.output.dense")
        return self._add_and_normalise(narrow, state, f"{name}.output")

    def _dense(self, state: str, name: str) -> str:
        values, scales = _quantised(self._weights[f"{name}.weight"], _MOST_WEIGHT)
        inputs = state, values.T, scales, "", self._weights[f"{name}.bias"]
        return self._node("DynamicQuantizeMatMul", *inputs, domain="com.microsoft")

    def _add_and_normalise(self, first: str, second: str, name: str) -> str:
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        total, epsilon = self._node("Add", first, second), float(self._config["layer_norm_eps"])
        return self._node("LayerNormalization", total, scale, shift, epsilon=epsilon)

    def _node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Adds an operator on earlier results and constants, and names its result."""
        result = f"result{len(self._nodes)}"
        names: list[str] = []
        for each in inputs:
            if not isinstance(each, str):
                self._constants.append(numpy_helper.from_array(each, f"{result}.{len(names)}"))
            names.append(each if isinstance(each, str) else self._constants[-1].name)
        self._nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result
