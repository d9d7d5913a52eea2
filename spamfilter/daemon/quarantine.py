"""What the settings mean for the quarantine: whether it is in use, and where its mail goes."""

import math
import os
from functools import partial

from spamfilter.config import Config
from spamfilter.listeners.settings import SmtpSettings
from spamfilter.quarantine.report import QuarantineReport, report
from spamfilter.quarantine.sending import Route, Routes
from spamfilter.quarantine.store import FOLDER, Quarantine
from spamfilter.relay.settings import RelaySettings
from spamfilter.settings.address import Address

# A site with only the milter has opened no port for the filter, but it has this one.
_PORT_25 = Address("127.0.0.1:25")


def is_on(config: Config) -> bool:
    policy = config.policy
    cutoffs = [policy.quarantine_above, *(it.quarantine_above for it in policy.recipients.values())]
    for_spam = any(cutoff and cutoff < math.inf for cutoff in cutoffs)
    return for_spam or config.antivirus.on_virus == "quarantine"


def is_in_use(config: Config) -> bool:
    """What was held before it was turned off can still be released, and still expires."""
    return is_on(config) or os.path.lexists(config.state_dir / FOLDER)


def read_quarantine(config: Config) -> QuarantineReport | None:
    if not is_in_use(config):
        return None
    quarantine = Quarantine(config.state_dir)
    return report(quarantine, config.quarantine, quarantine.usage())


def routes(config: Config) -> Routes:
    return partial(_route, config)


def _route(config: Config, via: str) -> Route:
    own, smtp = config.quarantine, config.smtp
    if own.next_hop:
        relay = RelaySettings(
            next_hop=own.next_hop, next_hop_tls=own.next_hop_tls, next_hop_ca=own.next_hop_ca
        )
        return Route("quarantine.next_hop", relay)
    # Only there have aliases been expanded, so no other recipient may go straight to a mailbox.
    if via == "lmtp" and config.lmtp:
        return Route("lmtp.next_hop", config.lmtp, lmtp=True)
    # The SMTP proxy is on by default, so that does not show that a milter's site has its port.
    if (smtp.enabled and via != "milter") or smtp.next_hop != SmtpSettings().next_hop:
        return Route("smtp.next_hop", smtp)
    return Route("quarantine.next_hop", RelaySettings(next_hop=_PORT_25))
