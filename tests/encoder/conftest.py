import json
import string

import numpy as np
import pytest
from safetensors.numpy import save_file

WIDTH, HEADS, LAYERS = 32, 4, 2
PIECES = ["[UNK]", "[CLS]", "[SEP]", *string.ascii_letters]
PIECES += [f"##{letter}" for letter in string.ascii_letters]


@pytest.fixture(scope="session")
def small_model(tmp_path_factory):
    """A folder with a BERT model of random weights, which reads letter by letter."""
    folder, random = tmp_path_factory.mktemp("model"), np.random.default_rng(0)
    shapes = {
        "embeddings.word_embeddings.weight": (len(PIECES), WIDTH),
        "embeddings.position_embeddings.weight": (512, WIDTH),
        "embeddings.token_type_embeddings.weight": (2, WIDTH),
    }
    layers = {"embeddings.LayerNorm": (WIDTH,)}
    for number in range(LAYERS):
        square = ("self.query", "self.key", "self.value", "output.dense")
        own = {f"attention.{name}": (WIDTH, WIDTH) for name in square}
        own |= {"intermediate.dense": (64, WIDTH), "output.dense": (WIDTH, 64)}
        own |= {"attention.output.LayerNorm": (WIDTH,), "output.LayerNorm": (WIDTH,)}
        layers |= {f"encoder.layer.{number}.{name}": shape for name, shape in own.items()}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    weights = {
        name: random.normal(name.endswith("Norm.weight"), 0.2, shape).astype(np.float32)
        for name, shape in shapes.items()
    }
    save_file(weights, folder / "model.safetensors")
    config = {
        "model_type": "bert",
        "hidden_act": "gelu",
        "hidden_size": WIDTH,
        "num_attention_heads": HEADS,
        "num_hidden_layers": LAYERS,
        "layer_norm_eps": 1e-12,
    }
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {piece: number for number, piece in enumerate(PIECES)},
        },
    }
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder
