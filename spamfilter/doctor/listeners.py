"""Checks of our own addresses: who answers there, and who may connect."""

import os
import socket
from collections.abc import Iterator
from contextlib import suppress

from spamfilter.config import Config
from spamfilter.daemon.sockets import group_id
from spamfilter.daemon.worker import mail_listeners
from spamfilter.doctor.results import Diagnosis, note, ok, problem
from spamfilter.settings.address import Address, Network
from spamfilter.web.url import from_here

TIMEOUT_SECONDS = 10.0
# The widest public networks that can pass for a site's own mail servers: a guess.
_WIDEST = {4: 24, 6: 48}
# Words of /healthz that need no line. The next hop is tried afresh, and may be back by now.
_SAID_ELSEWHERE = {"ok", "degraded:", "spamfilter_last_reload_failed", "spamfilter_next_hop_down"}
_RISKS = {
    "smtp": "The next hop trusts this filter, so that makes an open relay",
    "lmtp": "Anyone there can deliver to your mailboxes, as through an open relay",
}


def connect(address: Address) -> socket.socket:
    if not address.path:
        return socket.create_connection((address.host, address.port), TIMEOUT_SECONDS)
    peer = socket.socket(socket.AF_UNIX)
    try:
        peer.settimeout(TIMEOUT_SECONDS)
        peer.connect(address.path)
    except OSError:
        peer.close()
        raise
    return peer


def ask_daemon(config: Config) -> str | None:
    """The text of /healthz, or None if our daemon does not answer."""
    with suppress(OSError), connect(from_here(config.http.listen)) as peer:
        peer.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
        head, _, text = peer.makefile("rb").read(1 << 14).partition(b"\r\n\r\n")
        if b"\r\nServer: spamfilter" in head:
            return text.decode(errors="replace").strip()
    return None


def check_daemon(health: str | None, config: Config) -> Iterator[Diagnosis]:
    if config.socket_group:
        group_id(config.socket_group)
    http = config.http.listen
    addresses = {name: section.listen for name, section in mail_listeners(config).items()}
    if health is None:
        yield note(f"it is not running: nothing of ours answers at {http}")
        for name, address in {**addresses, "http": http}.items():
            if obstacle := _obstacle(address):
                yield problem(f"{name}.listen: {address} {obstacle}")
        return
    wrong = [
        f"{name}.listen: nothing answers at {address}. Reload the daemon."
        for name, address in addresses.items()
        if not _answers(address)
    ]
    if "last_reload_failed" in health:
        wrong.append(f"{http}: the daemon runs on older settings, as a reload failed. Reload it.")
    if set(health.split()) - _SAID_ELSEWHERE:
        wrong.append(f"{http}/healthz says: {health}. See the other lines here, and the log.")
    yield from (
        map(problem, wrong) if wrong else [ok(f"it is serving, with the dashboard at {http}")]
    )


def check_running(config: Config) -> Iterator[Diagnosis]:
    """Whether it takes mail. A restart cures nothing else that /healthz may name."""
    addresses = [section.listen for section in mail_listeners(config).values()]
    silent = [each for each in addresses if not _answers(each)]
    if ask_daemon(config) is None:
        silent.append(config.http.listen)
    yield from [problem(f"nothing of ours answers at {each}") for each in silent] or [ok("it runs")]


def _answers(address: Address) -> bool:
    with suppress(OSError), connect(from_here(address)):
        return True
    return False


def _obstacle(address: Address) -> str:
    """Why the daemon could not listen there."""
    if address.path:
        parent = os.path.dirname(address.path)
        # systemd makes this one for as long as the unit runs.
        if not os.path.isdir(parent) and parent != "/run/spamfilter":
            return f"lies in no folder. Make {parent}."
    else:
        family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        try:
            with socket.socket(family) as probe:
                probe.bind((address.host, 0))
        except OSError:
            return "is no address of this machine. Choose one that is, such as 127.0.0.1."
    if _answers(address):
        return "is taken by another program. Stop that, or choose another address."
    return ""


def check_exposure(config: Config) -> Iterator[Diagnosis]:
    reachable = {n: s for n, s in mail_listeners(config).items() if not s.listen.is_local}
    for name, section in reachable.items():
        place = f"{name}.listen is {section.listen}"
        if wide := ", ".join(str(net) for net in section.allow if _is_wide(net)):
            risk = _RISKS.get(name, "Anyone there can try out spam on your filter")
            yield problem(
                f"{place}, and {name}.allow admits {wide}. {risk}. List only your mail servers."
            )
        elif all(net.range.is_loopback for net in section.allow):
            yield problem(
                f"{place}, which other machines can reach. Only {name}.allow keeps it from being "
                "an open relay, by turning them all away. Listen on 127.0.0.1, or list your mail "
                "servers there."
            )
        else:
            yield ok(f"{place}, for {', '.join(map(str, section.allow))}")
    if not reachable:
        yield ok("only this machine can hand over mail")
    if not config.http.listen.is_local:
        yield note(
            f"http.listen is {config.http.listen}, where the password travels in the clear. "
            "Put a TLS proxy in front, or listen on 127.0.0.1 and use an SSH tunnel."
        )


def _is_wide(network: Network) -> bool:
    own = network.range
    # Python calls a range private if both its ends are, as those of 0.0.0.0/0 are.
    private = own.is_private and own.prefixlen >= 7
    return not private and own.prefixlen < _WIDEST[own.version]
