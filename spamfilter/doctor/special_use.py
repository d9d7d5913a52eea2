"""Dovecot's Trash and Junk folders, which the trainer can tell only by their names."""

import re
from collections.abc import Iterator

from spamfilter.doctor.postfix.postconf import output
from spamfilter.doctor.results import Diagnosis, problem
from spamfilter.training.folder_roles import role_of
from spamfilter.training.settings import LearningSettings

# 2.4 prints mailbox_special_use or special_use, and may quote the value.
_MAILBOX = re.compile(r'^ *mailbox "?(.+?)"? \{\n[^{}]*?special_use = (.*)', re.MULTILINE)


def check_special_use(learning: LearningSettings) -> Iterator[Diagnosis]:
    """Says nothing where Dovecot is absent, or its settings are closed to us."""
    for name, uses in _MAILBOX.findall(output("doveconf", "-n")):
        for role in ("trash", "junk"):
            if f"\\{role}" in uses.lower() and role_of(name, learning) not in ("trash", "junk"):
                yield problem(
                    f"{name}: is Dovecot's {role} folder, but the trainer does not know the name, "
                    f"so spam moved there is learned as ham. Add it to learning.{role}_folders."
                )
