import pytest

from spamfilter import config
from spamfilter.encoder.files import SUGGESTED
from testkit.daemon import spamfilter


@pytest.mark.parametrize("chosen", [False, True])
def test_init_offers_the_encoder(tmp_path, chosen):
    path = tmp_path / "config.yaml"
    done = spamfilter("init", *["--encoder"] * chosen, config=path)
    assert b" fetch-encoder" in done.stdout and SUGGESTED in path.read_text()
    assert config.load(path).model.encoder == (SUGGESTED if chosen else "")
