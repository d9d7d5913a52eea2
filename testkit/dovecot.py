"""A private Dovecot with LMTP, IMAP, sieve, quotas and SASL, on free loopback ports.

    with Dovecot({"ann@example.net": None, "bob@example.net": "1K"}) as dovecot:
        ...  # deliver to dovecot.lmtp_socket or dovecot.lmtp_port
        dovecot.messages("ann@example.net")

Each user has a quota or None, and the password PASSWORD. `config` is added to the settings.
`Dovecot` is the system's 2.3. `Dovecot24` is what .ci/unpack-dovecot leaves, and has no quotas.
"""

import imaplib
import pwd
import shutil
import subprocess
from pathlib import Path

from spamfilter.demo.ports import free_port
from testkit import needs
from testkit.daemon import PATIENCE
from testkit.private_server import PrivateServer

PASSWORD = "secret"
OWNER = "nobody"  # of all the mail

UNPACKED = Path("/opt/spamfilter-test-servers/dovecot-2.4")

COMMON = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
hostname = mail.example.net
postmaster_address = postmaster@example.net
listen = 127.0.0.1
protocols = imap lmtp
ssl = no
mail_fsync = never
namespace inbox {{
  inbox = yes
  mailbox Junk {{
    auto = create
    special_use = \\Junk
  }}
  mailbox Trash {{
    auto = create
    special_use = \\Trash
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {imap_port}
  }}
}}
service anvil {{
  chroot =
}}
service lmtp {{
  inet_listener lmtp {{
    port = {lmtp_port}
  }}
}}
service auth {{
  unix_listener sasl {{
    mode = 0666
  }}
}}
"""

OWN_23 = """
disable_plaintext_auth = no
mail_location = {driver}:{path}
mail_plugins = quota
passdb {{
  driver = passwd-file
  args = {folder}/users
}}
userdb {{
  driver = passwd-file
  args = {folder}/users
}}
protocol lmtp {{
  mail_plugins = $mail_plugins sieve
}}
plugin {{
  quota = maildir
  quota_grace = 0
  sieve = ~/filter.sieve
}}
"""

OWN_24 = """dovecot_config_version = 2.4.0
dovecot_storage_version = 2.4.0
auth_allow_cleartext = yes
mail_driver = {driver}
mail_path = {path}
passdb passwd-file {{
  passwd_file_path = {folder}/users
}}
userdb passwd-file {{
  passwd_file_path = {folder}/users
}}
"""


class Dovecot(PrivateServer):
    CONFIG = OWN_23 + COMMON
    WRAPPER = ()

    def __init__(self, users, config="", driver="maildir"):
        self._program = needs.program("dovecot")
        self.driver, self.path = driver, "~/Maildir" if driver == "maildir" else f"~/{driver}"
        super().__init__()
        self.imap_port, self.lmtp_port = free_port(), free_port()
        self.lmtp_socket = self.folder / "run/lmtp"
        self.sasl_socket = self.folder / "run/sasl"
        self.config = self.folder / "dovecot.conf"
        self.config.write_text(self.CONFIG.format(**vars(self)) + config)
        owner, lines = pwd.getpwnam(OWNER), []
        for user, quota in users.items():
            self.home(user).mkdir(parents=True)
            shutil.chown(self.home(user), owner.pw_uid, owner.pw_gid)
            extra = f"userdb_quota_rule=*:storage={quota}" if quota else ""
            ids = f"{owner.pw_uid}:{owner.pw_gid}"
            lines.append(f"{user}:{{PLAIN}}{PASSWORD}:{ids}::{self.home(user)}::{extra}\n")
        (self.folder / "users").write_text("".join(lines))

    def start(self):
        self.launch([*self.WRAPPER, self._program, "-F", "-c", self.config], self.lmtp_port)

    def run(self, script):
        """Runs shell commands with this version's programs, on this instance."""
        tools = "".join(
            f'{tool}() {{ command {tool} -c {self.config} "$@"; }}\n'
            for tool in ("doveadm", "sievec")
        )
        command = [*self.WRAPPER, "sh", "-ec", f"PATH=$PATH:/usr/sbin\n{tools}{script}"]
        return subprocess.check_output(command, text=True, timeout=PATIENCE)

    def home(self, user):
        name, _, domain = user.partition("@")
        return self.folder / "mail" / domain / name

    def maildir(self, user, folder=""):
        return self.home(user) / "Maildir" / (folder and f".{folder}")

    def messages(self, user, folder=""):
        """The bytes of each message in the inbox, or in a folder such as Junk."""
        maildir = self.maildir(user, folder)
        return [path.read_bytes() for path in sorted(maildir.glob("[nc][eu][wr]/*"))]

    def set_sieve(self, user, script):
        (self.home(user) / "filter.sieve").write_text(script)

    def imap(self, user):
        """A client that is logged in."""
        client = imaplib.IMAP4("127.0.0.1", self.imap_port, timeout=PATIENCE)
        client.login(user, PASSWORD)
        return client


class Dovecot24(Dovecot):
    CONFIG = OWN_24 + COMMON
    # Its programs have their paths built in, so they get the unpacked /usr in place of ours.
    WRAPPER = ("unshare", "-m", "sh", "-ec", f'mount --bind {UNPACKED}/usr /usr; exec "$@"', "sh")

    def __init__(self, *arguments, **options):
        if not (UNPACKED / "packages").exists():
            needs.missing(f"{UNPACKED}, from .ci/unpack-dovecot")
        super().__init__(*arguments, **options)
