import grp
import os
import socket
import stat
import tempfile

import pytest

from spamfilter.daemon.sockets import Sockets
from spamfilter.errors import SpamfilterError
from spamfilter.settings.address import Address
from testkit import needs
from testkit.daemon import free_port


@pytest.fixture
def listen():
    sockets = Sockets()
    yield lambda text, group="": sockets.listen(
        Address(str(text)), "config.yaml:3: smtp.listen", group
    )
    sockets.keep([])


def test_another_name_for_an_address_keeps_its_socket(listen):
    port = free_port()
    (first,) = listen(f"127.0.0.1:{port}")
    assert first in listen(f"localhost:{port}")


def test_an_address_can_change_to_one_that_overlaps_it(listen):
    port = free_port()
    listen(f"127.0.0.1:{port}")
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("needs IPv6")
    (overlapping,) = listen(f"[::ffff:127.0.0.1]:{port}")
    assert overlapping.getsockname()[1] == port
    with pytest.raises(SpamfilterError, match="in use"):
        Sockets().listen(Address(f"127.0.0.1:{port}"), "a second daemon")


def test_a_socket_file_is_for_our_user_and_group_and_a_stale_one_is_replaced(listen, tmp_path):
    path = tmp_path / "s"
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(path))
    listen(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o660
    with pytest.raises(SpamfilterError, match="in use"):
        Sockets().listen(Address(str(path)), "a second daemon")
    assert path.exists()


def test_a_file_in_the_way_is_left_alone(listen, tmp_path):
    (tmp_path / "s").write_text("precious")
    with pytest.raises(SpamfilterError, match=r"config.yaml:3: smtp.listen: .* no socket"):
        listen(tmp_path / "s")
    assert (tmp_path / "s").read_text() == "precious"


def test_a_missing_folder_is_named(listen, tmp_path):
    with pytest.raises(SpamfilterError, match="Make the socket's folder"):
        listen(tmp_path / "absent/s")


def test_a_socket_files_group_follows_the_settings(listen, tmp_path):
    needs.root()
    path = tmp_path / "s"
    first = listen(path, "mail")
    assert (path.group(), stat.S_IMODE(path.stat().st_mode)) == ("mail", 0o660)
    with pytest.raises(SpamfilterError, match="no group 'absent'"):
        listen(path, "absent")
    assert listen(path) == first and path.stat().st_gid == os.getegid()


def test_a_user_can_give_a_socket_only_to_a_group_of_its_own(listen):
    needs.root()
    groups = os.getgroups()
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        os.setgroups([grp.getgrnam("mail").gr_gid])
        os.seteuid(65534)
        try:
            listen(f"{folder}/s", "mail")
            with pytest.raises(SpamfilterError, match="Add the daemon's user to that group"):
                listen(f"{folder}/s", "news")
        finally:
            os.seteuid(0)
            os.setgroups(groups)
