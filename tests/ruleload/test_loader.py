import os
import re

import pytest

from spamfilter.errors import SpamfilterError
from spamfilter.ruleload import loader
from spamfilter.ruleload.cache import MAX_ENTRIES, RuleCache
from spamfilter.ruleload.loader import load_rules
from spamfilter.rules.settings import RuleSettings
from testkit.rules import hits, run

RULE = "GIFT:\n  points: 1\n  description: d\n  body: gift\n  hit: a gift\n  miss: a gap\n"


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder with shipped rules, local rules and a user's cache, all its own."""
    for name in ("shipped", "rules", "home", "state"):
        (tmp_path / name).mkdir()
    (tmp_path / "shipped/a.yaml").write_text(RULE)
    monkeypatch.setattr(loader, "SHIPPED", tmp_path / "shipped")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    return tmp_path


def load(site):
    return load_rules(RuleSettings(site / "rules"), site / "state/cache")


def test_a_second_load_reads_no_yaml_and_new_points_compile_nothing(site, monkeypatch):
    load(site)
    monkeypatch.setattr(loader, "compile_database", None)
    (site / "rules/points.YML").write_bytes(b"\xef\xbb\xbfGIFT: 3\r\n")
    (site / "rules/.#points.yaml").write_text("[")
    assert load(site).rules["GIFT"].points == 3
    monkeypatch.setattr(loader, "read_rule_files", None)
    assert hits(load(site), body="gift") == ["GIFT"]


def test_an_edit_is_followed_whatever_its_size_and_time(site):
    load(site)
    path = site / "shipped/a.yaml"
    status = path.stat()
    path.write_text(RULE.replace("body: gift", "body: lift"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert hits(load(site), body="lift") == ["GIFT"]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9] + b"x" * 9])
def test_a_damaged_cache_is_harmless(site, damage):
    load(site)
    files = list(site.glob("home/spamfilter/*"))
    assert files
    for file in files:
        file.write_bytes(damage(file.read_bytes()))
    assert hits(load(site), body="gift") == ["GIFT"]


@pytest.mark.parametrize("entry", [b"\xc1", b"\x80", b"\x82\xa5rules\x01\xa8searches\x90"])
def test_whole_entries_that_another_version_wrote_are_harmless(site, entry):
    load(site)
    for file in site.glob("home/spamfilter/*"):
        RuleCache(None).put(file.stem, entry)
    assert hits(load(site), body="gift") == ["GIFT"]


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: os.symlink(path, path)])
def test_entries_that_can_be_neither_read_nor_written_are_harmless(site, make):
    load(site)
    (site / "state/cache").write_text("no folder")
    for file in list(site.glob("home/spamfilter/*")):
        file.unlink()
        make(file)
    assert hits(load(site), body="gift") == ["GIFT"]


def test_a_user_without_a_home_caches_in_the_state_folder_if_there_is_one(site):
    (site / "home").rmdir()
    load(site)
    assert list(site.glob("state/cache/*"))
    assert load_rules(RuleSettings(), site / "absent/cache").rules
    assert not (site / "absent").exists()


def test_another_users_cache_is_neither_read_nor_written(site, monkeypatch):
    cache = RuleCache(site / "state/cache")
    cache.put("old", b"value")
    assert cache.get("old") == b"value"
    before = set(site.rglob("*"))
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    cache.put("new", b"value")
    assert cache.get("old") is None
    assert set(site.rglob("*")) == before


def test_the_cache_does_not_grow_without_end(site):
    for number in range(MAX_ENTRIES + 5):
        RuleCache(None).put(str(number), b"value")
    assert len(list(site.glob("home/spamfilter/*"))) == MAX_ENTRIES


def test_a_rule_in_two_local_files_is_an_error(site):
    (site / "rules/a.yaml").write_text(RULE)
    (site / "rules/b.yaml").write_text(RULE)
    with pytest.raises(SpamfilterError, match=r"b.yaml:1: GIFT is also set at .*a.yaml:1"):
        load(site)


def test_the_shipped_rules_pass_their_own_examples():
    result = run("rules", "check")
    assert result.exit_code == 0, result.output


def test_check_names_each_failing_example_and_each_score_without_a_rule(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text(
        "GTUBF: 1\n__FLAG: {missing: X-Spam-Flag}\n"
        "MINE:\n  points: 0\n  description: d\n  when: 'spf:fail'\n"
        "  hit:\n  - signs: ['spf:fail']\n  - body: text\n  miss:\n  - signs: ['spf:fail']\n"
    )
    result = run("rules", "check", path)
    assert result.exit_code == 1
    assert [line.split(": ")[0] for line in result.stderr.splitlines()] == [
        f"{path}:{line}" for line in (1, 2, 9, 11)
    ]
    assert "Did you mean 'GTUBE'?" in result.stderr


def test_list_shows_points_and_state():
    lines = [line.split()[:3] for line in run("rules", "list").stdout.splitlines()]
    assert ["GTUBE", "1000", "fixed"] in lines


@pytest.mark.parametrize("option", ["--signals", "--signs"])
def test_list_shows_the_signals(option):
    assert "spf:fail" in run("rules", "list", option).stdout.splitlines()


def test_a_change_to_how_patterns_are_compiled_makes_new_databases(site, monkeypatch):
    def entries():
        load_rules(RuleSettings(), None)
        return len(list(site.glob("home/spamfilter/*")))

    first = entries()
    (name,) = (name for name in loader._ENGINE if name.endswith("/databases.py"))
    monkeypatch.setitem(loader._ENGINE, name, 0)
    monkeypatch.setattr(loader, "_engine_on_disk", lambda: loader._ENGINE)
    assert entries() == 2 * first


GTUBE = "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"


@pytest.mark.parametrize(
    "parts",
    [
        {"body": GTUBE},
        {"body": GTUBE, "html": "<p>Hello</p>"},
        {"body": "Hello", "html": f"<p hidden>{GTUBE}</p>"},
        {"html": GTUBE.replace("*", "&#42;")},
    ],
)
def test_gtube_hits_in_any_text_part(parts):
    assert "GTUBE" in hits(load_rules(RuleSettings(), None), **parts)


def test_the_manuals_rules_pass_their_examples(tmp_path, request):
    manual = (request.config.rootpath / "docs/rules.md").read_text()
    *rules, points = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    (tmp_path / "manual.yaml").write_text("".join(rules))
    (tmp_path / "points.yaml").write_text(points)
    assert run("rules", "check", tmp_path).output == "2 rules, 6 examples, 0 problems\n"
