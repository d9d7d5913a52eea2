"""The daemon beside another filter, on the same mail after the same training."""

from benchmarks.peers import filters
from benchmarks.peers.load import load
from benchmarks.peers.scores import spread
from benchmarks.speed.rig import Effort, Rows, compared, site, split

SETS = ("spamassassin", "csdmc2010", "modern-mixed", "modern-spam", "list-erofs")
FIGURES = {
    "cpu_ms_per_message": ("CPU a message", "{:.2f} ms"),
    "messages_per_s": ("Messages a second", "{:,.0f}"),
    "p99_ms": ("p99", "{:,.1f} ms"),
    "pss_mib": ("Memory", "{:.0f} MiB"),
}
ALONE = {
    "cpu_ms_per_message": FIGURES["cpu_ms_per_message"],
    "p50_ms": ("Median wait", "{:.1f} ms"),
    "p99_ms": FIGURES["p99_ms"],
}
SPAMD_MESSAGES = 300  # SpamAssassin takes about half a minute of CPU for so many


def beside_rspamd(effort: Effort) -> Rows:
    return _race(effort, FIGURES, connections=8)


def one_at_a_time(effort: Effort) -> Rows:
    return _race(effort, ALONE, connections=1)


def _race(effort: Effort, shown: dict[str, tuple[str, str]], **options: int) -> Rows:
    yield ["Set", "Figure", "spamfilter", "Rspamd", "Ratio"]
    for name in SETS:
        mail, theirs = split(name, effort), {}
        with site(mail.training) as ours, ours:
            figures = ours.load("smtp", mail.warmup, mail.timed, **options)
        if effort.peers:
            with filters.rspamd() as peer:
                peer.train(mail.training)
                theirs = load("rspamd", peer.port, peer.pids, mail.warmup, mail.timed, **options)
        for number, (key, (title, form)) in enumerate(shown.items()):
            cells = compared(figures[key], theirs.get(key), form)
            yield ["" if number else f"`{name}`", title, *cells]


def beside_spamassassin(effort: Effort) -> Rows:
    yield ["`spamassassin` set, CHECK", "spamfilter", "SpamAssassin", "Ratio"]
    mail, theirs = split("spamassassin", effort), {}
    timed = spread(mail.timed, SPAMD_MESSAGES)
    with site(mail.training, ["spamd"]) as ours, ours:
        figures = ours.load("spamd", mail.warmup, timed)
    if effort.peers:
        with filters.spamd() as peer:
            peer.train(mail.training)
            theirs = load("spamd", peer.port, peer.pids, mail.warmup, timed)
    for key, (title, form) in FIGURES.items():
        yield [title, *compared(figures[key], theirs.get(key), form)]
