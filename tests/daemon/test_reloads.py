"""Reloads after the world has changed: an upgrade, a lost socket, a slip in `state_dir`."""

import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import spamfilter
from testkit.daemon import PATIENCE, Daemon, letter, wait_until

RULE = "GIFT:\n  points: 1\n  description: d\n  body: gift\n"


@pytest.mark.parametrize("change", ["a new field", "a new meaning"])
def test_a_reload_between_an_upgrade_and_the_restart_leaves_nothing_stale(
    tmp_path, monkeypatch, change
):
    package = tmp_path / "installed/spamfilter"
    ignored = shutil.ignore_patterns("shipped_rules")
    shutil.copytree(Path(spamfilter.__file__).parent, package, ignore=ignored)
    (package / "shipped_rules").mkdir()
    (package / "shipped_rules/a.yaml").write_text(RULE)
    monkeypatch.chdir(package.parent)  # where `python -m` looks first
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    old, new, rules = {
        "a new field": (
            ("    rules: list[Rule]\n", "_Compiled(merged.rules"),
            ("    version: int\n    rules: list[Rule]\n", "_Compiled(2, merged.rules"),
            2,
        ),
        "a new meaning": (("merged.rules",), ("merged.rules + [_extra(merged.rules[0])]",), 3),
    }[change]
    with Daemon(tmp_path) as daemon:
        source = (package / "ruleload/loader.py").read_text()
        for before, after in zip(old, new, strict=True):
            assert before in source
            source = source.replace(before, after)
        source += "\ndef _extra(rule):\n    return msgspec.structs.replace(rule, name='EXTRA')\n"
        (package / "ruleload/loader.py").write_text(source)
        (package / "shipped_rules/b.yaml").write_text(RULE.replace("GIFT", "PRESENT"))
        assert daemon.reload()
    with daemon:
        assert daemon.metric("spamfilter_rules") == rules
    assert "cached rules" not in daemon.log


def first_words(path, request=b""):
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(PATIENCE)
        client.connect(str(path))
        client.sendall(request)
        return client.recv(4)


def test_a_reload_remakes_socket_files_that_were_deleted_or_replaced(unstarted, tmp_path_factory):
    smtp, http = (tmp_path_factory.mktemp("s") / name for name in ("smtp", "http"))
    unstarted.configure(smtp={"listen": str(smtp)}, http={"listen": str(http)})
    daemon = unstarted.start()
    for replaced in (False, True):
        earlier = set(daemon.children())
        for path in (smtp, http):
            path.unlink()
            if replaced:
                with socket.socket(socket.AF_UNIX) as stale:
                    stale.bind(str(path))
        assert daemon.reload()
        wait_until(lambda earlier=earlier: not earlier & set(daemon.children()))
        assert first_words(smtp) == b"220 "
        assert first_words(http, b"GET /healthz HTTP/1.0\r\n\r\n") == b"HTTP"

    smtp.unlink()
    smtp.write_text("another program's")
    assert not daemon.reload()
    assert daemon.stop() == 0
    assert smtp.read_text() == "another program's" and not http.exists()


def test_a_mistyped_state_dir_fails_a_reload_and_is_named_at_a_start(unstarted, tmp_path):
    state, typo, copy = (tmp_path / name for name in ("state", "stale", "copy"))
    (tmp_path / "ham.eml").write_bytes(letter())
    assert unstarted.run("train", "--ham", tmp_path / "ham.eml").returncode == 0
    shutil.copytree(state, copy)
    daemon = unstarted.start()
    assert "empty state" not in daemon.log

    assert not daemon.reload(state_dir=str(typo))
    assert f"nothing is learned in {typo}" in daemon.log and not typo.exists()
    assert daemon.metric("spamfilter_learned_messages") == 1
    assert daemon.reload(state_dir=str(copy))

    daemon.stop()
    daemon.configure(state_dir=str(typo))
    daemon.start()
    assert f"WARNING starting with a new, empty state in {typo}" in daemon.log
    assert daemon.reload(state_dir=str(state))
    assert not daemon.reload(state_dir=str(typo))  # which now exists


def test_a_trainer_of_its_own_keeps_its_state_too(tmp_path):
    (tmp_path / "ham").mkdir()
    (tmp_path / "ham.eml").write_bytes(letter())
    site = Daemon(tmp_path, learning={"ham": [str(tmp_path / "ham")], "separate_trainer": True})
    assert site.run("train", "--ham", tmp_path / "ham.eml").returncode == 0
    command = [sys.executable, "-m", "spamfilter", "--config", site.config, "trainer"]
    with (
        open(tmp_path / "serve.log", "wb") as log,
        subprocess.Popen(command, stderr=log) as trainer,
    ):
        try:
            wait_until(lambda: "is ready" in site.log)
            site.configure(state_dir=str(tmp_path / "stale"))
            trainer.send_signal(signal.SIGHUP)
            wait_until(lambda: site.log.count("is ready") == 2)
        finally:
            trainer.terminate()
    assert "nothing is learned in" in site.log and not (tmp_path / "stale").exists()
