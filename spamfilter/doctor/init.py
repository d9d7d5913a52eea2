"""First settings for this machine."""

import glob
import json
import re

from spamfilter.checks.antivirus.settings import AntivirusSettings
from spamfilter.doctor.postfix.lines import PostfixPlan
from spamfilter.doctor.postfix.postconf import output
from spamfilter.encoder.files import SUGGESTED

_USUAL_MAILDIRS = ("/var/vmail/*/*/Maildir", "/var/mail/vhosts/*/*", "/home/*/Maildir")
_VARIABLE = re.compile(r"%\{[^}]*\}|%[\w.-]*?[dnu]")  # Dovecot's domain and user, in either syntax


def find_maildirs() -> list[str]:
    def setting(name: str) -> str:
        return output("doveconf", "-h", name).strip()

    # Dovecot 2.3 has the first; 2.4 has the second.
    kind, _, place = setting("mail_location").partition(":")
    if not place:
        kind, place = setting("mail_driver"), setting("mail_path")
    named = []
    if kind == "maildir":
        home = setting("mail_home") or "/home/*"
        place = re.sub(r"^(~|%h|%\{home\})", lambda _: home, place.partition(":")[0])
        named = [_VARIABLE.sub("*", place).rstrip("/")]
    for pattern in (*named, *_USUAL_MAILDIRS):
        if pattern.startswith("/") and next(glob.iglob(f"{pattern}/cur"), None):
            return [pattern]
    return []


def settings(
    plan: PostfixPlan,
    maildirs: list[str],
    antivirus: AntivirusSettings | None = None,
    *,
    separate_trainer: bool,
    encoder: bool = False,
) -> str:
    lines = [
        "# Every key has a default. After an edit, run `spamfilter doctor` and reload.",
        "",
        "# Mail that scores this or more is spam.",
        "threshold: 5.0",
        "",
        *_listener(plan),
        "",
        "# People's mailboxes. Moving mail into or out of Junk trains the filter.",
    ]
    if maildirs:
        lines += ["learning:", f"  maildirs: {json.dumps(maildirs)}"]
        lines += ["  separate_trainer: true  # it runs as the mail's owner"] * separate_trainer
    else:
        lines += ["# learning:", f'#   maildirs: ["{_USUAL_MAILDIRS[0]}"]']
    lines += ["", "# ClamAV checks each message for viruses. Mail waits while clamd is away."]
    if antivirus:
        lines += [
            "antivirus:",
            f"  clamd: {json.dumps(str(antivirus.clamd))}",
            f"  max_size_mb: {antivirus.max_size_mb:g}  # the lowest size limit in clamd.conf",
        ]
    else:
        lines += ["# antivirus:", "#   clamd: /run/clamav/clamd.ctl"]
    lines += ["", "# A second opinion on doubtful mail. It needs `spamfilter fetch-encoder`."]
    lines += [f"{'' if encoder else '# '}{line}" for line in ("model:", f"  encoder: {SUGGESTED}")]
    return "\n".join(lines) + "\n"


def _listener(plan: PostfixPlan) -> list[str]:
    def address(port: int) -> str:
        text = f"{plan.host}:{port}"
        return json.dumps(text) if text.startswith("[") else text

    listen = f"  listen: {address(plan.port)}  # where the mail server hands mail over"
    if plan.way == "milter":
        return ["smtp: {enabled: false}", "policy: {skip_authenticated: true}", "milter:", listen]
    return [
        "smtp:",
        listen,
        f"  next_hop: {address(plan.back)}  # where scored mail goes back",
        *["  before_queue: true"] * (plan.way == "before-queue"),
    ]
