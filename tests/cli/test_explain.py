import re
import time
from itertools import islice

import pytest

from spamfilter.demo.samples import MailGenerator
from testkit.daemon import GTUBE, letter, spamfilter


def test_it_shows_tests_that_add_up_and_what_they_matched():
    mail = letter(GTUBE).replace(b"Lunch", b"=?utf-8?q?Lunch=1B[2J=C2=9B=E2=80=AE?=")
    text = spamfilter("explain", input=mail).stdout.decode()
    score = float(re.search(r"Verdict: spam, (\S+) points", text)[1])
    points = re.findall(r"^ *(-?\d+\.\d)  [A-Z]", text, re.MULTILINE)
    assert sum(map(float, points)) == pytest.approx(score)
    assert re.search(r"GTUBE .*\n +matched: .*UBE-TEST", text)
    assert text.replace("\n", "").isprintable()


def test_a_trained_model_names_its_weightiest_features(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("state_dir: state\ndns: {enabled: false}\n")
    samples = list(islice(MailGenerator(2).samples(time.time()), 120))
    for number, sample in enumerate(samples):
        (tmp_path / str(number)).write_bytes(sample.raw)
    index = [f"{'spam' if s.spam else 'ham'} {n}\n" for n, s in enumerate(samples[:-1])]
    (tmp_path / "index").write_text("".join(index))
    assert spamfilter("train", "--index", tmp_path / "index", config=config).returncode == 0
    text = spamfilter("explain", "--features", 5, tmp_path / "119", config=config).stdout.decode()
    assert "Features that speak for spam" in text
    assert len(re.findall(r"^ *[+-]\d+\.\d\d+  \S", text, re.MULTILINE)) == 5


def test_an_unknown_id_is_an_error():
    done = spamfilter("explain", "--id", "<none@example.org>")
    assert done.returncode == 1 and b"no verdict in the history" in done.stderr
