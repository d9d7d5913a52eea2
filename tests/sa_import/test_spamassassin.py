import contextlib
import ipaddress
import warnings

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from spamfilter import config
from spamfilter.errors import SpamfilterError
from spamfilter.sa_import import perl
from spamfilter.sa_import.cf_file import Line
from spamfilter.sa_import.settings import SettingsImport
from testkit.rules import hits, ruleset, run


def test_settings_are_carried_in_both_spellings(imported):
    result = imported(
        b"\xef\xbb\xbfRequired_Score\t6.5 # caf\xe9\r\n"
        b"rewrite_header Subject [SPAM _SCORE_]\r\n"
        b"whitelist_from a@example.org  *@example.net\r\n"
        b"welcomelist_auth b@example.org\r\nunwhitelist_from a@example.org\r\n"
        b"blacklist_from *@bad.example\r\nblocklist_from c@example.com\r\n"
        b"trusted_networks 192.168. 10.0.1/24 [2001:db8::1] !192.0.2.1 192.0.2.0/30\r\n"
    )
    assert result.settings == {
        "threshold": 6.5,
        "policy": {"subject_tag": "[SPAM]"},
        "senders": {
            "trusted_relays": [
                *("192.168.0.0/16", "10.0.1.0/24", "2001:db8::1/128"),
                *("192.0.2.0/32", "192.0.2.2/31"),
            ],
            "allow": ["*@example.net", "b@example.org"],
            "block": ["*@bad.example", "c@example.com"],
        },
    }
    assert [(note.line.number, note.carried) for note in result.notes] == [(2, True)]


PARTS = "body __A /aa/\nbody __B /bb/\nbody __C /cc/\n"


@pytest.mark.parametrize(
    ("lines", "hit", "miss"),
    [
        (r"body R /order \#\d+/i", {"body": "ORDER #1"}, {"body": "order 1"}),
        (r"body R /Caf\xc3\xa9\x{21}/", {"body": "Café!"}, {"body": "café!"}),
        (r"uri R m{a\.example/1}", {"url": ("http://a.example/1",)}, {"body": "/1"}),
        (r"header R Subject =~ m{/[[:digit:]]+$}", {"subject": "/1"}, {"subject": "/1a"}),
        (r"rawbody R /<b>.x/s", {"html": "<b>\nx"}, {"body": "b x"}),
        (r"header R From:addr =~ /^a\@/", {"sender": "B <a@b.org>"}, {"sender": "ba@b.org"}),
        ("header R Subject !~ /note/", {"subject": "x"}, {"subject": "note"}),
        ("header R X-A =~ /^$/", {}, {"headers": {"X-A": "b"}}),
        ("header R X-A !~ /b/ [if-unset: b]", {"headers": {"X-A": "c"}}, {}),
        ("header R X-A =~ /^none$/i [if-unset: NONE]", {}, {"headers": {"X-A": "b"}}),
        (f"header R X-A =~ /(a+)+(a+)+b/ [if-unset: {'a' * 50}]", {"headers": {"X-A": "aab"}}, {}),
        ("header R exists:X-A", {"headers": {"X-A": "b"}}, {}),
        ("header R ALL =~ /^X-A: b/m", {"headers": {"X-A": "b"}}, {}),
        ("header R ToCc =~ /zz/", {"headers": {"Cc": "zz@a.org"}}, {}),
        ("meta R __A && !(__B || __C)\n" + PARTS, {"body": "aa"}, {"body": "aa cc"}),
        (PARTS + "meta R (!__A + __B + __C) > 1", {"body": "bb"}, {"body": "aa bb"}),
        (PARTS + "meta R __A + __B == 1", {"body": "bb"}, {"body": "aa bb"}),
    ],
)
def test_a_rule_matches_what_it_matched_before(imported, monkeypatch, tmp_path, lines, hit, miss):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    result = imported(lines)
    rules = ruleset("", yaml.safe_dump(result.rules))
    assert (hits(rules, **hit), hits(rules, **miss), result.notes) == (["R"], [], [])


def test_scores_follow_spamassassins_defaults_and_last_column(imported):
    rules = imported(
        "score A 1 2 3 4\nscore A (0.5)\nbody A /a/\ndescribe A Has an a\n"
        "body B /b/\nbody T_C /c/\nscore GTUBE 0\n"
    ).rules
    assert [rules[name]["points"] for name in ("A", "B", "T_C")] == [4.5, 1.0, 0.01]
    assert (rules["A"]["description"], rules["GTUBE"]) == ("Has an a", 0)


def test_every_line_that_is_left_out_is_listed(imported):
    lines = [
        "bayes_auto_learn 1",
        "required_score high",
        "body BACK /(a)\\1/",
        "score BACK 2",
        "meta NEEDS BACK && GTUBE",
        "meta LOOP LOOP",
        "meta TIMES (2 * GTUBE) > 1",
        "header EVAL eval:check_something()",
        "header SEEN X-Spam-Flag =~ /YES/",
        "score NO_SUCH_RULE 1",
        "whitelist_from_rcvd *@* example.org",
        "trusted_networks 300.1.1.1",
        "header OPEN X-A =~ /a/ [if-unset: a",
        "body",
    ]
    result = imported("\n".join([*lines, "if (version > 9)", "body LATER /x/", "endif"]))
    assert (result.settings, result.rules) == ({}, {})
    assert [note.line.text for note in result.notes] == [*lines, "body LATER /x/"]


def test_the_command_writes_files_that_load_and_overwrites_only_when_asked(tmp_path):
    source, out = tmp_path / "local.cf", tmp_path / "out"
    source.write_text("required_score 7\nmeta GTUBE !SPF_PASS\nblocklist_from *@a.example\nx 1\n")
    output = run("import-spamassassin", source, "-o", out).stdout
    assert f"{source}:4: not carried over" in output
    assert "GTUBE_LOCAL" in output
    assert config.load(out / "config.yaml").threshold == 7
    assert run("--config", out / "config.yaml", "rules", "check", out / "rules").exit_code == 0
    source.write_text("required_score 8\n")
    with pytest.raises(SpamfilterError, match="--force"):
        run("import-spamassassin", source, "-o", out)
    assert config.load(out / "config.yaml").threshold == 7
    run("import-spamassassin", source, "-o", out, "--force")
    assert config.load(out / "config.yaml").threshold == 8


@given(st.text("AB1 ()!&|+><=/m{}\\x", max_size=14))
def test_any_text_is_read_or_refused_with_a_value_error(text):
    with contextlib.suppress(ValueError):
        assert perl.read_meta(text, lambda name, _: [name])
    with contextlib.suppress(ValueError):
        assert isinstance(perl.read_pattern(text)[1], bool)


LONG = 200_000  # at which a quadratic step would take minutes


@pytest.mark.parametrize(
    "text",
    [
        "required_score " + "1" * LONG + "x",
        "header A B =~ /a" + " " * LONG + "b/",
        "header A B =~ x" + " [if-unset:" * LONG,
        "meta A " + "(" * 40 + "GTUBE" + " + GTUBE == 1)" * 40,
        "meta A " + "GTUBE + " * LONG + "GTUBE",
        "meta A GTUBE > 1or GTUBE",
    ],
    ids=range(6),
)
def test_an_awkward_line_is_left_out_with_one_remark(imported, text):
    with warnings.catch_warnings(action="error"):
        result = imported(text)
    assert (result.settings, result.rules, len(result.notes)) == ({}, {}, 1)


def test_long_lists_are_carried(imported):
    addresses = " ".join(f"user{n}@example.org" for n in range(20_000))
    holes = " ".join(f"!10.{n // 256}.{n % 256}.0/25" for n in range(4096))
    result = imported(f"whitelist_from {addresses}\ntrusted_networks 10.0.0.0/12 {holes}")
    assert [len(entries) for entries in result.settings["senders"].values()] == [4096, 20_000]


networks = st.builds(
    lambda last, bits: ipaddress.ip_network(f"192.0.2.{last}/{bits}", strict=False),
    st.integers(0, 31),
    st.integers(26, 32),
)


@given(st.lists(networks, min_size=1, max_size=6, unique=True))
def test_a_network_loses_just_the_exclusions_within_it(listed):
    network, *holes = listed
    text = " ".join([str(network), *(f"!{hole}" for hole in holes)])
    settings = SettingsImport()
    settings.take(Line("", 1, f"trusted_networks {text}", "trusted_networks", ""))
    relays = settings.settings(lambda _, usual: usual).get("senders", {}).get("trusted_relays", [])
    left = set(network).difference(*(hole for hole in holes if hole.subnet_of(network)))
    assert [address for relay in relays for address in ipaddress.ip_network(relay)] == sorted(left)


def test_a_score_for_bayes_is_left_out_with_the_true_reason(imported):
    (note,) = imported("score BAYES_99 4.5").notes
    assert not note.carried and "points of the models are learned" in note.cause
