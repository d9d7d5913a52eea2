import pytest

from spamfilter.sa_import.run import convert


@pytest.fixture
def imported(tmp_path):
    def read(text):
        (tmp_path / "local.cf").write_bytes(text if isinstance(text, bytes) else text.encode())
        return convert([tmp_path / "local.cf"])

    return read
