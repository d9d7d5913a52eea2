"""Whether Postfix takes each message through this filter, and through its others, once."""

from collections.abc import Iterator

from spamfilter.config import Config
from spamfilter.daemon.worker import mail_listeners
from spamfilter.doctor.postfix import inherited, milters
from spamfilter.doctor.postfix.lines import routing_tables
from spamfilter.doctor.postfix.postconf import Postconf, Service, names
from spamfilter.doctor.results import RUN_INIT, Diagnosis, note, ok, problem
from spamfilter.listeners.settings import ProxySettings, SmtpSettings
from spamfilter.settings.address import Address, within

_MAPPINGS = ("_bcc", "_bcc_maps", "canonical_maps", "virtual_alias_maps", "masquerade_domains")


def check(config: Config) -> Iterator[Diagnosis]:
    postfix = Postconf()
    if not (postfix.main and postfix.services):
        return
    diagnoses = [*_ports(postfix, config), *milters.check(postfix, config)]
    if config.smtp.enabled and config.smtp.next_hop.is_local:
        diagnoses += _proxy(postfix, config.smtp)
    diagnoses += inherited.check(postfix, config)
    wrong = any(diagnosis.level == "problem" for diagnosis in diagnoses)
    yield from (each for each in dict.fromkeys(diagnoses) if not (wrong and each.level == "ok"))


def disconnected(config: Config) -> Iterator[Diagnosis]:
    """Whether the filter can be removed without stopping Postfix's mail."""
    postfix = Postconf()
    if postfix.defaults and not postfix.main:
        yield problem("its settings cannot be read. Run `postconf -n` to see why.")
        return
    problems = [
        problem(
            f"{setting} ({value.strip()}) still sends mail to this filter, and without it that "
            "mail waits in the queue or is turned away."
        )
        for section in mail_listeners(config).values()
        for setting, value in postfix.values()
        if names(value, section.listen)
    ]
    yield from problems or [ok("it hands no mail to the filter")]


def _ports(postfix: Postconf, config: Config) -> Iterator[Diagnosis]:
    """Our ports, where Postfix has them for something else."""
    for name, section in mail_listeners(config).items():
        listen = section.listen
        users = [s.key for s in postfix.services.values() if names(_address(s), listen)]
        users += [
            f"{setting} ({value.strip()})"
            for setting, value in postfix.values()
            if names(value, listen) and not _is_for_us(postfix, name, section, setting, value)
        ]
        if users:
            yield problem(
                f"{name}.listen: Postfix has {listen} for {', '.join(users)}, so this filter "
                "takes another program's place or mail. Choose a free port, here and in the recipe."
            )
    back = config.smtp.next_hop
    # Straight to the mail store or into another filter is fine, if Postfix sends us mail at all.
    is_postfix = any(names(_address(each), back) for each in postfix.servers)
    is_fed = any(names(each.filter, config.smtp.listen) for each in postfix.servers)
    if config.smtp.enabled and (is_postfix or not is_fed):
        for setting, value in postfix.values():
            if setting.endswith(("_transport", "content_filter")) and names(value, back):
                yield problem(
                    f"smtp.next_hop: Postfix has {back} for {setting} ({value}), but scored mail "
                    f"needs a port of its own. {RUN_INIT}"
                )


def _address(service: Service) -> str:
    name = service.key.removesuffix("/inet")
    return name if ":" in name else f":{service.port}"


def _is_for_us(postfix: Postconf, listener: str, section: object, name: str, value: str) -> bool:
    """Whether a setting that names a listener's address can mean this filter."""
    if not isinstance(section, ProxySettings):
        return listener in ("milter", "outgoing") and "milter" in name
    if name.endswith("smtpd_proxy_filter"):
        return listener == "smtp"
    transport = postfix.transport(value.split()[-1])
    if not transport or transport.command != listener:
        return False
    returns = any(names(_address(each), section.next_hop) for each in postfix.servers)
    if name.endswith(("transport", "transport_maps")):
        # The last step of delivery: were it ours, it would name the client and not come back.
        return not returns and transport.get(f"{listener}_send_xforward_command") == "yes"
    return returns or listener == "smtp" or not name.endswith("content_filter")


def _proxy(postfix: Postconf, smtp: SmtpSettings) -> Iterator[Diagnosis]:
    back = next((s for s in postfix.servers if s.port and s.port == smtp.next_hop.port), None)
    if back and names(back.filter, smtp.listen):
        name = "smtpd_proxy_filter" if back.get("smtpd_proxy_filter") else "content_filter"
        yield problem(
            f"smtp.next_hop: {smtp.next_hop} has {name} set to this filter, so mail would "
            f"loop. Give scored mail a port of its own, and there `-o {name}=`. {RUN_INIT}"
        )
        return
    feeding = [each for each in postfix.servers if names(each.filter, smtp.listen)]
    yield from _passing_us_by(postfix, feeding, smtp.listen)
    for service in feeding:
        if smtp.before_queue and not service.get("smtpd_proxy_filter"):
            yield problem(
                f"{service.key} hands mail to {smtp.listen} after the queue, so a rejection "
                "would bounce to a forged sender. Set smtp.before_queue to false."
            )
        if back:
            yield from _other_filters(postfix, service, back, smtp.listen)
            yield from _mappings(postfix, service, back)
            yield from milters.around_proxy(postfix, service, back, smtp.listen)
    if back and back.get("smtpd_command_filter") and not within("127.0.0.1", smtp.xforward_from):
        yield problem(
            f"smtp.xforward_from lacks loopback, so the milters of {back.key} take all mail for "
            "your own, and OpenDKIM would sign it. Add 127.0.0.1."
        )
    if feeding:
        keys = ", ".join(each.key for each in feeding)
        yield ok(f"{keys} hands mail to the filter, and it does not loop")
        if back and back.filter:
            yield ok(f"scored mail goes on to {back.filter}")
    else:
        yield note(f"it hands no mail to {smtp.listen}. {RUN_INIT}")


def _passing_us_by(
    postfix: Postconf, feeding: list[Service], listen: Address
) -> Iterator[Diagnosis]:
    for service in postfix.services.values():
        if service.command == "postscreen" and names(" ".join(service.options.values()), listen):
            if not feeding:
                yield problem(
                    f"{service.key} runs postscreen, which ignores its filter setting, so this "
                    f"filter is bypassed. It belongs on smtpd/pass. {RUN_INIT}"
                )
        elif service in feeding:
            for path, destination in routing_tables(postfix, service).items():
                if not names(destination, listen):
                    lost = destination if service.get("smtpd_proxy_filter") else "this filter"
                    yield problem(
                        f"{path} sends mail of {service.key} to {destination} with FILTER, so "
                        f"{lost} is bypassed. Take the way out, and connect this filter as a "
                        "milter: `spamfilter init --milter --dry-run` prints the lines."
                    )
        elif service.command == "smtpd":
            own = service.options.get("content_filter", "")
            outside = service in postfix.port_25 if postfix.port_25 else bool(service.filter)
            set_for_all = names(postfix.main["content_filter"], listen) and not any(
                each.get("smtpd_authorized_xforward_hosts") for each in feeding
            )
            beside = any(each.port == 25 for each in feeding)
            if names(own, listen) or (outside and (set_for_all or beside)):
                yield problem(
                    f"{service.key} hands its mail to {service.filter or 'no filter'}, so this "
                    f"filter is bypassed. {RUN_INIT}"
                )


def _other_filters(
    postfix: Postconf, service: Service, back: Service, listen: Address
) -> Iterator[Diagnosis]:
    # A service that is told the client by XFORWARD already stands behind another filter.
    if service.port != 25 and service.get("smtpd_authorized_xforward_hosts"):
        return
    theirs = postfix.before_recipe(service, [listen]).filter
    if theirs and back.filter != theirs and (back.takes_scored_mail or not back.filter):
        yield problem(
            f"{theirs} is bypassed: {service.key} hands its mail to this filter instead, and "
            f"{back.key} does not pass it on. {RUN_INIT}"
        )


def _mappings(postfix: Postconf, service: Service, back: Service) -> Iterator[Diagnosis]:
    """Each service that queues the message expands aliases and adds copies, unless told not to."""
    used = [name for name, value in postfix.main.items() if value and name.endswith(_MAPPINGS)]
    path = [each for each in (service, back) if not each.get("smtpd_proxy_filter")]
    if back.filter:
        returns = postfix.returns(back.filter)
        if len({each.skips("address_mappings") for each in returns}) != 1:
            return
        path.append(returns[0])
    cleanups = (postfix.services.get(f"{each.get('cleanup_service_name')}/unix") for each in path)
    if not used or any(each and each.options.keys() & set(used) for each in cleanups):
        return
    if (times := sum(not each.skips("address_mappings") for each in path)) != 1:
        yield problem(
            f"address mappings ({', '.join(used)}) are applied {times} times along "
            f"{', '.join(each.key for each in path)}. All but the last of these need "
            f"no_address_mappings in receive_override_options. {RUN_INIT}"
        )
