"""What each released version stored opens whole. write_state.py made the archives."""

import json
import re
import shutil
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from spamfilter import config, scan
from spamfilter.facts import Facts
from spamfilter.message.parse import parse
from spamfilter.settings.yamlfile import YamlFile
from spamfilter.store.changes import Addresses
from spamfilter.store.correspondents import Correspondents
from testkit.corpora import extract
from testkit.daemon import Daemon, wait_until
from testkit.lessons import open_writer
from testkit.mailboxes import ruleset
from testkit.nodes import agree
from testkit.redis import Redis

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))
KEPT = ("learned", "in_use", "corrections")


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name.partition(".")[0])
def stored(request, tmp_path):
    extract(request.param, tmp_path)
    return tmp_path


def said(stored, name="alone"):
    return json.loads((stored / "said.json").read_text())[name]


def site(folder, **settings):
    return Daemon(folder, history={"days": 3650}, **settings)


def run(daemon, *arguments):
    done = daemon.run(*arguments)
    assert done.returncode == 0, done.stderr
    assert not re.search(rb"damaged|rebuilt|begins again", done.stderr)
    return done.stdout.decode()


def status(daemon, *keys):
    found = json.loads(run(daemon, "status", "--json"))
    return {key: found[key] for key in keys}


def scans(daemon, *paths):
    lines = run(daemon, "scan", "--json", *paths).splitlines()
    return [
        {test["name"]: test["points"] for test in scan["tests"]} for scan in map(json.loads, lines)
    ]


def check_learned(daemon, stored, name="alone"):
    assert status(daemon, *KEPT) == {key: said(stored, name)["status"][key] for key in KEPT}
    assert "CORRECTED_SPAM" in scans(daemon, stored / "junked.eml")[0]
    assert all("BAYES_00" in tests for tests in scans(daemon, stored / "ham"))
    assert all("BAYES_99" in tests for tests in scans(daemon, stored / "spam"))


def test_there_is_an_archive_of_the_first_release():
    assert "76065de.tar.xz" in [path.name for path in ARCHIVES]


def test_the_settings_load(stored):
    for name in ("config.example.yaml", "alone/config.yaml", "node/config.yaml"):
        assert config.load(stored / name).threshold == 5
    examples = re.sub(r"(?m)^( *)#(?=[a-z-])", r"\1", (stored / "config.example.yaml").read_text())
    assert len(YamlFile(examples, "example").convert(config.Config).dns.lists) == 3


def test_the_model_the_history_and_the_rest_open(stored):
    daemon, before = site(stored / "alone"), said(stored)
    check_learned(daemon, stored)
    assert scans(daemon, stored / "junked.eml")[0]["OWN_RULE"] == 0.5
    explained = run(daemon, "explain", "--id", "junked@example.org")
    for fact in re.findall(r"-?\d+\.\d+ +\S+|matched: .*|Subject: .*", before["explained"]):
        assert " ".join(fact.split()) in " ".join(explained.split())
    assert status(daemon, "last_lesson")["last_lesson"] == before["status"]["last_lesson"]
    assert run(daemon, "dashboard", "--token") == before["token"]
    assert Correspondents(stored / "alone/state").knows("carol@example.net")


def test_a_mailboxs_correction_holds_for_that_mailbox_alone(stored):
    mailbox = said(stored)["status"]["learning"]["folders"][0]["path"]
    recipients = {"bob@example.net": 5.0, "eve@example.net": 5.0, "": 5.0}
    with closing(open_writer(stored / "alone/state")) as writer:
        writer.apply([Addresses(mailbox, ("bob@example.net",), 1)])
        writer.apply([Addresses("/eve", ("eve@example.net",), 1)])
        for _ in range(2):
            message = parse((stored / "junked.eml").read_bytes())
            found = scan.scan(message, Facts(), ruleset(), writer.model(), recipients)
            corrected = [any(h.name == "CORRECTED_SPAM" for h in v.hits) for v in found.values()]
            assert corrected == [True, False, False]
            writer.rebuild()


def test_the_trainer_remembers_its_folders(stored):
    before = said(stored)["status"]["learning"]["folders"]
    daemon = site(stored / "alone", learning={"maildirs": [before[0]["path"]]})
    after = status(daemon, "learning")["learning"]["folders"]
    assert [(it["path"], it["files"], it["taught"]) for it in after] == [
        (it["path"], it["files"], it["taught"]) for it in before
    ]


def test_learned_mail_is_known_again_and_can_be_rebuilt_and_forgotten(stored):
    daemon = site(stored / "alone")
    run(daemon, "train", "--ham", stored / "ham", "--spam", stored / "spam")
    assert status(daemon, "learned")["learned"] == said(stored)["status"]["learned"]
    run(daemon, "rebuild")
    check_learned(daemon, stored)
    run(daemon, "forget", stored / "ham", stored / "spam", stored / "junked.eml")
    assert status(daemon, "learned")["learned"] == {"ham": 0, "spam": 0}


def test_the_backup_restores_with_the_same_scores(stored):
    restored = site(stored / "elsewhere")
    run(restored, "restore", stored / "backup")
    check_learned(restored, stored)
    assert scans(restored, stored / "spam") == scans(site(stored / "alone"), stored / "spam")


def test_the_daemon_serves_from_it(stored):
    with site(stored / "alone") as daemon:
        assert daemon.metric("spamfilter_learned_messages", label="spam") == 61
        # It has no next hop, and nothing else is wrong.
        assert daemon.get("/healthz")[1] in ("ok\n", "degraded: spamfilter_next_hop_down\n")
    check_learned(daemon, stored)


def test_an_old_node_and_a_new_one_follow_the_clusters_data(stored):
    redis = Redis(stored / "server")
    shutil.copy(stored / "redis/dump.rdb", redis.folder)
    name = yaml.safe_load((stored / "node/config.yaml").read_text())["cluster"]["name"]
    with redis:
        new = site(stored / "new", cluster={"redis": redis.url, "name": "mx2"})
        run(new, "cluster", "join")
        check_learned(new, stored, "node")
        with site(stored / "node", cluster={"redis": redis.url, "name": name}) as old:
            run(new, "forget", stored / "junked.eml")
            wait_until(lambda: status(old, "in_use")["in_use"]["spam"] == 60)
            wait_until(lambda: agree(stored / "new/state", stored / "node/state"))
