"""Has a helper process search a message for the kinds of file that the operator refuses."""

from msgspec import msgpack

from spamfilter.checks.antivirus.file_kinds import ENCRYPTED, UNREADABLE
from spamfilter.checks.antivirus.mail_files import files_in
from spamfilter.checks.antivirus.report import CLEAR, POINTS, Report
from spamfilter.checks.antivirus.settings import AntivirusSettings
from spamfilter.monitoring import metrics
from spamfilter.sandbox.helper import Helper, HelperError
from spamfilter.verdict import Hit

# Seconds, the wait behind other messages included. The search itself gives up after 5.
TIMEOUT = 20.0
MEMORY = 1 << 30  # for three copies of the largest message, and what the search may unpack
# Up to this size, to see here that a message has no files is cheaper than to hand it over.
SMALL = 256 << 10


class FileCheck:
    def __init__(self, settings: AntivirusSettings, blocking: bool = False) -> None:
        self._settings, self._blocking = settings, blocking
        self._helper = Helper(
            "spamfilter.checks.antivirus.file_search",
            settings.refuse_attachments,
            memory=MEMORY,
            cpu_seconds=TIMEOUT,
            max_reply=4096,
        )

    async def run(self, raw: bytes, whole: bool = True, count: bool = False) -> Report:
        if whole and len(raw) <= SMALL and files_in(raw) == ([], True):
            return CLEAR
        try:
            kind, file = await self._search(raw)
        except HelperError as error:
            cause = f"the search for refused attachments failed: {error}"
            failure = cause if self._settings.on_failure == "defer" else ""
            result, report = "failed", Report((_unchecked("failed", cause),), failure=failure)
        else:
            result, report = self._judge(kind or ("" if whole else UNREADABLE), file)
        if count:
            metrics.ATTACHMENT_CHECKS.add(result)
        return report

    def close(self) -> None:
        self._helper.close()

    async def _search(self, raw: bytes) -> tuple[str, str]:
        helper = self._helper
        reply = helper.call(raw, TIMEOUT) if self._blocking else await helper.ask(raw, TIMEOUT)
        return msgpack.decode(reply, type=tuple[str, str])

    def _judge(self, kind: str, file: str) -> tuple[str, Report]:
        if kind in self._settings.refuse_attachments:
            text = f"an attachment of a kind that is refused here: {kind}"
            return "refused", Report(
                (Hit("REFUSED_ATTACHMENT", POINTS, f"Holds {text}", file),),
                danger=f"refused attachment: {kind}",
                refusal=f"550 5.7.1 This message holds {text}".encode(),
                hold=self._settings.on_virus == "quarantine",
            )
        if kind in (ENCRYPTED, UNREADABLE):
            return "unread", Report((_unchecked(kind, file),))
        return "allowed", CLEAR


def _unchecked(why: str, detail: str) -> Hit:
    return Hit(
        "ATTACHMENT_UNCHECKED", 0.0, f"Not searched in full for refused files: {why}", detail
    )
