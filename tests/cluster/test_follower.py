import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from spamfilter.cluster import follower
from spamfilter.models.ensemble import Model
from testkit.daemon import PATIENCE
from testkit.lessons import vote
from testkit.nodes import published, settle


def test_a_correction_from_elsewhere_does_not_wait_for_a_refit(make, monkeypatch):
    a, b = make("a"), make("b")
    a.apply(map(vote, range(6)))
    settle(a, b)
    a.refit("test")
    refit, seen = Model.refit, []

    def slow(settings, ham, spam, progress):
        for number in (7, 9):
            a.apply([vote(number, correction=True)])
            progress(1)
            seen.append(published(b.state_dir).spam)
        return refit(settings, ham, spam)

    with monkeypatch.context() as patch:
        patch.setattr(Model, "refit", slow)
        patch.setattr(follower, "_BEAT", 0)
        following = follower._Follower(b.site)
        with closing(following.member):
            following.step()
    assert seen == [4, 5]
    assert len(settle(a, b)) == 8


def test_a_correction_on_the_node_that_rebuilds_does_not_wait(make, monkeypatch):
    a, b, beside = make("a"), make("b"), make("a")
    a.apply(map(vote, range(6)))
    settle(a, b)
    refit, seen = Model.refit, []

    def correct():
        beside.apply([vote(7, correction=True)])
        beside.publish()
        seen.append((published(a.state_dir).spam, beside.follow_in()))

    def slow(settings, ham, spam, progress):
        if not seen:
            pool.submit(correct).result(PATIENCE)
        return refit(settings, ham, spam)

    with ThreadPoolExecutor() as pool:
        monkeypatch.setattr(Model, "refit", slow)
        a.rebuild()
    assert seen == [(4, math.inf)]
    assert len(settle(a, b)) == 7
