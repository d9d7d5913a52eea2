"""The manual's Postfix recipes, fitted to what this machine's Postfix already has."""

import re
from importlib.resources import files
from itertools import chain, count, product

from spamfilter.doctor.postfix.postconf import (
    Postconf,
    Service,
    filter_actions,
    local_ports,
    output,
)
from spamfilter.settings.address import Address

# Each way of connecting, with its recipes and the port that they name.
WAYS = {
    "after-queue": (("re-injection.sh", "after-queue.sh"), 10025),
    "before-queue": (("re-injection.sh", "before-queue.sh"), 10025),
    "milter": (("milter.sh",), 11332),
}
_ONWARD = ("content_filter", "smtpd_proxy_filter", "receive_override_options", "smtpd_milters")


def recipe(name: str) -> str:
    """As the manual prints it."""
    return (files(__package__) / "recipes" / name).read_text()


def routing_tables(postfix: Postconf, service: Service) -> dict[str, str]:
    """The tables whose FILTER action overrides the filter of `service`, each with a destination."""
    cleanup = postfix.services.get(f"{service.get('cleanup_service_name')}/unix", service)
    checks = [v for n, v in cleanup.settings.items() if re.fullmatch(r"(?!smtp|lmtp).*_checks", n)]
    access = [v for n, v in service.settings.items() if re.fullmatch(r"smtpd_.*_restrictions", n)]
    return dict(filter_actions(" ".join(checks + access)))


class PostfixPlan:
    """How the filter joins this Postfix. `way` is the one asked for, unless that cannot work."""

    def __init__(self, postfix: Postconf, way: str) -> None:
        self._postfix = postfix
        self.host = "[::1]" if postfix.main.get("inet_protocols") == "ipv6" else "127.0.0.1"
        self._backs = [each.port for each in reversed(postfix.servers) if each.takes_scored_mail]
        self._earlier = self._earlier_ports() if self._backs else []
        ours = [Address(f"127.0.0.1:{port}") for port in self._earlier]
        takers = [postfix.before_recipe(each, ours) for each in postfix.port_25]
        # They share one way back in, so they must agree on what comes after it.
        self._takers = [each for each in takers if _onward(each) == _onward(takers[0])]
        self.way, self.reason = way, ""
        for first in takers[:1]:
            if proxy := first.get("smtpd_proxy_filter"):
                self.way = "before-queue"
                self.reason = f"Port 25 has the smtpd_proxy_filter {proxy}, which must see mail too"
            elif tables := routing_tables(postfix, first):
                self.way = "milter"
                self.reason = f"{min(tables)} chooses a content filter with FILTER"
            elif way == "after-queue" and postfix.port_25[0].get("smtpd_proxy_filter"):
                # On top of those lines, these would switch off milters and header checks.
                self.way = "before-queue"
                self.reason = "Port 25 has this filter before the queue until you take the way out"
        self.port, self.back = self._proxy_ports()
        if self.way == "milter":
            self.port = self._milter_port()

    def lines(self) -> str:
        names, usual = WAYS[self.way]
        text = "".join(map(recipe, names))
        ours = {str(usual): str(self.port), "10026": str(self.back)}
        if stale := [port for port in self._earlier if port != self.port]:
            ours["':10025$'"] = f"':({'|'.join(map(str, [self.port, *stale]))})$'"
        if self.host != "127.0.0.1":
            ours |= {"[127.0.0.1]": self.host, "127.0.0.1:": f"{self.host}:"}
            ours["127.0.0.0/8"] = f"{self.host}/128"
        if self._scan_is_theirs():
            ours |= {"scan/unix=scan": "spamfilter/unix=spamfilter", "=scan:": "=spamfilter:"}
            ours[" scan_"] = " spamfilter_"
        if "smtp_requiretls_policy" in self._postfix.defaults:  # since Postfix 3.11
            option = "-o smtp_tls_policy_maps="
            ours[option] = f"{option} -o smtp_requiretls_policy=opportunistic"
        # Each word that names port 25 is repeated for all its addresses.
        services = [each.key for each in self._takers] or ["smtp/inet"]
        ours |= {
            word: " ".join(_replaced(word, ours | {"smtp/inet": key}) for key in services)
            for word in re.findall(r"""["']?smtp/inet[^\s);]*""", text)
        }
        return _replaced(text, ours | self._carried_over())

    def _carried_over(self) -> dict[str, str]:
        """What port 25 had, spelled out for the way back in."""
        if not self._takers:
            return {}
        first, services = self._takers[0], self._postfix.services
        back = services.get(f"{self.host}:{self.back}/inet")
        if back and not first.filter:  # keep a filter that was chained by hand
            chained = {"content_filter": back.get("content_filter")}
            first = first._replace(settings={**first.settings, **chained})
        # What is written with a variable is left to the shell, which keeps the variable.
        written = output("postconf", "-n") + output("postconf", "-P")
        had = {
            name: first.get(name) for name in _ONWARD if f"{name} = {first.get(name)}" in written
        }
        cleanup = services.get(f"{first.get('cleanup_service_name')}/unix")
        options = cleanup.options if cleanup else {}
        returns = self._postfix.returns(first.filter) if first.filter else []
        mapped_later = returns and not any(each.skips("address_mappings") for each in returns)
        if mapped_later and not options and not first.skips("address_mappings"):
            name = "receive_override_options"
            had[name] = f"{first.get(name)} no_address_mappings"
        ours = {
            f"$(had {name})": _escaped(",".join(value.replace(",", " ").split()))
            for name, value in had.items()
            if value
        }
        if options:
            copied = "".join(f" -o {{{name}={_escaped(value)}}}" for name, value in options.items())
            ours[" 0 cleanup"] = f" 0 cleanup{copied}"
        return ours

    def _earlier_ports(self) -> list[int]:
        """Where an earlier run of the lines has put the filter."""
        ports: set[int] = set()
        for service in self._postfix.servers:
            if _is_ours(self._postfix.transport(service.get("content_filter"))):
                ports |= local_ports(service.get("content_filter"))
            elif service.options.get("smtpd_proxy_options") == "speed_adjust":
                had = self._postfix.saved("spamfilter.saved", service, {})
                if had.get("smtpd_proxy_filter") != service.filter:
                    ports |= local_ports(service.filter)
        return sorted(ports)

    def _scan_is_theirs(self) -> bool:
        """Postfix's own manual calls a filter's transport `scan`, and so do many sites."""
        scan = self._postfix.transport("scan")
        return bool(scan) and not _is_ours(scan)

    def _proxy_ports(self) -> tuple[int, int]:
        taken = self._taken(self._earlier, ("content_filter", "smtpd_proxy_filter"))
        pairs = chain(
            product(self._earlier, self._backs), zip(count(10025, 100), count(10026, 100))
        )
        return next(pair for pair in pairs if not taken.intersection(pair))

    def _milter_port(self) -> int:
        # The recipe lists the filter for port 25 alone, and last.
        listed = self._postfix.main.get("mx_milters", "").split()[-1:]
        earlier = sorted(local_ports("".join(listed)))
        own = ("mx_milters", *(f"{each.key}/smtpd_milters" for each in self._takers))
        taken = self._taken(earlier, own)
        return next(port for port in chain(earlier, count(11332, 100)) if port not in taken)

    def _taken(self, earlier: list[int], own_settings: tuple[str, ...]) -> set[int]:
        """The ports that Postfix listens on or sends to, but for the filter's own."""
        taken = {s.port for s in self._postfix.services.values() if not s.takes_scored_mail}
        for name, value in self._postfix.values():
            taken |= local_ports(value) - set(earlier if name.endswith(own_settings) else ())
        return taken


def _replaced(text: str, words: dict[str, str]) -> str:
    pattern = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return re.sub(pattern, lambda match: words[match[0]], text)


def _is_ours(transport: Service | None) -> bool:
    """No other filter's manual has all these."""
    marks = {"smtp_line_length_limit", "disable_mime_output_conversion", "smtp_generic_maps"}
    return transport is not None and marks <= transport.options.keys()


def _onward(service: Service) -> list[str]:
    return [service.get(name) for name in _ONWARD]


def _escaped(value: str) -> str:
    """For the shell, between double quotes."""
    return re.sub(r'[\\"$`]', r"\\\g<0>", value)
