from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.errors import SpamfilterError
from spamfilter.message.parse import parse
from spamfilter.rules import meta_parser
from spamfilter.rules.examples import compose
from spamfilter.rules.rule import Example
from testkit.rules import hits, ruleset


def rule(name, keys):
    return f"{name}: {{points: 1, description: d, {keys}}}\n"


@pytest.mark.parametrize(
    ("keys", "hit", "miss"),
    [
        ("body: free gift", {"body": "FREE \n\t gift"}, {"subject": "free", "body": "gift"}),
        ("body: free gift", {"subject": "Free gift"}, {"html": "<!-- free gift -->x"}),
        ("body: free gift", {"body": "fr\u200bee\xa0𝐠𝐢𝐟𝐭"}, {"body": "free-gift"}),
        ("body: café", {"body": "CAFE\u0301"}, {"body": "cafe"}),
        ("body: WIN, case: true", {"body": "WIN"}, {"body": "win"}),
        ("raw: '<form\\s+action'", {"html": "<FORM\naction=x>"}, {"html": "form action"}),
        ("header: {Subject: ^é}", {"subject": "=?utf-8?q?=C3=89?="}, {"subject": "aé"}),
        ("header: {any: '^x-a: b$'}", {"headers": {"X-A": "b"}}, {"subject": "x-a: b"}),
        ("header: {x-a: '^'}", {"headers": {"X-A": "b"}}, {}),
        ("header: {from.name: ^bank$}", {"sender": "Bаnk <a@b.example>"}, {"sender": "bank@b.org"}),
        ("header: {reply-to.address: ^a@}", {"reply_to": "X <a@b.org>"}, {"sender": "a@b.org"}),
        ("header: {to.address: ^a@}", {"headers": {"Cc": "a@b.org"}}, {"to": "ba@b.org"}),
        (
            "header: {from.address: ^a@bank}",
            {"sender": "a@bank.example"},
            {"headers": {"from.address": "a@bank.example"}},
        ),
        (
            "header: {from.address: ^a@bank}",
            {"sender": "a@bank.example"},
            {"sender": "=?utf-8?q?x=0Afrom.address:_a@bank?= <b@c.example>"},
        ),
        ("missing: Date", {"headers": {"Date": ""}}, {}),
        ("url: '\\.zip$'", {"url": ("http://a.example/b.zip",)}, {"body": "see b.zip"}),
        ("attachment: '\\.exe$'", {"attachment": ("a.zip/b.EXE",)}, {"attachment": ("exe.txt",)}),
        ("feature: ['spf:fail']", {"signs": ["spf:fail"]}, {"signs": ["spf:pass"]}),
        ("when: 'not spf:pass'", {}, {"signs": ["spf:pass"]}),
        ("body: x1, when: 'not spf:pass'", {"body": "x1"}, {"body": "x1", "signs": ["spf:pass"]}),
        (
            "body: x1, when: 'spf:pass'",
            {"body": "x1", "signs": ["spf:pass"]},
            {"signs": ["spf:pass"]},
        ),
    ],
)
def test_each_kind_sees_its_own_view(keys, hit, miss):
    rules = ruleset(rule("A", keys))
    assert (hits(rules, **hit), hits(rules, **miss)) == (["A"], [])


def test_combining_rules_build_on_each_other_in_any_order_and_parts_stay_unlisted():
    rules = ruleset(
        rule("TOP", "when: MIDDLE and not __C")
        + rule("MIDDLE", "when: 'at least 2 of (__A, __B, __C)'")
        + "__A: {body: aa}\n__B: {body: bb}\n__C: {body: cc}\n"
    )
    assert hits(rules, body="aa") == []
    assert hits(rules, body="aa bb") == ["MIDDLE", "TOP"]
    assert hits(rules, body="aa cc") == ["MIDDLE"]
    assert set(rules.rules) == {"TOP", "MIDDLE"}


def test_a_rule_that_is_off_counts_as_not_hit_however_it_was_found():
    shipped = rule("A", "body: aa, feature: ['spf:fail'], missing: Date") + rule("B", "when: not A")
    rules = ruleset(shipped, "A: 0")
    assert hits(rules, ["spf:fail"], body="aa", headers={"Date": ""}) == ["B"]


def test_a_name_counts_each_time_that_a_condition_has_it():
    rules = ruleset(
        "__A: {body: aa}\n"
        + rule("TWICE", "when: 'at least 2 of (__A, __A, spf:fail)'")
        + rule("NEVER", "when: __A and not __A")
        + rule("ALWAYS", "when: __A or not __A")
    )
    assert hits(rules, body="aa") == ["ALWAYS", "TWICE"]
    assert hits(rules, ["spf:fail"]) == ["ALWAYS"]


def test_a_hit_shows_what_it_matched_and_a_combining_rule_borrows_it():
    rules = ruleset(rule("A", "body: '\\bfree gift\\b'") + rule("B", "when: A"))
    message = parse(compose(Example(body="word " * 99 + "a FREE gift now " + "word " * 99)))
    first, second = rules.match(message, {})
    assert "a FREE gift now" in first.excerpt
    assert len(first.excerpt) <= 80
    assert second.excerpt == first.excerpt


def test_the_local_folder_adds_replaces_rescores_and_disables():
    shipped = "".join(rule(name, "body: old") for name in "ABCD") + rule("E", "when: C")
    local = "A: 2.5\nC: {points: 0}\nGONE: 3\n" + rule("B", "body: new") + rule("F", "when: A")
    rules = ruleset(shipped, local)
    assert hits(rules, body="old") == ["A", "D", "F"]
    assert hits(rules, body="new") == ["B"]
    assert rules.rules["A"].points == 2.5
    assert rules.fixed == {"A", "B", "F"}


def test_a_pattern_that_would_backtrack_for_ever_just_misses():
    rules = ruleset(rule("A", "body: '(a+)+b'"))
    assert hits(rules, body="a" * 30_000) == []


def test_threads_can_share_a_ruleset():
    rules = ruleset(rule("A", "body: gift"))
    message = parse(compose(Example(body="word " * 5000 + "gift")))
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: len(rules.match(message, {})), range(200))) == {1}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (rule("PRIZE", "body: x") + rule("B", "when: PRISE"), r":2: B: .*mean 'PRIZE'"),
        (rule("A", "when: B") + rule("B", "when: A"), r":\d: .*itself: . -> . -> ."),
        (rule("A", "when: A && A"), ":1: A: when: '&' is no operator"),
        (rule("A", "when: __import__('os')"), ":1: A: when: expected"),
        (rule("A", "when: 'at least 2 of (A)'"), "can never hold"),
        (rule("A", f"when: {'(' * 999}"), "nested more than"),
        (rule("A", "feature: ['spf:fial']"), ":1: A: .*mean 'spf:fail'"),
        (rule("A", "header: {from.adress: x}"), "mean 'from.address'"),
        (rule("A", "bdy: x"), ":1: .*mean 'body'"),
        (rule("lower", "body: x"), ":1: 'lower' is no rule name"),
        ("A: {body: x}", "needs both points and a description"),
        ("A: {points: 1, description: d}", "looks for nothing"),
        ("__A: {points: 1, body: x}", "a part scores nothing"),
        ("__A:\n  body:\n  - x\n  - a(?!b)\n", ":4: __A: pattern .*look-ahead"),
        ("__A:\n  body:\n  - a.{40000}b\n  - x\n", ":3: __A: the pattern cannot be compiled"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_bad_rule_is_named_with_its_line(text, complaint):
    with pytest.raises(SpamfilterError, match=complaint):
        ruleset(text)


EXPRESSIONS = st.recursive(
    st.sampled_from("ABCD").map(lambda name: (name, name)),
    lambda inner: st.one_of(
        inner.map(lambda a: (f"not {a[0]}", f"not {a[1]}")),
        inner.map(lambda a: (f"({a[0]})", f"({a[1]})")),
        st.builds(
            lambda a, word, b: (f"{a[0]} {word} {b[0]}", f"{a[1]} {word} {b[1]}"),
            inner,
            st.sampled_from(["and", "or"]),
            inner,
        ),
        st.builds(
            lambda need, terms: (
                f"at least {need} of ({', '.join(term[0] for term in terms)})",
                f"(sum([{', '.join(term[1] for term in terms)}]) >= {need})",
            ),
            st.integers(1, 3),
            st.lists(inner, min_size=3, max_size=4),
        ),
    ),
    max_leaves=10,
)


@given(EXPRESSIONS, st.sets(st.sampled_from("ABCD")))
def test_a_condition_means_what_python_would_and_is_woken_whenever_it_holds(texts, hit):
    condition = meta_parser.parse(texts[0])
    bits = {"A": 1, "B": 2, "C": 4, "D": 8}
    holds = condition.gate(bits).holds(sum(bits[name] for name in hit))
    assert holds == eval(texts[1], {name: name in hit for name in "ABCD"})
    if holds and (triggers := condition.triggers()) is not None:
        assert hit.intersection(triggers)
