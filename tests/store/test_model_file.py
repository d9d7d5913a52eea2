import json
import struct
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import xxhash
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.store import model_file
from spamfilter.store.schema import NewerFormat
from spamfilter.store.state_files import StateError

ARRAYS = {"counts": np.arange(6).reshape(2, 3), "none": np.empty(0), "rows": np.ones(2, "<f4,u1")}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    path = tmp_path_factory.mktemp("state") / "tables"
    model_file.write(path, "ledger", 7, ARRAYS)
    return path.read_bytes()


def test_arrays_come_back_as_they_were_written(whole):
    header, arrays = model_file.parse(whole, Path("tables"))
    assert (header.ledger, header.position) == ("ledger", 7)
    np.testing.assert_equal(arrays, ARRAYS)


@given(st.data())
def test_a_file_with_a_byte_lost_or_added_is_refused(whole, data):
    at = data.draw(st.integers(0, len(whole) - 1))
    changed = whole[:at] + data.draw(st.sampled_from([b"", b"xy"])) + whole[at + 1 :]
    with pytest.raises(StateError, match=r"^tables: "):
        model_file.parse(changed, Path("tables"))


sizes = st.sampled_from([-1, 0, 1, 2, 1 << 31, 1 << 62])
descriptions = st.recursive(
    st.sampled_from(["", "x", "O", "<f8", "V0", "u1,(", None, {}]) | sizes,
    lambda inner: st.lists(inner, max_size=3),
)


@given(descriptions, st.lists(sizes, max_size=3))
def test_any_header_under_a_right_checksum_is_refused_or_gives_a_view(description, shape):
    header = json.dumps({"ledger": "", "position": 0, "arrays": {"a": [description, shape]}})
    rest = header.encode() + bytes(200)
    start = (
        b"SFTABLES",
        model_file.FORMAT,
        len(header),
        xxhash.xxh3_64_intdigest(rest, model_file.FORMAT - 1),
    )
    with suppress(model_file.DamagedModel):
        _, arrays = model_file.parse(struct.pack("<8sIIQ", *start) + rest, Path("tables"))
        assert arrays["a"].nbytes <= 200
        assert not arrays["a"].dtype.hasobject


@pytest.mark.parametrize("number", [0, 1, 3, 129, 255, 256, 1 << 31])
def test_a_changed_format_number_is_damage(whole, number):
    with pytest.raises(model_file.DamagedModel):
        model_file.parse(whole[:8] + struct.pack("<I", number) + whole[12:], Path("tables"))


def test_a_newer_format_is_not_taken_for_damage(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT", model_file.FORMAT + 1)
        model_file.write(tmp_path / "tables", "ledger", 7, ARRAYS)
    with pytest.raises(NewerFormat):
        model_file.parse(model_file.read(tmp_path / "tables"), Path("tables"))
