"""The public corpora, which stay outside the project and are unpacked on first use."""

import os
import subprocess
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


def extract(archive: Path, folder: Path | str) -> None:
    # Debian 12's Python has no safe way to do this.
    options = ["--no-same-owner", "--no-same-permissions"]
    subprocess.run(["tar", "-xf", archive, "-C", folder, *options], check=True)


def unpacked(name: str) -> Path:
    """The folder of one set. A mail set has an `index`."""
    if not (CACHE / name).exists():
        CACHE.mkdir(exist_ok=True)
        archive = ARCHIVES / f"{'formats' if name in FORMAT_SETS else name}.tar.xz"
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            extract(archive, scratch)
            with suppress(OSError):  # another run got there first
                (Path(scratch) / name).rename(CACHE / name)
    return CACHE / name
