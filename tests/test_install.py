"""The package as users get it, installed and run away from the checkout.

This needs the package index, so it runs in CI or when SPAMFILTER_TEST_INSTALL is set.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from testkit import needs
from testkit.daemon import GTUBE, letter

ROOT = Path(__file__).parents[1]

pytestmark = pytest.mark.skipif(
    not (os.environ.get("CI") or os.environ.get("SPAMFILTER_TEST_INSTALL")),
    reason="set SPAMFILTER_TEST_INSTALL=1 to run it",
)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_demo_and_scan_work_once_installed(tmp_path, source):
    def run(*command, **options):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, **options)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    run(sys.executable, "-m", "venv", "venv")
    pip, program = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/spamfilter"
    if source == "wheel":
        run(pip, "wheel", "--no-deps", ROOT)
        run(pip, "install", *tmp_path.glob("*.whl"))
    else:
        needs.program("git")
        run(pip, "install", f"git+{ROOT.as_uri()}")
    assert b"X-Spam-Status: Yes" in run(program, "demo", "--once")
    assert b"GTUBE" in run(program, "scan", input=letter(GTUBE)).partition(b"From: ")[0]
