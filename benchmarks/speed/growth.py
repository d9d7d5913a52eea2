"""How the cost grows with the size of a message, and with the size of the model."""

import json
import random
import tempfile
from itertools import pairwise, product
from pathlib import Path

from benchmarks.speed import mail
from benchmarks.speed.commands import one_off, seconds
from benchmarks.speed.rig import Effort, Rows, compared, site, split

KINDS = (mail.text, mail.html, mail.attachment, mail.document)
SMALLEST = (2_500, 10_000)  # bytes
STEPS = {1: 400, 10: 150, 100: 30, 1000: 8, 10_000: 2}  # times the smallest, and messages
MODELS = (100_000, 1000)


def message_size(effort: Effort) -> Rows:
    yield ["CPU a message, SMTP", "Size", *(f"× {times:,}" for times in STEPS), "Steepest step"]
    real, choose = split("spamassassin", effort), random.Random(2)
    with site(real.training) as ours, ours:
        ours.load("smtp", [], real.warmup)
        for kind, least in product(KINDS, SMALLEST):
            costs = []
            for times, count in STEPS.items():
                size = min(least * times, 100_000) if effort.quick else least * times
                timed = mail.generated(kind, size, effort.of(count), choose)
                costs.append(ours.load("smtp", [], timed, connections=1)["cpu_ms_per_message"])
            step = max(large / small for small, large in pairwise(costs))
            cells = [f"{cost:,.1f} ms" for cost in costs]
            yield [kind.__name__, f"{least / 1000:g} KB", *cells, f"{step:.1f} times"]


def model_size(effort: Effort) -> Rows:
    counts = [effort.of(count) for count in MODELS]
    yield ["Model of", *(f"{count:,} messages" for count in counts), "Ratio"]
    with tempfile.TemporaryDirectory(prefix="speed-") as folder:
        lessons = mail.variants(max(counts), Path(folder))
        large, small = (_with_model(lessons[:count], effort) for count in counts)
    for (title, form), figure in large.items():
        yield [title, *compared(figure, small[title, form], form)]


def _with_model(lessons: list[mail.Message], effort: Effort) -> dict[tuple[str, str], float]:
    real, each = split("spamassassin", effort), 1000 / len(lessons)
    with site() as ours:
        trained = ours.train(lessons)
        assert sum(json.loads(trained.output)["total"].values()) == len(lessons)
        evaluated = ours.cost("evaluate", "--json", "--index", ours.index(lessons))
        assert json.loads(evaluated.output)["learned"] == len(lessons)
        started = seconds(ours.start)
        try:
            figures = ours.load("smtp", real.warmup, real.timed)
        finally:
            ours.stop()
        return {
            ("SMTP, CPU a message", "{:.2f} ms"): figures["cpu_ms_per_message"],
            ("Memory of the daemon", "{:.0f} MiB"): figures["pss_mib"],
            ("Tables", "{:.0f} MB"): (ours.folder / "state" / "tables").stat().st_size / 1e6,
            ("Start of `serve`", "{:.2f} s"): started,
            ("One-off `scan`", "{:.2f} s"): one_off(ours, real.timed, effort),
            ("`train`, CPU a message", "{:.2f} ms"): trained.cpu * each,
            ("`train`, memory of the learner", "{:.0f} MiB"): trained.peak_mb,
            ("`evaluate`, CPU a message", "{:.2f} ms"): evaluated.cpu * each,
            ("`evaluate`, memory of the learner", "{:.0f} MiB"): evaluated.peak_mb,
        }
