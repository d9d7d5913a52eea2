from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

from spamfilter.cluster.sync import Member
from spamfilter.models.ensemble import Model
from spamfilter.training.publish import Publisher
from testkit.daemon import PATIENCE
from testkit.lessons import held_rebuild, tend_until, vote
from testkit.nodes import published, settle


def test_a_correction_from_elsewhere_does_not_wait_for_a_refit(make, monkeypatch):
    a, b = make("a"), make("b")
    a.apply(map(vote, range(6)))
    settle(a, b)
    a.refit("test")
    with closing(Publisher(partial(Member, b.site))) as publisher:
        with held_rebuild(monkeypatch) as begun:
            b.keep_up()
            tend_until(publisher, begun.is_set)
            for number, spam in ((7, 4), (9, 5)):
                a.apply([vote(number, correction=True)])
                b.keep_up()
                tend_until(publisher, lambda spam=spam: published(b.state_dir).spam == spam)
        tend_until(publisher, lambda: not b.local.lag().rebuild_due)
    assert len(settle(a, b)) == 8


def test_a_correction_on_the_node_that_rebuilds_does_not_wait(make, monkeypatch):
    a, b, beside = make("a"), make("b"), make("a")
    a.apply(map(vote, range(6)))
    settle(a, b)
    refit, seen = Model.rebuild, []

    def correct():
        beside.apply([vote(7, correction=True)])
        beside.publish()
        seen.append((published(a.state_dir).spam, beside.local.lag().changes))

    def slow(settings, ham, spam, *more):
        if not seen:
            pool.submit(correct).result(PATIENCE)
        return refit(settings, ham, spam)

    with ThreadPoolExecutor() as pool:
        monkeypatch.setattr(Model, "rebuild", slow)
        a.rebuild()
    assert seen == [(4, 0)]
    assert len(settle(a, b)) == 7
