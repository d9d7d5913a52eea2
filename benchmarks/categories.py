"""The figures of docs/categories.md for a site's own categories.

python -m benchmarks.categories [accuracy] [folders] [cpu] [--development]

`--development` takes the mail on which the classifier and its constants were chosen: other lists,
and the first half of `reviews` split again.
"""

import argparse
import random
import re
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from benchmarks.speed import rig
from spamfilter.config import Config
from spamfilter.daemon.wiring import load_ruleset, make_pipeline
from spamfilter.evaluation.learners import CLASSIFIERS
from spamfilter.facts import Envelope
from spamfilter.features.extract import extract
from spamfilter.features.topic import topic_ids
from spamfilter.message.parse import parse
from spamfilter.models.categoriser import Categoriser
from spamfilter.models.category_fit import Example, fit
from spamfilter.models.classifier import Document
from spamfilter.training import categories
from spamfilter.training.learner import Learner
from testkit import corpora

Scan = Callable[[bytes], tuple[str, ...]]

PARTS = ("accuracy", "folders", "cpu")
OTHER_LISTS = ("fork", "ilug", "rpm-zzzlist", "razor-users", "spamassassin-talk", "exmh-users")
_LIST_ID = re.compile(rb"^list-id:.*?<([\w-]+)", re.I | re.M)
_FOOTER = re.compile(r"\n(?:-- ?\n|_{20}|-{40}|http://xent.com/mailman)")


@cache
def mail(name: str, label: str = "ham") -> list[bytes]:
    """Oldest first. `name` is a corpus, or a list in `spamassassin`."""
    if name in OTHER_LISTS:
        lists = ((_LIST_ID.search(raw), raw) for raw in mail("spamassassin"))
        return [raw for found, raw in lists if found and found[1].decode() == name]
    return [raw for its, raw in labelled(name) if its == label]


@cache
def labelled(name: str) -> list[tuple[str, bytes]]:
    folder = corpora.unpacked(name)
    lines = map(str.split, (folder / "index").read_text().splitlines())
    return [(label, (folder / path).read_bytes()) for label, path in lines]


def body(raw: bytes, footer: bool) -> bytes:
    """Its text alone. A list's footer, which goes with any signature, would name the list."""
    text = parse(raw).text
    return b"\n" + (text if footer else _FOOTER.split(text)[0]).encode(errors="replace")


def lists(names: tuple[str, ...], count: int, footer: bool = False) -> tuple[list, list]:
    piles = [[(name, body(raw, footer)) for raw in mail(name)] for name in names]
    return [it for pile in piles for it in pile[:count]], [
        it for pile in piles for it in pile[count:]
    ]


def tasks(development: bool) -> Iterator[tuple[str, list, list]]:
    reviews = labelled("reviews")
    if development:
        yield "Reviews 1-700, then 701-1,000", reviews[:700], reviews[700:1000]
        yield "3 other lists, 100 bodies each", *lists(OTHER_LISTS[:3], 100)
        yield "6 other lists, 5 bodies each", *lists(OTHER_LISTS, 5)
    else:
        yield "Mood of `reviews`, by halves", reviews[:1000], reviews[1000:]
        yield "3 lists, the first 100 bodies of each", *lists(corpora.LIST_SETS, 100, True)
        yield "The same without footers", *lists(corpora.LIST_SETS, 100)


def teach(folder: Path, examples: list[tuple[str, bytes]]) -> Config:
    """Trains the state in `folder` as `train --category` does."""
    config, files = Config(state_dir=folder / "state"), defaultdict(list)
    for number, (name, raw) in enumerate(examples):
        files[name].append(folder / f"{number}.eml")
        files[name][-1].write_bytes(raw)
    with Learner(config) as learner:
        for name, paths in files.items():
            categories.train(learner, [name], paths)
    return config


@contextmanager
def taught_site(examples: list[tuple[str, bytes]]) -> Iterator[Scan]:
    """Gives a whole scan, which returns the categories."""
    with tempfile.TemporaryDirectory() as scratch:
        config = teach(Path(scratch), examples)
        pipeline = make_pipeline(config, load_ruleset(config))
        yield lambda raw: pipeline.process_offline(raw, Envelope(), "scan").categories


def accuracy(development: bool) -> None:
    print("| Right | Ours |", " | ".join(f"`{name}`" for name in CLASSIFIERS), "|")
    for title, *halves in tasks(development):
        with taught_site(halves[0]) as scan:
            shares = [statistics.mean(it in scan(raw) for it, raw in halves[1])]
        taught, others = ([(it, extract(parse(raw))) for it, raw in half] for half in halves)
        random.Random(0).shuffle(taught)
        for make in CLASSIFIERS.values():
            classifier = make(sorted({it for it, _ in taught}))
            for it, f in taught:
                classifier.learn(Document.of(f.ids, f.terms), [it])
            scores = ((it, classifier.scores(Document.of(f.ids, f.terms))) for it, f in others)
            shares.append(statistics.mean(max(each, key=each.get) == it for it, each in scores))
        print(f"| {title} |", " | ".join(f"{share:.1%}" for share in shares), "|", flush=True)


def folders(development: bool) -> None:
    """One folder is taught a list's mail, and then meets that list's next mail and other ham."""
    names = OTHER_LISTS if development else corpora.LIST_SETS
    strangers = (*mail("shop-ham"), *mail("modern-mixed"), *mail("csdmc2010")[-300:])
    unrelated = [topic_ids(extract(parse(raw))) for raw in strangers]
    ids = {name: [topic_ids(extract(parse(raw))) for raw in mail(name)[:300]] for name in names}
    print("| Moved | The list's next mail | Kindred lists' mail | Unrelated mail |")
    for count in (3, 5, 20, 100):
        filed: tuple[list[bool], ...] = ([], [], [])
        for name in names:
            label = frozenset([name])
            ours = Categoriser(fit([Example(each, label, label) for each in ids[name][:count]]))
            kindred = [each for other in names if other != name for each in ids[other]]
            for results, pile in zip(filed, (ids[name][count:], kindred, unrelated), strict=True):
                results += [bool(ours.categorise(each)) for each in pile]
        print(f"| {count} |", " | ".join(f"{statistics.mean(it):.1%}" for it in filed), "|")


def cpu(development: bool) -> None:
    """A site with 50 categories of 40 examples, beside the same site with none."""
    piles = mail("spamassassin")[:1000] + mail("modern-ham")[:1000]
    sets = mail("spamassassin")[-300:], mail("modern-spam", "spam")[:150]
    print("| More CPU | Plain mail | HTML mail |")
    training = rig.split("spamassassin", rig.Effort(quick=False, peers=False)).training
    with taught_site([]) as bare, rig.site(training) as plain, plain:
        for title, name in (("in one tree", "topic/{0}"), ("in 25 trees", "tree{1}/{0}")):
            examples = [(name.format(at // 40, at // 80), raw) for at, raw in enumerate(piles)]
            with taught_site(examples) as taught:
                more = [f"{_more_cpu(bare, taught, messages):.1%}" for messages in sets]
                print(f"| An untrained scan, {title} |", " | ".join(more), "|", flush=True)
            with rig.site(training) as site:
                teach(site.folder, examples)
                with site:
                    more = [f"{_more_in_daemon(plain, site, messages):.1%}" for messages in sets]
                print(f"| A trained daemon, {title} |", " | ".join(more), "|", flush=True)


def _more_in_daemon(base: rig.Site, other: rig.Site, messages: list[bytes]) -> float:
    """The median of 11 rounds through SMTP."""

    def cpu(site: rig.Site) -> float:
        return site.load("smtp", messages[:50], messages * 2)["cpu_ms_per_message"]

    return statistics.median(cpu(other) / cpu(base) for _ in range(11)) - 1


def _more_cpu(base: Scan, other: Scan, messages: list[bytes]) -> float:
    """The median of 11 rounds, in which the two take turns of 25 messages."""
    ratios = []
    for _ in range(11):
        seconds = {base: 0.0, other: 0.0}
        for turn, at in enumerate(range(0, len(messages), 25)):
            for scan in (base, other) if (turn + len(ratios)) % 2 else (other, base):
                started = time.process_time()
                for raw in messages[at : at + 25]:
                    scan(raw)
                seconds[scan] += time.process_time() - started
        ratios.append(seconds[other] / seconds[base])
    return statistics.median(ratios) - 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[*PARTS, []], help="default: all")
    parser.add_argument("--development", action="store_true")
    options = parser.parse_args()
    for part in options.parts or PARTS:
        globals()[part](options.development)


if __name__ == "__main__":
    main()
