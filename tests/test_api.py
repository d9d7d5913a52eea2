import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from spamfilter.api import SpamFilter, SpamfilterError
from testkit.daemon import GTUBE, letter
from testkit.recipes import recipe


@pytest.fixture
def config(tmp_path):
    (tmp_path / "config.yaml").write_text("state_dir: state\ndns: {enabled: false}\n")
    return tmp_path / "config.yaml"


def test_the_documented_program(config):
    (config.parent / "message.eml").write_bytes(letter(GTUBE))
    program = recipe("docs/api.md", "python", {"/etc/spamfilter/config.yaml": config})
    output = subprocess.check_output([sys.executable, "-c", program], cwd=config.parent, text=True)
    verdict, *outcomes = output.splitlines()
    assert verdict.startswith("True ") and "'GTUBE'" in verdict
    assert outcomes == ["learned", "forgotten"]


def test_a_lesson_counts_at_once_in_any_thread(config):
    raw = letter(b"Shall we go through the quarterly figures on Tuesday, or is that too early?")
    with SpamFilter(config) as spamfilter, ThreadPoolExecutor(4) as pool:
        before = spamfilter.scan(raw)
        assert not before.spam and before.message.endswith(raw)
        assert pool.submit(spamfilter.learn, raw, spam=True).result() == "learned"
        assert all(result.spam for result in pool.map(spamfilter.scan, [raw] * 20))
        assert [spamfilter.forget(raw) for _ in range(2)] == ["forgotten", "unknown"]
        assert not spamfilter.scan(raw).spam


def test_mistakes_are_named(config):
    with pytest.raises(SpamfilterError, match=r"dns\.enabled"):
        SpamFilter(config, dns=True)
    with SpamFilter(config) as spamfilter:
        with pytest.raises(TypeError, match="as bytes"):
            spamfilter.scan("Subject: text")
        with pytest.raises(SpamfilterError, match="not an IP address"):
            spamfilter.scan(letter(), client="mail.example.org")
        with pytest.raises(SpamfilterError, match="empty"):
            spamfilter.learn(b"\n", spam=False)
