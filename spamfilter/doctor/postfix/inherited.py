"""Settings of main.cf that were meant for other mail, and reach the hops to and from the filter."""

import re
from collections.abc import Iterator

from spamfilter.config import Config
from spamfilter.daemon.worker import mail_listeners
from spamfilter.doctor.postfix.lines import recipe
from spamfilter.doctor.postfix.postconf import Postconf, Service, names
from spamfilter.doctor.results import RUN_INIT, Diagnosis, note, problem
from spamfilter.settings.address import LOOPBACK, within

# What a setting does to mail if it is inherited, by the end of its name. The recipes override more.
_EFFECTS = {
    "defers mail": "tls_(wrappermode|policy_maps|per_site|req_ccert)|upstream_proxy_protocol",
    "changes or drops mail": "(header|body)_checks|generic_maps|quote_rfc821_envelope",
    "lets mail go by unscanned": "fallback_relay",
    "can bounce or lose mail": "(reply|delivery_status|command)_filter|noop_commands"
    "|reject_unlisted_sender",
    "hides the client or re-encodes mail": "discard_.hlo_keyword.*|_send_ehlo",
    "holds mail back": "rate_delay",
}
_RECIPES = {
    "smtp": ("after-queue.sh", "scan", RUN_INIT),
    "lmtp": ("lmtp.sh", "scan-lmtp", "Run the LMTP lines of docs/postfix.md again."),
    "smtpd": ("re-injection.sh", "", RUN_INIT),
}


def check(postfix: Postconf, config: Config) -> Iterator[Diagnosis]:
    services = []
    for section in mail_listeners(config).values():
        for _, value in postfix.values():
            if names(value, section.listen) and (found := postfix.transport(value.split()[-1])):
                services.append((found, section.listen.is_local))
    if config.smtp.enabled and config.smtp.next_hop.is_local:
        port = config.smtp.next_hop.port
        services += [(each, True) for each in postfix.servers if port and each.port == port]
    for service, local in services:
        if local and service.command in _RECIPES:
            for name, effect in _harmful(postfix, service):
                yield problem(
                    f"{service.key} inherits {name} = {postfix.main[name]} from main.cf, which "
                    f"{effect}. {_RECIPES[service.command][2]}"
                )
            if service.command == "smtp":
                yield from _recipient_limit(postfix, service)


def _recipient_limit(postfix: Postconf, transport: Service) -> Iterator[Diagnosis]:
    name = f"{transport.key.removesuffix('/unix')}_destination_recipient_limit"
    if postfix.main.get(name, postfix.main.get("default_destination_recipient_limit")) != "1":
        yield note(
            f"{name} is not 1, so a message's recipients share one copy, and where they disagree "
            f"their own lists and corrections do not count. {RUN_INIT}"
        )


def _harmful(postfix: Postconf, service: Service) -> Iterator[tuple[str, str]]:
    file, transport, _ = _RECIPES[service.command]
    for name, safe in re.findall(r'(?:-o | (?=scan\S*_))([\w-]+)=([^\s"]*)', recipe(file)):
        if transport and name.startswith(transport):
            name = name.replace(transport, service.key.removesuffix("/unix"), 1)
        harmless = (safe, postfix.defaults.get(name), "0")
        if name not in service.options and postfix.main.get(name, safe) not in harmless:
            yield from ((name, e) for e, end in _EFFECTS.items() if re.search(f"({end})$", name))
    if transport:
        policy = f"{service.command}_requiretls_policy"  # since Postfix 3.11
        if policy not in service.options and service.get(policy) == "enforce":
            yield policy, "bounces mail that asks for REQUIRETLS"
        yield from _source_address(service)


def _source_address(service: Service) -> Iterator[tuple[str, str]]:
    name = f"{service.command}_bind_address"
    if name in service.options:
        return
    if not service.get(name):
        name = "inet_interfaces"  # its only IPv4 address, if it has just one, is bound to
    addresses = [each for each in re.split(r"[\s,\[\]]+", service.get(name)) if "." in each]
    if len(addresses) == 1 and addresses != ["0.0.0.0"] and not within(addresses[0], LOOPBACK):
        yield name, "defers mail, since the filter serves only loopback"
