"""The recipes of docs/headers.md, as printed, on the real programs."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from spamfilter import headers
from spamfilter.verdict import Hit, Verdict
from testkit import needs
from testkit.daemon import GTUBE, letter
from testkit.sieve import filed_by

PAGE = (Path(__file__).parents[1] / "docs/headers.md").read_text()
FORGED = b"X-Spam-Flag: YES\nX-Spam-Status: Yes\nX-Spam-Level: ************\nSubject: a\n\nb\n"
# (recipe, score, whether it goes to Junk)
CASES = [(0, -12.5, False), (0, 4.96, False), (0, 5.0, True)]
CASES += [(1, -12.5, False), (1, 9.9, False), (1, 10.0, True), (1, 1000.0, True)]


def recipes(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def scored(score):
    verdict = Verdict(score, 5.0, (Hit("BAYES_50", score, "A test"),))
    return headers.stamp(FORGED, headers.verdict_fields(verdict, "mx"))


@pytest.mark.parametrize(("recipe", "score", "junked"), CASES)
def test_sieve(recipe, score, junked):
    assert filed_by(recipes("sieve")[recipe], scored(score)) == ["Junk" if junked else "INBOX"]


def procmail(folder, recipe, mail):
    """The folder in which `mail` ends up."""
    (folder / "rc").write_text(
        f"MAILDIR={folder}\nDEFAULT={folder}/inbox/\nPATH={Path(sys.executable).parent}:/bin\n"
        f"SPAMFILTER_CONFIG={os.environ['SPAMFILTER_CONFIG']}\n{recipe}"
    )
    subprocess.run([needs.program("procmail"), "-m", folder / "rc"], input=mail, check=True)
    (delivered,) = folder.glob("*/new/*")
    return delivered.parents[1].name


@pytest.mark.parametrize(("recipe", "score", "junked"), CASES)
def test_procmail(tmp_path, recipe, score, junked):
    folder = procmail(tmp_path, recipes("procmail")[recipe], scored(score))
    assert folder == (".Junk" if junked else "inbox")


@pytest.mark.parametrize(("body", "folder"), [(b"Noon?", "inbox"), (GTUBE, ".Junk")])
def test_procmail_runs_the_scan(tmp_path, body, folder):
    filing, _, scanning = recipes("procmail")
    mail = b"From ann@example.org Mon Jan  4 10:00:00 2027\nX-Spam-Status: Yes\n" + letter(body)
    assert procmail(tmp_path, scanning + filing, mail.replace(b"\r\n", b"\n")) == folder
