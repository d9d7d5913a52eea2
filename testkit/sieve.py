"""Dovecot's Sieve, on one message."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from testkit import needs


def filed_by(script, mail):
    """The folders into which `script` puts `mail`."""
    program = needs.program("sieve-test")
    # Dovecot will not handle mail as root, and pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "rule.sieve").write_text(script)
        (folder / "mail").write_bytes(mail)
        (folder / "conf").write_text(f"mail_location = maildir:{folder}/Maildir\n")
        user = {}
        if os.geteuid() == 0:
            user = {"user": 65534, "group": 65534, "extra_groups": []}
            os.chown(folder, 65534, 65534)
        command = [program, "-c", folder / "conf", "rule.sieve", "mail"]
        options = {"cwd": folder, "env": {"HOME": name, "USER": "nobody"}, **user}
        done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return re.findall(r"store message in folder: (\w+)", done.stdout)
