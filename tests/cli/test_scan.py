import gzip
import json

import pytest

from spamfilter.headers import without_verdicts
from testkit.daemon import GTUBE, letter, spamfilter
from testkit.dns import DnsServer

MBOX_LINE = b"From ann@example.org Mon Jan  4 10:00:00 2027\n"


def objects(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_standard_input_comes_back_with_only_the_verdict_changed():
    mail = MBOX_LINE + letter(GTUBE + b"\xff\0\nbare")
    done = spamfilter("scan", input=mail.replace(b"To:", b"X-Spam-Status: No\r\nTo:"))
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.startswith(MBOX_LINE + b"X-Spam-Checker-Version: ")
    assert b"\r\nX-Spam-Flag: YES\r\n" in done.stdout and b"Status: No" not in done.stdout
    assert without_verdicts(done.stdout) == mail


def test_json_covers_folders_and_mboxes_and_goes_on_past_a_missing_path(tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/spam").write_bytes(gzip.compress(letter(GTUBE)))
    (tmp_path / "folder/empty").touch()
    (tmp_path / "mbox").write_bytes((MBOX_LINE + letter() + b"\n") * 2)
    done = spamfilter("scan", "--json", "folder", "absent", "mbox", cwd=tmp_path)
    found = objects(done)
    expected = [("folder/spam", True), ("mbox:1", False), ("mbox:2", False)]
    assert [(each["path"], each["spam"]) for each in found] == expected
    for each in found:
        assert each["threshold"] == 5
        assert sum(test["points"] for test in each["tests"]) == pytest.approx(each["score"])
    assert all(test.keys() == {"name", "points", "description"} for test in found[0]["tests"])
    assert done.returncode == 1
    assert done.stderr.decode().splitlines() == [
        "skipped folder/empty: empty",
        "spamfilter: absent: no such file or folder",
    ]


def test_the_envelope_can_be_given_and_nothing_is_recorded(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("state_dir: s\ndns: {enabled: false}\nsenders: {block: [198.51.100.0/24]}\n")
    done = spamfilter("scan", "--json", "--client", "198.51.100.7", input=letter(), config=config)
    assert objects(done)[0]["spam"]
    assert not list(tmp_path.rglob("*.db"))


def test_dns_is_used_only_on_request(tmp_path):
    config = tmp_path / "config.yaml"
    envelope = ["--client", "192.0.2.7", "--helo", "example.org", "--mail-from", "<a@example.org>"]

    def names(*options):
        done = spamfilter("scan", "--json", *envelope, *options, input=letter(), config=config)
        return [test["name"] for test in objects(done)[0]["tests"]]

    with DnsServer() as server:
        server.add("example.org", "TXT", "v=spf1 -all")
        config.write_text(f"state_dir: state\ndns: {{resolvers: ['{server.address}']}}\n")
        assert "SPF_FAIL" not in names() and not server.questions
        assert "SPF_FAIL" in names("--dns")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["mbox"], b"mbox: more than one message. Use --json."),
        (["absent"], b"absent: no such file"),
        (["--client", "mx", "mbox"], b"'mx' is not an IP address"),
        (["--dns", "--json", "mbox"], b"lookups are off"),
    ],
)
def test_an_error_is_one_line(tmp_path, arguments, cause):
    (tmp_path / "mbox").write_bytes((MBOX_LINE + letter() + b"\n") * 2)
    done = spamfilter("scan", *arguments, cwd=tmp_path)
    assert done.returncode and not done.stdout
    assert cause in done.stderr and done.stderr.count(b"\n") == 1
