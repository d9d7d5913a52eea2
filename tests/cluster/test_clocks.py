"""Nodes whose clocks disagree."""

import time

import pytest
from msgspec.structs import replace

from spamfilter import scan
from spamfilter.facts import Facts
from spamfilter.message.identity import identify
from spamfilter.message.parse import parse
from testkit.lessons import mail
from testkit.mailboxes import Site, deliver, move, ruleset
from testkit.nodes import learner, published, settle


@pytest.mark.parametrize("joins_later", [False, True])
def test_a_move_overrules_a_lesson_from_a_node_whose_clock_is_ahead(
    make, tmp_path, monkeypatch, joins_later
):
    ahead, home, raw = make("ahead"), make("state"), mail(1)
    site = Site(tmp_path)
    site.config = replace(site.config, cluster=home.site.cluster)
    file = deliver(site.box(), site.scanned(raw, 0.0))
    if not joins_later:
        with learner(ahead.site) as teacher:
            teacher.teach(mail(2), False, "train")
        settle(ahead, home)
    with monkeypatch.context() as patch, learner(ahead.site) as teacher:
        patch.setattr(time, "time", lambda real=time.time: real() + 86400)
        teacher.teach(raw, False, "train")
    settle(ahead, home)
    site.start()
    move(file, site.box("Junk"))
    site.settle().stop()
    assert settle(ahead, home)[identify(raw)] == 0  # the site's label stays the operator's
    verdict = scan.weigh(
        scan.examine(parse(raw), Facts(), ruleset()), published(ahead.state_dir), 5
    )
    assert verdict.spam
