"""The suggested encoder itself. CI downloads it. Elsewhere it must be in the hub's cache."""

import json
import os

import pytest
from huggingface_hub import try_to_load_from_cache

from spamfilter.encoder.files import SUGGESTED
from testkit import needs
from testkit.daemon import spamfilter
from testkit.site import points, scanner, written

WIDOW = (
    "Haldokló özvegy vagyok. Néhai férjem milliókat hagyott a bankban, és ezt a pénzt Önnek "
    "szeretném adományozni jótékony célra."
)
LUNCH = "Holnap délben találkozunk az étteremben? Hozom a könyvet, amit kölcsönadtál."
LINKED = f"{WIDOW}\nhttps://www.example.org/story"


def stranger(text):
    return written("Sam <sam@example.org>", text, "Üzenet")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    if not (os.environ.get("CI") or try_to_load_from_cache(SUGGESTED, "model.safetensors")):
        needs.missing(f"the model: hf download {SUGGESTED}")
    folder = tmp_path_factory.mktemp("site")
    (folder / "config.yaml").write_text(f"{{state_dir: state, model: {{encoder: {SUGGESTED}}}}}")
    run(folder, "fetch-encoder", timeout=800)
    return folder


def run(folder, *arguments, **options):
    done = spamfilter(*arguments, config=folder / "config.yaml", cwd=folder, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


@pytest.fixture
def scan(folder):
    with scanner(folder, model={"encoder": SUGGESTED}) as scan:
        yield lambda text: scan(stranger(text))


def test_it_knows_a_lure_in_a_language_that_the_rules_do_not(scan):
    assert scan(WIDOW).verdict.spam and "ENCODER_SPAM" in points(scan(WIDOW))
    assert "ENCODER_SPAM" not in points(scan(LUNCH))


def test_it_is_not_asked_about_mail_whose_links_lead_to_its_sender(scan):
    assert scan(LINKED).facts.reading is None


def test_scan_explain_and_evaluate_agree(folder):
    (folder / "widow.eml").write_bytes(stranger(WIDOW))
    (folder / "index").write_text("spam widow.eml\n")
    assert "ENCODER_SPAM" in run(folder, "explain", "widow.eml")
    score = json.loads(run(folder, "scan", "--json", "widow.eml"))["score"]
    run(folder, "evaluate", "--index", "index", "--protocol", "untrained", "--scores", "scores")
    assert float((folder / "scores").read_text().split()[2]) == pytest.approx(score)


def test_a_lesson_reaches_the_same_meaning_in_another_language_until_it_is_forgotten(folder):
    def tests():
        found = json.loads(run(folder, "scan", "--json", input=stranger(WIDOW)))["tests"]
        return {test["name"]: test["points"] for test in found}

    (folder / "lesson.eml").write_bytes(
        stranger(
            "Olen kuoleva leski. Edesmennyt mieheni jätti pankkiin miljoonia, ja haluan lahjoittaa "
            "nämä rahat sinulle hyväntekeväisyyteen."
        )
    )
    before = tests()
    run(folder, "train", "--ham", "lesson.eml")
    assert tests()["ENCODER_LEARNED_HAM"] < -tests()["ENCODER_SPAM"] / 2
    run(folder, "train", "--spam", "lesson.eml")
    run(folder, "rebuild")
    assert tests()["ENCODER_LEARNED_SPAM"] > 1 and "ENCODER_LEARNED_HAM" not in tests()
    assert b"pankkiin" not in (folder / "state/ledger.db").read_bytes()
    run(folder, "forget", "lesson.eml")
    assert tests() == before
