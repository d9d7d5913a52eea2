"""A private Exim, OpenSMTPD or Sendmail, as .ci/unpack-servers leaves them.

Each takes mail for example.net on `port`, relays it to `destination_port`, and makes no DNS
lookup. `recipe` is the text from the manual, which goes where the manual says.
"""

import shlex
import shutil
import smtplib
import subprocess
from pathlib import Path

from spamfilter.demo.ports import free_port
from testkit import needs
from testkit.daemon import PATIENCE
from testkit.private_server import PrivateServer

UNPACKED = Path("/opt/spamfilter-test-servers")

EXIM = """
primary_hostname = mx.example.net
local_interfaces = 127.0.0.1.{port}
spool_directory = {folder}/spool
log_file_path = {folder}/spool/%slog
pid_file_path = {folder}/spool/pid
deliver_drop_privilege = true
keep_environment =
tls_advertise_hosts =
acl_smtp_rcpt = accept
acl_smtp_data = acl_check_data
{main}
begin acl
acl_check_data:
{data}
  accept
begin routers
onward:
  driver = manualroute
  route_list = * 127.0.0.1::{destination_port} byname
  self = send
  transport = onward
begin transports
onward:
  driver = smtp
  allow_localhost
  hosts_try_fastopen =
"""

SENDMAIL = """
include(`{unpacked}/usr/share/sendmail/cf/m4/cf.m4')dnl
OSTYPE(`linux')dnl
define(`confDOMAIN_NAME', `mx.example.net')dnl
define(`SMART_HOST', `relay:[127.0.0.1]')dnl
define(`RELAY_MAILER_ARGS', `TCP $h {destination_port}')dnl
define(`QUEUE_DIR', `{folder}/queue')dnl
define(`confPID_FILE', `{folder}/pid')dnl
define(`STATUS_FILE', `{folder}/statistics')dnl
define(`ALIAS_FILE', `')dnl
define(`confSERVICE_SWITCH_FILE', `{folder}/switch')dnl
define(`confTO_IDENT', `0')dnl
define(`confQUEUE_LA', `1000')dnl
define(`confREFUSE_LA', `1000')dnl
define(`confDONT_PROBE_INTERFACES', `True')dnl
define(`confDONT_BLAME_SENDMAIL', `GroupWritableDirPathSafe')dnl
FEATURE(`nocanonify')dnl
FEATURE(`no_default_msa')dnl
FEATURE(`accept_unresolvable_domains')dnl
RELAY_DOMAIN(`example.net')dnl
DAEMON_OPTIONS(`Port={port}, Addr=127.0.0.1')dnl
{recipe}
MAILER(`smtp')dnl
"""


class _Unpacked(PrivateServer):
    PROGRAM = ""

    def __init__(self, destination_port):
        self.program = UNPACKED / self.PROGRAM
        if not self.program.exists():
            needs.missing(f"{self.program}, from .ci/unpack-servers")
        super().__init__()
        self.port, self.destination_port = free_port(), destination_port
        self.config = self.folder / "config"

    def launch_apart(self, *arguments):
        """With its own copies of the folders that are built in, and with no way to the DNS."""
        stand_ins = {
            "/etc/hosts": "127.0.0.1 mx.example.net localhost\n",
            "/etc/nsswitch.conf": "passwd: files\ngroup: files\nservices: files\nhosts: files\n",
            "/etc/resolv.conf": "lookup file\nnameserver 127.0.0.1\n",
        }
        steps = ["hostname mx.example.net"]
        for target, text in stand_ins.items():
            (source := self.folder / Path(target).name).write_text(text)
            steps.append(f"mount --bind {source} {target}")
        for folder in ("/run", "/var/spool", "/var/lib"):
            steps.append(f"mount -t tmpfs -o mode=755 none {folder}")
        steps.append("mkdir -p /var/lib/opensmtpd/empty")
        steps.append("exec " + shlex.join(map(str, [self.program, *arguments])))
        self.launch(["unshare", "--mount", "--uts", "sh", "-ec", "\n".join(steps)], self.port)

    def send(self, raw, to=("bob@example.net",), sender="ann@example.org"):
        with smtplib.SMTP("127.0.0.1", self.port, "client.example.org", PATIENCE) as client:
            client.sendmail(sender, to, raw)


class Exim(_Unpacked):
    PROGRAM = "usr/sbin/exim4"

    def __init__(self, destination_port, **recipe):
        super().__init__(destination_port)
        self.config.write_text(EXIM.format(**vars(self), **recipe))
        (self.folder / "spool").mkdir()
        shutil.chown(self.folder / "spool", "Debian-exim", "Debian-exim")

    @property
    def log(self):
        return super().log + "".join(path.read_text() for path in self.folder.glob("spool/mainlog"))

    def start(self):
        self.launch_apart("-C", self.config, "-bdf")


class OpenSmtpd(_Unpacked):
    PROGRAM = "usr/sbin/smtpd"

    def start(self):
        """`config` must have been written."""
        self.launch_apart("-d", "-f", self.config)


class Sendmail(_Unpacked):
    PROGRAM = "usr/libexec/sendmail/sendmail"

    def __init__(self, destination_port, recipe):
        super().__init__(destination_port)
        (self.folder / "queue").mkdir(mode=0o700)
        (self.folder / "switch").write_text("hosts files\naliases files\n")
        source = SENDMAIL.format(**vars(self), unpacked=UNPACKED, recipe=recipe)
        m4 = [
            needs.program("m4"),
            f"-D_CF_DIR_={UNPACKED}/usr/share/sendmail/cf/",
            "-D_NO_MAKEINFO_",
        ]
        self.config.write_bytes(subprocess.check_output(m4, input=source.encode()))

    def start(self):
        self.launch_apart("-C", self.config, "-bD")
