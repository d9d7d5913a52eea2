"""Taking erased people out of Redis, and out of this node's copies of what other nodes have."""

from contextlib import closing

from spamfilter.cluster import correspondents, node_dir, nodes, snapshot_store, verdicts
from spamfilter.cluster.sync import Member
from spamfilter.cluster.verdict_store import VerdictStore
from spamfilter.store import correspondents as lists
from spamfilter.store.erased import Erased


def known_lists(member: Member) -> list[bytes]:
    """The other nodes' correspondents. Raises ClusterError."""
    with member.server.talking() as client:
        return list(client.hvals(member.server.key("correspondents")))


def copied_lists(member: Member) -> list[bytes]:
    folders = correspondents.copies(member.state_dir)
    return [node_dir.read(folder / lists.FILE_NAME) for folder in folders]


def erase_copies(member: Member, erased: Erased) -> None:
    with closing(VerdictStore(member.state_dir)) as store:
        store.erase(erased)
    for folder in correspondents.copies(member.state_dir):
        lists.Correspondents(folder).erase(erased)


def erase_in_redis(member: Member, erased: Erased, version: str) -> bool:
    """Call it once this node is in sync and its files are clean. False if it has to wait.

    A stream of verdicts is deleted whole, and its node sends it again from its history.
    """
    server = member.server
    old = snapshot_store.current(server)
    first = not old or old.erased != version
    if first and not member.upload(b"nothing", old):
        return False
    with closing(verdicts.VerdictExchange(member.site, server)) as exchange:
        own = exchange.stream
    with server.talking() as client:
        for stream in server.keys_under("verdicts:") if first else [server.key(f"verdicts:{own}")]:
            client.unlink(stream)
        for node, data in client.hgetall(key := server.key("correspondents")).items():
            if (left := lists.without(data, erased)) != data:
                client.hset(key, node, left)
    return True


def absent_nodes(member: Member) -> list[str]:
    """Those that are not running, but for this one."""
    found, own = nodes.read(member.server), node_dir.node_id(member.state_dir, member.site.cluster)
    return [beat.name for beat in found.beats if beat not in found.living() and beat.id != own]
