"""Spam in attachments, honest paperwork, and what reading costs: the tables of docs/attachments.md.

python -m benchmarks.attachments [spam] [honest] [cost]

The trained filter has learned TRAINED_ON, and the spam texts come from other sources.
"""

import atexit
import io
import os
import random
import re
import shutil
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from statistics import median
from unittest.mock import patch

from PIL import Image, ImageDraw

from spamfilter.api import SpamFilter
from spamfilter.attachments.opener import has_files
from spamfilter.message.parse import parse
from testkit import containers
from testkit.containers import CONTAINERS, NOTE, contained, mail
from testkit.corpora import LIST_SETS, MAIL_SETS, unpacked
from testkit.daemon import children, spamfilter
from testkit.paperwork import paperwork

TRAINED_ON = ("spamassassin", "list-erofs")
HELD_OUT = ("scams", "list-driverdev", "modern-mixed", "modern-spam")
TEXTS = 50  # from each source
_NOT_IN_XML = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def corpus(name: str, label: str) -> list[Path]:
    lines = (line.split() for line in (unpacked(name) / "index").read_text().splitlines())
    return [unpacked(name) / line[1] for line in lines if line[0] == label]


@cache
def scanner(trained: bool) -> SpamFilter:
    folder = tempfile.mkdtemp(prefix="attachments-")
    atexit.register(shutil.rmtree, folder)
    config = Path(folder, "config.yaml")
    config.write_text("state_dir: state\ndns: {enabled: false}")
    for name in TRAINED_ON if trained else ():
        spamfilter("train", "--index", unpacked(name) / "index", config=config, check=True)
    return SpamFilter(config)


def flagged(raw: bytes) -> tuple[bool, bool]:
    return scanner(False).scan(raw).spam, scanner(True).scan(raw).spam


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def spam() -> None:
    texts = []
    for name in HELD_OUT:
        found = (parse(path.read_bytes()) for path in corpus(name, "spam"))
        usable = {_NOT_IN_XML.sub("", it.text) for it in found if 200 < len(it.text) < 20_000}
        texts += random.Random(1).sample(sorted(usable), TEXTS)
    in_body = [
        sum(column) for column in zip(*(flagged(mail(body=it)) for it in texts), strict=True)
    ]
    row(f"{len(texts)} spam texts in", "Caught untrained", "Caught trained")
    row("the body", *in_body)
    for name in CONTAINERS:
        verdicts = [flagged(mail(contained(name, text), body=NOTE)) for text in texts]
        caught = [sum(column) for column in zip(*verdicts, strict=True)]
        row(name, *(f"{n} ({n / most:.0%})" for n, most in zip(caught, in_body, strict=True)))


def honest() -> None:
    groups: dict[str, list[bytes]] = {}
    for kind, raw, _ in paperwork(450, seed=3):
        groups.setdefault(f"made: {kind}", []).append(raw)
    for name in (*MAIL_SETS, *LIST_SETS, "shop-ham"):
        found = (path.read_bytes() for path in corpus(name, "ham"))
        groups.setdefault("in the corpora", []).extend(it for it in found if has_files(parse(it)))
    row(
        "Honest mail",
        "Messages",
        "Flagged for a file, untrained",
        "Trained",
        "Flagged anyway",
        "Trained",
    )
    for kind, messages in groups.items():
        blamed, anyway = [0, 0], [0, 0]
        for raw in messages:
            if any(verdicts := flagged(raw)):
                with patch("spamfilter.pipeline.open_files", lambda message: message):
                    unopened = flagged(raw)
                for trained in (False, True):
                    blamed[trained] += verdicts[trained] and not unopened[trained]
                    anyway[trained] += verdicts[trained] and unopened[trained]
        row(kind, len(messages), *blamed, *anyway)


def cost() -> None:
    def seconds() -> float:
        helpers = children(os.getpid(), "spamf-helper")
        spent = sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for pid in helpers)
        return spent / 1e9

    def picture(size: tuple[int, int], kind: str, turn: int) -> bytes:
        drawn = Image.radial_gradient("L").resize(size).convert("RGB")
        ImageDraw.Draw(drawn).text((9, 9), f"{turn} Harlow", "navy", font_size=size[1] // 3)
        drawn.save(file := io.BytesIO(), kind)
        return file.getvalue()

    page = "Boiler service and new valve, with parts and labour as agreed, 1 at $450.00\n" * 40
    url, logo = "https://harlow.example/pay/", picture((300, 100), "PNG", 0)
    kinds = {
        "nothing": None,
        "a PDF page of text": lambda n: containers.pdf(f"{n} {page}"),
        "with a logo": lambda n: containers.pdf(f"{n} {page}", picture=logo),
        "with a logo and a QR code": lambda n: containers.pdf(page, f"{url}{n}", picture=logo),
        "with a drawn QR code": lambda n: containers.pdf(page, f"{url}{n}", drawn=True),
        "a QR code": lambda n: containers.qr(f"{url}{n}"),
        "a new logo": lambda n: picture((300, 100), "PNG", n),
        "a logo seen before": lambda n: logo,
        "a photo of 12 megapixels": lambda n: picture((4000, 3000), "JPEG", n),
        "a Word page": lambda n: containers.docx(f"{n} {page}"),
        "an invitation": lambda n: containers.calendar(f"{n} {page[:400]}"),
    }
    spent: dict[str, list[float]] = {name: [] for name in kinds}
    for turn in range(21):
        for name, make in kinds.items():
            raw = mail(*([("file", containers.UNTYPED, make(turn))] if make else []))
            scanner(True).scan(mail())  # as making the file has emptied the processor's caches
            helper, own = seconds(), time.process_time()
            scanner(True).scan(raw)
            spent[name].append(time.process_time() - own + seconds() - helper)
    row("Attached", "CPU ms a message, the helper's included")
    for name, times in spent.items():
        row(name, f"{median(times) * 1000:.1f}")


if __name__ == "__main__":
    for table in (spam, honest, cost):
        if table.__name__ in sys.argv or len(sys.argv) == 1:
            table()
            print()
