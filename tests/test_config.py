from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter import config
from spamfilter.errors import SpamfilterError
from spamfilter.settings.address import Address, Network, within
from spamfilter.settings.yamlfile import YamlFile

CLEAN = "threshold: 6.5\nsmtp:\n  listen: '[::1]:2525'\ndns:\n  enabled: false\n"


def load(tmp_path, text):
    path = tmp_path / "config.yaml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return config.load(path)


def test_every_key_has_a_default(tmp_path):
    loaded = load(tmp_path, "# nothing set\nsmtp:\n")
    assert loaded.threshold == 5.0
    assert str(loaded.smtp.listen) == "127.0.0.1:10025"
    assert str(loaded.smtp.next_hop) == "127.0.0.1:10026"
    assert str(loaded.http.listen) == "127.0.0.1:10030"
    assert loaded.lmtp is None


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(CLEAN.replace("\n", "\r\n"), id="CRLF"),
        pytest.param("\ufeff" + CLEAN, id="BOM"),
        pytest.param(CLEAN.replace("\n", "  \n\n"), id="blank lines"),
        pytest.param(CLEAN.replace("false", "No"), id="another word for false"),
        pytest.param(CLEAN.replace(": ", ":\t"), id="tabs after colons"),
    ],
)
def test_files_as_people_save_them_read_alike(tmp_path, text):
    assert load(tmp_path, text) == load(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("workers: 2\ntreshold: 4\n", ":2: unknown key 'treshold'. Did you mean 'threshold'?"),
        ("smtp:\n  Listen: a:1\n", ":2: smtp: unknown key 'Listen'. Did you mean 'listen'?"),
        ("\nthreshold: 5,0\n", ":2: threshold: '5,0' is not a number such as 2.5"),
        ("threshold: nan\n", ":1: threshold: 'nan' is not a number"),
        ("workers: 0\n", ":1: workers: must be at least 1"),
        ("smtp:\n  next_hop: 10026\n", ":2: smtp.next_hop: '10026' is not HOST:PORT"),
        ("smtp:\n\tlisten: a:1\n", ":2: not valid YAML: indent with spaces, not tabs"),
        ("smtp:\n  listen: [::1]:25\n", ":2: not valid YAML: put quotes around an IPv6 address"),
        ("threshold:\xa04\nworkers: 2\n", ":2: not valid YAML: replace the non-breaking space"),
        ("```yaml\nworkers: 2\n```\n", ":1: not valid YAML: remove the ``` lines"),
        ("threshold: 4\nthreshold: 5\n", ":2: threshold is set twice"),
        ("dns: {enabled: maybe}\n", ":1: dns.enabled: 'maybe' is not true or false"),
        ("model: {selection: chisquare}\n", "Did you mean 'chi-square'?"),
        ("smtp: 3\n", ":1: smtp: expected lines of KEY: VALUE"),
        ("smtp:\n  next_hop: localhost:10025\n", ":2: smtp.next_hop is localhost:10025, where"),
        ("http: {listen: 127.0.0.1:10025}\n", "are both 127.0.0.1:10025"),
        ("rules:\n  local: nowhere\n", ":2: rules.local:"),
        ("a: " + "[" * 30, "nested more than 20 deep"),
        ("# é\n".encode("latin-1"), ":1: not UTF-8 text"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_mistake_names_its_file_and_line(tmp_path, text, complaint):
    with pytest.raises(SpamfilterError) as error:
        load(tmp_path, text)
    assert str(error.value).startswith(str(tmp_path / "config.yaml"))
    assert complaint in str(error.value)


def test_relative_paths_start_from_the_file(tmp_path):
    loaded = load(tmp_path, "state_dir: state\nlearning: {ham: good, spam: [/srv/bad]}\n")
    assert loaded.state_dir == tmp_path / "state"
    assert loaded.rules.local == tmp_path / "rules"
    assert loaded.learning.ham == (str(tmp_path / "good"),)
    assert loaded.learning.spam == ("/srv/bad",)


def test_the_option_outranks_the_environment(monkeypatch):
    monkeypatch.setenv("SPAMFILTER_CONFIG", "/from/environment")
    assert config.find(None) == Path("/from/environment")
    assert config.find(Path("/from/option")) == Path("/from/option")


PIECES = ["smtp", "listen", "threshold", "learning", "ham", "a:1", "1", "&x", "*x", "!!int", "~"]
PIECES += [": ", "\n", "  ", "- ", "[", "]", "{", "}", ",", "'", "\t", "\0", "<<", "? ", "---"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_gives_settings_or_a_complaint(text):
    try:
        assert isinstance(YamlFile(text, "file").convert(config.Config), config.Config)
    except SpamfilterError as error:
        assert str(error).startswith("file:")


@pytest.mark.parametrize("text", ["mx.example.org:25", "[2001:db8::1]:25", "/run/filter.sock"])
def test_an_address_prints_as_it_was_written(text):
    assert str(Address(text)) == text


def test_an_ipv4_client_of_an_ipv6_socket_is_in_its_ipv4_network():
    assert within("::ffff:192.0.2.7", (Network("192.0.2.0/24"),))
    assert not within("::ffff:192.0.3.7", (Network("192.0.2.0/24"),))


@pytest.mark.parametrize(
    "text",
    [
        "dns: {lists: [sesame.zen.dq.spamhaus.net]}",
        "dns: {lists: [{name: sesame.zen.dq.spamhaus.net}]}",
        "dns: {lists: [{name: spamhaus-zen, key:sesame}]}",
        "dns: {lists: [{name: spamhaus-zen, key=sesame}]}",
        "dns: {lists: [{name: spamhaus-zen, key: open sesame}]}",
        "cluster: {redis:redis://:sesame@127.0.0.1/0}",
    ],
)
def test_a_complaint_does_not_repeat_a_secret(tmp_path, text):
    (path := tmp_path / "config.yaml").write_text(text)
    with pytest.raises(SpamfilterError, match=r"config\.yaml:1: ") as caught:
        config.load(path)
    assert "sesame" not in str(caught.value)
