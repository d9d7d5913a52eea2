"""What some tests need beyond Python. Without it they skip, except in CI, where they fail."""

import os
import shutil
from pathlib import Path

import pytest

from testkit import corpora


def missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide {what}")
    pytest.skip(f"needs {what}")


def program(name):
    """The path of an installed program."""
    path = shutil.which(name, path=os.environ.get("PATH", "") + ":/usr/sbin:/sbin")
    return Path(path or missing(name))


def root():
    if os.geteuid():
        missing("root")


def corpus(name):
    """The folder of an unpacked corpus, or of `mail-parser`, `ruby-mail` or `spf`."""
    if not corpora.ARCHIVES.is_dir():
        missing(f"the corpora in {corpora.ARCHIVES}")
    return corpora.unpacked(name)
