"""Checks that every port that takes logins shows us its mail, and names the stopped logins."""

from collections.abc import Iterator

from spamfilter.config import Config
from spamfilter.daemon.outgoing import read_outgoing
from spamfilter.doctor.postfix.postconf import Postconf, names
from spamfilter.doctor.results import Diagnosis, note, ok, problem


def check(config: Config) -> Iterator[Diagnosis]:
    report = read_outgoing(config)
    if not (report and config.outgoing):
        return
    yield from map(problem, report.problems) if report.problems else [ok("no login is stopped")]
    postfix, listen = Postconf(), config.outgoing.listen
    if not postfix.main:
        return
    with_logins = [it for it in postfix.servers if it.get("smtpd_sasl_auth_enable") == "yes"]
    if not with_logins:
        yield note("no port of Postfix takes logins, so no mail is limited.")
    for service in with_logins:
        if not names(" ".join(service.milters), listen):
            yield problem(
                f"{service.key} takes logins, but does not show its mail to {listen}, so it has "
                "no limits. Run the lines in docs/outgoing.md for it, or turn its logins off."
            )
        elif service.get("smtpd_proxy_filter"):
            yield problem(
                f"{service.key} takes logins, but has an smtpd_proxy_filter, so no milter sees its "
                "mail. Turn its logins off, and have users send by port 587 or 465."
            )
        elif "{auth_authen}" not in service.get("milter_mail_macros"):
            yield problem(
                f"{service.key} does not tell milters the login, so its mail has no limits. Add "
                "{auth_authen} to milter_mail_macros."
            )
        else:
            yield ok(f"{service.key} shows its users' mail to {listen}")
