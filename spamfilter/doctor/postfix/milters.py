"""Whether each of Postfix's milters sees a message once, and knows whose it is."""

from collections import Counter
from collections.abc import Iterator

from spamfilter.config import Config
from spamfilter.doctor.postfix.postconf import Postconf, Service, milters, names, table_lines
from spamfilter.doctor.results import RUN_INIT, Diagnosis, note, ok, problem
from spamfilter.settings.address import Address

_RSPAMD_PORT = 11332
_AGAIN = "Take the way out in docs/milter.md, and run its lines again."


def check(postfix: Postconf, config: Config) -> Iterator[Diagnosis]:
    for service in postfix.servers:
        for milter, times in Counter(service.milters).items():
            if times > 1:
                place = "mx_milters" if _has_recipe(postfix, service) else "smtpd_milters"
                yield problem(
                    f"the milter {milter} is listed twice for {service.key}, so it runs twice on "
                    f"each message. Leave it in {place} once."
                )
    if config.milter:
        yield from _ours(postfix, config, config.milter.listen)


def _has_recipe(postfix: Postconf, service: Service) -> bool:
    listed = postfix.main.get("mx_milters")
    return bool(listed) and service.options.get("smtpd_milters") == listed


def _ours(postfix: Postconf, config: Config, listen: Address) -> Iterator[Diagnosis]:
    feeding = [each for each in postfix.servers if names(" ".join(each.milters), listen)]
    for service in feeding:
        if config.smtp.enabled and names(service.filter, config.smtp.listen):
            yield problem(
                f"{service.key} hands mail to this filter both as a milter and at "
                f"{config.smtp.listen}, so it is scanned twice. Take the way out of one recipe."
            )
        elif (proxy := service.get("smtpd_proxy_filter")) and all(
            each.get("smtpd_proxy_filter") or each.port in (465, 587) for each in feeding
        ):
            yield problem(
                f"{service.key} has the smtpd_proxy_filter {proxy}, so its milters see no content "
                f"and this filter is bypassed. {RUN_INIT}"
            )
        if _has_recipe(postfix, service):
            had = dict(postfix.main) | postfix.saved("spamfilter-milter.saved", service, {})
            for lost in sorted({*milters(had["smtpd_milters"])} - {*service.milters}):
                yield problem(f"the milter {lost} is bypassed on {service.key}. {_AGAIN}")
    # The recipe never shows us outgoing mail, so there we stand where a signer stood.
    outgoing = {"non_smtpd_milters": milters(postfix.main["non_smtpd_milters"])}
    if listen.port == _RSPAMD_PORT:
        outgoing |= {each.key: each.milters for each in feeding if each.port in (465, 587)}
    if alone := [k for k, v in outgoing.items() if v and all(names(m, listen) for m in v)]:
        yield problem(
            f"milter.listen: {listen} is the only milter of {', '.join(alone)}, and this filter "
            "adds no DKIM signature. If Rspamd signed your mail there, give it the port back: "
            "`spamfilter init --milter --dry-run` picks another. If not, list this filter for "
            "port 25 only."
        )
    if feeding:
        yield ok(f"{', '.join(each.key for each in feeding)} shows mail to the milter")
    else:
        yield note(f"it shows no mail to the milter at {listen}. docs/milter.md has the lines.")


def around_proxy(
    postfix: Postconf, service: Service, back: Service, listen: Address
) -> Iterator[Diagnosis]:
    """`service` hands mail to the proxy at `listen`, and `back` takes it again."""
    listed = ", ".join(back.milters)
    if not listed and not back.skips("milters"):
        listed = back.get("smtpd_milter_maps")
    shown_client = any(
        "XCLIENT" in line for _, line in table_lines(back.get("smtpd_command_filter"))
    )
    if listed and not (shown_client and back.get("smtpd_authorized_xclient_hosts")):
        yield problem(
            f"the milters of {back.key} ({listed}) see every client as 127.0.0.1, so OpenDKIM or "
            f"Rspamd would sign strangers' mail as your own. {RUN_INIT}"
        )
    if twice := [each for each in service.milters if each in back.milters]:
        yield problem(
            f"the milter {', '.join(twice)} runs twice, on {service.key} and {back.key}. {RUN_INIT}"
        )
    if service.get("smtpd_proxy_filter") and not back.get("smtpd_proxy_filter"):
        had = postfix.before_recipe(service, [listen]).milters
        if lost := [each for each in had if each not in back.milters]:
            yield problem(
                f"the milter {', '.join(lost)} is bypassed: before the queue only {back.key} can "
                f"show it the message. {RUN_INIT}"
            )
