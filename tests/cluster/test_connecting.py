"""Settings, passwords and TLS, and the commands with no daemon."""

import json
import subprocess
import sys

import pytest
import yaml

from spamfilter import config
from spamfilter.cluster.errors import ClusterError
from spamfilter.cluster.status import survey
from spamfilter.demo.ports import free_port
from spamfilter.errors import SpamfilterError
from testkit import needs
from testkit.daemon import Daemon, spamfilter, wait_until
from testkit.lessons import mail, maildir, vote
from testkit.nodes import settle
from testkit.redis import Redis

SECRET = "s3cr3t-w0rd"


def settings(folder, name, **cluster):
    path = folder / f"{name}.yaml"
    path.write_text(yaml.safe_dump({"state_dir": name, "cluster": cluster or None}))
    return path


def learned(path):
    return json.loads(spamfilter("status", "--json", config=path).stdout)["learned"]


@pytest.mark.parametrize(
    "url",
    [
        f"redis://:{SECRET}/x@127.0.0.1:6379/0",
        f"redis://user:12/{SECRET}@127.0.0.1",
        f"redis://:{SECRET}#@127.0.0.1",
        f"redis://:{SECRET}?@127.0.0.1",
        f"redis://:[{SECRET}@127.0.0.1",
        f"redis://user:{SECRET}",
        f"redis://:{SECRET}@127.0.0.1/first",
        f"http://:{SECRET}@127.0.0.1",
        f":{SECRET}@127.0.0.1:6379",
    ],
)
def test_a_bad_url_is_refused_at_its_line_without_its_password(tmp_path, url):
    with pytest.raises(SpamfilterError, match=r"a\.yaml:2: cluster\.redis: not a") as caught:
        config.load(settings(tmp_path, "a", redis=url))
    assert SECRET not in str(caught.value)


@pytest.mark.parametrize("form", ["redis://u:{}@localhost/1", "unix:///run/r.sock?password={}"])
def test_printed_settings_hold_no_password(tmp_path, form):
    loaded = config.load(settings(tmp_path, "a", redis=form.format(SECRET)))
    assert SECRET not in f"{loaded!r} {loaded.cluster.redis}"


def test_a_certificate_without_tls_is_refused(tmp_path):
    with pytest.raises(SpamfilterError, match="not a rediss://"):
        config.load(settings(tmp_path, "a", redis="redis://localhost", ca_file="ca.pem"))


def test_a_user_with_rights_to_the_prefix_alone_and_a_password_file(tmp_path, server, make):
    rights = f"ACL SETUSER filter on >{SECRET} ~spamfilter:* +@all -@dangerous"
    server.client.execute_command(*rights.split())
    (tmp_path / "password").write_bytes(f"\ufeff{SECRET}\r\n".encode())
    a = make("a", server.url.replace("//", f"//filter:{SECRET}@"))
    named = server.url.replace("//", "//filter@")
    b = make("b", named, cluster={"password_file": tmp_path / "password"})
    a.apply([vote(1)])
    assert len(settle(a, b)) == 1
    assert survey(b.site).reachable


def test_a_wrong_password_is_named_and_never_shown(tmp_path, server):
    server.client.config_set("requirepass", "another")
    url = server.url.replace("//", f"//:{SECRET}@")
    with Daemon(tmp_path / "a", cluster={"redis": url}) as daemon:
        wait_until(lambda: "Check the user and the password" in daemon.log)
        results = [daemon.run(*words.split()) for words in ("status", "doctor", "cluster join")]
        assert [result.returncode for result in results] == [0, 1, 1]
        for said in [result.stdout + result.stderr for result in results]:
            assert f"{server.url}: ".encode() in said
            assert SECRET.encode() not in said
        assert SECRET not in daemon.log + daemon.get("/metrics")[1]
        assert daemon.metric("spamfilter_cluster_reachable") == 0
        assert daemon.get("/healthz")[0] == 200


def test_tls_checks_the_server_and_shows_our_certificate(tmp_path, make):
    cert, key, port = tmp_path / "cert.pem", tmp_path / "key.pem", free_port()
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run([needs.program("openssl"), *request.split(), *names], capture_output=True)
    files = [f"tls-cert-file {cert}", f"tls-key-file {key}", f"tls-ca-cert-file {cert}"]
    with Redis(tmp_path / "tls", f"tls-port {port}", *files):
        url, own = f"rediss://127.0.0.1:{port}", {"cert_file": cert, "key_file": key}
        a, b = (make(name, url, cluster=own | {"ca_file": cert}) for name in "ab")
        a.apply([vote(1)])
        assert len(settle(a, b)) == 1
        with pytest.raises(ClusterError, match=r"certificate verify failed.*ca_file"):
            make("c", url, cluster=own).sync()
        with pytest.raises(ClusterError, match="certificate verify failed"):
            make("d", url.replace("127.0.0.1", "localhost"), cluster=own | {"ca_file": cert}).sync()


def test_a_wrong_option_in_the_url_is_one_clear_line(server, make):
    with pytest.raises(ClusterError, match="wrong option"):
        make("a", f"{server.url}?colour=blue").sync()


def test_commands_share_with_no_daemon_and_work_while_redis_is_away(tmp_path, server):
    ham, one = maildir(tmp_path / "ham", range(6)), tmp_path / "one"
    one.write_bytes(mail(9, spam=True))
    a, b = settings(tmp_path, "a"), settings(tmp_path, "b", redis=server.url)
    spamfilter("train", "--ham", ham, config=a, check=True)
    assert b"cluster.redis is not set" in spamfilter("cluster", "join", config=a).stderr
    settings(tmp_path, "a", redis=server.url)
    assert b"knows 6 ham" in spamfilter("cluster", "join", config=a).stdout
    assert b"Forgot 1" in spamfilter("forget", next(ham.glob("cur/*")), config=b).stdout
    server.kill()
    away = spamfilter("train", "-q", "--spam", one, config=a, check=True)
    assert away.stderr.count(b"shared later") == 1
    assert learned(a) == {"ham": 6, "spam": 1}
    server.start()
    for path in (a, b, a):
        spamfilter("cluster", "join", config=path, check=True)
    assert learned(a) == learned(b) == {"ham": 5, "spam": 1}


def test_without_the_setting_redis_is_not_imported_and_nothing_is_made(tmp_path):
    script = (
        "import sys, spamfilter.daemon.roles, spamfilter.config as c, pathlib\n"
        "from spamfilter.training.learner import Learner\n"
        "with Learner(c.load(pathlib.Path(sys.argv[1]))) as t: t.teach(b'A: b\\n\\nc', True, 'x')\n"
        "assert 'redis' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, settings(tmp_path, "a")], check=True)
    assert not (tmp_path / "a/cluster").exists()
