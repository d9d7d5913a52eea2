import json
import os
import subprocess
import sys

import pytest

from testkit.lessons import mail

# The real command line, with the system's two places in the test's folder.
MAIN = """
from pathlib import Path
from spamfilter import cli, config
config.SYSTEM_FILE, config.SYSTEM_STATE = Path.cwd() / "etc.yaml", Path.cwd() / "var"
cli.main()
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "1.eml").write_bytes(mail(1))
    env = {**os.environ, "SPAMFILTER_CONFIG": "", "XDG_STATE_HOME": str(tmp_path / "home")}

    def run(line):
        command = [sys.executable, "-c", MAIN, *line.split()]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


def test_each_command_that_writes_says_that_the_state_is_private(run, tmp_path):
    lines = ["train -q --ham 1.eml", "backup b", "forget 1.eml", "restore --force b", "rebuild"]
    for line in [*lines, "dashboard --token"]:
        done = run(line)
        assert done.returncode == 0, done.stderr
        assert f"no settings file, so the state is {tmp_path}/home/spamfilter. " in done.stderr
        assert "private state" in done.stderr and "does not use it" in done.stderr
    assert run("train --ham absent").stderr.count("\n") == 1


def test_settings_without_a_state_dir_are_no_help(run, tmp_path):
    (tmp_path / "etc.yaml").write_text("threshold: 5\n")
    assert "private state" in run("train -q --ham 1.eml").stderr
    (tmp_path / "var").mkdir()
    assert run("train -q --ham 1.eml").stderr == ""
    (tmp_path / "etc.yaml").unlink()
    assert f"the state is {tmp_path}/var. A daemon whose" in run("train -q --ham 1.eml").stderr


def test_train_says_where_it_learned(run, tmp_path):
    (tmp_path / "etc.yaml").write_text("state_dir: chosen\n")
    done = run("train -q --ham 1.eml")
    assert f"The state is in {tmp_path}/chosen.\n" in done.stdout and not done.stderr
    assert json.loads(run("train --json --ham 1.eml").stdout)["state_dir"] == f"{tmp_path}/chosen"
