"""The public corpora, which stay outside the project and are unpacked on first use."""

import os
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

ARCHIVES = Path(
    os.environ.get("SPAMFILTER_CORPORA") or Path(__file__).parents[2] / "shared" / "corpora"
)
CACHE = Path(tempfile.gettempdir()) / f"spamfilter-corpora-{os.getuid()}"
MAIL_SETS = ("spamassassin", "csdmc2010", "modern-mixed", "modern-spam", "modern-ham")
LIST_SETS = ("list-driverdev", "list-erofs", "list-linaro")
FORMAT_SETS = ("mail-parser", "ruby-mail", "spf")


def unpacked(name: str) -> Path:
    """The folder of one set. A mail set has an `index`."""
    if not (CACHE / name).exists():
        CACHE.mkdir(exist_ok=True)
        archive = ARCHIVES / f"{'formats' if name in FORMAT_SETS else name}.tar.xz"
        with tarfile.open(archive) as tar, tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            tar.extractall(scratch, filter="data")
            with suppress(OSError):  # another run got there first
                (Path(scratch) / name).rename(CACHE / name)
    return CACHE / name
