"""What each login has sent, and which are stopped."""

from contextlib import closing

from spamfilter.outgoing.logins import Logins
from spamfilter.outgoing.settings import OutgoingSettings
from spamfilter.web.views.source import Json, Source, WebSettings

MAX_LOGINS = 500  # shown; `spamfilter outgoing list` has them all


def open_logins(site: WebSettings) -> Logins:
    return Logins(site.state_dir, site.outgoing or OutgoingSettings(), site.cluster)


def outgoing(source: Source) -> Json:
    if not source.site.outgoing:
        return {"on": False, "logins": [], "total": 0}
    with closing(open_logins(source.site)) as logins:
        found = logins.list()
        return {
            "on": True,
            "logins": found[:MAX_LOGINS],
            "total": len(found),
            "alone": logins.alone,
        }
