import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from spamfilter.daemon.child import GRACE_SECONDS
from testkit import needs
from testkit.recipes import recipe

UNITS = Path(__file__).parents[1] / "systemd"
UNIT = (UNITS / "spamfilter.service").read_text()


@pytest.mark.parametrize("check", [["verify"], ["security", "--offline=true", "--threshold=25"]])
@pytest.mark.parametrize("name", ["spamfilter.service", "spamfilter-trainer.service"])
def test_systemd_accepts_the_unit(tmp_path, check, name):
    for unit in UNITS.glob("*.service"):
        text = unit.read_text().replace("/opt/spamfilter/bin", str(Path(sys.executable).parent))
        (tmp_path / unit.name).write_text(text)
    command = [needs.program("systemd-analyze"), *check, tmp_path / name]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "spamfilter" not in done.stderr, done.stderr


@pytest.mark.parametrize("name", ["spamfilter.service", "spamfilter-trainer.service"])
def test_the_trainer_may_connect_to_an_imap_server(tmp_path, name):
    edit = recipe("docs/imap.md", "network") if "trainer" in name else ""
    (tmp_path / name).write_text((UNITS / name).read_text() + edit)
    command = [needs.program("systemd-analyze"), "security", "--offline=true", "--json=short"]
    found = json.loads(subprocess.check_output([*command, tmp_path / name]))
    said = {it["json_field"]: it["description"] for it in found}
    assert said["PrivateNetwork"] == "Service has access to the host's network"
    assert "does not define an IP address allow list" in said["IPAddressDeny"]
    assert said["RestrictAddressFamilies_AF_INET_INET6"] == "Service may allocate Internet sockets"
    assert said["RestrictAddressFamilies_AF_UNIX"] == "Service may allocate local sockets"


def test_systemd_waits_longer_than_a_drain_takes():
    assert int(re.search(r"TimeoutStopSec=(\d+)", UNIT)[1]) > GRACE_SECONDS


def test_the_daemons_user_is_in_the_group_for_sockets(tmp_path):
    needs.root()
    (tmp_path / "etc").mkdir()
    program = needs.program("systemd-sysusers")
    subprocess.run([program, f"--root={tmp_path}", UNITS / "spamfilter.sysusers"], check=True)
    groups = (tmp_path / "etc/group").read_text()
    assert re.search(r"^spamfilter-clients:x:\d+:spamfilter$", groups, re.M)
