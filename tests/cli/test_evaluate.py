"""`evaluate` and `features`, as users call them."""

import json
import os
import random
import sys
from pathlib import Path

import lxml.html
import pytest
from click.testing import CliRunner

from spamfilter.cli import group
from spamfilter.errors import SpamfilterError
from testkit import corpora, needs

WORDS = {
    "ham": "agenda minutes review patch release meeting notes draft",
    "spam": "casino jackpot bonus pills cheap winner prize loans",
    "work": "budget quarter invoice client deadline contract",
    "travel": "flight hotel luggage boarding airport itinerary",
    "home": "garden dinner kitchen laundry family weekend",
}
CLASSIFIERS = ["filter", "bernoulli", "multinomial", "rocchio", "knn", "svm"]


def mail(label, number):
    choose = random.Random(number)
    words = [word for one in label.split(",") for word in choose.sample(WORDS[one].split(), 5)]
    head = f"From: u{number}@example.org\nTo: me@example.net\nSubject: note {number}\n"
    return f"{head}Message-ID: <{number}@example.org>\n\n{' '.join(words)}\n"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_index(labels):
    for number, label in enumerate(labels):
        Path(f"{number}.eml").write_text(mail(label, number))
    Path("index").write_text("".join(f"{label} {n}.eml\n" for n, label in enumerate(labels)))


def run(*words):
    result = CliRunner().invoke(group, [*map(str, words)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def figures(*words, mail=("--index", "index")):
    return json.loads(run("evaluate", *mail, "--json", "--scores", "scores", *words))


def scores():
    return [line.rsplit(maxsplit=3) for line in Path("scores").read_text().splitlines()]


@pytest.mark.parametrize(
    ("words", "numbers"),
    [
        (["--protocol", "online"], range(11)),
        (["--protocol", "untrained"], range(11)),
        (["--protocol", "split"], range(5, 11)),
        (["--folds", 3], range(11)),
        (["--limit", 4], [0, 2, 5, 8]),
        (["--limit", 4, "--protocol", "split"], [5, 8]),
    ],
)
def test_which_messages_are_scored(words, numbers):
    write_index(["ham", "spam"] * 5 + ["ham"])
    assert figures(*words)["messages"] == len(numbers)
    assert [row[0] for row in scores()] == [f"{number}.eml" for number in numbers]


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_every_classifier_learns(classifier):
    write_index(["ham", "spam"] * 100)
    assert figures("--classifier", classifier, "--protocol", "split")["one_minus_roca_pct"] < 1


def test_a_message_is_scored_before_it_is_learned():
    write_index(["spam"])
    figures("--classifier", "svm")
    assert scores() == [["0.eml", "spam", "0.0", "ham"]]


@pytest.mark.parametrize("classifier", ["filter", "multinomial"])
def test_copies_count_once(classifier):
    write_index(["ham", "spam"] * 40)
    lines = Path("index").read_text().splitlines(keepends=True)
    figures("--classifier", classifier, "--protocol", "split")
    once = scores()
    Path("index").write_text("".join(lines[:40] + [lines[1]] * 40 + lines[40:] * 2))
    assert figures("--classifier", classifier, "--protocol", "split")["learned"] == 40
    assert scores() == once * 2


def test_the_filter_relabels_a_message_that_comes_again_as_the_opposite():
    write_index(["spam"])
    Path("index").write_text("spam 0.eml\nham 0.eml\nham 0.eml\nspam 0.eml\n")
    assert figures()["learned"] == 1


def test_a_selection_changes_the_filter():
    write_index(["ham", "spam"] * 60)
    figures("--protocol", "split")
    everything = scores()
    figures("--protocol", "split", "--select", "chi-square", "--keep", 4)
    assert scores() != everything


def test_copies_share_a_fold():
    write_index(["spam"])
    Path("index").write_text("spam 0.eml\n" * 4)
    figures("--classifier", "knn", "--folds", 2)
    assert [row[2] for row in scores()] == ["0.0"] * 4


def test_the_sites_rules_and_threshold_apply_and_its_state_is_left_alone():
    write_index(["ham", "spam"])
    Path("1.eml").write_text(
        "Subject: test\n\nXJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X\n"
    )
    Path("site.yaml").write_text("state_dir: state\nthreshold: 42\n")
    result = json.loads(run("--config", "site.yaml", "evaluate", "--index", "index", "--json"))
    assert (result["threshold"], result["accuracy_pct"]) == (42, 100)
    assert not Path("state").exists()


def test_split_scores_as_train_and_scan_do():
    write_index(["ham", "spam"] * 60)
    Path("site.yaml").write_text("state_dir: state\n")
    Path("half").write_text("".join(Path("index").read_text().splitlines(keepends=True)[:60]))
    figures("--protocol", "split")
    run("--config", "site.yaml", "train", "--index", "half")
    scanned = run("--config", "site.yaml", "scan", "--json", *(row[0] for row in scores()))
    served = [json.loads(line)["score"] for line in scanned.splitlines()]
    assert [float(row[2]) for row in scores()] == pytest.approx(served, abs=0.051)


def test_figures_equal_those_of_the_peers_harness(monkeypatch):
    index = needs.corpus("spamassassin") / "index"
    monkeypatch.syspath_prepend(corpora.ARCHIVES.parent / "peers")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    peers = pytest.importorskip("peer_scores")
    ours = figures("--limit", 450, mail=("--index", index))
    theirs = peers.metrics(peers.read_scores("scores"))
    assert {key: ours[key] for key in theirs} == theirs
    taken = peers.spread(peers.read_index(index), 450)
    assert [row[0] for row in scores()] == [message.name for message in taken]


def test_folders_are_taken_in_order_of_arrival():
    labels = ["spam", "ham", "ham", "spam", "ham"]
    for number, label in enumerate(labels):
        Path(label).mkdir(exist_ok=True)
        Path(label, f"{9 - number}").write_text(mail(label, number))
        os.utime(Path(label, f"{9 - number}"), (60 * number, 60 * number))
    Path("ham/photo").write_bytes(b"\x89PNG")
    assert "Left out 1: not a message." in figures(mail=("--ham=ham", "--spam=spam"))["notes"]
    assert [row[0] for row in scores()] == [f"{label}/{9 - n}" for n, label in enumerate(labels)]


def test_an_index_may_name_an_mbox():
    write_index(["ham", "spam"])
    entries = (f"From x Mon Jan  1 00:00:00 2024\n{mail('spam', n)}\n" for n in range(2, 6))
    Path("box").write_text("".join(entries))
    Path("index").write_text("ham 0.eml\nspam box\nspam 1.eml\n")
    assert figures()["messages"] == 6
    assert [row[0] for row in scores()] == ["0.eml", *(f"box:{n}" for n in "1234"), "1.eml"]
    assert figures("--limit", 3)["messages"] == 3


def test_two_mboxes_are_mixed():
    for label, numbers in ("ham", range(3)), ("spam", range(3, 6)):
        entries = (f"From x Mon Jan  1 00:00:00 2024\n{mail(label, n)}\n" for n in numbers)
        Path(label).write_text("".join(entries))
    assert "mixed evenly" in figures(mail=("--ham=ham", "--spam=spam"))["notes"][0]
    assert [row[0] for row in scores()] == [f"{c}:{n}" for n in "123" for c in ("ham", "spam")]


@pytest.mark.parametrize("classifier", [[], *(["--classifier", name] for name in CLASSIFIERS[1:])])
def test_any_labels_and_several_to_a_message(classifier):
    write_index(["work", "travel", "home", "work,travel"] * 30)
    result = figures("--protocol", "split", *classifier)
    assert [row["messages"] for row in result["classes"].values()] == [15, 30, 30]
    assert min(result["micro"]["f1_pct"], result["macro"]["f1_pct"]) > 90
    assert ["work,travel", "travel,work"] in [row[1::2] for row in scores()]


def test_selection_methods_are_compared():
    write_index(["ham", "spam"] * 30)
    words = "--classifier", "bernoulli", "--protocol", "split", "--keep", 8
    runs = figures(*words, "--select", "all")["comparison"]
    assert list(runs) == [
        "none",
        "information-gain",
        "chi-square",
        "tf-idf",
        "bm25",
        "groups",
        "l1",
    ]
    assert all(run["accuracy_pct"] > 80 for run in runs.values())
    everything = scores()
    assert figures(*words, "--select", "chi-square") == runs["chi-square"]
    assert scores() != everything


def test_self_training_is_set_beside_both_alternatives():
    write_index(["ham", "spam", "ham"] * 60)
    result = figures("--labelled", 40)
    assert list(result["comparison"]) == ["self-trained", "labelled only", "all labelled"]
    assert 0 < result["guessed"] <= 50
    whole = figures("--protocol", "split")
    assert result["comparison"]["all labelled"] | {"learned": 90} == whole


@pytest.mark.parametrize("protocol", ["online", "split", "untrained", "kfold"])
@pytest.mark.parametrize("labels", [["ham"], ["spam"] * 3, ["work"], ["work,home"] * 2])
def test_too_little_mail_gives_the_figures_that_exist(protocol, labels):
    write_index(labels)
    result = figures("--protocol", protocol, "--report", "report.html")
    assert result["accuracy_pct"] is not None and result["notes"]
    assert result.get("one_minus_roca_pct") is None
    assert "n/a" in run("evaluate", "--index", "index", "--protocol", protocol)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [("ham gone.eml", "no file"), ("0.eml", "a label and a path"), ("spma 0.eml", "'spma'")],
)
def test_a_bad_line_is_named(line, complaint):
    write_index(["ham", "spam"])
    Path("index").write_text(f"ham 0.eml\n\n{line}\nspam 1.eml\n")
    with pytest.raises(SpamfilterError, match=f"^index:3: .*{complaint}"):
        figures()


def test_an_index_saved_on_windows_gives_the_same_figures():
    write_index(["ham", "spam"] * 3)
    clean = figures()
    text = Path("index").read_text().replace("\n", " \r\n\r\n").replace("ham ", "HAM\t")
    Path("index").write_bytes(text.encode("utf-8-sig"))
    assert figures() == clean


def test_the_index_is_not_overwritten():
    write_index(["ham"])
    with pytest.raises(SpamfilterError, match="would be overwritten"):
        run("evaluate", "--index", "index", "--scores", "./index")


@pytest.mark.parametrize("protocol", ["online", "split"])
def test_the_report_stands_alone_and_paths_stay_text(protocol):
    write_index(["ham", "spam"] * 10)
    name = "<img src=x onerror=alert(1)>\x1b[2J.eml"
    Path(name).write_text(mail("ham", 99))
    Path("index").write_text(f"{Path('index').read_text()}spam {name}\n")
    words = "--protocol", protocol, "--classifier", "svm", "--report", "report.html"
    assert "\\x1b[2J" in run("evaluate", "--index", "index", *words)
    page = lxml.html.parse("report.html").getroot()
    charts = ["ROC curve", "Score distributions", "Learning curve"]
    assert page.xpath("//svg/@aria-label") == charts
    assert not page.xpath("//script | //*[@src or @href]")
    assert "<img src=x" in page.text_content()


@pytest.mark.parametrize("method", ["information-gain", "chi-square", "tf-idf", "bm25", "l1"])
@pytest.mark.parametrize("labels", [["ham", "spam"], ["home", "travel", "work"]])
def test_features_names_the_telling_words(method, labels):
    write_index(labels * 20)
    listed = run("features", "--index", "index", "--method", method, "--top", 3, "--json")
    rows = [json.loads(line) for line in listed.splitlines()]
    assert sorted(row["label"] for row in rows) == sorted(labels * 3)
    for row in rows:
        assert row["name"].split(":")[-1] in WORDS[row["label"]].split()
        assert row["inside"] > row["outside"] == 0


def test_features_needs_two_classes():
    write_index(["ham"] * 3)
    with pytest.raises(SpamfilterError, match="two classes"):
        run("features", "--index", "index")
