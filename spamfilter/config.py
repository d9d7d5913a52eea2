"""The settings file: found, read and checked once, then handed to each module in its own part."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, cast

from msgspec import Meta, Struct, field, structs

from spamfilter.checks.antivirus.settings import AntivirusSettings
from spamfilter.checks.settings import DnsSettings, SenderSettings
from spamfilter.errors import SpamfilterError
from spamfilter.listeners.milter.settings import MilterSettings
from spamfilter.listeners.settings import LmtpSettings, SmtpSettings
from spamfilter.listeners.spamd.settings import SpamdSettings
from spamfilter.models.settings import ModelSettings
from spamfilter.monitoring.settings import LogSettings
from spamfilter.outgoing.settings import OutgoingSettings
from spamfilter.policy import PolicySettings
from spamfilter.quarantine.settings import QuarantineSettings
from spamfilter.rules.settings import RuleSettings
from spamfilter.settings.address import Address
from spamfilter.settings.yamlfile import YamlFile
from spamfilter.store.cluster_settings import ClusterSettings
from spamfilter.store.settings import HistorySettings, LedgerSettings
from spamfilter.training.mailbox_names import LOGINS
from spamfilter.training.settings import LearningSettings
from spamfilter.web.settings import HttpSettings

SYSTEM_FILE = Path("/etc/spamfilter/config.yaml")
SYSTEM_STATE = Path("/var/lib/spamfilter")
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?", re.ASCII)


def _default_state_dir() -> Path:
    if SYSTEM_STATE.exists():
        return SYSTEM_STATE
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "spamfilter"


class Config(Struct, frozen=True):
    state_dir: Path = field(default_factory=_default_state_dir)
    workers: Annotated[int, Meta(ge=1, le=256)] | None = None  # default: one per core
    threshold: Annotated[float, Meta(gt=0)] = 5.0
    # Who may open the Unix sockets that we listen on. Default: the daemon's own group.
    socket_group: str = ""
    smtp: SmtpSettings = SmtpSettings()
    lmtp: LmtpSettings | None = None
    spamd: SpamdSettings | None = None
    milter: MilterSettings | None = None
    outgoing: OutgoingSettings | None = None
    http: HttpSettings = HttpSettings()
    policy: PolicySettings = field(default_factory=PolicySettings)
    antivirus: AntivirusSettings = AntivirusSettings()
    quarantine: QuarantineSettings = QuarantineSettings()
    rules: RuleSettings = RuleSettings()
    model: ModelSettings = ModelSettings()
    learning: LearningSettings = LearningSettings()
    ledger: LedgerSettings = LedgerSettings()
    history: HistorySettings = HistorySettings()
    log: LogSettings = LogSettings()
    dns: DnsSettings = DnsSettings()
    senders: SenderSettings = SenderSettings()
    cluster: ClusterSettings = ClusterSettings()


def find(option: Path | None) -> Path | None:
    """The settings file in force: `--config`, `$SPAMFILTER_CONFIG`, the system's, or none."""
    if named := option or os.environ.get("SPAMFILTER_CONFIG"):
        return Path(named).absolute()
    return SYSTEM_FILE if SYSTEM_FILE.exists() else None


def load(path: Path | None) -> Config:
    """Reads `path`, or gives the defaults. Relative paths in the file start from its folder."""
    if path is None:
        return Config()
    document = YamlFile.read(path)
    config = document.convert(Config)
    _check_addresses(config, document)
    return _anchor_paths(config, path.absolute().parent, document)


def _anchor_paths(config: Config, folder: Path, document: YamlFile) -> Config:
    def anchor(value: Any) -> Any:
        if isinstance(value, Path):
            return folder / os.path.expanduser(value)
        if type(value) is tuple:
            return tuple(map(anchor, value))
        if isinstance(value, Struct):
            inner = {key: anchor(item) for key, item in structs.asdict(value).items()}
            return structs.replace(value, **inner)
        return value

    config = cast(Config, anchor(config))
    if (local := config.rules.local) and not local.is_dir():
        raise SpamfilterError(
            f"{document.place('rules', 'local')}: rules.local: {local} is not a folder"
        )

    def mailbox(name: str) -> str:
        is_user = name.startswith(LOGINS) or "/" not in name
        return name if is_user else str(anchor(Path(name)))

    encoder = config.model.encoder
    if encoder and ((folder / encoder).is_dir() or not _HUB_NAME.fullmatch(encoder)):
        encoder = os.path.normpath(anchor(Path(encoder)))

    learning = config.learning
    patterns: dict[str, Any] = {
        key: tuple(str(anchor(Path(pattern))) for pattern in getattr(learning, key))
        for key in ("ham", "spam", "attached", "maildirs")
    }
    patterns["exclude"] = tuple(map(mailbox, learning.exclude))
    patterns["addresses"] = {mailbox(name): listed for name, listed in learning.addresses.items()}
    return structs.replace(
        config,
        rules=structs.replace(config.rules, local=local or folder / "rules"),
        model=structs.replace(config.model, encoder=encoder),
        learning=structs.replace(learning, **patterns),
    )


def _check_addresses(config: Config, document: YamlFile) -> None:
    sections = structs.asdict(config)
    listening: dict[str, Address] = {
        name: section.listen
        for name, section in sections.items()
        if getattr(section, "listen", None) and getattr(section, "enabled", True)
    }
    for name, own in listening.items():
        next_hop = getattr(sections[name], "next_hop", None)
        for other, address in listening.items():
            if other != name and _reaches(own, address):
                raise SpamfilterError(
                    f"{document.place(name, 'listen')}: {name}.listen and {other}.listen are both "
                    f"{own}. Give each its own address."
                )
            if next_hop and _reaches(next_hop, address):
                raise SpamfilterError(
                    f"{document.place(name, 'next_hop')}: {name}.next_hop is {next_hop}, where "
                    "this filter listens, so mail would loop. Set it to your mail server's "
                    "re-injection port."
                )


def _reaches(target: Address, listener: Address) -> bool:
    if target.path or target.port != listener.port:
        return target == listener
    hosts = {target.host.lower(), listener.host.lower()}
    if listener.host in ("0.0.0.0", "::") or "localhost" in hosts:
        return target.is_local or len(hosts) == 1
    return len(hosts) == 1
