"""Checks of what is on disk: secrets, rules, the state and the folders to learn from."""

import os
import pwd
import shlex
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from spamfilter.config import Config
from spamfilter.daemon.wiring import load_ruleset
from spamfilter.doctor.imap import try_accounts
from spamfilter.doctor.results import Diagnosis, note, ok, problem
from spamfilter.doctor.special_use import check_special_use
from spamfilter.listeners.proxy import server_context
from spamfilter.models.ensemble import needs
from spamfilter.store import state_files
from spamfilter.store.lists_file import read_overrides
from spamfilter.store.status import read_status
from spamfilter.training import heartbeat
from spamfilter.training.mailbox_report import read_mailboxes
from spamfilter.training.maildirs import discovery
from spamfilter.training.maildirs.report import describe, read_report
from spamfilter.web.secret import TOKEN, read_password

_WRITTEN = (
    state_files.LEDGER,
    state_files.LOCK,
    os.path.dirname(state_files.HISTORY),
    state_files.HISTORY,
)
_PRIVATE = (state_files.LEDGER, state_files.HISTORY, TOKEN)


def check_secrets(path: Path | None, config: Config) -> Iterator[Diagnosis]:
    read_password(config.http.password_file)
    cluster = config.cluster
    secrets = [
        config.http.password_file,
        cluster.password_file,
        cluster.sentinel_password_file,
        cluster.key_file,
    ]
    for server in config.learning.imap:
        secrets += [login.password_file for login in (*server.accounts, server.master) if login]
    for proxy in (config.smtp, config.lmtp):
        if proxy and proxy.tls:
            server_context(proxy.tls)
            secrets.append(proxy.tls.key or proxy.tls.certificate)
    keyed = any(getattr(item, "key", None) for item in config.dns.lists)
    if keyed or (cluster.redis and "@" in cluster.redis.text):
        secrets.append(path)
    for file in filter(None, secrets):
        if file.exists() and _open_to_all(file):
            yield problem(
                f"{file}: holds a secret, and every user can read it. Give it the daemon's group, "
                f"and run `chmod o= {_quoted(file)}`."
            )


def check_rules(config: Config) -> Iterator[Diagnosis]:
    overrides = read_overrides(config.state_dir)
    ruleset = overrides.rules(load_ruleset(config))
    yield ok(f"{len(ruleset.rules)} in force")
    yield from map(note, overrides.describe(config.threshold))
    for name, place in ruleset.ignored.items():
        yield note(f"{place}: {name} is no rule, so the points set for it are ignored.")


def check_state(config: Config) -> Iterator[Diagnosis]:
    state = config.state_dir
    nearest = next(path for path in (state, *state.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        yield problem(f"{nearest}: is no folder, so {state} cannot hold the state. Set state_dir.")
    elif not os.access(nearest, os.W_OK | os.X_OK):
        yield problem(
            f"{nearest}: {_user(os.geteuid())} cannot write here, so {state} cannot hold the "
            "state. Run this as the daemon's user, give that user the folder, or set state_dir."
        )
    elif nearest != state:
        yield note(f"{state} is not there yet. The first scan or training makes it.")
    elif wrong := list(_permissions(state, config.learning.separate_trainer)):
        yield from map(problem, wrong)
    else:
        status = read_status(state, config.model)
        yield from map(problem, status.problems)
        ham, spam = status.learned["ham"], status.learned["spam"]
        if not status.problems:
            yield ok(f"{state} holds {ham:,} ham, {spam:,} spam and {status.verdicts:,} verdicts")
        if wanted := needs(ham, spam):
            yield note(wanted)


def _permissions(state: Path, separate_trainer: bool) -> Iterator[str]:
    """The daemon's user is taken to be the folder's owner, whoever runs this."""
    own = state.stat()
    owner, cure = _user(own.st_uid), f"Run `chmod -R u+rwX {_quoted(state)}`."
    chown = f"Run `chown -R --reference={_quoted(state)} {_quoted(state)}`."
    if own.st_mode & stat.S_IRWXU != stat.S_IRWXU:
        yield f"{state}: its owner, {owner}, cannot write to it. {cure}"
    if own.st_mode & stat.S_IWOTH:
        yield f"{state}: every user can replace the model. Run `chmod o= {_quoted(state)}`."
    for name in dict.fromkeys((*_WRITTEN, *_PRIVATE, state_files.MODEL_FILE)):
        if not (path := state / name).exists():
            continue
        its = path.stat()
        shift = 6 if its.st_uid == own.st_uid else 3 if its.st_gid == own.st_gid else 0
        wanted = os.R_OK | (os.W_OK if name in _WRITTEN else 0)
        if (its.st_mode >> shift) & wanted != wanted and (own.st_uid or shift == 6):
            yield (
                f"{path}: belongs to {_user(its.st_uid)} with mode {its.st_mode & 0o777:o}, so "
                f"{owner} cannot use it. {cure if shift == 6 else chown}"
            )
        if separate_trainer and name in _WRITTEN and own.st_mode & stat.S_IWGRP:
            closed = f"{path}: is closed to the folder's group, which is for a separate trainer."
            if its.st_gid != own.st_gid:
                yield f"{closed} {chown}"
            elif ~its.st_mode & 0o060:
                yield f"{closed} Run `chmod -R g+rwX {_quoted(state)}`."
        if name in _PRIVATE and _open_to_all(path):
            yield f"{path}: every user can read it. Run `chmod -R o= {_quoted(state)}`."


def check_learning(serving: bool, config: Config) -> Iterator[Diagnosis]:
    learning = config.learning
    if not learning.is_set:
        yield note(
            "no folder is learned from. Set learning.maildirs or learning.imap to learn from moves "
            "to Junk."
        )
        return
    # A trainer knows what its own user may read, which we can only assume.
    if heartbeat.is_running(config.state_dir):
        report = read_report(config.state_dir, learning)
        wrong, count = report.problems, len(report.folders)
        if report.trainer in ("stalled", "failing"):
            wrong[0] = f"{config.state_dir}: {wrong[0]}"
    else:
        roots, troubles = discovery.find_roots(learning)
        used = (it for it in roots if it.setting != "maildirs" or not learning.excludes(it.path))
        surveys = [discovery.survey(root, learning, roots) for root in sorted(used)]
        for survey in surveys:
            troubles |= survey.troubles
        count, imap_troubles = try_accounts(learning)
        wrong = describe(troubles | imap_troubles)
        count += sum(len(survey.folders) for survey in surveys)
        if serving:
            wrong += [
                f"{config.state_dir}: {text}"
                for text in read_report(config.state_dir, learning).problems[:1]
            ]
    yield from map(problem, wrong)
    if learning.maildirs:
        yield from check_special_use(learning)
    if not wrong:
        yield ok(f"{count:,} folder{'s' * (count != 1)} to learn from")


def check_mailboxes(config: Config) -> Iterator[Diagnosis]:
    with suppress(state_files.StateError):  # which `check_state` reports
        folders = read_report(config.state_dir, config.learning).folders
        mailboxes = read_mailboxes(config.state_dir, config.learning, folders)
        yield from map(problem, mailboxes.problems())
        if advice := mailboxes.advice():
            yield note(advice)


def _open_to_all(file: Path) -> bool:
    reachable = all(parent.stat().st_mode & stat.S_IXOTH for parent in file.resolve().parents)
    return reachable and bool(file.stat().st_mode & stat.S_IROTH)


def _user(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return f"user {uid}"


def _quoted(path: Path) -> str:
    return shlex.quote(str(path))
