"""Postfix's settings, as postconf gives them. They are only read."""

import os
import re
import shutil
import subprocess
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from spamfilter.doctor.listeners import TIMEOUT_SECONDS
from spamfilter.settings.address import Address

_PORTS = {"smtp": "25", "submission": "587", "submissions": "465", "smtps": "465"}
_TEXT_TABLE = re.compile(r"\b(?:hash|btree|lmdb|cdb|dbm|texthash|regexp|pcre|cidr):(/[^\s,}]+)")
# A content filter is transport:host:port, a milter inet:host:port, and a proxy host:port or :port.
_LOCAL_PORT = re.compile(
    r"(?:(?<![\w.-])(?:127\.0\.0\.1|0\.0\.0\.0|localhost|\[::1)\]?|^):(\d{1,5})\b", re.IGNORECASE
)


class Service(NamedTuple):
    """A line of master.cf."""

    key: str  # as `postconf -P` takes it, such as smtp/inet
    port: int  # 0 if it listens on none
    command: str
    options: dict[str, str]  # its own -o
    settings: Mapping[str, str]  # those, and main.cf's for the rest

    def get(self, name: str) -> str:
        return self.settings.get(name, "")

    def skips(self, work: str) -> bool:
        """Whether receive_override_options switches off `work`, such as "milters"."""
        return f"no_{work}" in self.get("receive_override_options").lower()

    @property
    def filter(self) -> str:
        """Where its mail goes. With a proxy filter, Postfix ignores content_filter."""
        return self.get("smtpd_proxy_filter") or self.get("content_filter")

    @property
    def milters(self) -> list[str]:
        return [] if self.skips("milters") else milters(self.get("smtpd_milters"))

    @property
    def is_loopback(self) -> bool:
        return self.key.lower().startswith(("127.", "localhost:", "[::1]:"))

    @property
    def takes_scored_mail(self) -> bool:
        """Whether it is the re-injection port of our recipe."""
        return self.options.get("cleanup_service_name") == "scanned"


class Postconf:
    """Empty if Postfix is not installed."""

    def __init__(self) -> None:
        self.main = _pairs(output("postconf", "-x"))
        self.defaults = _pairs(output("postconf", "-dx"))
        options = _by_service(output("postconf", "-Px"))
        self.services: dict[str, Service] = {}
        for line in output("postconf", "-M").splitlines():
            name, kind, *_, command = line.split()[:8]
            port = name.rpartition(":")[2] if kind == "inet" else ""
            port, key = _PORTS.get(port, port), f"{name}/{kind}"
            if kind == "pass" and command == "smtpd":  # behind postscreen
                port = "25"
            own = options.get(key, {})
            number = int(port) if port.isdigit() else 0
            self.services[key] = Service(key, number, command, own, ChainMap(own, self.main))
        self.servers = [each for each in self.services.values() if each.command == "smtpd"]

    @property
    def port_25(self) -> list[Service]:
        """The services that take mail from outside."""
        takers = [each for each in self.servers if each.port == 25]
        return [each for each in takers if not each.is_loopback] or takers

    def transport(self, destination: str) -> Service | None:
        return self.services.get(f"{destination.partition(':')[0]}/unix")

    def before_recipe(self, service: Service, listen: list[Address]) -> Service:
        """`service` as it was before the recipe changed it. The recipe's `had` does the same."""

        def theirs(settings: Mapping[str, str]) -> dict[str, str]:
            kept = {k: v for k, v in settings.items() if not any(names(v, a) for a in listen)}
            if "content_filter" in settings.keys() - kept.keys():
                kept.pop("receive_override_options", None)
            return kept

        own = theirs(service.options)
        if own != service.options:
            own = self.saved("spamfilter.saved", service, own)
        return service._replace(options=own, settings=ChainMap(own, theirs(self.main)))

    def saved(self, file: str, service: Service, default: dict[str, str]) -> dict[str, str]:
        """The options that a recipe noted in `file` before it replaced them."""
        try:
            text = Path(self.main["config_directory"], file).read_text(errors="replace")
        except FileNotFoundError:
            return default
        # postconf -x lists a site's own variables only if they are asked for by name.
        text = re.sub(r"\$[{(]?(\w+)[})]?", lambda m: output("postconf", "-hx", m[1]).strip(), text)
        return _by_service(text).get(service.key, {})

    def returns(self, destination: str) -> list[Service]:
        """The services by which another content filter may give its mail back."""
        transport = self.transport(destination)
        if transport and transport.command == "pipe":
            return [each for each in self.services.values() if each.command == "pickup"]
        return [
            each
            for each in self.servers
            if each.is_loopback
            and each.port not in (25, 465, 587)
            and not (each.filter or each.takes_scored_mail)
            and ("content_filter" in each.options or "receive_override_options" in each.options)
        ]

    def values(self) -> Iterator[tuple[str, str]]:
        """Every setting that the site made, and the lines of its transport and FILTER tables."""
        made = {n: v for n, v in self.main.items() if v != self.defaults.get(n)}
        for service in self.services.values():
            made |= {f"{service.key}/{name}": value for name, value in service.options.items()}
        yield from made.items()
        for name, value in made.items():
            if name.endswith("transport_maps"):
                yield from table_lines(value)
            elif name.endswith(("_restrictions", "_checks")):
                yield from filter_actions(value)


def output(program: str, *arguments: str) -> str:
    """What a mail server's own program prints; "" if it is not installed, or fails."""
    if path := shutil.which(program, path=f"{os.environ.get('PATH', os.defpath)}:/usr/sbin"):
        with suppress(OSError, subprocess.SubprocessError):
            return subprocess.check_output(
                [path, *arguments],
                stderr=subprocess.DEVNULL,
                timeout=TIMEOUT_SECONDS,
                errors="replace",
            )
    return ""


def local_ports(value: str) -> set[int]:
    """The ports on this machine's loopback that a setting names."""
    return set(map(int, _LOCAL_PORT.findall(value)))


def names(value: str, listen: Address) -> bool:
    """Whether a setting such as scan:[127.0.0.1]:10025 names our listener."""
    if listen.path:
        # A socket's path may be given from the queue directory, to which Postfix is confined.
        paths = re.findall(r"(?:unix|local):([^\s,}]+)", value)
        return any(listen.path.endswith(f"/{path.lstrip('/')}") for path in paths)
    exact = re.search(rf"(?<![\w.-]){re.escape(listen.host)}\]?:{listen.port}\b", value)
    return bool(exact) or listen.port in local_ports(value)


def milters(value: str) -> list[str]:
    """The addresses in a list of milters, with one spelling for loopback."""
    found = re.findall(r"\b(?:inet|unix|local):[^\s,}]+", value)
    return [re.sub(r"(?i):(localhost|\[127\.0\.0\.1\]):", ":127.0.0.1:", each) for each in found]


def table_lines(value: str) -> Iterator[tuple[str, str]]:
    """The lines of those tables in a setting that have a readable text file, each with its path."""
    for path in _TEXT_TABLE.findall(value):
        with suppress(OSError), open(path, errors="replace") as file:
            yield from ((path, line) for line in file if not line.lstrip().startswith("#"))


def filter_actions(value: str) -> Iterator[tuple[str, str]]:
    """Where the tables in a setting send mail with FILTER, each with the table's path."""
    for path, line in table_lines(value):
        if match := re.search(r"\sFILTER\s+([\w.-]+:\S*)", line, re.IGNORECASE):
            yield path, match[1]


def _pairs(text: str) -> dict[str, str]:
    lines = (line.partition(" =") for line in text.splitlines())
    return {name: value.strip() for name, _, value in lines}


def _by_service(text: str) -> dict[str, dict[str, str]]:
    options: dict[str, dict[str, str]] = {}
    for name, value in _pairs(text).items():
        key, _, option = name.rpartition("/")
        options.setdefault(key, {})[option] = value
    return options
