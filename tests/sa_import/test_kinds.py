"""What the importer makes of each kind of line. These tests need no SpamAssassin."""

import contextlib
import re
from itertools import pairwise

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from spamfilter import config
from spamfilter.rules.hyperscan.databases import compile_database, open_database
from spamfilter.rules.hyperscan.translate import translate
from spamfilter.sa_import import perl
from spamfilter.sa_import.run import write
from testkit.dns import DnsServer
from testkit.lookups import arrived, found, mail
from testkit.rules import hits, ruleset, run


def causes(result):
    return " ".join(note.cause for note in result.notes)


def test_a_nice_rule_speaks_for_ham_unless_it_has_a_score(imported):
    rules = imported(
        "tflags A nice\nbody A /a/\nbody T_B /b/\ntflags T_B net nice\nbody t_c /c/\n"
        "body D /d/\ntflags D nice\nscore D 2\n"
    ).rules
    assert [rule["points"] for rule in rules.values()] == [-1, -0.01, 1, 2]


@pytest.mark.parametrize("key", ["blocklist_from", "whitelist_from", "all_spam_to", "blacklist_to"])
@pytest.mark.parametrize("glob", ["a.example", "@a.example", "a@a.example.", "a@a.example,"])
def test_a_pattern_that_matched_nothing_is_left_out(imported, key, glob):
    result = imported(f"{key} {glob}")
    assert (result.settings, result.rules) == ({}, {})
    assert "matches no address in SpamAssassin" in causes(result)


def test_internal_networks_alone_are_relays_where_they_are_set(imported):
    result = imported("internal_networks 192.0.2.10\ntrusted_networks 198.51.100.0/24 192.0.2.10")
    assert result.settings["senders"] == {"trusted_relays": ["192.0.2.10/32"]}
    assert [note.line.number for note in result.notes] == [2]


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ("score URIBL_BLACK 4", "add uribl to dns.lists"),
        ("meta A RCVD_IN_XBL && GTUBE", "add spamhaus-zen to dns.lists"),
        ("score URIBL_DBL_ABUSE_PHISH 5", "URIBL_DBL_ABUSE_SPAM"),
        ("uri A /login/", "bare host name"),
        (r"body A /Gl\xFCck/", "Latin-1"),
        ("body A /Gl[üu]ck/", "one character"),
        (r"body A /\xE2\x80\x8B/", "only a raw rule"),
        (r"header A Subject =~ /^\[SPAM\]/", "taken off the subject"),
        (r"body A /(?:[\x80-\xff].?){4}/", "one character"),
        (r"body A /[[:^alpha:]\w]/", "is not known"),
        ("header A exists:Received", "first public host"),
        ("rawbody A /^a/", "any line"),
        ("body A /a/\ntflags A nosubject", "subject too"),
        ("header A ALL =~ /Foo/", "any letter case"),
        ("header A Received =~ /a/", "first public host"),
        ("mimeheader A Content-ID =~ /a/", "only the file name"),
        (r"mimeheader A Content-Type =~ /name=.*\.exe|application\/zip/", "only the file name"),
        (r"mimeheader A Content-Type =~ /\.ms-excel/", "only the file name"),
        (r"mimeheader A Content-Type !~ /name=.*\.exe/", "any one part"),
        (r"rawbody A /Gl\xC3\xBCck/", "any charset"),
        (r"header A Subject =~ /a\z/", "line break"),
        (r"header A Subject =~ /\s$/", "line break"),
        ("score GTUBE 1 2 3 4", "only 4 counts"),
        ("trusted_networks 192.0.2.0/24 !192.0.2.1", "comes first"),
        ("internal_networks !192.0.2.0/24 192.0.2.1", "comes first"),
        ("uridnsbl A bl.example. A", "name servers"),
        ("header A eval:check_rbl('a', 'bl.example.')", "only about the originating client"),
        ("header A eval:check_rbl('a', 'bl.example.')\nmeta B A", "cannot name a list"),
        ("header A eval:check_rbl('a', 'bl.example.')\nskip_rbl_checks 1", "lookups off"),
        ("urirhsbl A bl.example. A\nscore A -1", "must not be negative"),
        ("uri __A /a/\ntflags __A multiple\nmeta B __A > 1", "can be counted"),
        ("body __A /a/\ntflags __A multiple\nmeta B __A > 500", "at most 20"),
    ],
)
def test_a_difference_is_named(imported, lines, said):
    assert said in causes(imported(lines))


@pytest.mark.parametrize(
    ("switch", "points"), [("use_bayes 1", 4), ("use_bayes 0", 2), ("use_bayes_rules no", 2)]
)
def test_of_four_scores_the_one_that_the_site_used_counts(imported, switch, points):
    assert imported(f"body A /a/\nscore A 1 2 3 4\n{switch}").rules["A"]["points"] == points


def test_a_stock_list_pointed_at_a_mirror_keeps_its_weight(imported):
    result = imported(
        "header RCVD_IN_DNSWL_HI eval:check_rbl('a-firsttrusted', 'wl.example.', '127.0.0.3')\n"
        "urirhssub URIBL_BLACK uri.example. A 2\n"
    )
    good, bad = (own["codes"][0]["points"] for own in result.settings["dns"]["lists"])
    assert good < -1 and bad > 1
    assert "never asked" not in causes(result)


def test_what_holds_for_all_links_and_blocked_addresses_is_said_once(tmp_path):
    (tmp_path / "local.cf").write_text("blacklist_from *@a.example\nblacklist_uri_host a.example\n")
    output = run("import-spamassassin", tmp_path / "local.cf", "-o", tmp_path).output
    assert output.count("Resent-From") == output.count("redirector") == 1


def test_skipped_domains_can_be_cleared(imported):
    result = imported(
        "uridnsbl_skip_domain a.example b.example\nclear_uridnsbl_skip_domain A.example"
    )
    assert result.settings["dns"] == {"skip_domains": ["b.example"]}


def test_a_plugins_lines_count_only_where_it_is_loaded(imported, tmp_path):
    text = (
        "ifplugin Mail::SpamAssassin::Plugin::DCC\nrequired_score 2\nelse\nrequired_score 3\nendif"
    )
    assert imported(text).settings == {"threshold": 3}
    (tmp_path / "v310.pre").write_text("loadplugin Mail::SpamAssassin::Plugin::DCC\n")
    assert imported(text).settings == {"threshold": 2}


def test_imported_lists_are_asked_and_their_answers_read(imported, tmp_path):
    result = imported(r"""
        header CSS eval:check_rbl_sub('a-lastexternal', '127.0.0.3')
        header __A eval:check_rbl('a-lastexternal', 'bl.example.')
        header ANY eval:check_rbl('b-lastexternal', 'bl.example.')
        header XBL eval:check_rbl('c-lastexternal', 'bl.example.', '^127\.0\.0\.[4-7]$')
        header BIT eval:check_rbl('d-lastexternal', "bl.example.", 2)
        urirhssub BLACK uri.example. A 2
        body BLACK eval:check_uridnsbl('BLACK')
        body GREY eval:check_uridnsbl('GREY')
        urirhssub GREY uri.example. A 0x4
        urirhssub RANGE uri.example. A 127.0.0.8-127.0.0.12
        urirhssub MASKED uri.example. A 127.0.0.8/255.255.255.248
        urirhsbl HOST hosts.example. A
        tflags HOST notrim
    """)
    write(result, tmp_path, False)
    assert len(config.load(tmp_path / "config.yaml").dns.lists) == 3
    with DnsServer() as server:
        for name in ("2.0.0.127.bl", "test.uri", "test.hosts", "www.shop.example.hosts"):
            server.add(f"{name}.example", "A", "127.0.0.2")
        server.add("34.216.184.93.bl.example", "A", "127.0.0.3")
        server.add("shop.example.uri.example", "A", "127.0.0.14")
        raw = arrived(mail(body="http://www.shop.example/\r\n"), "93.184.216.34")
        names = found(server, raw, dns=yaml.safe_dump(result.settings["dns"]))
    assert set(filter(str.isupper, names)) == {
        "CSS",
        "ANY",
        "BIT",
        "BLACK",
        "GREY",
        "MASKED",
        "HOST",
    }


def test_a_subscription_key_stays_out_of_the_zone(imported):
    result = imported("header A eval:check_rbl('a-lastexternal', 'k3y.zen.dq.spamhaus.net.')")
    (own,) = result.settings["dns"]["lists"]
    assert (own["key"], own["zone"]) == ("k3y", "zen.dq.spamhaus.net")


def test_a_long_list_of_hosts_loads(imported):
    result = imported("".join(f"blocklist_uri_host shop{n}.example\n" for n in range(500)))
    rules = ruleset("", yaml.safe_dump(result.rules))
    assert hits(rules, url=("http://a.shop499.example/",)) == ["URI_HOST_IN_BLOCKLIST"]
    assert hits(rules, url=("http://shop499.example@a.example/",)) == []


PIECES = [
    *(".", "..", "...", ".+", r"\w", r"\w+", r"\W+", r"\S\S", "[^a]{2}", "a", r"\xC3\xBC"),
    *(r"\xC3[\x80-\xBF]", r"\xC3(?:\xBC|\x9C)", r"\xE2\x82.", r"[\x80-\xFF]{2}", r"[\x80-\xff]+"),
    *(
        r"[\x80-\xFF]{4}",
        r"\xF0\x9F[\x8C-\x9B][\x80-\xBF]",
        r"(?:\xD0[\x90-\xBF])+",
        r"(?:[\xD0\xD1][\x80-\xBF]){4}",
    ),
]


@settings(max_examples=60, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=2),
    st.lists(st.text("aü€я🎁Ж-", max_size=3), min_size=10, max_size=30),
)
def test_a_pattern_matches_the_characters_whose_bytes_it_matched(pieces, texts):
    source = f"<{'x'.join(pieces)}>"
    pattern = perl.read_pattern(f"/{source}/")
    database = open_database(compile_database([(translate(pattern.text, case=True), 0)]))
    for first, second in pairwise(texts):
        text, ends = f"\n<{'x'.join([first, second][: len(pieces)])}>\n".encode(), []
        database.scan(text, lambda *hit, ends=ends: ends.append(hit))
        assert bool(ends) == bool(re.search(source.encode(), text)), (pattern.text, text.decode())


@given(st.lists(st.sampled_from([*PIECES, *"()[]|{}*?\\", r"\xE2", r"\x80", "{0}"]), max_size=5))
def test_any_bytes_are_read_or_refused_with_a_value_error(pieces):
    with contextlib.suppress(ValueError):
        assert isinstance(perl.read_pattern(f"/{''.join(pieces)}/").text, str)
