import shutil
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file
from scipy.special import erf, softmax

from spamfilter.encoder import client, text
from spamfilter.encoder.convert import convert
from spamfilter.encoder.network import Network
from spamfilter.errors import SpamfilterError


def textbook_bert(weights, tokens):
    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def normalised(x, name):
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    word, position, kind = (
        weights[f"embeddings.{name}_embeddings.weight"]
        for name in ("word", "position", "token_type")
    )
    x = normalised(word[tokens] + position[: len(tokens)] + kind[0], "embeddings")
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        query, key, value = (
            dense(x, f"{layer}.attention.self.{name}").reshape(-1, 4, 8).swapaxes(0, 1)
            for name in ("query", "key", "value")
        )
        seen = (softmax(query @ key.swapaxes(1, 2) / 8**0.5, -1) @ value).swapaxes(0, 1)
        seen = dense(seen.reshape(x.shape), f"{layer}.attention.output.dense")
        x = normalised(x + seen, f"{layer}.attention.output")
        wide = dense(x, f"{layer}.intermediate.dense")
        wide *= (1 + erf(wide / 2**0.5)) / 2
        x = normalised(x + dense(wide, f"{layer}.output.dense"), f"{layer}.output")
    return x


@pytest.mark.parametrize("by_first_token", [False, True])
def test_the_converted_model_gives_the_originals_vector(small_model, tmp_path, by_first_token):
    source = shutil.copytree(small_model, tmp_path / "source")
    if by_first_token:
        (source / "1_Pooling").mkdir()
        (source / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    convert(source, tmp_path)
    states = textbook_bert(load_file(source / "model.safetensors"), [1, 5, 3, 4, 2])
    expected = states[0] if by_first_token else states.mean(0)
    with closing(Network(tmp_path)) as network:
        assert network.embed("c a b") @ expected / np.linalg.norm(expected) > 0.999
        assert (network.embed("a " * 200) == network.embed("a " * 200 + "b")).all()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("config.json", None),
        ("config.json", "[1"),
        ("config.json", '{"model_type": "gpt2"}'),
        ("model.safetensors", None),
        ("model.safetensors", "version https://git-lfs.github.com/spec/v1"),
        ("tokenizer.json", None),
    ],
)
def test_an_unfit_folder_is_named(small_model, tmp_path, name, content):
    source = shutil.copytree(small_model, tmp_path / "source")
    (source / name).write_text(content) if content else (source / name).unlink()
    with pytest.raises(SpamfilterError, match=f"{source}: cannot be used as an encoder"):
        convert(source, tmp_path)


def test_tokens_are_not_spent_on_addresses_ornaments_or_capitals():
    body = "=====\nSee https://example.org/a?b=c \u200c\u200c\n\nTODAY, at IBM"
    assert text.joined("Ann", "[list] Re: Hi", body) == "Ann: Hi. See today, at IBM"


@settings(derandomize=True, max_examples=50)
@given(st.text(st.characters(exclude_categories=())), st.integers(1, 2000))
def test_any_text_fits_a_packet(some, times):
    assert 0 < len(text.joined(some, some, some * times).encode()) <= client.MAX_PACKET
