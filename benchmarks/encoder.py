"""The filter with and without the encoder: the tables of docs/encoder.md.

python -m benchmarks.encoder [accuracy|trained|speed] [--encoder NAME] [--state DIR] [--no-peers]
"""

import argparse
import shutil
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from statistics import mean

from msgspec import structs

from benchmarks.accuracy_peers import messages
from benchmarks.peers import filters
from benchmarks.peers.load import load
from benchmarks.peers.scores import Message
from benchmarks.speed.__main__ import markdown
from benchmarks.speed.rig import Effort, Rows, site, split
from spamfilter import scan
from spamfilter.attachments.opener import read_message
from spamfilter.config import Config
from spamfilter.encoder.fetch import fetch
from spamfilter.encoder.files import SUGGESTED, EncoderFiles
from spamfilter.evaluation.learners import ExaminedMessage, FilterTrial
from spamfilter.evaluation.measure import examiner
from spamfilter.models.ensemble import Model
from spamfilter.models.settings import ModelSettings
from testkit import corpora
from testkit.daemon import wait_until

SPAM_SETS = ("list-erofs", "scams", "list-driverdev", "list-linaro", "modern-mixed")
OTHER_HAM = (*corpora.LIST_SETS, "spamassassin", "csdmc2010", "modern-ham")
CASES = Path(__file__).parents[1] / "tests/cases/ham"


def mail(label: str, *sets: str) -> list[Message]:
    return [message for name in sets for message in messages(name) if message.label == label]


def examining(files: EncoderFiles, learns: bool) -> Callable[[bytes], scan.Evidence]:
    settings = ModelSettings(encoder=files.name)
    examine = examiner(Config(state_dir=files.state_dir, model=settings), learns)
    return lambda raw: examine(read_message(raw))


def shares(found: Sequence[scan.Evidence], model: Model) -> tuple[float, float, float]:
    """Those asked about, flagged without the encoder, and flagged with it."""
    bare = [structs.replace(it, facts=structs.replace(it.facts, reading=None)) for it in found]
    before, after = ([scan.weigh(it, model, 5.0, 0) for it in some] for some in (bare, found))
    asked = mean(it.in_doubt for it in before)
    return asked, mean(it.spam for it in before), mean(it.spam for it in after)


def accuracy(files: EncoderFiles, _: Effort) -> Rows:
    yield ["Untrained", "Messages", "Asked about", "Flagged without", "Flagged with"]
    examine, model, caught = examining(files, learns=False), Model(ModelSettings()), []
    for name in SPAM_SETS:
        found = [examine(message.read()) for message in mail("spam", name)]
        caught.append(shares(found, model))
        yield [f"Spam in `{name}`", f"{len(found):,}", *(f"{x:.0%}" for x in caught[-1])]
    yield ["Their mean", "", *(f"{mean(column):.1%}" for column in zip(*caught, strict=True))]
    for name, reads in {
        "Commercial ham": [it.read for it in mail("ham", "shop-ham", "modern-mixed")],
        "Other ham": [it.read for it in mail("ham", *OTHER_HAM)],
        "`tests/cases/ham`": [path.read_bytes for path in CASES.glob("*.eml")],
    }.items():
        found = [examine(read()) for read in reads]
        yield [name, f"{len(found):,}", *(f"{x:.2%}" for x in shares(found, model))]


def trained(files: EncoderFiles, _: Effort) -> Rows:
    """Learns the older half of a set, and scores the rest."""
    yield ["Trained on half of", "Mail", "Asked about", "Flagged without", "Flagged with"]
    examine = examining(files, learns=True)
    evidence = cache(lambda message: examine(message.read()))
    for name in ("list-erofs", "list-linaro"):
        every, trial = messages(name), FilterTrial(ModelSettings(), 5.0)
        for time, message in enumerate(every[: len(every) // 2]):
            found = evidence(message)
            trial.learn(ExaminedMessage("", (message.label,), time, found.message.identity, found))
        trial.settle()
        rest = every[len(every) // 2 :]
        for title, some in {
            "Its spam": [message for message in rest if message.label == "spam"],
            "Its ham": [message for message in rest if message.label == "ham"],
            "Commercial ham": mail("ham", "shop-ham", "modern-mixed"),
        }.items():
            figures = shares([*map(evidence, some)], trial.model)
            yield [f"`{name}`", title, *(f"{x:.1%}" for x in figures)]


def speed(files: EncoderFiles, effort: Effort) -> Rows:
    yield ["Trained on", "Filter", "Asked about", "CPU a message", "Memory"]
    form = "{cpu_ms_per_message:.2f} ms|{pss_mib:.0f} MiB"
    for name in ("spamassassin", "csdmc2010", "modern-mixed"):
        some = split(name, effort)
        with site(some.training) as ours, ours:
            figures = ours.load("smtp", some.warmup, some.timed)
        yield [f"`{name}`", "Without the encoder", "", *form.format(**figures).split("|")]
        with site() as ours:
            ours.configure(model={"encoder": files.name})
            own = files._replace(state_dir=Path(ours.settings["state_dir"]))
            shutil.copytree(files.folder, own.folder, ignore=shutil.ignore_patterns("socket"))
            ours.train(some.training)
            with ours:
                wait_until(lambda: " is in use" in ours.log)
                counter = "spamfilter_encoder_readings_total"
                ours.load("smtp", [], some.warmup)
                before = ours.metric(counter)
                figures = ours.load("smtp", [], some.timed)
                assert ours.metric(counter) == ours.metric(counter, result="answered")
                asked = (ours.metric(counter) - before) / len(some.timed)
        yield ["", "With it", f"{asked:.1%}", *form.format(**figures).split("|")]
        if effort.peers:
            with filters.rspamd() as peer:
                peer.train(some.training)
                figures = load("rspamd", peer.port, peer.pids, some.warmup, some.timed)
            yield ["", "Rspamd", "", *form.format(**figures).split("|")]


def main() -> None:
    sections = {"accuracy": accuracy, "trained": trained, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("section", nargs="?", choices=sections)
    parser.add_argument("--encoder", default=SUGGESTED, help="a hub name, or an absolute path")
    state = Path.home() / ".cache/spamfilter-benchmark"
    parser.add_argument("--state", type=Path, default=state, help="where the encoder is kept")
    parser.add_argument("--no-peers", action="store_true", help="leave Rspamd out")
    options = parser.parse_args()
    files = EncoderFiles(options.state, options.encoder)
    fetch(files, again=False)
    for name in [options.section] if options.section else sections:
        print(markdown(sections[name](files, Effort(False, not options.no_peers))), flush=True)


if __name__ == "__main__":
    main()
