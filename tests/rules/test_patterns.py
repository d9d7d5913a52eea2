import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from spamfilter.rules.hyperscan.databases import compile_database, open_database
from spamfilter.rules.hyperscan.translate import translate
from spamfilter.rules.targets import caseless


def matcher(pattern, **options):
    database = open_database(compile_database([(translate(pattern, **options), 0)]))

    def matches(text):
        view, found = f"\n{text}\n".encode(), []
        database.scan(
            view if options.get("case") or options.get("raw") else caseless(view),
            lambda *_: found.append(1),
        )
        return bool(found)

    return matches


@pytest.mark.parametrize(
    ("pattern", "hits", "misses"),
    [
        (r"\bécrit\b", ["il ÉCRIT.", "écrit", "«écrit»", "“écrit”"], ["décrit", "écrité"]),
        (r"\bcon\b", ["con", "🎁con🎁", "中con"], ["conçu", "écon"]),
        (r"\bприз\b", ["Ваш ПРИЗ!"], ["призрак", "сюрприз"]),
        (r"\bcon\b.{0,20}\btu\b", ["con tu", "con, y tu", "con — tu"], ["conçu tu", "con vêtu"]),
        (r"\bваш\b.{0,20}\bприз\b", ["ваш приз", "ваш новый приз"], ["ваша приз", "ваш сюрприз"]),
        (r"ваш.{0,20}\bприз", ["ваша приз"], ["ваш сюрприз"]),
        (r"payé\b.{0,9}x", ["payé x"], ["payée x"]),
        (r"(\bfoo|bar\b) x|\bçà", ["foo x", "abar x", "çà"], ["afoo x", "deçà"]),
        (r"pay\b.{0,9} now|fee\b.*\$", ["pay now", "fee$"], ["pays now"]),
        ("straße", ["STRASSE", "Straße"], ["strase"]),
        ("gr[oö][sß]e", ["größe", "GRÖSSE"], ["gruße"]),
        ("κωδικός", ["ΚΩΔΙΚΌΣ"], ["κωδικ"]),
        ("şifreniz sıfırlandı", ["ŞİFRENİZ SIFIRLANDI"], ["şifreniz"]),
        ("l'accès", ["L’accès"], ["laccès"]),
        ("^é?t.$", ["été", "t€"], ["étéé", "eté"]),
        ("^[А-Я]+$", ["привет"], ["привет x"]),
        ("[^é]x", ["èx"], ["éx", "Éx"]),
        (r"[\u4e00-\u9fa5]{2}", ["发票"], ["发", "ひら"]),
        (r"\w+x", ["éx"], ["“x", " x"]),
        (r"\W+x", ["“x"], ["éx"]),
        (r"\w+\W+free", ["café—free", "é free"], ["caféfree"]),
        (r"(\W+|-a)$", ["ж!", "ж…"], ["ж", "中"]),
        (r"x[^a]+[^b]+y", ["xéЖy"], ["xéy", "x€y"]),
        (r"^\S+\bwin", ["re:win", "«win"], ["darwin"]),
        (r"\b(\$|usd)5", ["a $5", "usd5"], ["a$5", "ausd5"]),
        (r"a\s+b|a[^x]b", ["a b"], ["a\nb"]),
        (r"\b\d+ ?(eur|€)\b", ["5 €", "5eur"], ["5 euro"]),
        (r"(^|@)a\.example$", ["a.example", "x@a.example"], ["ba.example", "a.example.org"]),
    ],
)
def test_patterns_read_as_people_mean_them_in_any_script(pattern, hits, misses):
    matches = matcher(pattern)
    assert [text for text in hits + misses if matches(text)] == hits


def test_a_field_pattern_stays_within_its_field():
    matches = matcher(r"^re\b|\bwin[^.]*now$", field="subject")
    assert matches("to: x\nsubject: Re: lunch")
    assert matches("subject: win it now\nto: x")
    assert not matches("subject: more re")
    assert not matches("x-subject: re")
    assert not matches("subject: win\nto: now")
    assert not matches("subject: \nwin now")


def test_case_counts_when_asked():
    matches = matcher("[A-ZÉ]{4}", case=True)
    assert matches("ÉTAT")
    assert not matches("État")


@pytest.mark.parametrize(
    ("pattern", "advice"),
    [
        ("a(?!b)", "__A and not __B"),
        ("(?<=a)b", "__A and __B"),
        (r"(a)\1", "Spell out"),
        ("a*|b", r"Write \+"),
        ("\bword", "single quotes"),
        ("(a", "not a regular expression"),
        ("(ab|c){9999}", "too often"),
        ("win $100", r"\\\$"),
        ("[[:alpha:]]", "POSIX"),
        ("(?-i:A)", "case: true"),
        (r"a\nb", "Write a space"),
        ("(" * 2000 + "a" + ")" * 2000, "nested too deeply"),
    ],
    ids=lambda value: value[:12],
)
def test_what_cannot_run_says_what_to_write(pattern, advice):
    with pytest.raises(ValueError, match=advice):
        translate(pattern)


ATOMS = st.sampled_from([*"aBéЖ€ .", r"\w", r"\W", r"\d", "[aé]", "[^a]", "[^Ж]", "[а-я]"])
PIECES = st.recursive(
    ATOMS,
    lambda inner: st.one_of(
        st.builds("{}{}".format, inner, inner),
        st.builds("({}|{})".format, inner, inner),
        st.builds("({}){}".format, inner, st.sampled_from(["?", "{2}", "{1,3}"])),
    ),
    max_leaves=5,
)


@settings(max_examples=150)
@given(
    st.builds("{}{}{}".format, st.sampled_from(["", "^"]), PIECES, st.sampled_from(["", "$"])),
    st.lists(st.text("aAbBéÉжЖ€ 1", max_size=5), min_size=20, max_size=20),
    st.booleans(),
    st.sampled_from([("", False), ("subject", False), ("", True)]),
)
def test_translation_agrees_with_python(pattern, texts, case, place):
    field, raw = place
    assume(not re.search(pattern, ""))
    assume(not (raw and re.search(r"\\W|\[\^", pattern)))  # these match the closing line end
    matches = matcher(pattern, case=case, field=field, raw=raw)
    for text in texts:
        expected = bool(re.search(pattern, text, 0 if case else re.IGNORECASE))
        assert matches(f"{field}: {text}" if field else text) == expected, text


RUNS = st.sampled_from([r"\w+", r"\W+", ".+", "[^a]+", r"\S*", ".{1,3}", ""])
PHRASES = st.sampled_from(["a", "é", "a€", "(a|Ж)", "aéaaéa", "(aaaaaa|é.a)"])


@settings(max_examples=150)
@given(
    st.tuples(RUNS, PHRASES, RUNS, RUNS, PHRASES),
    st.lists(
        st.lists(st.sampled_from([*"aéж€ ", "aéaaéa", "aaaaaa"]), max_size=6).map("".join),
        min_size=40,
        max_size=40,
    ),
)
def test_runs_between_short_and_long_words_agree_with_python(pieces, texts):
    pattern = "".join(pieces)
    matches = matcher(pattern)
    for text in texts:
        assert matches(text) == bool(re.search(pattern, text, re.IGNORECASE)), text


EDGES = st.sampled_from(["", r"\b"])
WORDS = st.sampled_from(["a", "ab?", "(a|b)", "(a|-)b", "a(b|-)", "[ab]+", r"(a\b|b)", r"\d"])
GAPS = st.sampled_from(["", " ", "-?", ".{0,4}", ".{1,5}", ".{2,4}", ".*", "[^-]{0,4}", r"\W+"])


@settings(max_examples=150)
@given(
    st.tuples(EDGES, st.just("a"), EDGES, GAPS, EDGES, WORDS, EDGES, GAPS, st.just("b"), EDGES),
    st.lists(st.text("aabb1 -", min_size=3, max_size=10), min_size=40, max_size=40),
)
def test_word_edges_and_gaps_agree_with_python(pieces, texts):
    pattern = "".join(pieces)
    matches = matcher(pattern + "|z")  # Hyperscan refuses a pattern that can never match
    for text in texts:
        assert matches(text) == bool(re.search(pattern, text)), text


@given(st.text(r"ab\é()[]{}|?*+^$.,-1wb:<=!", max_size=12))
def test_any_text_is_translated_or_refused_with_a_cause(pattern):
    try:
        assert translate(pattern)
    except ValueError as error:
        assert str(error)


@pytest.mark.parametrize(
    ("pattern", "cue", "muted"),
    [
        (r"\byou.{1,3}re our winner", b"winner", b"you"),
        (r"\b(see|get) (\w+ )?(prizes|winnings)|lottery", b"prizes", b"get"),
        (r"^https?://[^/]*\.example\.org/", b"example", b"http"),
    ],
)
def test_common_words_are_no_cue_for_the_search(pattern, cue, muted):
    assert cue in translate(pattern)
    assert muted not in translate(pattern)


def test_muting_does_not_make_a_long_pattern_too_long():
    matches = matcher("|".join(f"hello\\d{number:06}" for number in range(560)))
    assert matches("hello7000559")
    assert not matches("hello7000560")
