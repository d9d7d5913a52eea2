"""A site's own categories, taught by hand."""

import json

import pytest

from spamfilter import categories
from spamfilter.config import Config
from spamfilter.store import category_file, filings
from spamfilter.store.changes import Filing
from spamfilter.store.ledger import peek
from spamfilter.store.settings import LedgerSettings
from spamfilter.training.categories import lesson_of, train
from spamfilter.training.learner import Learner
from testkit.daemon import spamfilter
from testkit.topics import about, given, saved

BILL, TRIP = about("billing", 99), about("travel", 99)


@pytest.fixture
def run(tmp_path):
    (tmp_path / "config.yaml").write_text(f"state_dir: {tmp_path / 'state'}")

    def run(*arguments, status=0, **options):
        done = spamfilter(*arguments, config=tmp_path / "config.yaml", **options)
        assert done.returncode == status and b"Traceback" not in done.stderr, done.stderr
        return (done.stderr if status else done.stdout).decode()

    return run


@pytest.fixture
def learner(tmp_path):
    with Learner(Config(state_dir=tmp_path / "state")) as learner:
        for name in ("billing", "travel"):
            train(learner, [f"topic/{name}"], [saved(tmp_path, name, range(4))])
        yield learner


def test_a_category_is_given_once_it_has_enough_examples_and_leaves_the_score(run, tmp_path):
    run(
        "train",
        "--ham",
        saved(tmp_path, "garden", range(12)),
        "--spam",
        saved(tmp_path, "angry", range(12)),
    )
    before, model = (
        json.loads(run("scan", "--json", input=BILL)),
        (tmp_path / "state/tables").read_bytes(),
    )
    assert "not given out" in run(
        "train", "--category", "Work/Büro", saved(tmp_path, "billing", range(2))
    )
    assert json.loads(run("status", "--json"))["too_few_examples"] == ["work", "work/büro"]
    assert "work/büro: 2, too few" in run("status")
    assert given(tmp_path / "state", BILL) == ()
    done = run("train", "--json", "--category", "work/büro", saved(tmp_path, "billing", range(5)))
    assert json.loads(done) == {"learned": 3, "known": 2, "skipped": {}, "total": {"work/büro": 5}}
    after = json.loads(run("scan", "--json", input=BILL))
    assert after == before | {"categories": [*before["categories"], "work/büro"]}
    assert (tmp_path / "state/tables").read_bytes() == model
    assert "work/büro" in run("explain", tmp_path / "billing 0/0.eml")


def test_bad_input_is_refused_before_anything_is_stored(run, tmp_path):
    mail = saved(tmp_path, "billing", range(3))
    assert "cannot be the name" in run("train", "--category", "a\r\nBcc: x", mail, status=1)
    assert "--category NAME PATH" in run("train", "--category", "a", "--spam", mail, status=2)
    assert "before each path" in run("train", "--ham", mail, mail, status=2)
    assert not (tmp_path / "state").exists()
    assert "no message" in run("train", "--category", "a", tmp_path / "none", status=1)
    assert "no such file" in run("forget", "--category", "a", tmp_path / "none", status=1)


def test_an_imap_account_is_forgotten_in_any_letter_case(learner, run):
    filing = Filing(b"x", "imap:ann@example.net", "a", "moved", learner.now(), lesson_of(BILL))
    learner.writer.apply([filing])
    assert "to 1 messages" in run("forget", "--mailbox", "imap:Ann@Example.net")


def test_text_without_a_header_is_an_example(learner, tmp_path):
    (folder := tmp_path / "texts").mkdir()
    for number in range(3):
        (folder / f"{number}.txt").write_bytes(about("garden", number).partition(b"\r\n\r\n")[2])
    train(learner, ["topic/garden"], [folder])
    assert given(learner.site.state_dir, about("garden", 9)) == ("topic/garden",)


def test_examples_are_forgotten_and_restored(learner, run, tmp_path):
    def examples():
        return json.loads(run("status", "--json"))["categories"]

    run("backup", tmp_path / "backup")
    assert "Forgot 1," in run("forget", tmp_path / "billing 0/0.eml")
    run("forget", "--category", "topic", tmp_path / "billing 0/1.eml")
    assert examples() == {"topic": 6, "topic/billing": 2, "topic/travel": 4}
    assert given(tmp_path / "state", BILL) != ("topic/billing",)
    assert "--force" in run("restore", tmp_path / "backup", status=1)
    run("forget", "--category", "topic")
    assert (examples(), given(tmp_path / "state", TRIP)) == ({}, ())
    run("restore", tmp_path / "backup")
    assert given(tmp_path / "state", BILL) == ("topic/billing",)
    run("forget", "--source", "train")
    assert (examples(), given(tmp_path / "state", TRIP)) == ({}, ())


def test_no_text_is_stored(learner):
    stored = b"".join(
        path.read_bytes() for path in learner.site.state_dir.iterdir() if path.is_file()
    )
    assert b"topic/billing" in stored and b"invoice" not in stored and b"writer1" not in stored


def test_a_damaged_file_costs_no_scan_and_is_made_anew(learner, run):
    path = learner.site.state_dir / category_file.FILE_NAME
    good = path.read_bytes()
    path.write_bytes(good[:-9])
    assert json.loads(run("scan", "--json", input=BILL))["score"] is not None
    assert "categories: is damaged" in run("status")
    run("rebuild")
    assert path.read_bytes() == good


def test_the_number_of_categories_is_limited(learner, run, tmp_path):
    lesson, now = lesson_of(BILL), learner.now()
    names = [f"many/{number}" for number in range(categories.MAX_CATEGORIES)]
    outcomes = learner.writer.apply(
        Filing(b"x", "train", it, "taught", now, lesson) for it in names
    )
    assert outcomes.count("void") == 2
    mail = saved(tmp_path, "garden", range(3))
    assert "250 categories, which is the limit" in run(
        "train", "--category", "more", mail, status=1
    )
    assert "no new one is learned" in run("status")
    train(learner, ["many/7"], [mail])
    assert given(tmp_path / "state", about("garden", 9))[0] == "many/7"


def test_no_mailbox_can_push_out_the_others_examples(learner, monkeypatch):
    monkeypatch.setattr(filings, "MAX_EXAMPLES", 10)
    lesson = lesson_of(TRIP)
    learner.writer.apply(
        Filing(b"%d" % n, "/ann", "topic/billing", "moved", learner.now(), lesson)
        for n in range(30)
    )
    kept = peek(learner.site.state_dir, lambda it: filings.of_category(it, "topic/billing"))
    assert sorted(each.source for each in kept) == ["/ann"] * 6 + ["train"] * 4
    assert min(each.identity for each in kept if each.source == "/ann") == b"24"


def test_examples_outlast_the_expiry_of_the_same_ham(tmp_path):
    with Learner(Config(state_dir=tmp_path / "state", ledger=LedgerSettings(1))) as learner:
        train(learner, ["billing"], [saved(tmp_path, "billing", range(3))])
        for number in range(3):
            learner.teach(about("billing", number), False, "train")
        assert learner.counts()["ham"] == 1
    assert given(tmp_path / "state", BILL) == ("billing",)
